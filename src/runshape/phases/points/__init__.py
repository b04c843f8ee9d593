"""Chooses and weights the simulation points."""
