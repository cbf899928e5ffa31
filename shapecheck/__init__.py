"""Prove tensor shapes right for every input size."""
