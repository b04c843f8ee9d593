"""Which files are Fortran, in which form, and the order in which their modules let them be compiled."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path, PurePath

from runshape.loops.clang.compilation import Compilation
from runshape.loops.fortran.statements import Form, directives_in, read_statements
from runshape.loops.source_text import FIXED_FORM_SUFFIXES, has_fortran_suffix, read_source_lines

_LINE_LENGTH = re.compile(r"-ffixed-line-length[-=](\d+|none)")
_MODULE = re.compile(r"module(\w+)")
_SUBMODULE = re.compile(r"submodule\((\w+)(:\w+)?\)(\w+)")
_USE = re.compile(r"use(?:,non_intrinsic)?(?:::)?(\w+)(?:,.*)?")
_THREADPRIVATE = re.compile(r"threadprivate\(([^)]*)")
_INCLUDE = re.compile(r"""\s*#?\s*include\s*["'<]([^"'>]+)""", re.IGNORECASE)


def is_fortran(path: str) -> bool:
    return has_fortran_suffix(path)


def is_fixed_form(path: str, flags: Sequence[str]) -> bool:
    """The last flag that says so decides, or else the suffix."""
    said = [each for each in flags if each in ("-ffixed-form", "-ffree-form")]
    return said[-1] == "-ffixed-form" if said else PurePath(path).suffix.lower() in FIXED_FORM_SUFFIXES


def form_of(path: str, flags: Sequence[str]) -> Form:
    length = ["72", *(found[1] for each in flags if (found := _LINE_LENGTH.fullmatch(each)))][-1]
    columns = None if length in ("none", "0") else int(length)
    return Form(is_fixed_form(path, flags), columns)


def module_needs(sources: Sequence[Compilation]) -> list[list[int]]:
    """For each source, the places of those that define the modules that it uses."""
    modules = [_modules(each) if is_fortran(each.source) else (set(), set()) for each in sources]
    homes: dict[str, list[int]] = {}
    for place, (defined, _) in enumerate(modules):
        for name in defined:
            homes.setdefault(name, []).append(place)

    def nearest(name: str, user: Compilation) -> int:
        """Two programs of one build may each have a module of the same name."""
        folder = PurePath(user.source).parent
        return max(homes[name], key=lambda each: PurePath(sources[each].source).parent == folder)

    return [
        sorted({nearest(name, source) for name in used - defined if name in homes})
        for source, (defined, used) in zip(sources, modules, strict=True)
    ]


def in_compiling_order(sources: Sequence[Compilation]) -> list[Compilation]:
    """As given, but with each after those whose modules it uses."""
    needs, order, seen = module_needs(sources), [], set()
    stack = [(-1, iter(range(len(sources))))]
    while stack:
        if (place := next((each for each in stack[-1][1] if each not in seen), None)) is not None:
            seen.add(place)
            stack.append((place, iter(needs[place])))
        elif (finished := stack.pop()[0]) >= 0:
            order.append(sources[finished])
    return order


def with_modules(
    sources: Sequence[Compilation], others: Sequence[Compilation], folder: str
) -> list[Compilation]:
    """Each source, told which of these or of `others` define its modules."""
    everything = in_compiling_order(list(dict.fromkeys([*sources, *others])))
    known: dict[int, Compilation] = {}
    before: dict[int, set[int]] = {}
    for place, needs in enumerate(module_needs(everything)):
        before[place] = {each for need in needs if need < place for each in (need, *before[need])}
        needed = tuple(known[each] for each in sorted(before[place]))
        known[place] = replace(everything[place], needs=needed, modules_folder=folder)
    wanted = set(sources)
    return [each for each in known.values() if each in wanted]


def threadprivate_in(compilation: Compilation) -> set[str]:
    """The variables, and COMMON blocks as `/name/`, that it or its modules declare so."""
    names: set[str] = set()
    for each in (compilation, *compilation.needs):
        for lines in _texts(each):
            directives = directives_in(lines, form_of(each.source, each.flags)).values()
            text = "".join(re.sub(r"[\s&]|!.*", "", line[4:]) for line in directives)
            names.update(name for found in _THREADPRIVATE.findall(text) for name in found.split(","))
    return names


def _texts(compilation: Compilation) -> Iterator[list[str]]:
    """The lines of the source, and of each file that it includes."""
    folders = [Path(compilation.source).parent]
    for flag, following in pairwise([*compilation.flags, ""]):
        if flag.startswith("-I"):
            folders.append(Path(compilation.directory, flag[2:] or following))
    files = [compilation.source]
    for file in files:
        lines = read_source_lines(file)
        for name in (found[1] for line in lines if (found := _INCLUDE.match(line))):
            path = next((str((each / name).resolve()) for each in folders if (each / name).is_file()), file)
            files += [] if path in files else [path]
        yield lines


def _modules(compilation: Compilation) -> tuple[set[str], set[str]]:
    """Those that it defines and those that it uses, under any settings of the preprocessor."""
    form = form_of(compilation.source, compilation.flags)
    defined, used = set(), set()
    for lines in _texts(compilation):
        for statement in read_statements(lines, form):
            if found := _USE.fullmatch(statement.text):
                used.add(found[1])
            elif found := _MODULE.fullmatch(statement.text):
                defined.add(found[1])
            elif found := _SUBMODULE.fullmatch(statement.text):
                defined.add(f"{found[1]}:{found[3]}")
                used.add(found[1] + (found[2] or ""))
    return defined, used
