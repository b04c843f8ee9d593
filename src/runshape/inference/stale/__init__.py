"""Carries a profile over to a later build. Read `transfer`, then `shapes` and `matching`."""
