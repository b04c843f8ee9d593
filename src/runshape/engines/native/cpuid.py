"""What `cpuid` answers under Valgrind. The native engine says the same, so libc takes the same paths."""

import os
import struct
import subprocess
from functools import cache
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.engines.launch import Launch
from runshape.engines.valgrind.tool import Tool, common_options


@cache
def valgrinds_answers(probe: Path, cpu: str) -> str:
    """As native/translator/processor.h takes them."""
    environment = {name: os.environ[name] for name in ("TMPDIR",) if name in os.environ}
    launch = Launch(probe.parent, environment, subprocess.DEVNULL, subprocess.PIPE, subprocess.PIPE)
    options = [*common_options("runshape", probe.parent, cpu), "--plain=yes"]
    with Tool([str(probe)], launch).started(options) as process:
        output, errors = process.communicate()
    if process.returncode or not output:
        said = errors.decode(errors="replace").strip().partition("\n")[0] or "it gives no reason"
        raise RunshapeError(f"Valgrind cannot say what processor it shows: {said}. Record with --cpu host.")
    rows = list(struct.iter_unpack("6I", output))
    # A row also stands for the later subleaves of its leaf, and the last for all other leaves.
    kept = [
        row
        for before, row in zip([(None,), *rows], rows, strict=False)
        if (row[0], row[2:]) != (before[0], before[2:])
    ]
    return ",".join(str(number) for row in kept for number in row)
