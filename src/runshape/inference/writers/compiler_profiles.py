"""The profiles that clang, GCC and BOLT take, and what to tell each."""

import shlex
from dataclasses import dataclass

import numpy as np

from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.base.flow import Counts
from runshape.base.wording import percent_text, plural, shortened
from runshape.binary.dwarf import source_lines
from runshape.binary.machine_code import Calls, Kind
from runshape.binary.program import Program
from runshape.inference.evidence.placed import Evidence
from runshape.inference.result import Unplaced
from runshape.inference.writers.bolt import bolt_fdata
from runshape.inference.writers.gcc import gcc_afdo, gcc_discriminators
from runshape.inference.writers.llvm import llvm_discriminators, llvm_text
from runshape.inference.writers.source_profile import has_source, source_profile

_DEBUG_FLAGS = {"llvm": "-gline-tables-only -fdebug-info-for-profiling", "gcc": "-g"}
_NOTABLE_SHARE = 0.01


@dataclass(frozen=True)
class CompilerProfile:
    data: bytes
    next_step: str
    unplaced: tuple[Unplaced, ...] = ()
    warnings: tuple[str, ...] = ()


def compiler_profile(evidence: Evidence, counts: Counts, format: str, output: str) -> CompilerProfile:
    graphs = evidence.code.graphs
    call_counts = (counts.block - graphs.inflow(counts.edge))[graphs.entries].clip(0)
    calls = evidence.calls or _inferred_calls(evidence, counts)
    if format == "bolt":
        return _for_bolt(evidence, counts, call_counts, calls, output)
    return _for_compiler(evidence, counts, call_counts, calls, format, output)


def _inferred_calls(evidence: Evidence, counts: Counts) -> Calls:
    """The direct ones, tail calls included. Timer samples do not tell where an indirect call went."""
    code, graphs = evidence.code, evidence.code.graphs
    count = np.where(code.instructions.kind == Kind.CALL, counts.block[code.block], 0)
    leaving = (counts.block - graphs.outflow(counts.edge)).clip(0)
    ending = code.instructions.kind[code.last_instruction]
    is_tail_call = graphs.may_leave & np.isin(ending, (Kind.JUMP, Kind.BRANCH))
    count[code.last_instruction[is_tail_call]] = leaving[is_tail_call]
    rows = np.flatnonzero(count)
    return Calls(rows, code.instructions.target[rows], count[rows])


def _for_bolt(
    evidence: Evidence, counts: Counts, call_counts: Integers, calls: Calls, output: str
) -> CompilerProfile:
    elf = evidence.program.elf
    if not elf.has(".symtab"):
        raise RunshapeError(
            f"{elf.path} is stripped, and BOLT needs its symbols. Give it unstripped with --binary."
        )
    text = bolt_fdata(evidence.code, evidence.program.symbols, counts.edge, call_counts, calls)
    binary = str(elf.path)
    command = ["llvm-bolt", binary, "-o", f"{binary}.bolt", f"-data={output}", "-reorder-blocks=ext-tsp"]
    if unmovable := _with_label_pointers(evidence.program):
        command.append("-skip-funcs=" + ",".join(f"{name}(/.*)?" for name in unmovable))
    if elf.has(".rela.text"):
        command += ["-reorder-functions=cdsort", "-split-functions"]
        return CompilerProfile(text.encode(), shlex.join(command))
    no_relocations = (
        f"{elf.path.name} has no relocations, so BOLT cannot move its functions. Link with -Wl,--emit-relocs."
    )
    return CompilerProfile(text.encode(), shlex.join(command), warnings=(no_relocations,))


def _with_label_pointers(program: Program) -> list[str]:
    """The functions with a computed `goto` in position-independent code, at which BOLT 19 stops."""
    symbols, addresses = program.symbols, program.linking.relocated_addresses
    pieces = symbols.piece_at(addresses)
    is_label = (pieces >= 0) & (addresses > symbols.start[pieces])
    return sorted({symbols.name(piece) for piece in pieces[is_label].tolist()})


def _for_compiler(
    evidence: Evidence, counts: Counts, call_counts: Integers, calls: Calls, format: str, output: str
) -> CompilerProfile:
    program, code = evidence.program, evidence.code
    lines = source_lines(program.debug, code.instructions.address)
    fix = f"Build it with {_DEBUG_FLAGS[format]}, keep any .dwo files, then sample again"
    if not program.debug.has(".debug_info"):
        raise RunshapeError(f"{program.elf.path} has no debug info. {fix}; or give its --debug-file.")

    if format == "gcc":  # GCC takes every target for that of an indirect call.
        rows = np.isin(code.instructions.kind[calls.instruction], (Kind.INDIRECT_CALL, Kind.INDIRECT_JUMP))
        calls = Calls(calls.instruction[rows], calls.target[rows], calls.count[rows])
    discriminators = gcc_discriminators if format == "gcc" else llvm_discriminators
    is_described = has_source(code, lines)
    functions = is_described.any() and source_profile(
        code, lines, counts.block, call_counts, calls, program.callee_name, discriminators
    )
    if not functions:
        raise RunshapeError(
            f"The debug info of {program.elf.path} does not say where any function that ran begins, "
            f"so the profile would match none. {fix}."
        )

    amounts = evidence.weights.block[code.block] if evidence.samples is None else evidence.samples
    by_function = np.bincount(code.graphs.function[code.block], amounts)
    lost_shares = np.where(is_described, 0, by_function) / amounts.sum()
    share, warnings = float(lost_shares.sum()), _other_compiler(evidence, format)
    if share >= _NOTABLE_SHARE:
        warnings.append(
            f"{plural(len(lost_shares.nonzero()[0]), 'function')} with {percent_text(share)} of the samples, "
            f"such as {shortened(code.names[lost_shares.argmax()], 60)}, had no debug info. {fix}."
        )
    missing = round(share * evidence.placed)
    unplaced = (Unplaced("in functions without debug info", missing),) if missing else ()
    if format == "gcc":
        data, flags = gcc_afdo(functions), [f"-fauto-profile={output}"]
    else:
        data = llvm_text(functions).encode()
        flags = [f"-fprofile-sample-use={output}", "-fsample-profile-use-profi"]
    return CompilerProfile(data, shlex.join(flags), unplaced, tuple(warnings))


def _other_compiler(evidence: Evidence, format: str) -> list[str]:
    """Start-up files put GCC's name into every program, so only clang's tells anything."""
    comment = bytes(evidence.program.elf.section(".comment") or evidence.program.debug.section(".comment"))
    if format == "llvm" and comment and b"clang" not in comment and b"rustc" not in comment:
        return [
            f"{evidence.program.elf.path.name} seems to be built by GCC, whose inlining and discriminators "
            "clang will not match. Sample a build by clang, or use --format gcc."
        ]
    return []
