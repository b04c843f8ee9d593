"""Which iterations run a block, and whether they all do the same there. `no` needs a case that can occur."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

from runshape.loops.ir.instructions import Instruction, Value
from runshape.loops.ir.library import is_pure_call
from runshape.loops.ir.nests import IrLoop
from runshape.loops.memory.dependence_test import PairTester
from runshape.loops.memory.solver import is_satisfiable
from runshape.loops.scalar.symbolic import (
    Formula,
    Polynomial,
    Symbol,
    all_of,
    any_of,
    at_least,
    equal,
    with_antecedents,
)

_PASSING = ("sext", "zext", "trunc")


class Iterations:
    def __init__(self, tester: PairTester) -> None:
        self._tester, self._evolution = tester, tester.evolution
        self._loop, self._function = tester.evolution.loop, tester.evolution.function
        self._counter = self._evolution.counter(self._loop)
        self._is_satisfiable = cache(is_satisfiable)
        test = tester.guards.test(self._loop)
        self.runs = self.guard(test.stay if test else self._loop.header)
        """That the iteration takes place."""
        self.is_later = at_least(Polynomial.of(tester.primed(self._counter)) - self._counter, 1)
        """That the primed iteration comes after the other."""

    @cached_property
    def is_vague(self) -> bool:
        """Whether it, or a loop around or inside it, counts in a way that is not solved.

        A `char` or `short` soon wraps around, and a loop with other exits may step over its `!=`.
        """
        loops = {*self._loop.nest, *(self._evolution.innermost[block] for block in self._loop.blocks)}
        ordered = sorted(loops, key=lambda each: each.header)
        return any(not self._tester.guards.test(each) and self._tests_a_counter(each) for each in ordered)

    def _tests_a_counter(self, loop: IrLoop) -> bool:
        definitions, header = self._function.definitions, self._function.blocks[loop.header]
        comparison = (
            definitions.get(header.terminator.operands[0].text) if header.terminator.operands else None
        )
        for value in comparison.operands if comparison and comparison.opcode == "icmp" else ():
            phi = definitions.get(value.text)
            while phi and phi.opcode in _PASSING:
                phi = definitions.get(phi.operands[0].text)
            if phi in header.phis and (phi.parts.type in ("i8", "i16") or self._evolution.step(phi)):
                return True
        return False

    def guard(self, block: int) -> Formula:
        guard = self._tester.guards.guard(block)
        return all_of(guard.formula, guard.premises)

    def can_run(self, block: int) -> bool:
        return block in self._loop.blocks and self._is_satisfiable(self.guard(block))

    def can_follow(self, earlier: Formula, later: Formula) -> bool:
        """Whether one can hold in an iteration, and the other in a later one."""
        return self._is_satisfiable(all_of(earlier, later.renamed(self._tester.primed), self.is_later))

    def can_differ(self, block: int, amounts: Sequence[Polynomial]) -> bool:
        """Whether one iteration can run a block more often than another, or with other `amounts`."""
        guard, primed = self.guard(block), self._tester.primed
        symbols = with_antecedents([*guard.symbols, *(each for amount in amounts for each in amount.symbols)])
        varying = [each for each in symbols if self._evolution.varies(each) and each is not self._counter]
        data = [each for each in varying if not each.counts and not each.is_determined]
        if self._depend_on_the_iteration([*(each.value for each in data), *self._loose_conditions(block)]):
            return True
        alike = [each for each in varying if each.counts or each in data]
        same = all_of(*(equal(Polynomial.of(each), Polynomial.of(primed(each))) for each in alike))
        moving = [each for each in amounts if self._has_counter(each.symbols)]
        conditions = self._tester.guards.guard(block).formula.conditions
        change = any_of(
            *(equal(each, each.renamed(primed)).negated() for each in moving),
            *(each.renamed(primed).negated() for each in conditions if self._has_counter(each.symbols)),
        )
        return self._is_satisfiable(all_of(guard, self.runs.renamed(primed), same, change))

    def may_step_evenly(self, latest: Sequence[Value], is_old: Callable[[Instruction], bool]) -> bool:
        """Whether `latest` may be an old value plus as much in every iteration, which `linear` can do."""
        steps = self._steps(latest, is_old)
        if steps is None:
            return False
        # Two uneven steps may make up for one another.
        return sum(self.can_differ(block, amounts) for block, amounts in steps) != 1

    def _steps(
        self, latest: Sequence[Value], is_old: Callable[[Instruction], bool]
    ) -> list[tuple[int, list[Polynomial]]] | None:
        """Each addition's block and amounts. None if there is more to these values than additions."""
        function = self._function
        carriers = [each for each in self._loop.instructions() if is_old(each)]
        names = {each.result for each in carriers}
        for carrier in carriers:
            for use in function.users.get(carrier.result, ()):
                if use.result and use.result not in names and use.block in self._loop.blocks:
                    names.add(use.result)
                    carriers.append(use)
        steps, pending, seen = [], list(latest), set()
        while pending:
            if (name := pending.pop().text) not in names:
                return None
            if (step := function.definitions[name]) in seen or is_old(step):
                continue
            seen.add(step)
            own = [each for each in step.operands if each.text in names]
            is_addition = step.opcode == "add" or (
                step.opcode in ("sub", "getelementptr") and own == step.operands[:1]
            )
            if step.opcode == "phi" and step.block != self._loop.header:
                sources = (function.block_numbers[label] for label in step.parts.incoming)
                own = [
                    each for each, source in zip(step.operands, sources, strict=True) if self.can_run(source)
                ]
            elif is_addition and len(own) == 1:
                amounts = [self._evolution.integer(each) for each in step.operands if each not in own]
                steps.append((step.block, amounts))
            elif step.opcode not in _PASSING:
                return None
            pending += own
        return steps

    def _has_counter(self, symbols: list[Symbol]) -> bool:
        return self._counter in with_antecedents(symbols)

    def _loose_conditions(self, block: int) -> list[str]:
        """The values that decide whether a block runs, beyond what its formula says."""
        graph, forks = self._function.graph, []
        for loose in self._tester.guards.guard(block).loose_blocks:
            around = self._evolution.innermost[loose]
            if loose != self._loop.header:
                forks += [graph.immediate_dominators[loose] or 0, *graph.predecessors[loose]]
                forks += [source for source, _ in around.exits] if loose == around.header else []
        leaving = {source for source, _ in self._loop.exits}
        forks = [each for each in forks if each not in leaving]
        return [each.text for fork in forks for each in self._function.blocks[fork].terminator.operands[:1]]

    def _depend_on_the_iteration(self, values: list[str]) -> bool:
        pending, seen = list(values), set()
        while pending:
            definition = self._function.definitions.get(pending.pop())
            if definition is None or definition in seen or definition.block not in self._loop.blocks:
                continue
            seen.add(definition)
            is_call = definition.callee and not is_pure_call(definition, self._function.module)
            if is_call or (definition.opcode == "phi" and definition.block == self._loop.header):
                return True
            pending += [each.text for each in definition.operands]
        return False
