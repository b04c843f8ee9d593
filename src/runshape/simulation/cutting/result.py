"""The regions that were cut."""

from dataclasses import dataclass

from runshape.base.notebook import Shown
from runshape.base.summary import Cell, Summary, Table, number, percent
from runshape.base.wording import bytes_text, cache_text, count_text, percent_text, plural

FORMATS = {"champsim": "ChampSim trace", "elf": "checkpoint"}
"""With what each calls its files."""
_MOST_ROWS = 60
_PRIVATE = "A checkpoint holds the program's memory, with its input and its environment. Share it with care."


@dataclass(frozen=True)
class Region:
    """One file. `length`, `warmup` and `replay` count instructions as its format's simulator does."""

    interval: int
    weight: float
    """Its share of the run's instructions, counted in that way."""
    start: int
    """In the recorded thread, where a `rep` instruction counts once."""
    length: int
    warmup: int
    """All that precedes the region in its file."""
    file: str
    """Relative to the folder."""
    replay: int
    """The made-up start of the warm-up, which touches each recently used cache line."""
    instructions: int
    """Its length if a `rep` instruction counts once."""
    difference: float
    """The share by which its block vector differs from the recorded one. Measured."""
    size_bytes: int
    added: int = 0
    """About how many instructions a checkpoint's patches run within the region, beside its `length`."""


@dataclass(frozen=True)
class Regions(Shown):
    """What `cut` wrote into a folder."""

    folder: str
    format: str
    source: str
    """The recording."""
    cache_bytes: int
    """The largest cache that the replay fills; 0 if there is no replay."""
    regions: tuple[Region, ...]
    """By start."""
    warnings: tuple[str, ...]

    def summary(self) -> Summary:
        files = plural(len(self.regions), FORMATS[self.format])
        size = bytes_text(sum(each.size_bytes for each in self.regions))
        simulated = count_text(sum(each.warmup + each.length for each in self.regions))
        rows = [
            {
                "Interval": number(each.interval, "d"),
                "Weight": percent(each.weight),
                "Start": number(each.start),
                "Replay": number(each.replay),
                "Real warm-up": number(each.warmup - each.replay),
                "Length": number(each.length),
                "Differs by": percent(each.difference),
                "File": Cell(each.file),
            }
            for each in self.regions
        ]
        worst = max(each.difference for each in self.regions)
        likeness = f"differ by at most {percent_text(worst)} from" if worst else "are exactly"
        replay = (
            f" The replay fills caches of up to {cache_text(self.cache_bytes)}." if self.cache_bytes else ""
        )
        return Summary(
            [
                f"Wrote {files} in {self.folder} ({size}): {simulated} instructions to simulate.",
                Table("regions", rows, list(rows[0]), most_rows=_MOST_ROWS, noun="more region"),
                f"Their block vectors {likeness} the recorded ones.{replay}",
                *([_PRIVATE] if self.format == "elf" else []),
            ]
        )
