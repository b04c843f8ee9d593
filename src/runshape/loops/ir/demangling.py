"""A readable name for a function of which only the mangled symbol is known."""

import re

_PREFIX = re.compile(r"_ZL?(N[rVKRO]*)?(S[tsoia])?")
_LENGTH = re.compile(r"L?(\d+)")
_ABBREVIATIONS = {"St": "std", "Ss": "std::string", "So": "std::ostream", "Si": "std::istream"}
_OPERATORS = {"ls": "<<", "rs": ">>", "nw": " new", "na": " new[]", "dl": " delete", "da": " delete[]"}
_OPERATORS |= {"aS": "=", "ix": "[]", "cl": "()", "pl": "+", "pL": "+=", "eq": "==", "lt": "<"}
_FORTRAN_STATEMENTS = {
    "io.*Output|ioSetAdvance": "write",
    "io.*Input": "read",
    "io.*Inquire": "inquire",
    "ioBeginOpen|ioSet|ioGetNewUnit": "open",
    "Stop": "stop",
    "Assign": "array assignment",
    "Copy(?:In|Out)Assign|IsContiguous": "array argument",
    "AllocatableDeallocate": "deallocate",
    "Allocatable": "allocate",
}


def readable_name(symbol: str) -> str:
    """`Mesh::step` for `_ZN4Mesh4stepEd`. It stops at the first template argument."""
    prefix = _PREFIX.match(symbol)
    if prefix is None:
        return _fortran_name(symbol) if symbol.startswith(("_FortranA", "_Q")) else symbol
    names = [_ABBREVIATIONS[prefix[2]]] if prefix[2] in _ABBREVIATIONS else []
    position, is_nested = prefix.end(), bool(prefix[1])
    while length := _LENGTH.match(symbol, position):
        position = length.end() + int(length[1])
        names.append(symbol[length.end() : position])
        if not is_nested:
            return "::".join(names)
    code = symbol[position : position + 2]
    if code in _OPERATORS:
        names.append(f"operator{_OPERATORS[code]}")
    elif names and re.fullmatch(r"[CD]\d", code):
        names.append(f"~{names[-1]}" if code[0] == "D" else names[-1])
    return "::".join(name for name in names if name != "__cxx11") or symbol


def _fortran_name(symbol: str) -> str:
    """The procedure, intrinsic or statement behind a symbol of flang's."""
    if symbol.startswith("_Q"):
        return symbol.rpartition("P")[2]
    name = symbol.removeprefix("_FortranA")
    known = (shown for pattern, shown in _FORTRAN_STATEMENTS.items() if re.match(pattern, name))
    words = re.findall(
        r"[A-Z][a-z]+", re.sub(r"(?:Real|Integer|Complex|Logical|Character)\d.*|^ioBegin", "", name)
    )
    return next(known, None) or "_".join(words).lower() or name
