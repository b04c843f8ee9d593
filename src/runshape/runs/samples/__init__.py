"""Reads samples: Runshape's own file, perf.data, and the text of `perf script`."""
