"""What an export wrote."""

from dataclasses import dataclass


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
