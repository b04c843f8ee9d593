"""What `runshape info` prints about samples."""

from runshape.base.wording import command_text, percent_text, plural
from runshape.cli.terminal import print_table, say
from runshape.runs.samples.data import SamplesInfo

_MOST_ROWS = 20


def print_samples_info(info: SamplesInfo) -> None:
    rate = f" at {info.frequency_hz:,} Hz" if info.frequency_hz else ""
    facts = {
        "Command": command_text(info.command),
        "Sampled": info.started and f"{info.started} on {info.architecture}",
        "Samples": f"{info.samples:,} of {info.event}{rate}, over {info.seconds:.2f} s",
        "Lost": f"{info.lost_samples:,}",
        "Exit status": "unknown" if info.exit_status is None else str(info.exit_status),
        "State": "complete" if info.complete else "incomplete",
        "Format": f"version {info.format_version}" if info.format_version else "perf's",
    }
    for name, fact in facts.items():
        if fact:
            say(f"{name:<14}{fact}")
    if not info.samples:
        return

    def amount(samples: int) -> tuple[str, str]:
        return f"{samples:,}", percent_text(samples / info.samples)

    threads = sorted(enumerate(info.streams), key=lambda each: -each[1].samples)
    tables: dict[str, tuple[list[str], list[tuple[object, ...]]]] = {
        "thread": (
            [">Stream", ">PID", ">Thread", "Name"],
            [(*amount(t.samples), number, t.pid, t.thread, t.name) for number, t in threads],
        ),
        "file": (
            ["Build id", "File"],
            [
                (*amount(m.samples), m.build_id[:12], m.path or "(kernel or generated code)")
                for m in info.modules
            ],
        ),
    }
    for noun, (headers, rows) in tables.items():
        say()
        print_table([">Samples", ">Share", *headers], rows[:_MOST_ROWS])
        if len(rows) > _MOST_ROWS:
            say(f"and {plural(len(rows) - _MOST_ROWS, f'smaller {noun}')}; --json lists all.")
