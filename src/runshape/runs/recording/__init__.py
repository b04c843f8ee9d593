"""Reads a recording. Read `folder`, `manifest` and `process`, then `blocks`, `counts` and `memory`."""
