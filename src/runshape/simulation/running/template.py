"""The template of `--command`, and the words that it gives for a region.

The command runs in a folder of its own, since simulators write there. So a path that starts at the user's
folder is made absolute where it is a whole argument, and is reached through a link everywhere else.
"""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.jobs.named_files import possible_paths
from runshape.base.wording import listed
from runshape.simulation.cutting.result import Region
from runshape.simulation.running.workplace import Workplace

_NUMBERS = ("warmup", "length", "interval", "start")
_NAMES = ("file", "out", *_NUMBERS)
_PLACEHOLDER = re.compile(r"\{(\{\w+\})\}|(?<!\$)\{([A-Za-z_]+)\}")
"""The first group is an escaped one. All other braces are text."""
_QUOTED = re.compile(r"""\\.|'[^']*'|("(?:\\.|[^"\\])*")""", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[|&;<>()*?`$]|(?:^|\s)~|^\s*\w+=")
_PARENT = re.compile(r"""(?<![^\s=,:@'"<>(])(?:\./)?\.\.(?=/)""")
_WRITTEN_BY_GEM5 = "m5out"
"""One that is left from a run by hand must not be shared by all regions."""
_NO_FILE = "/proc/none"


def template_words(template: str) -> tuple[str, ...]:
    """Split as by a shell. If it needs a shell for more than that, it is given to one."""
    try:
        words = shlex.split(template)
    except ValueError as error:
        raise RunshapeError(f"The command cannot be read: {str(error).lower()}. Correct it.") from error
    if not words or "\0" in template:
        raise RunshapeError("The command is empty. Write it like './simulator --trace {file}'.")
    for _, name in _PLACEHOLDER.findall(template):
        if name and name not in _NAMES:
            known = listed(["{" + each + "}" for each in _NAMES], "or")
            raise RunshapeError(
                f"There is no placeholder {{{name}}}. Use {known}, or write {{{{{name}}}}} for that text."
            )
    unquoted = _QUOTED.sub(lambda found: "$" if re.search("[$`]", found[1] or "") else "_", template)
    return ("bash", "-o", "pipefail", "-c", template) if _SHELL_SYNTAX.search(unquoted) else tuple(words)


def has_placeholder(text: str, *names: str) -> bool:
    return any(name in (names or _NAMES) for _, name in _PLACEHOLDER.findall(text))


def named_paths(words: Sequence[str], regions: Sequence[Region]) -> set[str]:
    """All that could be a path in the words of any region."""
    texts = {_filled(word, region, _NO_FILE, _NO_FILE) for word in words for region in regions}
    paths = {path for text in texts for path in possible_paths(text)}
    # That leaves out where a shell is told to write, and its folder must be there too.
    paths |= {path for text in texts for path in re.findall(r">\s*([\w./+-]+)/", text)}
    modules = {each for before, each in pairwise(words) if before == "-m"}  # As in `python -m simulator`.
    paths |= {each.partition(".")[0] + suffix for each in modules for suffix in ("", ".py")}
    expanded = {os.path.expanduser(os.path.expandvars(path)) for path in paths}  # noqa: PTH111
    return {path for path in expanded if _first_part(path) != _WRITTEN_BY_GEM5}


def names_to_link(paths: Iterable[str], cwd: Path) -> tuple[str, ...]:
    names = {_first_part(path) for path in paths} - {"", "..", "/", _WRITTEN_BY_GEM5}
    return tuple(sorted(name for name in names if os.path.lexists(cwd / name)))


def command_for(words: Sequence[str], region: Region, file: Path, cwd: Path, place: Workplace) -> list[str]:
    command = []
    for word in words:
        text = _PLACEHOLDER.sub("_", word)
        if text == shlex.quote(text) or not has_placeholder(word, "file", "out"):
            filled = _filled(word, region, str(file), str(place.path))
        else:
            # A shell or another program will split this word again.
            filled = _filled(word, region, place.plain(file, file.name), place.plain_path)
        anchored = _anchored(filled, cwd)
        command.append(anchored or _PARENT.sub(lambda _: place.plain(cwd.parent, ".parent"), filled))
    return command


def _filled(word: str, region: Region, file: str, out: str) -> str:
    values = {"file": file, "out": out} | {name: str(getattr(region, name)) for name in _NUMBERS}
    return _PLACEHOLDER.sub(lambda found: found[1] or values[found[2]], word)


def _anchored(word: str, cwd: Path) -> str | None:
    """If it is a path, or `NAME=` and a path. A bare name may well mean something else, so it is left."""
    name, equals, value = word.partition("=")
    for prefix, path in (("", word), (name + equals, value)):
        looks_like_path = "/" in path or "." in path
        if looks_like_path and _first_part(path) != _WRITTEN_BY_GEM5 and os.path.lexists(cwd / path):
            return prefix + os.path.join(cwd, path.removeprefix("./"))  # noqa: PTH118, as it keeps a last slash.
    return None


def _first_part(path: str) -> str:
    return next(iter(Path(path).parts), "")
