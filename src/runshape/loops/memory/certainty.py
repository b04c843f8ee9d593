"""`no` needs a dependence that can occur and that no clause removes. This finds those that fall short."""

from runshape.loops.ir.instructions import Instruction
from runshape.loops.ir.values import is_atomic, resembles, roots_of
from runshape.loops.memory.accesses import Access, is_opaque_call
from runshape.loops.memory.dependences import Carried, MemoryUse
from runshape.loops.memory.liveness import Liveness
from runshape.loops.memory.privatization import MAX_ACCESSES, Coverage, is_variable
from runshape.loops.memory.solver import as_outputs, attempt, is_satisfiable, solutions
from runshape.loops.scalar.names import Names
from runshape.loops.scalar.symbolic import (
    ZERO,
    Base,
    Formula,
    Polynomial,
    all_of,
    any_of,
    at_least,
    with_antecedents,
)

_MAX_TRIED = 12
_MAX_WRITES = 24
_MAX_PROJECTED_SYMBOLS = 12


def find_possible_clauses(use: MemoryUse, liveness: Liveness, names: Names) -> None:
    """Sets `possible_clause` on those of `use.carried` that have no remedy, but may have one."""
    function, groups = use.tester.evolution.function, dict[Base, list[Carried]]()
    left = [each for each in use.carried if not each.remedy]
    for each in left:
        if is_atomic(each.source.instruction) and is_atomic(each.sink.instruction):
            each.is_certain = False  # They are meant for threads.
        operator = use.folds.get(each.source.instruction)
        if operator and operator == use.folds.get(each.sink.instruction) and _is_one_array(each):
            each.possible_clause = "reduction"
        if each.source.pointer.base is each.sink.pointer.base:
            groups.setdefault(each.source.pointer.base, []).append(each)
    for base, carried in groups.items():
        others = [each for each in carried if not each.possible_clause]
        if others and (is_variable(base.value, function) or names.may_be_owned(base)):
            clause = attempt(_Variable(base, carried, use, liveness).possible_clause, "private")
            for each in carried if clause == "linear" else others:
                each.possible_clause = clause


def lent_variables(use: MemoryUse) -> list[str]:
    """Those from outside the loop whose addresses it passes to code that the analysis cannot see into."""
    loop, aliasing = use.tester.evolution.loop, use.tester.aliasing
    function = loop.function
    calls = (each for each in loop.calls if is_opaque_call(each, function))
    pointers = (each for call in calls for each in call.operands if each.type == "ptr")
    roots = (root for each in pointers for root in roots_of(each, function))
    return [
        root
        for root in dict.fromkeys(roots)
        if is_variable(root, function) and not aliasing.is_local(Base(root, frozenset()))
        if not ((variable := function.module.global_variable(root)) and "constant" in variable.keywords)
    ]


def _is_one_array(carried: Carried) -> bool:
    """Or one table of rows."""
    one, other = carried.source.pointer.base, carried.sink.pointer.base
    return one is other or one.value == other.value or bool(one.slot and other.slot)


class _Variable:
    def __init__(self, base: Base, carried: list[Carried], use: MemoryUse, liveness: Liveness) -> None:
        self._base, self._carried, self._use, self._liveness = base, carried, use, liveness
        self._tester, self._accesses = use.tester, use.objects[base]
        self._coverage = Coverage(base, self._accesses, use.tester)
        size = Polynomial.of(self._coverage.size_bytes or 0)
        self._is_scalar = all(each.pointer.offset == ZERO and each.size == size for each in self._accesses)
        self._is_owned = not is_variable(base.value, use.tester.evolution.function)
        if self._is_owned and base.slot is None:
            places = {each.pointer.offset.constant for each in self._accesses if each in use.partners}
            self._is_scalar = len(places) == 1 and None not in places

    def possible_clause(self) -> str | None:
        certain = [each for each in self._carried if each.is_certain]
        if certain and not any(map(self._can_stay_inside, certain[:_MAX_TRIED])):
            for each in certain:
                each.is_certain = False
        if self._is_scalar and self._may_count():
            return "linear"
        if self._base.value in lent_variables(self._use):
            return "private"
        flows = [each for each in certain if each.is_certain and each.kind == "RAW"]
        if any(not self._coverage.may_be_covered(each.sink) for each in flows) or self._leaves_results():
            return None
        is_small = len(self._accesses) <= MAX_ACCESSES and len(self._coverage.writes) <= _MAX_WRITES
        pairs = ((each.source, each.sink) for each in flows[:_MAX_TRIED] if is_small)
        return None if any(self._coverage.passes_a_value(*pair) for pair in pairs) else "private"

    def _can_stay_inside(self, carried: Carried) -> bool:
        """Whether it occurs in some run in which neither access ever leaves the variable."""
        size_bytes, coverage = self._coverage.size_bytes, self._coverage
        if size_bytes is None or self._is_scalar:
            return True
        later = coverage.touches(carried.sink).renamed(self._tester.primed)
        meeting = all_of(coverage.touches(carried.source), later, self._use.iterations.is_later)
        leaving = [self._outside(each, size_bytes) for each in (carried.source, carried.sink)]
        whole = all_of(meeting, *leaving)
        symbols = with_antecedents([*meeting.symbols, *(each for part in leaving for each in part.symbols)])
        if meeting.products or whole.products or len(symbols) > _MAX_PROJECTED_SYMBOLS:
            return True
        varies = self._tester.evolution.varies
        invariants = [ZERO, *as_outputs([each for each in symbols if each.number > 0 and not varies(each)])]
        runs = None
        for formula in filter(is_satisfiable, leaving):
            runs = (solutions(meeting, invariants) if runs is None else runs).subtract(
                solutions(formula, invariants)
            )
        return runs is None or not runs.is_empty()

    def _outside(self, access: Access, size_bytes: int) -> Formula:
        start, end = access.pointer.offset, access.pointer.offset + (access.size or ZERO)
        beyond = any_of(at_least(-start, 1), at_least(end, size_bytes + 1))
        return all_of(self._use.iterations.guard(access.block), beyond)

    def _may_count(self) -> bool:
        function, iterations = self._tester.evolution.function, self._use.iterations
        writes = [each.instruction for each in self._coverage.writes if iterations.can_run(each.block)]
        if not writes or any(each.opcode != "store" for each in writes):
            return False

        def is_old(instruction: Instruction) -> bool:
            is_load = instruction.opcode == "load"
            return is_load and resembles(instruction.operands[0], writes[0].operands[1], function)

        return iterations.may_step_evenly([each.operands[0] for each in writes], is_old)

    def _leaves_results(self) -> bool:
        """Whether later code needs what other iterations than the last have written, as no copy has it."""
        coverage, iterations = self._coverage, self._use.iterations
        if self._is_scalar or iterations.is_vague:
            return False
        if not (self._is_owned or self._liveness.is_surely_read_after(self._base, self._use)):
            return False
        reads = [each for each in coverage.reads if each in self._use.partners]
        if reads and all(map(coverage.may_be_covered, reads[:_MAX_TRIED])):
            return False  # It looks like scratch space, whose last contents may matter to nobody.
        if not reads and len(coverage.writes) == 1 and self._has_one_stride(coverage.writes[0]):
            return False  # It meets itself only if the stride is 0, and then the last iteration has it all.
        return any(
            iterations.can_differ(each.block, [each.pointer.offset, each.size or ZERO])
            and not self._may_grow(each)
            and (len(coverage.writes) > _MAX_TRIED or not coverage.is_repeated_at_the_end(each))
            for each in coverage.writes
        )

    def _has_one_stride(self, write: Access) -> bool:
        evolution = self._tester.evolution
        stride, start = write.pointer.offset.divided_by(evolution.counter(evolution.loop))
        is_even = not any(map(evolution.varies, (*stride.symbols, *start.symbols)))
        return is_even and stride.constant is None and not self._use.iterations.can_differ(write.block, [])

    def _may_grow(self, write: Access) -> bool:
        """Whether the last iteration's inner loop may write again all that data chose in the others."""
        tester = self._tester
        is_inner = tester.evolution.innermost[write.block] is not tester.evolution.loop
        is_chosen = not tester.is_exact(write) or bool(tester.guards.guard(write.block).loose_blocks)
        return is_inner and is_chosen and self._use.iterations.can_differ(write.block, [])
