"""Reads samples in any of their three formats."""

import tempfile
from pathlib import Path

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.io.compression import Peekable, input_name, open_stream
from runshape.io.text import encoding_of
from runshape.runs.samples import perf_data
from runshape.runs.samples.chunks import SAMPLES
from runshape.runs.samples.data import Samples
from runshape.runs.samples.perf_script import read_perf_script
from runshape.runs.samples.samples_file import read_samples_file

MAX_UNPACKED_BYTES = 1 << 32
_READERS = {SAMPLES.magic: read_samples_file, perf_data.MAGIC: perf_data.read_perf_data}


def read_samples(given: Peekable, binary: StrPath | None) -> Samples:
    """A samples file, perf.data or the text of `perf script`: plain, compressed or from a pipe."""
    if Path(given).is_dir():
        return perf_data.read_through_perf(Path(given), input_name(given), binary)
    name, read = input_name(given), _READERS.get(given.head[:8])
    if read and given.is_file:
        with Path(given).open("rb") as stored:
            if stored.read(8) in _READERS:
                return read(Path(given), name, binary)
    with open_stream(given, given.progress) as file:
        if not read:
            return read_perf_script(file, name, encoding=encoding_of(given.head), binary=binary)
        # The binary formats are read by seeking.
        with tempfile.NamedTemporaryFile(prefix="runshape-") as copy:
            while copy.write(file.read(1 << 20)):
                if copy.tell() > MAX_UNPACKED_BYTES:
                    raise RunshapeError(
                        f"{name} unpacks to over {MAX_UNPACKED_BYTES:,} bytes. Unpack it to a file."
                    )
            copy.flush()
            return read(Path(copy.name), name, binary)
