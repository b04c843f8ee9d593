"""The values that one iteration hands to the next in registers: the phis of the loop's header."""

import re
from typing import NamedTuple

from runshape.loops.ir.instructions import Instruction
from runshape.loops.ir.module import Binding
from runshape.loops.ir.nests import IrLoop
from runshape.loops.ir.tokens import unquoted
from runshape.loops.memory.dependences import MemoryUse
from runshape.loops.parallel.recurrences import certain_reader
from runshape.loops.parallel.variables import WrittenLoop
from runshape.loops.scalar.names import Names, type_of
from runshape.loops.scalar.reductions import Reduction, companion_chain, register_reduction
from runshape.loops.scalar.symbolic import ZERO, Polynomial

_PROMOTION_SUFFIX = re.compile(r"(?:\.sroa|\.\d+)+$")
_PACKING = ("insertvalue", "insertelement", "extractelement")


class Scalar(NamedTuple):
    phi: Instruction
    kind: str
    """`induction`, `reduction`, `last` (set in every iteration and read only afterwards), `sometimes-last`,
    `recurrence` or `maybe-recurrence`."""
    name: str
    binding: Binding | None
    step: Polynomial | None = None
    reduction: Reduction | None = None
    reader: Instruction | None = None
    """Of a recurrence: what uses the earlier iteration's value."""


def classify_scalars(use: MemoryUse, names: Names, written: WrittenLoop | None) -> list[Scalar]:
    evolution = use.tester.evolution
    loop = evolution.loop
    header = loop.function.blocks[loop.header]
    bindings = {each.value: each for each in reversed(header.bindings) if not each.is_address}
    # A variable that the body declares has a phi only because some path leaves it unset.
    fresh = set(written.inside.values()) if written and loop.span else set()
    scalars, reductions = [], _reductions(header.phis, loop)
    for phi in header.phis:
        binding, step = bindings.get(phi.result), evolution.step(phi)
        name = names.of_binding(binding) if binding else unquoted(phi.result).partition(".")[0]
        if _PROMOTION_SUFFIX.sub("", phi.result) in fresh:
            continue
        if step is not None and step != ZERO:
            scalars.append(Scalar(phi, "induction", name, binding, step))
        elif reduction := reductions.get(phi):
            scalars.append(Scalar(phi, "reduction", name, binding, reduction=reduction))
        else:
            kind, reader = _other_kind(phi, loop)
            if kind == "recurrence":
                is_unclear = step == ZERO or _is_complex(binding, loop) or _may_be_folded(reader, loop)
                certain = None if is_unclear else certain_reader(phi, evolution, use.iterations)
                kind, reader = (kind, certain) if certain else ("maybe-recurrence", reader)
            scalars.append(Scalar(phi, kind, name, binding, reader=reader))
    return scalars


def _reductions(phis: list[Instruction], loop: IrLoop) -> dict[Instruction, Reduction]:
    """What is noted along with a minimum is a reduction too, `argmin`. Nothing else may depend on it."""
    reductions = {}
    for phi in phis:
        if reduction := register_reduction(phi, loop):
            others = (each for each in phis if each is not phi and reduction.companions)
            chains = {each: chain for each in others if (chain := companion_chain(each, reduction, loop))}
            if set(dict(reduction.companions)) <= set().union(*chains.values()):
                reductions[phi] = reduction
                reductions |= dict.fromkeys(chains, reduction._replace(operator=f"arg{reduction.operator}"))
    return reductions


def _other_kind(phi: Instruction, loop: IrLoop) -> tuple[str, Instruction | None]:
    def is_merge(use: Instruction) -> bool:
        return use is phi or (use.opcode == "phi" and use.block != loop.header)

    pending, seen, comes_back = [phi], {phi}, False
    while pending:
        holder = pending.pop()
        for use in loop.function.users.get(holder.result, ()):
            if use.block not in loop.blocks:
                continue
            if not is_merge(use):
                # Behind a merge, the earlier value may be on a path that is never taken.
                return "recurrence" if holder is phi else "maybe-recurrence", use
            comes_back |= use is phi or bool(loop.function.users.get(use.result))
            if use not in seen:
                seen.add(use)
                pending.append(use)
    return "sometimes-last" if comes_back else "last", None


def _may_be_folded(reader: Instruction | None, loop: IrLoop) -> bool:
    """Reductions that are not recognised start so: `ok = ok && x`, and a struct passed in registers."""
    if reader is None or any(
        each.opcode in _PACKING for each in (reader, *loop.function.users.get(reader.result, ()))
    ):
        return True
    is_truth_test = reader.opcode == "icmp" and "ne" in reader.parts.flags and reader.operands[1].integer == 0
    return is_truth_test or (reader.opcode == "trunc" and reader.parts.type == "i1")


def _is_complex(binding: Binding | None, loop: IrLoop) -> bool:
    """A product of complex numbers is a reduction that mixes two phis."""
    declared = type_of(binding, loop.function.module.debug) if binding else None
    return declared is not None and "complex" in declared.fields.get("encoding", "")
