"""A module for each format, with `READS`, the kinds of input that it takes, and `write(request)`.

A simulator's also has `REP`, which says how it counts a rep instruction. One that needs only the points
has `TAKES_POINTS`, and gets them from `request.points()`. `STREAM` replaces the default one.
"""

FORMATS = (
    "bbv",
    "csv",
    "simpoint",
    "gem5",
    "looppoint",
    "champsim",
    "pinpoints",
    "pprof",
    "callgrind",
    "perfetto",
)
