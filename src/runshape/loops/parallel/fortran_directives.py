"""A loop's verdict in Fortran's terms: its `!$omp` directive, and what the language does not guarantee."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from runshape.loops.fortran.facts import LoopFacts, ScopeFacts, facts_of
from runshape.loops.ir.nests import IrLoop
from runshape.loops.parallel.wording import clause_texts, quoted
from runshape.loops.result.loops import Assumption, Clause, Option, Parallel

_C_PRAGMA = "#pragma omp parallel for"
_UNNAMED = "give a name to the temporary object that it uses"
_THEN = "; then: "
_BITWISE = {"&": "iand", "|": "ior", "^": "ieor"}
_LOGICAL = {"&": ".and.", "|": ".or."}
_NAME = re.compile(r"[a-z][\w$]*")
_NOT_IN_FORTRAN = re.compile(r", or over a section of it,|`linear\(.*?\)`, or |(?<=a local counter),")
_IN_BOUNDS = Assumption("in-bounds", "each subscript stays within its dimension")


def in_fortran_terms(parallel: Parallel, loop: IrLoop) -> Parallel:
    own, scope = facts_of(loop)
    clauses = _clauses(parallel.clauses, own, scope) if parallel.verdict != "no" else []
    assumptions = [found for each in parallel.assumptions for found in _assumptions(each, scope)]
    if all(each.callee is None or each.callee.startswith("@llvm.") for each in loop.instructions()):
        assumptions = [each for each in assumptions if each.variables != ("column",)]
    pragma = rewrite = None
    if given := parallel._pragma or parallel._rewrite:
        earlier, _, listed = given.rpartition(_C_PRAGMA)
        earlier = earlier.replace(_UNNAMED, "use no variable of an `equivalence` in it")
        changes = [*filter(None, earlier.removesuffix(_THEN).split("; ")), *_changes(clauses, own, scope)]
        names = {*re.findall(r"[\w$]+", listed), own.counter}
        kept = [each for each in clauses if each.kind != "linear" and each.variable in names]
        directive = " ".join(["!$omp parallel do", *clause_texts(kept)])
        pragma, rewrite = (
            (None, "; ".join(dict.fromkeys(changes)) + _THEN + directive) if changes else (directive, None)
        )
        if any(each.kind == "firstprivate" and each.variable == own.counter for each in parallel.clauses):
            text = f"it runs at least once, or else `lastprivate` leaves `{own.counter}` undefined"
            assumptions.append(Assumption("runs-once", text, (own.counter,)))
    is_proven = parallel.verdict == "proven"
    return replace(
        parallel,
        pragma=pragma if is_proven else None,
        rewrite=rewrite if is_proven else None,
        clauses=tuple(clauses),
        assumptions=tuple(dict.fromkeys(assumptions)),
        obstacles=tuple(
            replace(each, text=_NOT_IN_FORTRAN.sub("", each.text)) for each in parallel.obstacles
        ),
        _pragma=pragma,
        _rewrite=rewrite,
        _options=tuple(_option(each, own, scope) for each in parallel._options),
    )


def _clauses(given: Sequence[Clause], own: LoopFacts, scope: ScopeFacts) -> list[Clause]:
    """OpenMP makes the counter private unasked."""
    clauses = [_spelled(each, scope) for each in given]
    return [each for each in clauses if each.variable != own.counter or each.kind == "lastprivate"]


def _spelled(clause: Clause, scope: ScopeFacts) -> Clause:
    name = clause.variable.partition("[")[0]
    operators = _LOGICAL if name in scope.logicals else _BITWISE
    return replace(clause, variable=name, operator=operators.get(clause.operator or "", clause.operator))


def _changes(clauses: Sequence[Clause], own: LoopFacts, scope: ScopeFacts) -> Iterator[str]:
    for name in dict.fromkeys([own.counter, *(each.variable for each in clauses)]):
        if name in scope.unfit:
            yield scope.unfit[name]
        elif name in own.associated:
            yield f"use `{name}` under one name, without the `associate` around the loop"
        elif name in own.bounds:
            yield f"keep `{name}` out of the loop's header"
    # flang has no `linear`.
    yield from (
        f"compute `{each.variable}` from the loop's counter" for each in clauses if each.kind == "linear"
    )


def _option(option: Option, own: LoopFacts, scope: ScopeFacts) -> Option:
    clause = _spelled(option.clause, scope) if option.clause else None
    if clause and (not _NAME.fullmatch(clause.variable) or any(_changes([clause], own, scope))):
        clause = None
    assumptions = tuple(found for each in option.assumptions for found in _assumptions(each, scope))
    return option._replace(
        advice=_NOT_IN_FORTRAN.sub("", option.advice), clause=clause, assumptions=assumptions
    )


def _assumptions(given: Assumption, scope: ScopeFacts) -> Iterator[Assumption]:
    """The standard lets only pointers and targets overlap what is written, and it has no errno."""

    def may_overlap(name: str) -> bool:
        return name.endswith("()") or any(each in scope.pointers for each in name.split("%"))

    if given.kind == "no-overlap":
        name, *others = given.variables
        others = [each for each in others if may_overlap(each) and (each != name or "%" in name)]
        if may_overlap(name) and others:
            yield replace(
                given, text=f"`{name}` does not overlap {quoted(others, 'or')}", variables=(name, *others)
            )
    elif given.kind == "in-bounds" or (given.kind == "row-length" and given.variables[0] == "extent"):
        yield _IN_BOUNDS
    elif given.kind == "row-length" and given.variables[0] == "column":
        yield _IN_BOUNDS
        yield replace(
            given, text="a callee that is given an element stays within the column or plane that it starts"
        )
    elif given.kind != "errno" and (given.kind != "separate-rows" or may_overlap(given.variables[0])):
        yield given
