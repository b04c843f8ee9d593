"""What a trace must know of an access or a call, beyond its address, to judge a loop that it ran inside."""

from collections.abc import Collection, Sequence

from runshape.loops.ir.instructions import Instruction, Value
from runshape.loops.ir.library import stream_of
from runshape.loops.ir.module import Function
from runshape.loops.ir.nests import IrLoop
from runshape.loops.ir.values import is_atomic, is_ordered, root_of, thread_local_in
from runshape.loops.scalar.folds import memory_folds
from runshape.loops.tracing.trace import ATOMIC, FOLD, GLOBAL, PER_THREAD

_PER_THREAD_ADDRESSES = ("@llvm.threadlocal.address", "@__errno_location", "@__h_errno_location", "@_ZTW")


class Traits:
    def __init__(
        self, function: Function, nests: Sequence[tuple[IrLoop, ...]], threadprivate: Collection[str]
    ) -> None:
        self._function, self._threadprivate = function, threadprivate
        by_nest: dict[tuple[IrLoop, ...], list[Instruction]] = {}
        for each in function.instructions():
            by_nest.setdefault(nests[each.block], []).append(each)
        self._folds = {
            member: operator
            for own in by_nest.values()
            for member, operator in memory_folds(own, function).items()
        }

    def of_access(self, access: Instruction, pointer: Value) -> tuple[str, ...]:
        function, root = self._function, root_of(pointer, self._function)
        definition, variable = function.definitions.get(root), function.module.global_variable(root)
        is_per_thread = bool(
            definition and (definition.callee or "").startswith(_PER_THREAD_ADDRESSES)
        ) or bool(
            variable
            and (
                "thread_local" in variable.keywords
                or variable.declaration.text("name") in self._threadprivate
            )
        )
        holds = {
            ATOMIC: is_atomic(access),
            PER_THREAD: is_per_thread,
            GLOBAL: variable is not None,
            f"{FOLD} {self._folds.get(access)}": access in self._folds,
        }
        return tuple(trait for trait, is_so in holds.items() if is_so)

    def of_call(self, call: Instruction) -> tuple[str, ...]:
        """`GLOBAL` unless it is given a stream that may be another each time."""
        if (stream := stream_of(call)) is None:
            return (GLOBAL,)
        definition = self._function.definitions.get(stream.text)
        holder = definition.operands[0] if definition and definition.opcode == "load" else stream
        return (GLOBAL,) if holder.text[0] == "@" else ()

    def hazard(self, instruction: Instruction) -> str | None:
        """What it uses that threads would make a difference to, though no dependence shows."""
        if name := thread_local_in(instruction, self._function, self._threadprivate):
            return f"the thread-local `{name}`"
        is_volatile_copy = (instruction.callee or "").startswith("@llvm.mem") and instruction.operands[
            -1
        ].text == "true"
        return "an atomic or volatile access" if is_ordered(instruction) or is_volatile_copy else None
