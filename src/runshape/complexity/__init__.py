"""How quickly a statistic changes within each interval, and so how often it must be sampled.

After Cho and Li, "Complexity-Based Program Phase Analysis and Classification" (PACT 2006). Read `wavelets.py`
for the measure, `classes.py` for grouping by it, and then `api.py`. The series come from
`recorded_series.py`, or from the user through `given_series.py` and `perf_stat.py`.
"""
