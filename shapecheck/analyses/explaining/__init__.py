"""Run an encoding on a sample use of its op."""
