"""Runs the `$` commands of a page of the manual, and checks the output that the page shows for them."""

import re

STEP = re.compile(r"^    \$ ((?:.*\\\n)*.*)\n((?:\n*    (?!\$ ).*\n)*)", re.MULTILINE)


def steps(page):
    """Each command, with the lines of output that are shown under it."""
    return [
        (command, [line.strip() for line in shown.splitlines() if line.strip() not in ("", "...")])
        for command, shown in STEP.findall(page.read_text())
    ]


def follow(shell, page, folder):
    """Runs the page's commands in `folder`, and returns all that they printed.

    Figures and the order of rows depend on the compiler and on chance. So what must appear is the first
    line that is shown, whatever its figures, and each line that has none.
    """
    printed = ""
    for command, shown in steps(page):
        done = shell(f"exec 2>&1\n{command}", folder)
        assert done.returncode == 0, f"{command}\n{done.stdout}"
        for line in [*shown[:1], *(each for each in shown[1:] if not re.search(r"\d", each))]:
            assert wording(line.removesuffix("...")) in wording(done.stdout), f"{command}\n{done.stdout}"
        printed += done.stdout
    assert printed, f"{page.name} has no command that prints"
    return printed


def wording(text):
    """Without figures, absolute paths and the widths of columns."""
    return " ".join(re.sub(r">?\d[\d,.]*| /\S+/", "#", text).split())
