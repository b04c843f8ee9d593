"""This machine as the simulator: a checkpoint that is run with --measure times its own region."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from runshape.base.errors import RunshapeError

MEASURE_FLAG = "--measure"
_FIGURES = ("nanoseconds", "cycles", "instructions", "branch_misses", "cache_misses")
_MODEL = re.compile(r"^(?:model name|CPU implementer|CPU part)\s*: *(.+)", re.MULTILINE)


def measured_figures(output: str) -> dict[str, int]:
    """From the one line of JSON that a checkpoint prints."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        printed = json.loads(output.strip().rpartition("\n")[2])
        figures = {name: printed[name] for name in _FIGURES if name in printed}
        are_counts = all(type(each) is int and 0 <= each < 2**64 for each in figures.values())
        if are_counts and figures["nanoseconds"]:
            return figures
    raise RunshapeError("The checkpoint printed no time for its region. Cut it again, or a longer one.")


def processor_name() -> str:
    models = []
    with suppress(OSError):
        models = _MODEL.findall(Path("/proc/cpuinfo").read_text(errors="replace"))
    return " ".join(dict.fromkeys(models)) or os.uname().machine
