"""Phases of a run that was sampled, not recorded."""
