"""How long work reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with what is being done, the units done so far, and their total if it is known."""


def no_progress(task: str, done: int, total: int | None) -> None:
    """The default: report nothing."""
