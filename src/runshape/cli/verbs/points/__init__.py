"""Which slices of a run to simulate."""
