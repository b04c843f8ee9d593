"""The entries that describe C++ functions and their types."""

from collections.abc import Iterator
from enum import IntEnum

from runshape.binary.debug_info.libdw import At, Entry


class Tag(IntEnum):
    CLASS = 0x02
    ENUMERATION = 0x04
    PARAMETER = 0x05
    BLOCK = 0x0B
    POINTER = 0x0F
    REFERENCE = 0x10
    STRUCTURE = 0x13
    FUNCTION_TYPE = 0x15
    TYPEDEF = 0x16
    UNION = 0x17
    ELLIPSIS = 0x18
    BASE_CLASS = 0x1C
    BASE_TYPE = 0x24
    CONST = 0x26
    FUNCTION = 0x2E
    TYPE_ARGUMENT = 0x2F
    VALUE_ARGUMENT = 0x30
    VOLATILE = 0x35
    RESTRICT = 0x37
    NAMESPACE = 0x39
    PARTIAL_UNIT = 0x3C
    IMPORTED_UNIT = 0x3D
    RVALUE_REFERENCE = 0x42
    TEMPLATE_ARGUMENT = 0x4106
    ARGUMENT_PACK = 0x4107


CLASSES = (Tag.CLASS, Tag.STRUCTURE, Tag.UNION, Tag.ENUMERATION)
_QUALIFIERS: dict[int, str] = {Tag.RESTRICT: "r", Tag.VOLATILE: "V", Tag.CONST: "K", Tag.TYPEDEF: ""}


def describes_types(unit: Entry) -> bool:
    """dwz moves them to partial units."""
    has_types = any(each.tag in (Tag.BASE_TYPE, Tag.IMPORTED_UNIT) for each in unit.children())
    return has_types or unit.tag == Tag.PARTIAL_UNIT


def declaration_of(entry: Entry) -> Entry:
    earlier = entry.link(At.ORIGIN) or entry.link(At.SPECIFICATION)
    return declaration_of(earlier) if earlier else entry


def owner_of(entry: Entry) -> Entry | None:
    """The namespace, class or function around it."""
    around = [each for each in declaration_of(entry).ancestors() if each.tag != Tag.BLOCK]
    return around[-1] if around else None


def unqualified(kind: Entry | None) -> tuple[str, Entry | None]:
    if kind is None or kind.tag not in _QUALIFIERS:
        return "", kind
    more, bare = unqualified(kind.link(At.TYPE))
    return "".join(letter for letter in "rVK" if letter in more + _QUALIFIERS[kind.tag]), bare


def call_operator(kind: Entry) -> Entry | None:
    """If this is a lambda's class."""
    if kind.tag not in CLASSES or kind.text(At.NAME):
        return None
    calls = (each for each in kind.children() if each.text(At.NAME).startswith("operator()"))
    return next((each for each in calls if each.has(At.ARTIFICIAL)), None)


def lambdas_in(scope: Entry) -> Iterator[Entry]:
    for each in scope.children():
        if each.tag == Tag.BLOCK:
            yield from lambdas_in(each)
        elif call_operator(each):
            yield each
