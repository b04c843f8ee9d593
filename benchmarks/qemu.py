"""Times recording against plain QEMU, on your own riscv64 or aarch64 program. Link it with -static."""

import argparse
import sys
import tempfile
from pathlib import Path

from measure import describe_machine, measure_in_turns

from runshape.binary.elf import ElfFile
from runshape.engines.launch import Launch
from runshape.engines.qemu.emulator import find_qemu, guest_options


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--details", nargs="+", default=["code", "memory"])
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()
    program = Path(arguments.command[0])
    qemu = find_qemu(ElfFile(program).architecture)
    options = guest_options(program, Launch(Path.cwd(), {}, None, None, None), "valgrind", None)
    with tempfile.TemporaryDirectory() as folder:
        record = [
            sys.executable,
            "-m",
            "runshape",
            "record",
            "--engine=qemu",
            "--force",
            "-o",
            f"{folder}/out",
        ]
        commands = {
            detail: [*record, f"--detail={detail}", "--", *arguments.command] for detail in arguments.details
        }
        found = measure_in_turns(
            {"plain": [qemu.path, *options, *arguments.command], **commands}, arguments.repeats
        )
    print(f"{describe_machine()}; QEMU {qemu.version}, {found['plain'].cpu_seconds:.1f} s alone")
    for detail in commands:
        print(f"{detail:<8}{found[detail].cpu_seconds / found['plain'].cpu_seconds:6.2f} times its CPU time")


if __name__ == "__main__":
    main()
