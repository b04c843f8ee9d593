"""The process of one attempt. It is given its folder, and reads its job from standard input."""

import os
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.jobs.keeper import run_kept
from runshape.base.jobs.process import last_words, serve_attempt
from runshape.base.progress import no_progress
from runshape.engines.record import record
from runshape.runs.recording.folder import Recording, phases_command
from runshape.runs.recording.manifest import read_manifest
from runshape.suite.fingerprint import MAX_FOLDER_FILES, Fingerprint
from runshape.suite.folder import SCHEMA, STDERR_NAME, STDOUT_NAME, Receipt, Vectors, write_receipt
from runshape.suite.job import Job, parse_job
from runshape.suite.result import Workload, WorkloadFigures, WorkloadResult

_RECORDING = Path("recording")
_STDOUT, _STDERR = Path(STDOUT_NAME), Path(STDERR_NAME)


def main(attempt: Path, job_line: bytes) -> None:
    job = parse_job(job_line)
    # The results then name their recording by a relative path, which stays true after the rename.
    os.chdir(attempt)
    started = time.monotonic()
    receipt = _attempt(job)
    result = replace(receipt.result, seconds=round(time.monotonic() - started, 2), host=os.uname().nodename)
    write_receipt(attempt, replace(receipt, result=result))
    job.folder.publish(result.name, attempt, succeeded=result.status == "ok")


def _attempt(job: Job) -> Receipt:
    workload, status = job.workload, None
    try:
        _STDOUT.touch()
        _STDERR.touch()
        started_ns = _STDOUT.stat().st_ctime_ns
        before = run_kept(job.subject.before_run)
        status = run_kept(lambda: _record(job), workload.timeout)
        if status not in workload.exit_statuses:
            ending = f"The program ended with status {status}{last_words(_STDERR)}"
            raise RunshapeError(" ".join((*read_manifest(_RECORDING).limits, ending)))
        fingerprint = run_kept(lambda: job.subject.after_run(before, _modules(), started_ns))
        figures, vectors, warnings = run_kept(lambda: _analyse(workload))
    except TimeoutError:
        error = f"It timed out after {workload.timeout:g} s. Raise its timeout."
    except RunshapeError as failure:
        error = str(failure)
    else:
        # Advice must work from the user's folder too.
        relative = phases_command(_RECORDING)
        absolute = phases_command(job.folder.finished(workload.name) / _RECORDING)
        warnings = tuple(warning.replace(relative, absolute) for warning in warnings)
        warnings += _cache_warnings(job, fingerprint)
        result = WorkloadResult(workload.name, "ok", workload.command, workload.name, exit_status=status)
        files = (path for path in Path().rglob("*") if path.is_file() and path not in (_STDOUT, _STDERR))
        sizes = {str(path): path.stat().st_size for path in files}
        result = replace(result, figures=figures, warnings=warnings)
        return Receipt(SCHEMA, job.run, result, fingerprint, vectors, sizes)
    folder = job.folder.failed(workload.name).name
    result = WorkloadResult(workload.name, "failed", workload.command, folder, error, status)
    return Receipt(SCHEMA, job.run, result, None, {}, {})


def _record(job: Job) -> int | None:
    workload = job.workload
    for path in workload.inputs:
        Path(path).stat()
    with ExitStack() as stack:
        return record(
            workload.command,
            _RECORDING,
            interval=workload.interval,
            detail=workload.detail,
            machine=workload.machine,
            skip=workload.skip,
            length=workload.length,
            from_function=workload.from_function,
            one_core=True,
            cwd=workload.cwd,
            env=job.environment,
            stdin=stack.enter_context(Path(workload.stdin or os.devnull).open("rb")),
            stdout=stack.enter_context(_STDOUT.open("wb")),
            stderr=stack.enter_context(_STDERR.open("wb")),
        ).exit_status


def _modules() -> set[str]:
    processes = Recording(_RECORDING).processes
    paths = {module.path for process in processes for module in process.modules.values()}
    return {path for path in paths if path and not Path(path).name.startswith("vgpreload_")}


def _analyse(workload: Workload) -> tuple[WorkloadFigures, Vectors, tuple[str, ...]]:
    # Not at the top, since numpy starts threads, and the keeper must have none when it forks.
    from runshape.phases.sources.recorded import open_recorded
    from runshape.run import analyse_into
    from runshape.suite.resemblance import whole_run_vectors

    phases, _whole_program = analyse_into(
        Path(),
        index="../index.html",
        points=workload.points,
        max_points=workload.max_points,
        error_bars=workload.error_bars,
        seed=workload.seed,
        progress=no_progress,
    )
    source = open_recorded(_RECORDING, stream=None, interval=None, progress=no_progress)
    info, timing = source.recording.info, source.timing()
    figures = WorkloadFigures(
        instructions=info.instructions,
        intervals=phases.intervals,
        interval_length=phases.interval_length,
        phases=len(phases.phases),
        points=len(phases.points),
        simulated_share=sum(point.length for point in phases.points) / phases.instructions,
        architecture=info.architecture,
        machine=info.machine,
        modelled={name: timing.mean(name) for name in timing.rates} if timing else {},
    )
    return figures, whole_run_vectors(source), phases.warnings


def _cache_warnings(job: Job, fingerprint: Fingerprint) -> tuple[str, ...]:
    warnings = [
        f"{folder} holds over {MAX_FOLDER_FILES:,} files, so a rerun will not notice changes there. "
        "List it in the workload's inputs or outputs."
        for folder in job.subject.oversized_folders()
    ]
    if changed := [path for path in fingerprint.written if path in fingerprint.before]:
        warnings.append(
            f"{changed[0]} changed during the run, and is taken to be the program's output. "
            "List it in the workload's inputs or outputs."
        )
    return tuple(warnings)


if __name__ == "__main__":
    serve_attempt(main)
