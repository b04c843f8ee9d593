"""Whole-run figures from the results of simulated points."""
