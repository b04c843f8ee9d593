"""Seeded loop nests, to check verdicts and pragmas on. benchmarks/loop_verdicts.py and the tests run them.

generator.py draws a nest, brute_force.py runs it and notes every access, programs.py builds and runs it as C,
and checks.py holds each verdict against both. Only checks.py imports the analysis.
"""
