"""What a Dask worker is told to call for a workload."""

from runshape.base.jobs.cluster import abandonment_check
from runshape.suite.job import parse_job, run_job


def work(job: str, version: str) -> None:
    is_abandoned = abandonment_check(version)
    run_job(parse_job(job), is_abandoned)
