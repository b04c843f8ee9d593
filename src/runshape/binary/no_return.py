"""Finds the calls that do not return."""

import re
from typing import TYPE_CHECKING

import numpy as np

from runshape.base.arrays import Flags, Integers
from runshape.binary.machine_code import Instructions, Kind

if TYPE_CHECKING:
    from runshape.binary.program import Program

_NEVER_RETURNS = re.compile(
    r"abort|_?exit|_Exit|quick_exit|pthread_exit|thrd_exit|v?errx?|_?(sig)?longjmp|__longjmp_chk"
    r"|__assert(_perror)?_fail|__(stack_)?chk_fail(_local)?|__fortify_fail|__libc_(fatal|start_main)"
    r"|_Unwind_Resume|__cxa_(re)?throw|__cxa_(bad_cast|bad_typeid|call_unexpected|throw_bad_array_new_length)"
    r"|_ZSt9terminatev|_ZSt\d+__(throw_|glibcxx_assert_fail).*|_ZSt17rethrow_exception.*"
    r"|_gfortran_(runtime_error|os_error|stop_|error_stop_).*"
)
_THROUGH_SLOT = re.compile(rb"qword ptr \[rip ([+-]) (\w+)\]")


def calls_without_return(program: "Program", code: Instructions, is_label: Flags) -> Flags:
    """`is_label` marks the instructions that something jumps to.

    A call is known to return if nothing else leads to the instruction after it, since a compiler put that
    there. Other callees are looked up by name, or read: one without a way out cannot return.
    """
    may_be_final = np.append(is_label[1:] | np.isin(code.kind[1:], (Kind.PADDING, Kind.TRAP)), True)
    may_be_final[:-1] |= code.address[1:] != code.address[:-1] + code.size_bytes[:-1]
    is_call = code.kind == Kind.CALL
    callees = np.unique(code.target[is_call])
    is_named = np.array([_is_listed(program.callee_name(callee)) for callee in callees.tolist()], bool)
    unproven = np.setdiff1d(callees[~is_named], code.target[is_call & ~may_be_final])
    never_returning = np.append(callees[is_named], _without_way_out(program, unproven))
    stops: Flags = is_call & np.isin(code.target, never_returning)

    for row in np.flatnonzero((code.kind == Kind.INDIRECT_CALL) & may_be_final).tolist():
        if found := _THROUGH_SLOT.fullmatch(code.texts[code.text[row]]):
            slot = int(code.address[row] + code.size_bytes[row]) + int(found[1] + found[2], 0)
            stops[row] = _is_listed(program.linking.slot_name(slot))
    return stops


def _is_listed(name: str | None) -> bool:
    return bool(name and _NEVER_RETURNS.fullmatch(name))


def _without_way_out(program: "Program", addresses: Integers) -> Integers:
    symbols = program.symbols
    pieces = symbols.piece_at(addresses)
    functions = np.unique(symbols.owner[pieces[pieces >= 0]])
    code, function, _ = program.decode(functions)
    target = symbols.piece_at(code.target)
    jumps_out = np.isin(code.kind, (Kind.JUMP, Kind.BRANCH))
    jumps_out &= (target < 0) | (symbols.owner[target] != functions[function])
    for row in np.flatnonzero(jumps_out).tolist():
        jumps_out[row] = not _is_listed(program.callee_name(int(code.target[row])))
    leaves = jumps_out | np.isin(code.kind, (Kind.RETURN, Kind.INDIRECT_JUMP))
    return symbols.start[np.setdiff1d(functions, functions[function[leaves]])]
