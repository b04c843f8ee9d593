"""Phases for people: grouped into a few stages, and each named by what sets it apart."""
