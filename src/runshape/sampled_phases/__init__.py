"""Phases of a run that was sampled, not recorded. `source.py` feeds its slices to the phases pipeline."""
