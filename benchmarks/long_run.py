"""Memory on long runs: the recorder's, and that of each analysis of a trillion instructions.

The long recording repeats the intervals of xz's, and needs 2 GB in the temporary folder.
"""

import argparse
import itertools
import shutil
import sys
import tempfile
from pathlib import Path

import recorded
from measure import measure

from runshape.io.chunks import ChunkReader, Fields, encode_chunk
from runshape.runs.recording.files import RECORDING

RUNSHAPE = [sys.executable, "-m", "runshape"]
STEADY = "my @seen; $seen[$_ * 7919 % 100003] += 1 for 1 .. shift"


def number_bytes(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + number_bytes(number >> 7)


def stretch(recording: Path, copy: Path, intervals: int) -> None:
    copy.mkdir()
    shutil.copy(recording / "run", copy)
    (path,) = recording.glob("*.process")
    *chunks, end = ChunkReader(path, RECORDING)
    details, counts = ([each.payload for each in chunks if each.tag == tag] for tag in (b"MEMO", b"INTV"))
    whole = itertools.cycle(zip(details[:-1], counts[:-1], strict=True))
    with (copy / path.name).open("wb") as file:
        file.write(RECORDING.header())
        file.writelines(
            encode_chunk(each.tag, each.payload) for each in chunks if each.tag not in (b"MEMO", b"INTV")
        )
        for index, (detail, count) in enumerate(itertools.islice(whole, intervals)):
            fields = Fields(count)
            thread, _ = fields.number(), fields.number()
            renumbered = number_bytes(thread) + number_bytes(index) + count[fields.position :]
            file.write(encode_chunk(b"MEMO", detail) + encode_chunk(b"INTV", renumbered))
        file.write(encode_chunk(end.tag, end.payload))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    recorded.add_arguments(parser)
    parser.add_argument("--intervals", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="runshape-benchmark-") as temporary:
        folder, long = Path(temporary), Path(temporary, "long")
        short, tenfold = (
            measure(
                [*RUNSHAPE, "record", "-o", folder / rounds, "--", "perl", "-e", STEADY, rounds]
            ).peak_bytes
            for rounds in ("300000", "3000000")
        )
        print(
            f"A tenfold run takes {tenfold / short:.2f} times the memory to record: {tenfold / 1e6:.0f} MB."
        )
        stretch(recorded.recordings(options.cache, ["xz"])["xz"], long, options.intervals)
        for verb, *arguments in (
            ["phases"],
            ["structures"],
            ["complexity"],
            ["report", "-o", folder / "page"],
        ):
            run = measure([*RUNSHAPE, verb, long, *arguments])
            print(f"{verb:12} {run.peak_bytes / 1e6:5.0f} MB {run.cpu_seconds:5.0f} s of CPU", flush=True)
        print(f"The report has {(folder / 'page').stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
