"""What `cut` is given: a recording, the stretches to cut from it, and the command to run again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from runshape.base.arguments import StrPath, command_words, whole_number
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.base.wording import command_text, shortened
from runshape.engines.launch import Launch, program_environment
from runshape.engines.private_file import Private, invocation_of, read_private
from runshape.engines.program import find_recordable
from runshape.engines.qemu.emulator import guest_options
from runshape.engines.valgrind.tool import lasting_options
from runshape.inputs import Input, Kind, open_input
from runshape.phases.api import find_phases
from runshape.phases.result import Phases
from runshape.phases.saved import load_phases
from runshape.runs.recording.folder import Recording, Stream, find_recording
from runshape.simulation.cutting.plan import Span


@dataclass(frozen=True)
class Source:
    recording: Recording
    stream: Stream
    phases: Phases | None
    """None for a single stretch."""
    spans: tuple[Span, ...]


def open_source(
    run: StrPath | Phases,
    recording: StrPath | None,
    start: int | None,
    length: int | None,
    progress: Progress,
) -> Source:
    given, phases = _recording_and_phases(run, recording, progress)
    if phases is None and start is None and length is None:
        phases = find_phases(given, progress=progress)
    stream = given.recording.stream(phases.stream if phases else None)
    own = stream.info.instructions, stream.info.skipped_instructions
    if phases and phases.processes:
        raise RunshapeError(
            "A file of `cut` holds one thread, and these phases are of the whole program. "
            "Use `runshape export --format looppoint`, or one thread's phases."
        )
    if phases and own != (phases.instructions, phases.skipped_instructions):
        raise RunshapeError(
            f"The phases are of a run of {phases.instructions:,} instructions, and {given.name} has "
            f"{own[0]:,}. Give the recording that they were found in, with --recording."
        )
    if phases and start is None and length is None:
        points = sorted(phases.points, key=lambda point: point.start)
        spans = tuple(Span(each.interval, each.weight, each.start, each.length) for each in points)
        return Source(given.recording, stream, phases, spans)
    interval_length = phases.interval_length if phases else given.recording.info.interval_length
    return Source(given.recording, stream, None, (_stretch(stream, start, length, interval_length),))


def private_part(recording: Recording, command: Sequence[StrPath] | None) -> Private:
    """A command that the user gives runs here and now, with the recorded luck if that is known."""
    private = read_private(recording.folder)
    if command:
        launch = Launch(Path.cwd(), program_environment(), None, None, None)
        words, options = command_words(command), lasting_options()
        if recording.info.engine == "qemu":
            program = find_recordable(words[0], launch, recording.info.architecture)
            options = guest_options(program, launch, recording.manifest.start.cpu, None)
        invocation = invocation_of(words, launch, options)
        # Its input is our own, whatever that is.
        invocation = replace(invocation, streams=["pipe", *invocation.streams[1:]], input_file=None)
        return Private(invocation, private.chance if private else {})
    if private is None:
        raise RunshapeError(
            f"{recording.folder} has no private file that you made on this machine, so its command is not "
            f"run unasked. It was: {shortened(command_text(recording.info.command), 200)}\n"
            "If you trust it, give it after --, in the folder that it should run in."
        )
    return private


def _recording_and_phases(
    run: StrPath | Phases, recording: StrPath | None, progress: Progress
) -> tuple[Input, Phases | None]:
    if isinstance(run, Phases):
        phases, beside = run, Path()
    else:
        given = open_input(run, Kind.RECORDING, Kind.PHASES, progress=progress)
        if given.kind is Kind.RECORDING:
            saved = Path(run) / "phases.json"
            chosen = open_input(recording, Kind.RECORDING, progress=progress) if recording else given
            return chosen, load_phases(saved) if saved.is_file() else None
        phases, beside = load_phases(given), Path(run).parent
    if phases.stream_choice is None:
        raise RunshapeError(
            f"These phases are of {phases.source}, which is no recording, so there is no command to run. "
            "Start with `runshape run`."
        )
    recording = (
        recording or find_recording(beside / Path(phases.source).name) or find_recording(phases.source)
    )
    if not recording:
        raise RunshapeError(f"The phases were found in {phases.source}, which is not there. Add --recording.")
    return open_input(recording, Kind.RECORDING, progress=progress), phases


def _stretch(stream: Stream, start: int | None, length: int | None, interval_length: int) -> Span:
    first = stream.info.skipped_instructions
    last = first + stream.info.instructions
    start = first if start is None else whole_number("start", start, least=0)
    end = last if length is None else start + whole_number("length", length)
    if not first <= start < end <= last:
        raise RunshapeError(
            f"The recording has the instructions from {first:,} to {last:,}. "
            "Give a --start and a --length within them."
        )
    return Span((start - first) // interval_length, 1.0, start, end - start)
