"""Starts programs, to record or sample them."""
