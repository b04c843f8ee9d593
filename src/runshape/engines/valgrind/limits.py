"""Names the limit of Valgrind that a run met, from Valgrind's messages."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from runshape.base.wording import bytes_text
from runshape.engines.recorder import Findings

_DEFAULT_MAX_THREADS = 500
_MAX_LOG_BYTES = 16 << 20
_OTHER_FAILURE = re.compile(r"^(?:valgrind|vex|runshape): .*", re.MULTILINE)


def read_messages(log: Path, options: Sequence[str], *, program_failed: bool) -> Findings:
    """`options` are those that Valgrind was given."""
    with log.open(errors="replace") as file:
        text = file.read(_MAX_LOG_BYTES)
    refusals = list(_refusals(text, options))
    if program_failed and (call := re.search(r"unhandled \S+ syscall: (\d+)", text)):
        # Most programs have another way, so this is only worth saying of one that failed.
        refusals.append(
            f"The program made system call {call[1]}, which this Valgrind lacks, and got ENOSYS. "
            "Build Runshape with a newer Valgrind."
        )
    failure = _OTHER_FAILURE.search(text)
    return Findings(list(_fatal(text, options)), refusals, failure and f"{failure[0].strip()} (see {log})")


def _fatal(text: str, options: Sequence[str]) -> Iterator[str]:
    if "Max number of threads is too low" in text:
        slots = _value(options, "--max-threads=") or _DEFAULT_MAX_THREADS
        yield (
            f"The program has more than {slots - 1:,} threads at once, Valgrind's limit. "
            f"Record it with RUNSHAPE_VALGRIND_OPTIONS=--max-threads={4 * slots}."
        )
    if re.search("runshape limit: VG_N_SEG", text):
        yield (
            "The program has more memory mappings than Valgrind's limit, VG_N_SEGMENTS, which is usually "
            "30,000. Make it map fewer, or build Runshape with a Valgrind in which that is larger."
        )
    if "Valgrind's memory management: out of memory" in text:
        yield (
            "Valgrind ran out of memory, or of the 128 GiB of address space that it shares with the program. "
            "Raise `ulimit -v`, or give the program a smaller input."
        )
    if found := re.search("the program (has over .*)", text):
        yield f"The program {found[1]}. Record a smaller run."
    if found := re.search(r"Unsupported clone\(\) flags: (\w+)", text):
        yield (
            f"The program called clone with the flags {found[1]}, and Valgrind can only start threads and "
            "processes as the C library does. Use `runshape sample` for this program."
        )


def _refusals(text: str, options: Sequence[str]) -> Iterator[str]:
    if found := re.search(r"runshape limit: address space for (\d+)", text):
        yield (
            f"The program was refused {bytes_text(int(found[1]))} of memory: Valgrind limits its address "
            "space to 128 GiB, and one mapping to under 64 GiB. Make it reserve less."
        )
    if "runshape limit: brk" in text:
        yield (
            "The program was refused memory by brk or sbrk, which Valgrind limits to 16 GiB on x86-64 "
            "and otherwise to 8 MiB. "
            "Make it use malloc or mmap."
        )
    if "can't grow stack" in text:
        stack_bytes = _value(options, "--main-stacksize=")
        yield (
            f"The program overflowed its stack of {stack_bytes >> 10:,} KiB, which follows `ulimit -s` as "
            "it was when recording began. If it needs more, record it with "
            f"RUNSHAPE_VALGRIND_OPTIONS=--main-stacksize={8 * stack_bytes}."
        )
    if found := re.search(r"Can't execute setuid/setgid/setcap executable: (.*)", text):
        yield f"Valgrind would not start {found[1]}, which has privileges. Record with a plain copy of it."


def _value(options: Sequence[str], prefix: str) -> int:
    """Of the last such option, or 0."""
    values = [option.removeprefix(prefix) for option in options if option.startswith(prefix)]
    return int(values[-1]) if values and values[-1].isdecimal() else 0
