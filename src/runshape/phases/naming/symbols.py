"""Functions' names, short enough to stand in a phase's."""

import re

_INNERMOST_BRACKETS = re.compile(r"<[^<>()]*>|\([^<>()]*\)")
_OPERATOR = re.compile(r"operator(?:\(\)|<=>|->\*?|<<=?|>>=?|[<>]=?)")


def short_name(name: str) -> str:
    """A demangled name without its return type, template arguments and parameters."""
    if "(" not in name and "<" not in name:
        return name
    operators = _OPERATOR.findall(name)
    bare, changes = _OPERATOR.sub("\0", name.replace("(anonymous namespace)::", "")), 1
    while changes:
        bare, changes = _INNERMOST_BRACKETS.subn("", bare)
    words = re.sub(r" (?:const|volatile|&&?)(?=$|[ :])| \[clone [^]]*\]", "", bare).split()
    if not words or words[-1].startswith("::"):  # Rust's <T as Trait>::method
        return name
    last = " ".join(words[-2:]) if len(words) > 1 and words[-2].endswith("operator") else words[-1]
    return last.replace("\0", operators[0]) if operators else last
