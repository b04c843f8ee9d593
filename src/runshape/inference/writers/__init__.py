"""Profiles for compilers. Read `compiler_profiles`, `instances`, `source_profile`, then the others."""
