"""How much of a run's work each thread did."""

from runshape.runs.recording.counts import read_parts, reading
from runshape.runs.recording.definitions import read_definitions
from runshape.runs.recording.folder import Recording
from runshape.runs.recording.whole.counts import waited


def work_shares(recording: Recording) -> list[float]:
    """Of each stream, without waiting."""
    work = [each.info.instructions for each in recording.streams]
    for process in recording.processes if len(work) > 1 else ():
        if not process.waiting_tables:
            continue
        with reading(process):
            definitions, places = read_definitions(process)
        _, instructions, *_, waits = definitions.exits.T
        for stream in (each for each in recording.streams if each.process is process):
            batches = read_parts(process, instructions, places, stream.thread.intervals)
            work[stream.info.index] -= sum(
                int(waited(each, instructions, waits > 0).sum()) for each in batches
            )
    total = sum(work) or 1
    return [each / total for each in work]
