"""Opens samples of any kind, which is told from their content."""

import tempfile
from pathlib import Path
from typing import BinaryIO

from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress, no_progress
from runshape.io.compression import first_bytes, input_name, open_input, start_of, wide_encoding
from runshape.io.files import StrPath
from runshape.runs.samples import perf_data
from runshape.runs.samples.data import Samples
from runshape.runs.samples.perf_script import read_perf_script
from runshape.runs.samples.samples_file import SAMPLES, read_samples_file

MAX_UNPACKED_BYTES = 1 << 32
_MAGIC = (SAMPLES.magic, perf_data.MAGIC)


def open_samples(
    path: StrPath, *, binary: StrPath | None = None, progress: Progress = no_progress
) -> Samples:
    """A samples file, perf.data or the text of `perf script`: plain, compressed or from a pipe."""
    with open_input(path, progress) as file:
        return read_samples(file, path, binary)


def holds_samples(path: StrPath) -> bool:
    """Whether `path` is a file that starts like samples of any kind. A pipe is left unread."""
    if not Path(path).is_file():
        return False
    head = start_of(path)
    text = head.decode(wide_encoding(head) or "utf-8", "replace")
    return head.startswith(_MAGIC) or any(
        mark in text for mark in ("PERF_RECORD_", " cpu-clock:", " task-clock:", " cycles:", "# captured on")
    )


def keep_samples(output: StrPath) -> None:
    """Refuses an output that would replace samples, which cannot be taken again."""
    if holds_samples(output):
        raise RunshapeError(f"{output} holds samples, which would be lost. Name another output.")


def read_samples(file: BinaryIO, path: StrPath, binary: StrPath | None) -> Samples:
    name, head = input_name(path), first_bytes(file)
    if not head.startswith(_MAGIC):
        return read_perf_script(file, name, encoding=wide_encoding(head), binary=binary)
    read = read_samples_file if head.startswith(SAMPLES.magic) else perf_data.read_perf_data
    if Path(path).is_file():
        with Path(path).open("rb") as stored:
            if stored.read(8) in _MAGIC:
                return read(Path(path), name)
    with tempfile.NamedTemporaryFile(prefix="runshape-") as copy:
        while data := file.read(1 << 20):
            if copy.write(data) and copy.tell() > MAX_UNPACKED_BYTES:
                raise RunshapeError(
                    f"{name} unpacks to over {MAX_UNPACKED_BYTES:,} bytes. Unpack it to a file."
                )
        copy.flush()
        return read(Path(copy.name), name)
