"""The time to cut 20 ChampSim traces, beside that of recording its code under Valgrind.

`cut` is timed twice: whole, and with a compressor that throws its input away. Exits with 1 if the second
takes over twice as long as the recording.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import workloads
from measure import describe_machine, measure
from phases import check

RUNSHAPE = [sys.executable, "-m", "runshape"]
WITHOUT_COMPRESSION = [
    sys.executable,
    "-c",
    "import lzma, os; from runshape.cli.start import start\n"
    "lzma.open = lambda path, mode, preset: path.touch() or open(os.devnull, mode)\n"
    "start()",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=["xz", "sqlite3", "cc1"])
    parser.add_argument("--interval", default="10M")
    options = parser.parse_args()
    print(describe_machine())
    met = []
    with tempfile.TemporaryDirectory(prefix="runshape-benchmark-") as name:
        folder = Path(name)
        commands = workloads.prepare(folder)

        def seconds(*command: str) -> float:
            return measure(command, cwd=folder, env=workloads.ENVIRONMENT).wall_seconds

        for program in options.programs:
            record = [
                "record",
                "--engine",
                "valgrind",
                "--detail",
                "code",
                "--interval",
                options.interval,
                "-o",
                program,
            ]
            recording = seconds(*RUNSHAPE, *record, "--", *commands[program])
            seconds(*RUNSHAPE, "phases", program, "--points", "20", "-o", "phases.json")
            cut = ["cut", "phases.json", "--format", "champsim", "--force", "-o", "regions"]
            bare, whole = seconds(*WITHOUT_COMPRESSION, *cut), seconds(*RUNSHAPE, *cut)
            print(f"{program}: record {recording:.1f} s, cut {whole:.1f} s, without compression {bare:.1f} s")
            met.append(check("without compression, over recording", bare / recording, high=2))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
