"""Writes a region as a static x86-64 executable. docs/internals/checkpoints.md has the whole picture.

`state` and `course` read what the cutter logged, `memory` rebuilds the pages, `replay` and `marks` patch the
code through `patches`, and `executable` joins all that to native/checkpoint. `writer` puts them together.
"""
