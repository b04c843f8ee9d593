"""The symbols of C++ functions that are private to a file, which GCC leaves out of debug information.

It looks inlined calls up by them all the same. This is the part of the Itanium C++ ABI that covers lambdas,
static functions and anonymous namespaces. A function template is beyond it, since its symbol holds the
parameters as they were written, and debug information has only what they became.
"""

import re

from runshape.binary.debug_info.cxx_entries import (
    CLASSES,
    Tag,
    call_operator,
    declaration_of,
    lambdas_in,
    owner_of,
    unqualified,
)
from runshape.binary.debug_info.libdw import At, Entry

_ARGUMENTS = (Tag.TYPE_ARGUMENT, Tag.VALUE_ARGUMENT, Tag.TEMPLATE_ARGUMENT, Tag.ARGUMENT_PACK)
_POINTERS: dict[int, str] = {Tag.POINTER: "P", Tag.REFERENCE: "R", Tag.RVALUE_REFERENCE: "O"}
_BUILT_IN = {
    **{"bool": "b", "char": "c", "signed char": "a", "unsigned char": "h", "wchar_t": "w", "char8_t": "Du"},
    **{"char16_t": "Ds", "char32_t": "Di", "short int": "s", "short unsigned int": "t", "int": "i"},
    **{"unsigned int": "j", "long int": "l", "long unsigned int": "m", "long long int": "x"},
    **{"long long unsigned int": "y", "__int128": "n", "__int128 unsigned": "o"},
    **{"float": "f", "double": "d", "long double": "e"},
}
_OPERATORS = {
    **{"()": "cl", "[]": "ix", "->": "pt", "<": "lt", ">": "gt", "<=": "le", ">=": "ge", "==": "eq"},
    **{"!=": "ne", "=": "aS", "+=": "pL", "-=": "mI", "++": "pp", "--": "mm", "<<": "ls", ">>": "rs"},
    **{"!": "nt", "/": "dv"},
}
_STANDARD = {"3std9allocator": "Sa", "3std12basic_string": "Sb"}
_STANDARD |= {
    f"3std{len(name)}{name}Ic3std11char_traitsIcEE": short
    for name, short in (("basic_istream", "Si"), ("basic_ostream", "So"), ("basic_iostream", "Sd"))
}
_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_MOST_STEPS = 2000


class _UnsupportedError(Exception):
    pass


def mangled(function: Entry, gcc_version: int) -> str:
    """Of a function's declaration. Empty where it cannot be worked out."""
    try:
        return "_Z" + _Mangler(gcc_version).encoding(function)
    except (_UnsupportedError, RecursionError):
        return ""


class _Mangler:
    """Writes one symbol. What it repeats is known by its spelling in full, which `_full` gives."""

    def __init__(self, gcc_version: int, spells_in_full: bool = False) -> None:
        self._gcc_version, self._spells_in_full = gcc_version, spells_in_full
        self._full: _Mangler = self if spells_in_full else _Mangler(gcc_version, True)
        self._seen: list[str] = []
        self._spelled: dict[int, str] = {}
        self._steps = 0
        self._may_repeat = True
        """False once a part was copied from another symbol, which leaves `_seen` incomplete."""

    def encoding(self, function: Entry) -> str:
        function = declaration_of(function)
        name, owner = function.text(At.NAME), owner_of(function)
        if any(each.tag in _ARGUMENTS for each in function.children()):
            raise _UnsupportedError
        is_member = owner is not None and owner.tag in CLASSES
        if owner and is_member and name.lstrip("~") == owner.text(At.NAME).partition("<")[0]:
            last = "D2" if name.startswith("~") else "C2"
        elif (sign := name.removeprefix("operator")) in _OPERATORS:
            last = _OPERATORS[sign]
        else:
            is_static = not is_member and not function.has(At.EXTERNAL)
            if self._gcc_version < 15 and "_GLOBAL__N_" in self._full.path(owner):
                is_static = False
            last = "L" * is_static + self._identifier(name)
        if owner is None or self._full.path(owner) == "3std":
            return self.path(owner) + last + self._parameters(function)
        this = next((each for each in function.children() if each.tag == Tag.PARAMETER), None)
        pointer = unqualified(this.link(At.TYPE))[1] if this and this.has(At.ARTIFICIAL) else None
        qualifiers = unqualified(pointer.link(At.TYPE))[0] if pointer else ""
        qualifiers += "R" * function.has(At.LVALUE_ONLY) + "O" * function.has(At.RVALUE_ONLY)
        return f"{self._local(owner)}N{qualifiers}{self.path(owner)}{last}E{self._parameters(function)}"

    def _local(self, entry: Entry | None) -> str:
        """What precedes the name of anything that is declared within a function."""
        while entry and entry.tag != Tag.FUNCTION:
            entry = owner_of(entry)
        if entry is None:
            return ""
        name, symbol = entry.text(At.NAME), entry.text(At.LINKAGE_NAME)
        if entry.has(At.EXTERNAL) and not symbol and not owner_of(entry):  # main, or extern "C"
            return f"Z{self._identifier(name)}E"
        try:
            return f"Z{self.encoding(entry)}E"
        except _UnsupportedError:
            self._may_repeat = False
            return f"Z{self._known(symbol[2:] or None)}E"

    def _parameters(self, function: Entry) -> str:
        listed = [each for each in function.children() if not each.has(At.ARTIFICIAL)]
        kinds = [unqualified(each.link(At.TYPE))[1] for each in listed if each.tag == Tag.PARAMETER]
        ellipsis = "z" * any(each.tag == Tag.ELLIPSIS for each in listed)
        return "".join(map(self._type, kinds)) + ellipsis or "v"

    def _type(self, kind: Entry | None) -> str:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _UnsupportedError
        qualifiers, bare = unqualified(kind)
        if not qualifiers and (bare is None or bare.tag == Tag.BASE_TYPE):
            return self._known(_BUILT_IN.get(bare.text(At.NAME))) if bare else "v"
        if kind is None or not self._may_repeat:
            raise _UnsupportedError
        if bare and not qualifiers and bare.tag in CLASSES:
            return self._class(bare)
        if short := self._repeated(full := "" if self._spells_in_full else self._full._type(kind)):
            return short
        if qualifiers or bare is None:
            text = qualifiers + self._type(bare)
        elif bare.tag == Tag.FUNCTION_TYPE:
            text = f"F{self._type(bare.link(At.TYPE))}{self._parameters(bare)}E"
        else:
            text = self._known(_POINTERS.get(bare.tag)) + self._type(bare.link(At.TYPE))
        self._seen.append(full)
        return text

    def _class(self, kind: Entry) -> str:
        if self._spells_in_full:
            return self.path(kind)
        if short := self._repeated(self._full.path(kind)):
            return short
        owner = owner_of(kind)
        is_nested = owner and owner.tag != Tag.FUNCTION and self._full.path(owner) != "3std"
        local, path = self._local(kind), self.path(kind)
        return f"{local}N{path}E" if is_nested else local + path

    def path(self, entry: Entry | None) -> str:
        """A namespace or a class, with those around it."""
        if entry is None or entry.tag == Tag.FUNCTION:
            return f"Z{entry.key}E" if entry and self._spells_in_full else ""
        if self._spells_in_full:
            if entry.key not in self._spelled:
                self._spelled[entry.key] = self._name(entry) + self._arguments(entry)
            return self._spelled[entry.key]
        if (full := self._full.path(entry)) == "3std":
            return "St"
        if short := self._repeated(full):
            return short
        if "<" not in entry.text(At.NAME):
            text = self._name(entry)
        else:
            if not (text := self._repeated(template := self._full._name(entry))):
                text = self._name(entry)
                self._seen.append(template)
            text += self._arguments(entry)
        self._seen.append(full)
        return text

    def _name(self, entry: Entry) -> str:
        owner = owner_of(entry)
        around, name = self.path(owner), entry.text(At.NAME).partition("<")[0]
        if not (call := call_operator(entry)):
            return around + self._identifier(name or "_GLOBAL__N_1" * (entry.tag == Tag.NAMESPACE))
        if owner is None or owner.tag != Tag.FUNCTION or call.text(At.NAME) != "operator()":
            raise _UnsupportedError
        earlier = self._earlier_lambdas(entry, owner)
        return f"{around}Ul{self._parameters(call)}E{earlier - 1 if earlier else ''}_"

    def _earlier_lambdas(self, own: Entry, function: Entry) -> int:
        """From GCC 13 on, only those with the same parameters count."""

        def place(each: Entry) -> tuple[int, int]:
            return each.number(At.LINE) or 0, each.number(At.COLUMN) or 0

        def signature(each: Entry) -> str:
            call = call_operator(each) if self._gcc_version >= 13 else None
            return call.text(At.NAME) + self._full._parameters(call) if call else ""

        earlier = (each for each in lambdas_in(function) if place(each) < place(own))
        return sum(signature(each) == signature(own) for each in earlier)

    def _arguments(self, template: Entry) -> str:
        is_pack = template.tag == Tag.ARGUMENT_PACK
        if not is_pack and "<" not in template.text(At.NAME):
            return ""
        listed = [each for each in template.children() if each.tag in _ARGUMENTS]
        written = template.text(At.NAME).partition("<")[2]
        if (
            is_pack
            or len(listed) == _argument_count(written)
            or (listed and listed[-1].tag == Tag.ARGUMENT_PACK)
        ):
            return f"{'J' if is_pack else 'I'}{''.join(map(self._argument, listed))}E"
        # GCC lists none for some classes, such as std::allocator, whose base has the same.
        for each in template.children():
            base = each.link(At.TYPE) if each.tag == Tag.BASE_CLASS else None
            if base and base.text(At.NAME).partition("<")[2] == written:
                return self._arguments(base)
        return f"I{''.join(self._known(_BUILT_IN.get(name)) for name in written[:-1].split(', '))}E"

    def _argument(self, argument: Entry) -> str:
        if argument.tag == Tag.ARGUMENT_PACK:
            return self._arguments(argument)
        if argument.tag == Tag.TYPE_ARGUMENT:
            return self._type(argument.link(At.TYPE))
        if (value := argument.number(At.CONSTANT)) is None:
            raise _UnsupportedError
        return f"L{self._type(unqualified(argument.link(At.TYPE))[1])}{'n' * (value < 0)}{abs(value)}E"

    def _repeated(self, full: str) -> str:
        if self._spells_in_full or full not in self._seen:
            return "" if self._spells_in_full else _STANDARD.get(full, "")
        high, low = divmod(self._seen.index(full) - 1, len(_DIGITS))
        return "S_" if high < 0 else f"S{_DIGITS[high] * (high > 0)}{_DIGITS[low]}_"

    def _identifier(self, name: str) -> str:
        return f"{len(name.encode())}{self._known(name if name.isidentifier() else None)}"

    @staticmethod
    def _known(text: str | None) -> str:
        if text is None:
            raise _UnsupportedError
        return text


def _argument_count(written: str) -> int:
    inner = written.removesuffix(">")
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)", "", inner)) != inner:
        inner = shorter
    return inner.count(",") + 1
