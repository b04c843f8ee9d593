"""What an export wrote."""

from dataclasses import dataclass

from runshape.base.summary import Summary


@dataclass(frozen=True)
class Exported:
    files: tuple[str, ...]
    interval_length: int | None
    """In instructions. None for samples, which are cut by time."""
    warnings: tuple[str, ...]
    warmup: int | None = None
    """Only for a simulator, like `comparison`."""
    command: str | None = None
    """How to give the files to the simulator or viewer."""
    comparison: str | None = None
    """Of its instruction total with ours."""
    contents: str | None = None
    """In words, where that is not intervals of instructions."""

    def summary(self) -> Summary:
        warmup = "" if self.warmup is None else f", after a warm-up of {self.warmup:,}"
        contents = self.contents or f"intervals of {self.interval_length:,} instructions{warmup}"
        lines = [f"Wrote {', '.join(self.files)}: {contents}."]
        if self.comparison and self.comparison not in self.warnings:
            lines.append(self.comparison)
        if self.command:
            lines.append(f"Next: {self.command}")
        return Summary(lines)
