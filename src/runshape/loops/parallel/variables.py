"""How a loop uses local variables by name, from the view in which each is still in memory.

Promotion to registers hides whether the loop names a variable or reaches it through a pointer, and a clause
works only on the name.
"""

from dataclasses import dataclass
from functools import cached_property

from runshape.loops.ir.debug import Location
from runshape.loops.ir.fortran_names import EQUIVALENCE, TEMPORARY_DESCRIPTOR
from runshape.loops.ir.instructions import Instruction
from runshape.loops.ir.library import Effect, effect_of
from runshape.loops.ir.module import Binding, Function
from runshape.loops.ir.nests import IrLoop, reachable
from runshape.loops.ir.values import root_of
from runshape.loops.memory.aliasing import address_uses
from runshape.loops.parallel.wording import quoted
from runshape.loops.scalar.names import Variable, variable_of


@dataclass
class NamedUse:
    """Of a variable that is declared outside the loop's body."""

    loop: IrLoop
    binding: Binding
    uses: list[Instruction]
    """In the whole function, in order."""

    @cached_property
    def is_whole(self) -> bool:
        """Whether the loop only loads and stores it, and takes no address of it or of a part."""
        definition = self.loop.function.definitions.get(self.binding.value)
        whole = definition.parts.element_type if definition else None
        return all(
            (self._is_store(each) and each.operands[0].type == whole) or each.opcode == "load"
            for each in self._inside
        )

    @cached_property
    def is_assigned(self) -> bool:
        """As a whole or in part."""
        uses = address_uses(self.loop.function, self.binding.value)
        return any(
            use.opcode == "store" and not captures and use.block in self.loop.blocks for use, captures in uses
        )

    @cached_property
    def is_declared_in_header(self) -> bool:
        debug = self.loop.function.module.debug
        is_artificial = "Artificial" in debug.node(self.binding.variable).fields.get("flags", "")
        return is_artificial or is_in_statement(debug.location(self.binding.location), self.loop)

    @cached_property
    def is_read_before_assigned(self) -> bool:
        return self._search([self.loop.header], stay_inside=True)[0]

    @cached_property
    def is_always_assigned(self) -> bool:
        return not self._search([self.loop.header], stay_inside=True)[1]

    @cached_property
    def is_read_afterwards(self) -> bool:
        function = self.loop.function
        is_kept = any(captures for _, captures in address_uses(function, self.binding.value))
        later = reachable(function.graph.successors, [target for _, target in self.loop.exits])
        is_fortran = function.module.debug.is_fortran
        if is_kept and (self._is_lent_for_good if is_fortran else self.has_other_names):
            return True
        if not self.is_whole:
            return any(each.block in later - self.loop.blocks for each in self.uses)
        return self._search([target for _, target in self.loop.exits], stay_inside=False)[0]

    @cached_property
    def is_set_before(self) -> bool:
        earlier = reachable(self.loop.function.graph.predecessors, [self.loop.header]) - self.loop.blocks
        uses = address_uses(self.loop.function, self.binding.value)
        return any(
            use.block in earlier
            and not _is_marker(use, self.loop)
            and not (captures and use.opcode == "store")
            for use, captures in uses
        )

    @cached_property
    def is_pointed_to_inside(self) -> bool:
        """Whether the loop puts its address somewhere, or passes it on."""
        uses = address_uses(self.loop.function, self.binding.value)
        return any(captures and use.block in self.loop.blocks for use, captures in uses)

    @cached_property
    def other_names(self) -> list[str]:
        """The variables that are given its address before the loop, as far as they are seen."""
        function = self.loop.function
        uses = address_uses(function, self.binding.value)
        stores = (use for use, captures in uses if captures and use.opcode == "store")
        holders = {
            root_of(each.operands[1], function) for each in stores if each.block not in self.loop.blocks
        }
        bindings = (each for each in function.bindings() if each.is_address and each.value in holders)
        return sorted({variable_of(each, function.module.debug).name for each in bindings})

    @cached_property
    def has_other_names(self) -> bool:
        """Whether a pointer, a reference or a lambda from before the loop may lead to it."""
        function = self.loop.function
        if function.module.debug.is_fortran:
            effects = {effect_of(each, function.module) for each in self.loop.instructions()}
            return self._is_lent_for_good and bool(effects & {Effect.DEFINED, Effect.UNKNOWN})
        earlier = reachable(function.graph.predecessors, [self.loop.header]) - self.loop.blocks
        # Input and output, such as `scanf("%d", &n)`, keep no pointer.
        return any(
            captures and use.block in earlier and effect_of(use, function.module) is not Effect.INPUT_OUTPUT
            for use, captures in address_uses(function, self.binding.value)
        )

    @cached_property
    def _is_lent_for_good(self) -> bool:
        """To a Fortran pointer or an internal procedure. A callee may not keep the address of an argument."""
        function = self.loop.function
        return any(
            captures
            and use.opcode == "store"
            and not root_of(use.operands[1], function).startswith(TEMPORARY_DESCRIPTOR)
            for use, captures in address_uses(function, self.binding.value)
        )

    @cached_property
    def _inside(self) -> list[Instruction]:
        return [each for each in self.uses if each.block in self.loop.blocks]

    def _is_store(self, use: Instruction) -> bool:
        return use.opcode == "store" and use.operands[0].text != self.binding.value

    def _search(self, starts: list[int], *, stay_inside: bool) -> tuple[bool, bool]:
        """Whether the value at `starts` can be read, and whether it can get round to the header."""
        first_uses = {each.block: each for each in reversed(self.uses)}
        stores = {each.block for each in self.uses if self._is_store(each)}
        pending, seen = list(starts), set(starts)
        is_read = survives = False
        while pending:
            block = pending.pop()
            is_read |= block in first_uses and not self._is_store(first_uses[block])
            for successor in () if block in stores else self.loop.function.graph.successors[block]:
                survives |= successor == self.loop.header
                if successor not in seen and (successor in self.loop.blocks or not stay_inside):
                    seen.add(successor)
                    pending.append(successor)
        return is_read, survives


class WrittenLoop:
    def __init__(self, loop: IrLoop) -> None:
        self.loop = loop
        self.inside: dict[Variable, str] = {}
        """The variables that its body declares, with their `alloca`."""
        self.named: dict[Variable, NamedUse] = {}
        """The others that it uses."""
        self._declared: set[str] = set()
        function = loop.function
        for number, block in enumerate(function.blocks):
            for binding in (each for each in block.bindings if each.is_address):
                self._declared.add(binding.value)
                uses = [each for each in function.users.get(binding.value, ()) if not _is_marker(each, loop)]
                if number in loop.blocks:
                    self.inside[variable_of(binding, function.module.debug)] = binding.value
                elif any(each.block in loop.blocks for each in uses):
                    self.named[variable_of(binding, function.module.debug)] = NamedUse(loop, binding, uses)

    def may_write_a_temporary(self, inlined: Function) -> bool:
        """Whether a pointer leads to an object from before the loop that has no name and is promoted.

        Nothing would show a write to it, as after `auto &&scratch = Pair{}`.
        """
        function = self.loop.function
        if function.module.debug.is_fortran:
            return any(
                use.opcode != "load" and use.block in self.loop.blocks
                for each in function.blocks[0].instructions
                if each.result.startswith(EQUIVALENCE)
                for use, _ in address_uses(function, each.result)
            )
        earlier = reachable(function.graph.predecessors, [self.loop.header]) - self.loop.blocks
        return any(
            captures and use.opcode == "store" and use.block in earlier
            for each in function.blocks[0].instructions
            if each.opcode == "alloca" and each.result not in self._declared
            if each.result not in inlined.definitions
            for use, captures in address_uses(function, each.result)
        )


def declare_inside(name: str, named: NamedUse | None, *, is_first: bool, is_last: bool) -> str:
    """The change that does a clause's job where something else than the name leads to the variable."""
    text = f"declare {quoted([name, *named.other_names] if named else [name])} inside the loop"
    if named is None or (named.has_other_names and not named.other_names):
        text += ", and let all that uses it there use that one"
    if is_first and (named is None or named.is_set_before):
        text += f", with the values that `{name}` has before it"
    return text + (f", and copy `{name}` out in the last iteration if it is used later" if is_last else "")


def is_in_statement(place: Location | None, loop: IrLoop) -> bool:
    """Whether a place is in the text of the loop, its header included."""
    if place is None or len(loop.span) < 2:
        return False
    start, end = loop.span[:2]
    place = place.outermost
    return place.file == start.file and start[1:3] <= place[1:3] <= end[1:3]


def _is_marker(use: Instruction, loop: IrLoop) -> bool:
    """Whether it is a note to the compiler, such as `llvm.lifetime`, or clang 14's cast for one."""
    if use.opcode == "bitcast":
        return all(_is_marker(each, loop) for each in loop.function.users.get(use.result, ()))
    return effect_of(use, loop.function.module) is Effect.MARKER
