"""A global for each variable of a COMMON block, so that each can be told from the others and named."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from runshape.loops.fortran.editing import ModuleEditor
from runshape.loops.fortran.symbols import Scope, Symbol
from runshape.loops.fortran.variables import Types

_PART = re.compile(rb"^@([\w$]+)\.(\d+)\.(\d+) = common ", re.MULTILINE)
_WHOLE = re.compile(rb"ptr @([\w$]+_)(?![\w$.])")


class _Member(NamedTuple):
    start: int
    end: int
    symbol: Symbol
    home: Scope


def common_members(root: Scope, names: Collection[str]) -> set[str]:
    """Those of the blocks that `names` has as `/name/`."""
    blocks = (block for scope in root.descendants() for block in scope.commons.items())
    return {member for name, members in blocks if f"/{name}/" in names for member in members}


def are_divided_alike(modules: Sequence[bytes]) -> bool:
    """Whether no two globals of these modules, after `split_commons`, are the same memory."""
    parts = sorted(
        {(name, int(start), int(end)) for each in modules for name, start, end in _PART.findall(each)}
    )
    whole = {name for each in modules for name in _WHOLE.findall(each)}
    return whole.isdisjoint(name for name, _, _ in parts) and all(
        one[0] != other[0] or one[2] <= other[1] for one, other in pairwise(parts)
    )


def split_commons(editor: ModuleEditor, root: Scope, types: Types) -> None:
    """A block stays whole if the file's procedures divide it differently, or `equivalence` reaches it."""
    blocks: dict[str, list[_Member]] = {}
    whole = set()
    for scope in root.descendants():
        for name, members in scope.commons.items():
            symbols = [scope.symbols[each] for each in members if each in scope.symbols]
            symbol = f"@{name}_" if name else "@__BLNK__"
            blocks.setdefault(symbol, []).extend(
                _Member(each.offset_bytes, each.offset_bytes + each.size_bytes, each, scope)
                for each in symbols
            )
            if len(symbols) < len(members) or scope.equivalenced & set(members):
                whole.add(symbol)
    for symbol, members_of_all in blocks.items():
        parts = sorted(
            {each[:2]: each for each in reversed(members_of_all)}.values(), key=lambda each: each[:2]
        )
        is_divided_alike = all(one.end <= other.start for one, other in pairwise(parts))
        if parts and is_divided_alike and symbol not in whole and editor.module.global_variable(symbol):
            _split(symbol, parts, editor, types)


def _split(block: str, parts: list[_Member], editor: ModuleEditor, types: Types) -> None:
    escaped = re.escape(block)
    mention = re.compile(
        rf"getelementptr (?:\w+ )*\( ?i8 ?, ptr {escaped} ?, i64 (\d+) ?\)|{escaped}(?![\w$.])"
    )
    file = next(line.partition(" ")[0] for line in editor.lines if " = !DIFile(" in line)
    names = {each.start: f"{block}.{each.start}.{each.end}" for each in parts}

    def moved(found: re.Match[str]) -> str:
        offset = int(found[1] or 0)
        start = max(each for each in names if each <= offset)
        return (
            names[start]
            if start == offset
            else f"getelementptr (i8, ptr {names[start]}, i64 {offset - start})"
        )

    for function in editor.module.defined_functions:
        for at in function.lines:
            if block in editor.lines[at]:
                editor.lines[at] = mention.sub(moved, editor.lines[at])
    for start, end, symbol, home in parts:
        variable = editor.node(
            f'distinct !DIGlobalVariable(name: "{symbol.name}", scope: {file}, file: {file}, '
            f"type: {types.of(symbol, home)}, isLocal: false, isDefinition: true)"
        )
        node = editor.node(f"!DIGlobalVariableExpression(var: {variable}, expr: !DIExpression())")
        editor.added.append(
            f"{names[start]} = common global [{end - start} x i8] zeroinitializer, !dbg {node}"
        )
