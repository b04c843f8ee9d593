"""Starts a scheduler here, and its workers as the jobs of a batch system, through dask-jobqueue."""

import inspect
import math
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from runshape.base.errors import RunshapeError
from runshape.base.jobs.cluster import cause_text
from runshape.io.toml_file import check_keys
from runshape.suite.result import BatchQueue
from runshape.suite.suite_toml import QUEUE_CLASSES

# Dask serves status pages even without a dashboard, by default to anyone.
_STATUS_ADDRESS = "127.0.0.1:0"
_LISTS = ("worker_extra_args", "job_script_prologue", "job_directives_skip")


class BatchJobs:
    """A job is one worker, with a thread and so a workload for each of its cores."""

    def __init__(self, cluster: Any, cores: int, where: str) -> None:
        self.cluster = cluster
        self._cores = cores
        self._where = where

    def tend(self, last_running: int | None) -> None:
        """Submit again the jobs that have ended. Near the end, give back those that have nothing to do."""
        self._submitting(self._settle, last_running)

    def submit(self, jobs: int) -> None:
        self._submitting(self._grow, jobs)

    async def _grow(self, jobs: int) -> None:
        for _ in range(jobs):
            self.cluster.worker_spec.update(self.cluster.new_worker_spec())
        await self.cluster

    async def _settle(self, last_running: int | None) -> None:
        loads = {worker.name: len(worker.processing) for worker in self.cluster.scheduler.workers.values()}
        if last_running and sum(min(load, self._cores) for load in loads.values()) == last_running:
            await self.cluster.scale_down([name for name in self.cluster.worker_spec if not loads.get(name)])
        await self.cluster

    def _submitting(self, change: Any, argument: int | None) -> None:
        try:
            self.cluster.sync(change, argument)
        except (OSError, RuntimeError, ValueError) as error:
            said = str(error).rpartition("stderr:\n")[2]
            raise RunshapeError(
                f"The batch system refused a job: {cause_text(Exception(said))}. Correct {self._where}."
            ) from error


@contextmanager
def batch_jobs(queue: BatchQueue, workloads: int, private: Path, source: str) -> Iterator[BatchJobs]:
    """Submits no more jobs than `workloads` can fill, and cancels them on leaving."""
    import dask.config
    import dask_jobqueue

    where = f"[cluster] in {source}"
    cluster_class = getattr(dask_jobqueue, QUEUE_CLASSES[queue.kind])
    job_class = cluster_class.job_cls
    check_keys(queue.settings, _known_settings(cluster_class), where)
    site = dask.config.get(f"jobqueue.{queue.settings.get('config_name', job_class.config_name)}", {})
    settings = _with_defaults(queue.settings, site, private, where)
    if not shutil.which(command := job_class.submit_command.split()[0]):
        raise RunshapeError(
            f"{where} needs {command}, which is not on PATH. Use a login node, or add --local."
        )
    try:
        cluster = cluster_class(**settings)
    except (ValueError, TypeError, KeyError, AttributeError, OSError, RuntimeError) as error:
        raise RunshapeError(f"{where} cannot be used: {cause_text(error)}. Correct it.") from error
    try:
        jobs = BatchJobs(cluster, settings["cores"], where)
        jobs.submit(min(queue.jobs, math.ceil(workloads / settings["cores"])))
        yield jobs
    finally:
        with suppress(OSError, RuntimeError, ValueError, AssertionError):
            cluster.close()


def _known_settings(cluster_class: Any) -> list[str]:
    classes = (*cluster_class.__mro__, *cluster_class.job_cls.__mro__)
    own = (each for each in classes if each.__module__.startswith("dask_jobqueue"))
    names = {name for each in own for name in inspect.signature(each.__init__).parameters}
    return sorted({"kind", "jobs", *(name for name in names if name != "self" and "kwargs" not in name)})


def _with_defaults(given: dict[str, Any], site: dict[str, Any], private: Path, where: str) -> dict[str, Any]:
    """The file's settings come first, then those of Dask's own configuration, then ours."""
    # dask-jobqueue puts these paths into the job script unquoted.
    is_plain = shlex.quote(str(private)) == str(private)
    ours: dict[str, Any] = {
        "cores": 1,
        "memory": None,
        "log_directory": str(private / "jobs") if is_plain else None,
        "shared_temp_directory": str(private if is_plain else Path.home()),
        "scheduler_options": {},
        "worker_extra_args": [],
    }
    settings = {key: site.get(key.replace("_", "-")) or value for key, value in ours.items()}
    # Without TLS, anyone on the cluster's network could run code as this user.
    settings |= {"security": True, "processes": 1, **given}
    if not settings["memory"]:
        raise RunshapeError(f'{where} has no memory. Add what each job needs, such as memory = "4GB".')
    for key in _LISTS:
        if not isinstance(settings.get(key, []), list):
            raise RunshapeError(f"{key} of {where} must be a list. Put it in square brackets.")
    if not isinstance(settings["scheduler_options"], dict):
        raise RunshapeError(f'scheduler_options of {where} must be a table, such as {{ host = "login1" }}.')
    quiet = {"dashboard": False, "dashboard_address": _STATUS_ADDRESS, "port": 0}
    return settings | {
        "security": settings["security"] or None,
        "scheduler_options": quiet | settings["scheduler_options"],
        "worker_extra_args": [
            *("--no-dashboard", "--dashboard-address", _STATUS_ADDRESS),
            *settings["worker_extra_args"],
        ],
    }
