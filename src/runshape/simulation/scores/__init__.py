"""A suite's score: each workload's reference time over its estimated time, and their geometric mean."""
