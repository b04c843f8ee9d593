"""A module for each format, with `READS`, the kinds of input that it takes, and `write(request)`.

A simulator's also has `REP`, which says how it counts a rep instruction.
"""

FORMATS = ("bbv", "csv", "simpoint", "gem5", "champsim", "pinpoints", "pprof", "callgrind", "perfetto")
