"""The variables that each thread needs a copy of, and whether a clause can name them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from runshape.loops.context import Context
from runshape.loops.ir.module import Binding
from runshape.loops.memory.dependences import MemoryUse
from runshape.loops.parallel.assumptions import may_not_run, remedy_assumptions
from runshape.loops.parallel.copies import copy_obstacles
from runshape.loops.parallel.memory_clauses import has_trivial_copies, memory_clause, reduces_as_declared
from runshape.loops.parallel.scalars import Scalar
from runshape.loops.parallel.variables import NamedUse, WrittenLoop, declare_inside
from runshape.loops.parallel.wording import is_companion
from runshape.loops.result.loops import Assumption, Clause, Obstacle
from runshape.loops.scalar.names import Variable, is_own, type_of, variable_of


@dataclass
class Sharing:
    clauses: list[Clause] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    """What must be rewritten before the clauses will do."""
    replaced: set[str] = field(default_factory=set)
    """The variables that need no clause after those changes."""
    obstacles: list[Obstacle] = field(default_factory=list)
    assumptions: list[Assumption] = field(default_factory=list)


class ClauseFinder:
    def __init__(self, use: MemoryUse, written: WrittenLoop | None, context: Context) -> None:
        """`written` is None for a loop that has been inlined or optimised."""
        self._use, self._written, self._context = use, written, context
        self._loop = use.tester.evolution.loop
        self._debug = self._loop.function.module.debug
        self._sharing = Sharing()

    def find(self, scalars: list[Scalar], counter: Scalar | None) -> Sharing:
        sharing, written, assigned = self._sharing, self._written, self._assigned()
        parts: dict[Variable, list[Scalar]] = {variable: [] for variable in assigned}
        for scalar in scalars:
            if written and scalar.binding and is_own(scalar.binding, self._debug):
                parts.setdefault(variable_of(scalar.binding, self._debug), []).append(scalar)
            elif scalar is not counter and (clause := self._clause_for(scalar)):
                sharing.clauses.append(clause)
                self._add_changes([clause] if written else [])
        for variable, own in parts.items():
            named = written.named.get(variable) if written else None
            if own == [counter]:
                self._add_counter(variable.name, named)
            else:
                self._add_variable(variable, named, assigned.get(variable), own)
        for remedy in dict.fromkeys(each.remedy for each in self._use.carried if each.remedy):
            clause, change = memory_clause(remedy, self._use, written, self._context)
            sharing.clauses += [
                clause,
                *([replace(clause, kind="firstprivate")] if remedy.is_partial else []),
            ]
            sharing.changes += [change] if change else []
            sharing.replaced |= {clause.variable} if change and not remedy.reduction else set()
            sharing.obstacles += copy_obstacles(remedy, self._use, self._context)
            sharing.assumptions += remedy_assumptions(remedy, None if change else clause, self._use)
        self._check_kept_pointers(assigned)
        if written and written.may_write_a_temporary(self._loop.function):
            sharing.changes.append("give a name to the temporary object that it uses")

        last = [each for each in sharing.clauses if each.kind == "lastprivate"]
        last = [each for each in last if not counter or each.variable != counter.name]
        if last and self._may_not_run:
            # After no iterations GCC copies the variable back all the same, so it must start as it was.
            sharing.clauses += [replace(each, kind="firstprivate") for each in last]
        sharing.clauses = list(dict.fromkeys(sharing.clauses))
        return sharing

    @cached_property
    def _may_not_run(self) -> bool:
        return may_not_run(self._use)

    def _add_changes(self, clauses: list[Clause]) -> None:
        self._sharing.changes += map(_change_for, clauses)
        self._sharing.replaced |= {each.variable for each in clauses if each.kind == "linear"}

    def _check_kept_pointers(self, assigned: dict[Variable, Binding | None]) -> None:
        """After `p = &t`, promotion may leave no sign that `p` would point to a thread's copy of `t`."""
        sharing, named = self._sharing, self._written.named if self._written else {}
        kept = {each.variable for each in sharing.clauses if each.kind == "lastprivate"}
        types = (
            type_of(named[each].binding, named[each].loop.function.module.debug)
            for each in named
            if each.name in kept
        )
        for variable in assigned if any(each.tag == "pointer_type" for each in types) else ():
            if variable in named and named[variable].is_pointed_to_inside:
                text = f"each thread needs its own `{variable.name}`, and a pointer may keep its address"
                sharing.obstacles.append(Obstacle("address", text, certain=False, variable=variable.name))

    @cached_property
    def _in_memory(self) -> set[Variable]:
        return {
            variable_of(each, self._debug)
            for each in self._loop.function.bindings()
            if each.is_address and each.value[0] == "%" and is_own(each, self._debug)
        }

    def _assigned(self) -> dict[Variable, Binding | None]:
        """The variables in registers that outlive an iteration and get a value in the loop."""
        if self._written is None:
            return {}
        found: dict[Variable, Binding | None] = {
            variable_of(each, self._debug): each
            for each in self._loop.bindings()
            if not each.is_address and is_own(each, self._debug)
        }
        for variable, named in self._written.named.items():
            if named.is_assigned and variable not in self._in_memory:
                found.setdefault(variable, None)
        return {variable: each for variable, each in found.items() if variable not in self._written.inside}

    def _clause_for(self, scalar: Scalar) -> Clause | None:
        if scalar.reduction:
            return Clause("reduction", scalar.name, scalar.reduction.operator)
        if scalar.step is not None:
            return Clause("linear", scalar.name, step=self._source_step(scalar))
        return Clause("lastprivate", scalar.name) if scalar.kind == "last" else None

    def _source_step(self, scalar: Scalar) -> int | None:
        """In elements, for a pointer."""
        step = scalar.step.constant if scalar.step else None
        if step is None or scalar.phi.parts.type != "ptr":
            return step
        pointer = type_of(scalar.binding, self._debug) if scalar.binding else None
        if pointer is None or pointer.tag != "pointer_type":
            return None
        size_bytes = self._debug.plain_type(pointer).number("size") // 8
        return step // size_bytes if size_bytes and step % size_bytes == 0 else None

    def _add_counter(self, name: str, named: NamedUse | None) -> None:
        """OpenMP makes it private unasked."""
        if named is None or named.is_declared_in_header:
            return
        if named.has_other_names:
            self._sharing.changes.append(f"declare `{name}` in the loop's header")
        elif named.is_read_afterwards:
            self._sharing.clauses.append(Clause("lastprivate", name))
            if self._may_not_run:
                text = f"it runs at least once, or else `lastprivate` leaves `{name}` undefined"
                self._sharing.assumptions.append(Assumption("runs-once", text, (name,)))

    def _add_variable(
        self, variable: Variable, named: NamedUse | None, binding: Binding | None, scalars: list[Scalar]
    ) -> None:
        sharing, name = self._sharing, variable.name
        clauses = list(filter(None, map(self._clause_for, scalars)))
        if len(clauses) < len(scalars):
            return
        is_by_name = named is not None and not named.has_other_names
        if not scalars and self._hides_a_recurrence(variable, named):
            text = f"`{name}` may keep a value from an earlier iteration"
            sharing.obstacles.append(Obstacle("recurrence", text, certain=False, variable=name))
        elif any(each.kind != "last" for each in scalars):
            sharing.clauses += clauses
            if not (is_by_name and len(scalars) == 1 and self._can_name(clauses[0], scalars[0], name)):
                self._add_changes(clauses)
        else:
            is_kept = bool(scalars) or (named is not None and named.is_read_afterwards)
            if named and named.is_whole:
                sharing.clauses.append(Clause("lastprivate" if is_kept else "private", name))
            else:
                # Parts of it may only be read, so each copy starts as the original.
                sharing.clauses.append(Clause("firstprivate", name))
                if is_kept:
                    sharing.clauses.append(Clause("lastprivate", name))
                is_by_name &= binding is not None and has_trivial_copies(type_of(binding, self._debug))
            if not is_by_name or variable in self._in_memory:
                is_first = not (named and named.is_whole)
                sharing.changes.append(declare_inside(name, named, is_first=is_first, is_last=is_kept))
                sharing.replaced.add(name)

    def _can_name(self, clause: Clause, scalar: Scalar, variable_name: str) -> bool:
        if clause.variable != variable_name or is_companion(clause) or not scalar.binding:
            return False
        declared = type_of(scalar.binding, self._debug)
        if scalar.reduction:
            return reduces_as_declared(scalar.reduction, declared)
        return clause.step is not None and declared.kind != "DICompositeType"

    def _hides_a_recurrence(self, variable: Variable, named: NamedUse | None) -> bool:
        """Promotion drops the phi of a variable that can only hold one value, or none yet."""
        if named and named.is_whole:
            may_survive = named.is_read_afterwards and not named.is_always_assigned
            return named.is_read_before_assigned or may_survive
        header = self._loop.function.blocks[self._loop.header]
        return any(variable_of(each, self._debug) == variable for each in header.bindings)


def _change_for(clause: Clause) -> str:
    if is_companion(clause):
        extreme = "minimum" if clause.operator == "argmin" else "maximum"
        return f"set `{clause.variable}` in a second loop, where the value equals the {extreme}"
    if clause.kind == "linear":
        return f"compute `{clause.variable}` from the loop's counter"
    return (
        f"keep `{clause.variable}` in a plain local variable that only the loop's own text uses, "
        "and which takes its place in the clause"
    )
