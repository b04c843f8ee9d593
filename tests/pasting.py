"""Putting the printed pragmas into a program, as a user would, and running it on four threads."""

import re
import subprocess

from runshape.loops.clang.driver import find_clang

COMPILERS = ["gcc", "clang"]


def with_pragmas(source, loops, folder):
    """Returns the new file."""
    lines = source.read_text().split("\n")
    for loop in sorted(loops, key=lambda each: (each.line, each.column), reverse=True):
        if loop.parallel.pragma:
            line, place = lines[loop.line - 1], loop.column - 1
            lines[loop.line - 1] = f"{line[:place]}\n{loop.parallel.pragma}\n{line[place:]}"
    (folder / source.name).write_text("\n".join(lines))
    return folder / source.name


def output_with_pragmas(source, loops, compiler, folder, *others):
    """With the largest stack that an assumption asks for, and with 2 MiB otherwise."""
    program, path = folder / "pasted", find_clang().path if compiler == "clang" else compiler
    pasted = with_pragmas(source, loops, folder)
    subprocess.run([path, "-w", "-fopenmp", pasted, *others, "-lm", "-o", program], check=True)
    asked = re.findall(
        r"`ulimit -s (\d+)` and `OMP_STACKSIZE=(\d+M)`", str([each.parallel.assumes for each in loops])
    )
    limit, stack = max(asked, key=lambda each: int(each[0]), default=("8192", "2M"))
    settings = {"OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive", "OMP_STACKSIZE": stack}
    return subprocess.check_output(
        ["sh", "-c", f'ulimit -s {limit} && exec "$0"', program], env=settings, text=True, timeout=300
    )
