"""What flang knows of each name, from its dump of the symbol table. Its debug information says too little."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_SCOPE = re.compile(r"( *)(\w+) scope: ?([\w$]*?) ?size=(\d+)")
_SYMBOL = re.compile(
    r"( *)([\w$]+)((?:, [\w()]+)*)(?: \([^)]*\))?(?: size=(\d+) offset=(\d+))?: (\w+)(.*?)(?: init:.*)?"
)
_TYPE = re.compile(r" type: (\w+)\(([^),]*)")
_USE = re.compile(r" from ([\w$]+) in ([\w$]+)")
_BOUNDS = re.compile(r"(-?\d+)_8:(-?\d+)_8(?:,|$)")
_EQUIVALENT = re.compile(r"[(,]([a-z_$][\w$]*)")


class Symbol(NamedTuple):
    name: str
    kind: str
    """Such as `ObjectEntity`, `Use` or `CommonBlockDetails`."""
    attributes: frozenset[str]
    """Such as `POINTER` and `INTENT(IN)`."""
    size_bytes: int
    offset_bytes: int
    details: str

    @property
    def type(self) -> tuple[str, str]:
        """Such as `REAL` and `8`, or `TYPE` and its name."""
        found = _TYPE.search(self.details)
        return (found[1], found[2]) if found else ("", "")

    @property
    def is_array(self) -> bool:
        return " shape: " in self.details

    @property
    def is_indirect(self) -> bool:
        return bool(self.attributes & {"POINTER", "ALLOCATABLE"}) or self.type[0] == "CLASS"

    @property
    def strides(self) -> list[int]:
        """In elements, of the first dimensions: as far as they are constant."""
        shape, strides, position = self.details.partition(" shape: ")[2], [1], 0
        while (bounds := _BOUNDS.match(shape, position)) and bounds[0].endswith(","):
            strides.append(strides[-1] * (int(bounds[2]) - int(bounds[1]) + 1))
            position = bounds.end()
        return strides


@dataclass(eq=False)
class Scope:
    kind: str
    name: str
    size_bytes: int = 0
    parent: "Scope | None" = None
    children: "list[Scope]" = field(default_factory=list)
    symbols: dict[str, Symbol] = field(default_factory=dict)
    commons: dict[str, list[str]] = field(default_factory=dict)
    equivalenced: set[str] = field(default_factory=set)

    @property
    def chain(self) -> "list[Scope]":
        """Itself, and the scopes around it."""
        return [self, *self.parent.chain] if self.parent else [self]

    def descendants(self) -> "Iterator[Scope]":
        for child in self.children:
            yield child
            yield from child.descendants()

    def procedure(self, path: Sequence[str]) -> "Scope":
        """`path` has its module, its host and its own name. An interface of the same name has fewer names."""
        named = [each for each in self.descendants() if each.name == path[-1] and each.kind == "Subprogram"]
        return max(
            named,
            key=lambda each: ([one.name for one in each.chain[-2::-1]] == list(path), len(each.symbols)),
            default=self,
        )

    def find(self, name: str) -> "tuple[Scope, Symbol] | None":
        """Where a name that is visible here was declared."""
        for scope in self.chain:
            symbol = scope.symbols.get(name)
            if symbol and symbol.kind == "Use" and (used := _USE.match(symbol.details)):
                modules = (each for each in self.chain[-1].descendants() if each.kind == "Module")
                home = next((each for each in modules if each.name == used[2]), None)
                return home.find(used[1]) if home and home is not scope else None
            if symbol and symbol.kind != "HostAssoc":
                return scope, symbol
        return None

    def derived_type(self, name: str) -> "Scope | None":
        home, symbol = self.find(name) or (self.chain[-1], None)
        types = (each for each in home.descendants() if each.kind == "DerivedType")
        return next((each for each in types if each.name == (symbol.name if symbol else name)), None)


def read_symbols(dump: str) -> Scope:
    root = Scope("Global", "")
    scopes = [root]
    for line in dump.splitlines():
        depth = max((len(line) - len(line.lstrip())) // 2, 1)
        owner = scopes[min(depth, len(scopes)) - 1]
        if (found := _SCOPE.match(line)) and found[2] != "Global":
            owner.children.append(Scope(found[2], found[3].lower(), int(found[4]), owner))
            scopes[depth:] = owner.children[-1:]
        elif line.lstrip().startswith("Equivalence Sets:"):
            owner.equivalenced.update(_EQUIVALENT.findall(line))
        elif " CommonBlockDetails" in line:
            name = re.split(r"[ ,:]", line.strip())[0]
            owner.commons["" if "=" in name else name] = line.rpartition(":")[2].split()
        elif found := _SYMBOL.fullmatch(line):
            _, name, attributes, size, offset, kind, details = found.groups()
            words = frozenset(attributes.split(", ")[1:]) | ({"POINTER"} if "(CrayPointee" in line else set())
            owner.symbols[name] = Symbol(name, kind, words, int(size or 0), int(offset or 0), details)
    return root
