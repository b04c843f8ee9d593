"""All threads and processes of a recording as one run. Read `slices`, then `counts` and `memory`."""
