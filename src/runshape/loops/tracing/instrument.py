"""Puts probes into one function, and describes the points at which they stand."""

import re
from collections.abc import Callable, Collection

from runshape.loops.ir.debug import Location
from runshape.loops.ir.demangling import readable_name
from runshape.loops.ir.instructions import CALLS, Instruction, Value
from runshape.loops.ir.library import Effect, effect_of, outputs_of
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop, find_loops
from runshape.loops.ir.tokens import unquoted
from runshape.loops.memory.aliasing import TEMPORARY, address_uses
from runshape.loops.tracing.names import Names
from runshape.loops.tracing.operations import Translator
from runshape.loops.tracing.probes import Probes
from runshape.loops.tracing.redundancy import Redundancy
from runshape.loops.tracing.trace import FOLLOWED, HAZARD, Kind, LoopSite, Operation, Place, Point, Site
from runshape.loops.tracing.traits import Traits

_BY_VALUE = re.compile(r'\bbyval\((.*?)\)[^%]*(%(?:"[^"]*"|[-\w.$]+))')
_SKIPS_DESTRUCTORS = re.compile(r"_[eE]xit|quick_exit|f?exec[lv]p?e?")
_HARMLESS_INTRINSICS = ("llvm.va_", "llvm.threadlocal.", "llvm.eh.", "llvm.ptrmask", "llvm.launder")
# Variadic arguments lie in stack memory that no traced store has written.
_VARIADIC_AREAS = ("%vaarg", "%overflow_arg_area")
_NO_FUNCTION = "inttoptr (i64 1 to ptr)"
# How many strings each reads, up to their end or first difference. A further argument is a limit.
_STRING_READERS = {"strlen": 1, "strnlen": 1, "strdup": 1, "strndup": 1, "strcmp": 2, "strncmp": 2}


def can_be_traced(function: Function) -> bool:
    """A coroutine may resume on another thread, and a resolver runs before threads have their storage."""
    return not (
        "available_externally" in function.keywords
        or {"naked", "presplitcoroutine"} & set(function.attributes.split())
        or function.symbol.endswith(".resolver")
    )


class Instrumenter:
    def __init__(self, function: Function, descriptor: str, threadprivate: Collection[str]) -> None:
        self.probes = Probes()
        self.points: list[Point] = []
        self._function = function
        self._loops = [
            each for each in find_loops(function) if not (each.is_irreducible or each.is_generated)
        ]
        self._nests: list[tuple[IrLoop, ...]] = [() for _ in function.blocks]
        for loop in self._loops:
            for block in loop.blocks:
                self._nests[block] += (loop,)
        self._bodies = {self._body_of(loop) for loop in self._loops}
        self._translator = Translator(function, self._loops)
        self._redundancy = Redundancy(function, self._nests)
        self._names = Names(function)
        self._traits = Traits(function, self._nests, threadprivate)
        self._unmarked = self._unmarked_variables()
        self._run: list[Operation] = []
        self._run_point = self._run_position = 0
        self._after_invoke: dict[int, Callable[[], None]] = {}

        self.probes.position = function.blocks[0].instructions[0].first_line
        self.probes.enter(descriptor)
        for value_type, name in _BY_VALUE.findall(function.header):
            self.probes.renew(Value("ptr", name), [], function.module.layout.shape(value_type).size_bytes)
        for block in function.graph.reverse_postorder:
            self._take_block(block)

    def _body_of(self, loop: IrLoop) -> int:
        """The block that runs once in each iteration. A `for` or `while` tests once more than that."""
        if unquoted(loop.label).startswith(("for.cond", "while.cond")):
            for block in loop.ordered_blocks:
                is_body = unquoted(self._function.blocks[block].label).startswith(("for.body", "while.body"))
                if is_body and self._nests[block][-1] is loop and loop.runs_every_iteration(block):
                    return block
        return loop.header

    def _unmarked_variables(self) -> dict[IrLoop, list[Instruction]]:
        """Those of each loop's body whose lives clang does not mark, such as compound literals."""
        function, found = self._function, dict[IrLoop, list[Instruction]]()
        blocks = enumerate(function.blocks)
        declared = {
            each.value: number for number, block in blocks for each in block.bindings if each.is_address
        }
        for each in function.blocks[0].instructions if self._loops else ():
            if each.opcode == "alloca" and not function.lifetime_starts(each.result):
                homes = [declared[each.result]] if each.result in declared else []
                if not homes and TEMPORARY.match(each.result):
                    homes = [use.block for use, _ in address_uses(function, each.result)]
                around = (
                    [loop for loop in self._nests[homes[0]] if loop.blocks.issuperset(homes)] if homes else []
                )
                if around:
                    found.setdefault(around[-1], []).append(each)
        return found

    def _take_block(self, number: int) -> None:
        probes, block, nest = self.probes, self._function.blocks[number], self._nests[number]
        body = [each for each in block.instructions if each.opcode not in ("phi", "landingpad")]
        probes.position = body[0].first_line
        if block.is_landing_pad:
            probes.returned()
            probes.freeing(None)
        sources = self._function.graph.predecessors[number]
        if nest and nest[-1].header == number:
            site = LoopSite(nest[-1].id, callers=_places(nest[-1].location)[1:])
            probes.pass_header(self._add(site), depth=len(nest))
            for variable in self._unmarked.get(nest[-1], ()):
                self._renew_variable(variable)
        elif block.is_landing_pad or any(self._nests[source] != nest for source in sources):
            probes.leave_to(len(nest))
        if number in self._bodies:
            probes.count_iteration()
        self._after_invoke.pop(number, self._begin_run)()
        self._run += self._translator.arguments() if number == 0 else map(self._translator.phi, block.phis)

        for instruction, following in zip(body, [*body[1:], None], strict=True):
            probes.position = instruction.first_line
            if following is None:
                self._run += self._translator.terminator(instruction)
            after = self._take(instruction)
            if after and following and " musttail " not in f" {instruction.text}":
                probes.position = following.first_line
                after()
            elif after and instruction.opcode == "invoke":
                target = self._function.block_numbers[instruction.targets[0]]
                if len(self._function.graph.predecessors[target]) == 1:
                    self._after_invoke[target] = after
        self._end_run()

    def _begin_run(self) -> None:
        self._end_run()
        self._run_point, self._run_position = self._add(()), self.probes.position
        self.probes.log_run(self._run_point)

    def _end_run(self) -> None:
        if self._run:
            position, self.probes.position = self.probes.position, self._run_position
            self.points[self._run_point] = run = tuple(self._run)
            self.probes.count(run)
            self.probes.position, self._run = position, []

    def _take(self, instruction: Instruction) -> Callable[[], None] | None:
        """Returns what is to be done right after it."""
        opcode, layout = instruction.opcode, self._function.module.layout
        if hazard := self._traits.hazard(instruction):
            self.probes.note(self._call_site(instruction, hazard, HAZARD))
        if opcode in CALLS:
            return self._take_call(instruction)
        if opcode == "alloca":
            has_lifetime = self._function.lifetime_starts(instruction.result)
            return None if has_lifetime else lambda: self._renew_variable(instruction)
        if opcode == "load":
            self._access(instruction, Kind.LOAD, instruction.operands[:1], instruction.parts.type)
        elif opcode == "store":
            value, pointer = instruction.operands
            self._access(instruction, Kind.STORE, [pointer, value], value.type)
        elif opcode in ("atomicrmw", "cmpxchg") and layout.shape(instruction.operands[1].type).stored_bytes:
            pointer, value = instruction.operands[:2]
            self._access(instruction, Kind.LOAD, [pointer], value.type)
            self._access(instruction, Kind.STORE, [pointer, Value("", instruction.result)], value.type)
        elif instruction.result:
            self._run += self._translator.computation(instruction)
        return None

    def _access(self, instruction: Instruction, kind: Kind, operands: list[Value], value_type: str) -> None:
        if operands[0].text.startswith(_VARIADIC_AREAS):
            return
        size_bytes = self._function.module.layout.shape(value_type).stored_bytes
        site = self._access_site(instruction, operands[0], size_bytes)
        if self._redundancy.is_redundant(instruction, operands[0], size_bytes, is_read=kind is Kind.LOAD):
            self.probes.log_address(operands[0])
        else:
            self.probes.access("read" if kind is Kind.LOAD else "write", operands[0], site, size_bytes)
        result = self._translator.number(instruction.result) if kind is Kind.LOAD else -1
        self._run.append(Operation(kind, result, self._translator.numbers(operands), site))

    def _take_call(self, call: Instruction) -> Callable[[], None] | None:
        effect, name = effect_of(call, self._function.module), unquoted(call.callee or "")
        is_pure = effect in (Effect.PURE, Effect.MATH) or name.startswith(_HARMLESS_INTRINSICS)
        if name.startswith("llvm.lifetime.start"):
            variable = self._function.definitions.get(call.operands[-1].text)
            if variable and variable.opcode == "alloca":
                self._renew_variable(variable)
        elif effect in (Effect.COPY, Effect.FILL):
            if effect is Effect.COPY:
                self._bulk(call, Kind.BULK_LOAD, call.operands[1])
            self._bulk(call, Kind.BULK_STORE, call.operands[0])
        elif effect is Effect.MARKER:
            pass
        elif is_pure or (name.startswith("llvm.") and all("ptr" not in each.type for each in call.operands)):
            self._run += self._translator.computation(call)
            if not is_pure:
                self.probes.note(self._call_site(call, name, effect.name))
        else:
            return self._take_real_call(call, effect, name)
        return None

    def _take_real_call(self, call: Instruction, effect: Effect, name: str) -> Callable[[], None]:
        probes, function = self.probes, self._function.module.functions.get(call.callee or "")
        self._run.append(Operation(Kind.CALL, -1, self._translator.numbers(call.operands)))
        shown = "inline assembly" if effect is Effect.ASSEMBLY else "a function pointer"
        shown = function.name if function else name or shown
        shown = readable_name(shown) if self._function.module.debug.is_fortran else shown
        is_followed = self._follow(call, effect, name)
        site = self._call_site(call, shown, FOLLOWED if is_followed else effect.name)
        is_local = function and function.is_defined and "internal" in function.keywords
        may_be_untraced = not (function and is_local and can_be_traced(function))
        if effect is Effect.ABORTS:
            probes.note(site)  # It will not return to say so.
        if _SKIPS_DESTRUCTORS.fullmatch(name):
            probes.finish()
        if effect is Effect.FREES:
            probes.freeing(site)
        if may_be_untraced and call.parts.callee:
            has_no_address = effect is Effect.ASSEMBLY or name.startswith("llvm.")
            probes.call(_NO_FUNCTION if has_no_address else call.parts.callee.text, site)

        def after() -> None:
            if may_be_untraced:
                probes.returned()
            if effect is Effect.FREES:
                probes.freeing(None)
            if "setjmp" in name:
                probes.leave_to(len(self._nests[call.block]))
            # An operator new of the program's own hands out fresh memory too.
            if call.parts.type == "ptr" and (effect is Effect.ALLOCATES or re.match(r"_Zn[wa]m", name)):
                factors = {"aligned_alloc": call.operands[-1:], "calloc": call.operands[:2]}
                probes.renew(Value("ptr", call.result), factors.get(name, call.operands[:1]))
            self._begin_run()
            if call.result:
                self._run.append(Operation(Kind.RESULT, self._translator.number(call.result), ()))

        return after

    def _follow(self, call: Instruction, effect: Effect, name: str) -> bool:
        """Traces the accesses of a library function, if they are all known."""
        probes, operands, types = self.probes, call.operands, [each.type for each in call.operands]
        if effect is Effect.OUTPUTS:
            for position, size_bytes, is_read_first in outputs_of(call):
                site = self._access_site(call, operands[position], size_bytes)
                for is_write in (False, True) if is_read_first else (True,):
                    probes.touch(operands[position], site, Value("i64", str(size_bytes)), is_write=is_write)
            return True
        if effect is Effect.READS_ARGUMENTS and name in ("memcmp", "bcmp") and types[:2] == ["ptr"] * 2:
            for each in operands[:2]:
                probes.touch(each, self._access_site(call, each, 1), operands[-1], is_write=False)
            return True
        count = _STRING_READERS.get(name) if effect is not Effect.DEFINED else None
        if not count or types[:count] != ["ptr"] * count:
            return False
        for place, text in enumerate(operands[:count]):
            other, limit = operands[1 - place] if count == 2 else None, next(iter(operands[count:]), None)
            probes.read_string(text, other, self._access_site(call, text, 1), limit)
        return True

    def _call_site(self, call: Instruction, shown: str, effect: str) -> int:
        traits = self._traits.of_call(call) if effect == Effect.INPUT_OUTPUT.name else ()
        return self._add(Site((shown,), _places(self._function.location(call)), 0, effect, traits))

    def _bulk(self, call: Instruction, kind: Kind, pointer: Value) -> None:
        site = self._access_site(call, pointer, 8)
        self.probes.bulk(pointer, site, call.operands[2], is_write=kind is Kind.BULK_STORE)
        self._run.append(Operation(kind, -1, self._translator.numbers([pointer]), site))

    def _renew_variable(self, variable: Instruction) -> None:
        size_bytes = self._function.module.layout.shape(variable.parts.element_type).size_bytes
        self.probes.renew(Value("ptr", variable.result), variable.operands, size_bytes)

    def _access_site(self, access: Instruction, pointer: Value, size_bytes: int) -> int:
        place = self._function.location(access)
        traits = self._traits.of_access(access, pointer)
        return self._add(Site(self._names.of(pointer, place), _places(place), size_bytes, traits=traits))

    def _add(self, point: Point) -> int:
        self.points.append(point)
        return len(self.points) - 1


def _places(location: Location | None) -> tuple[Place, ...]:
    return (Place(location.file, location.line), *_places(location.inlined_at)) if location else ()
