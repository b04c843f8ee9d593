"""Reads a recording: exact counts for each interval of each thread."""
