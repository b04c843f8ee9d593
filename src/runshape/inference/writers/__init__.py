"""Profiles for compilers. Read `compiler_profiles`, `source_profile`, then `llvm`, `gcc` and `bolt`."""
