"""Reads samples. Read `data` and `reading`, then the formats: `samples_file`, `perf_data`, `perf_script`."""
