"""Lays what was observed of a binary on its control-flow graphs."""
