"""Output files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError


@contextmanager
def atomic_output(path: StrPath) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` once the block ends without an error."""
    given = Path(path)
    try:
        if given.exists() and not given.is_file():
            # A device or pipe, such as /dev/stdout, must be written to and not replaced.
            with given.open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(given))
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".runshape-{secrets.token_hex(6)}.partial")
        try:
            with partial.open("xb") as file:
                yield file
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise RunshapeError(
            f"Cannot write {given}: {error.strerror}. Choose a place that is writable and has room."
        ) from error


def write_text(path: StrPath, text: str) -> None:
    """Replace `path` with `text` in UTF-8."""
    with atomic_output(path) as file:
        file.write(text.encode(errors="replace"))


def write_together(files: Iterable[tuple[StrPath, str | bytes]]) -> None:
    """Replace these files only once all are written, so that old and new ones are never mixed."""
    with ExitStack() as stack:
        for path, content in files:
            with stack.enter_context(atomic_output(path)) as file:
                file.write(content.encode(errors="replace") if isinstance(content, str) else content)
