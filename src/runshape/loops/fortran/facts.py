"""What the source and the symbol table say of a loop. It travels in the loop's metadata."""

import json
from typing import NamedTuple

from runshape.loops.fortran.do_loops import COUNTED_FORM, DoLoop, names_in
from runshape.loops.fortran.symbols import Scope
from runshape.loops.ir.nests import IrLoop
from runshape.loops.ir.tokens import unquoted

_MARK = '!"runshape.fortran"'


class ScopeFacts(NamedTuple):
    pointers: list[str]
    """The names that any part of the file gives to a pointer or a target. No others may overlap."""
    logicals: list[str]
    unfit: dict[str, str]
    """The variables that no clause can name, each with what to change."""


class LoopFacts(NamedTuple):
    counter: str
    bounds: list[str]
    """The names in its start, end and step."""
    associated: list[str]
    changes: list[str]


def scope_facts(scope: Scope) -> ScopeFacts:
    own = (each for each in scope.chain[-1].descendants() if not each.chain[-2].kind.startswith("Intrinsic"))
    symbols = (symbol for each in own for symbol in each.symbols.values())
    pointers = sorted({each.name for each in symbols if each.attributes & {"POINTER", "TARGET"}})
    facts = ScopeFacts(pointers, [], {})
    for name in sorted({name for each in scope.chain for name in each.symbols}):
        home, symbol = scope.find(name) or (scope, None)
        if symbol is None or symbol.kind != "ObjectEntity":
            continue
        if symbol.type[0] == "LOGICAL":
            facts.logicals.append(name)
        if symbol.name in home.equivalenced:
            facts.unfit[name] = f"take `{name}` out of its `equivalence`"
        elif symbol.attributes & {"POINTER", "TARGET"}:
            facts.unfit[name] = f"use a variable that is no pointer or target in place of `{name}`"
    return facts


def loop_facts(loop: DoLoop | None, scope: Scope, *, is_counted: bool) -> LoopFacts:
    if loop is None or not is_counted:
        return LoopFacts("", [], [], [COUNTED_FORM])
    changes = list(loop.changes)
    for each in (each for each in scope.chain if each.parent):
        procedure = each.parent.symbols.get(each.name) if each.parent else None
        attributes = procedure.attributes if procedure else frozenset()
        if "PURE" in attributes or ("ELEMENTAL" in attributes and "IMPURE" not in attributes):
            changes.append(f"make `{each.name}` impure, as a pure procedure may hold no directive")
    return LoopFacts(loop.counter, sorted(names_in(loop.bounds)), sorted(loop.associated), changes)


def as_node(facts: ScopeFacts | LoopFacts) -> str:
    text = json.dumps(facts).replace("\\", "\\5C").replace('"', "\\22")
    return f'!{{{_MARK}, !"{text}"}}'


def facts_of(loop: IrLoop) -> tuple[LoopFacts, ScopeFacts]:
    """A loop that is made with `goto` has none of its own."""
    nodes = (loop.function.module.debug.node(each).items for each in loop.metadata)
    found = [json.loads(unquoted(items[1])) for items in nodes if items[:1] == (_MARK,)]
    if len(found) != 2:
        return loop_facts(None, Scope("", ""), is_counted=False), ScopeFacts([], [], {})
    return LoopFacts(*found[0]), ScopeFacts(*found[1])
