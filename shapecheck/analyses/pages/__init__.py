"""Gather what the HTML page shows: verdicts by line, values on a failing run, and maps of sizes."""
