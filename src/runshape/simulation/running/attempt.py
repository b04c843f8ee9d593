"""The process of one attempt at a region. It is given its folder, and reads its job from standard input."""

import os
import signal
import subprocess
import time
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.jobs.keeper import run_kept
from runshape.base.jobs.named_files import file_state
from runshape.base.jobs.process import last_words, serve_attempt
from runshape.simulation.running import champsim, native
from runshape.simulation.running.dependencies import Watch
from runshape.simulation.running.folder import SCHEMA, Receipt, failed_name
from runshape.simulation.running.job import Job, parse_job
from runshape.simulation.running.result import CHAMPSIM, NATIVE, OUT_NAME, STDERR_NAME, STDOUT_NAME, Run
from runshape.simulation.running.template import command_for
from runshape.simulation.running.workplace import Workplace


class _Attempt:
    def __init__(self, job: Job, folder: Path) -> None:
        self._job, self._folder = job, folder
        self._stdout, self._stderr = folder / STDOUT_NAME, folder / STDERR_NAME
        self._place = Workplace(folder / OUT_NAME)
        self._seconds = 0.0

    def receipt(self) -> Receipt:
        job, setup = self._job, self._job.setup
        self._stdout.touch()
        self._stderr.touch()
        watch = Watch(setup.dependencies, setup.states)
        figures: dict[str, int] = {}
        error = self._change_of_input(watch)
        if not error:
            try:
                figures = self._simulate()
            except TimeoutError:
                error = f"It timed out after {setup.timeout_seconds:g} s. Raise --timeout."
            except RunshapeError as failure:
                error = str(failure)
            watch.note_end()
            error = error or self._change_of_input(watch)
        files = tuple(str(path.relative_to(self._folder)) for path in self._place.files_left())
        sizes = {name: (self._folder / name).stat().st_size for name in (STDOUT_NAME, *files)}
        run = Run(
            folder=failed_name(job.name) if error else job.name,
            files=files,
            figures=figures,
            seconds=round(self._seconds, 3),
            host=os.uname().nodename,
            processor=native.processor_name(),
        )
        return Receipt(SCHEMA, job.claim, job.key, setup.simulator, watch.logs, run, error, sizes)

    def _change_of_input(self, watch: Watch) -> str | None:
        job = self._job
        state = file_state(job.path, True, {job.path: job.state})
        if not state or state.digest != job.state.digest:
            return f"{job.region.file} changed meanwhile, or {os.uname().nodename} does not see it."
        if watch.changed:
            return (
                f"{watch.changed[0]} changed meanwhile, so the result may be of another design. "
                "If it is the command's output, write that into {out}."
            )
        return None

    def _simulate(self) -> dict[str, int]:
        job, file, cwd = self._job, Path(self._job.path), Path(self._job.setup.dependencies.cwd)
        for name in job.setup.links:
            self._place.link(name, cwd / name)
        if job.setup.program and job.setup.simulator.kind == CHAMPSIM:
            return self._run_champsim(Path(job.setup.program), file)
        if job.setup.simulator.kind == NATIVE:
            self._require_success("The checkpoint", self._run([job.path, native.MEASURE_FLAG]))
            return native.measured_figures(_text(self._stdout))
        words = command_for(job.setup.words, job.region, file, cwd, self._place)
        status = self._run([job.setup.program, *words] if job.setup.program else words)
        self._require_success("The command", status)
        return {}

    def _run_champsim(self, program: Path, trace: Path) -> dict[str, int]:
        region = self._job.region
        run_kept(lambda: champsim.check_trace(trace, region))
        for joint in champsim.flag_spellings(program):
            status = self._run(champsim.champsim_command(program, joint, region, trace, self._place))
            if not status or not champsim.refused_flags(_text(self._stdout) + _text(self._stderr)):
                break
        self._require_success("ChampSim", status)
        return champsim.region_figures(_text(self._stdout), region)

    def _run(self, command: list[str]) -> int:
        """Its exit status, or less than 0 for a signal."""
        environment = self._job.setup.environment | {"PWD": str(self._place.path)}

        def run() -> int:
            with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
                return subprocess.call(
                    command, env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
                )

        started = time.monotonic()
        try:
            return run_kept(run, self._job.setup.timeout_seconds)
        finally:
            self._seconds = time.monotonic() - started

    def _require_success(self, what: str, status: int) -> None:
        if status:
            how = (
                f"with status {status}"
                if status > 0
                else f"by signal {-status} ({signal.strsignal(-status)})"
            )
            if self._job.setup.simulator.kind == NATIVE:
                raise RunshapeError(
                    f"{what} ended {how}, not in the recorded state{last_words(self._stderr)}"
                )
            raise RunshapeError(f"{what} ended {how}{last_words(self._stderr, self._stdout)}")


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def main(folder: Path, job_line: bytes) -> None:
    job = parse_job(job_line)
    job.folder.publish(job.name, folder, _Attempt(job, folder).receipt())


if __name__ == "__main__":
    serve_attempt(main)
