"""Runs the user's clang, with the flags of the user's build."""
