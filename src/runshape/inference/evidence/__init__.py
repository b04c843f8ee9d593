"""Lays what was observed on a binary's graphs. Read `placed`, `sampled`, `tally`, `paths` and `exact`."""
