"""Builds a program with its own profile, and measures the gain. Read `api` first."""
