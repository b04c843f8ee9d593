"""Lays what was observed on a binary's graphs. Read `placed`, then `sampled`, `paths` and `exact`."""
