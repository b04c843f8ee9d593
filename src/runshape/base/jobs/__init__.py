"""The job runner of `suite` and `simulate`: long jobs side by side, here or on a Dask cluster.

A job is plain data. An attempt at it is a process, which leaves its outcome in a folder that all share.
"""
