"""What an export wrote."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from runshape.base.summary import Summary

_MOST_NAMED = 8
"""Of the files in one folder."""


@dataclass(frozen=True)
class ExportedWarmups:
    basis: str
    """`given`; `modelled` from the recording's reuse distances; or `assumed`, which is one interval."""
    cache_bytes: int | None
    """What they were modelled for, or checked against."""
    lengths: tuple[int, ...]
    """Each point's own, by start. gem5 and Pin give all points the longest."""
    simulated_instructions: int
    """Of all points with their warm-ups."""
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Exported:
    files: tuple[str, ...]
    interval_length: int | None
    """In instructions. None for samples, which are cut by time."""
    warnings: tuple[str, ...]
    warmup: int | None = None
    """The longest. Only for a simulator, like `comparison`."""
    command: str | None = None
    """How to give the files to the simulator or viewer."""
    comparison: str | None = None
    """Of its instruction total with ours."""
    contents: str | None = None
    """In words, where that is not intervals of instructions."""
    warmups: ExportedWarmups | None = None

    def summary(self) -> Summary:
        most = "up to " if self.warmups and self.warmups.basis == "modelled" else ""
        warmup = "" if self.warmup is None else f", after a warm-up of {most}{self.warmup:,}"
        contents = self.contents or f"intervals of {self.interval_length:,} instructions{warmup}"
        lines = [f"Wrote {_files_text(self.files)}: {contents}."]
        remarks = (*(self.warmups.notes if self.warmups else ()), self.comparison)
        lines += [each for each in remarks if each and each not in self.warnings]
        if self.command:
            lines.append(f"Next: {self.command}")
        return Summary(lines)


def _files_text(files: Sequence[str]) -> str:
    """The first file is the one to use, so it is always named."""
    counts = Counter(Path(name).parent for name in files)
    crowded = [folder for folder, count in counts.items() if count > _MOST_NAMED]
    named = [files[0], *(name for name in files[1:] if Path(name).parent not in crowded)]
    counts[Path(files[0]).parent] -= 1
    return ", ".join([*named, *(f"{counts[folder]} more files in {folder}" for folder in crowded)])
