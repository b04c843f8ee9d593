"""Output files that appear whole or not at all."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError


class _Staged(NamedTuple):
    given: Path
    partial: Path
    target: Path


@contextmanager
def atomic_output(path: StrPath) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` once the block ends without an error."""
    with _replacing() as staged, _opened(Path(path), staged) as file:
        yield file


def write_text(path: StrPath, text: str) -> None:
    """Replace `path` with `text` in UTF-8."""
    write_together([(path, text)])


def write_together(files: Iterable[tuple[StrPath, str | bytes]]) -> None:
    """Replace these files only once all are written, so that old and new ones are never mixed."""
    with _replacing() as staged:
        for path, content in files:
            with _opened(Path(path), staged) as file:
                file.write(content.encode(errors="replace") if isinstance(content, str) else content)


@contextmanager
def _opened(given: Path, staged: list[_Staged]) -> Iterator[BinaryIO]:
    with _writing(given):
        if given.exists() and not given.is_file():
            # A device or pipe, such as /dev/stdout, must be written to and not replaced.
            with given.open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(given))
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".runshape-{os.urandom(6).hex()}.partial")
        sys.audit("runshape.temporary", partial)  # For cli/interrupt.py, as tempfile does.
        staged.append(_Staged(given, partial, target))
        with partial.open("xb") as file:
            yield file


@contextmanager
def _replacing() -> Iterator[list[_Staged]]:
    """Puts the files of the list in place if the block succeeds, and else removes them."""
    staged: list[_Staged] = []
    try:
        yield staged
        try:
            _put_in_place(staged)
        except KeyboardInterrupt:
            _put_in_place([each for each in staged if each.partial.exists()])
            raise
    finally:
        for each in staged:
            with _writing(each.given):
                each.partial.unlink(missing_ok=True)


def _put_in_place(staged: list[_Staged]) -> None:
    for each in staged:
        with _writing(each.given):
            each.partial.replace(each.target)


@contextmanager
def _writing(given: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunshapeError(
            f"Cannot write {given}: {error.strerror}. Choose a place that is writable and has room."
        ) from error
