"""The profiles that clang, rustc, GCC, Go and BOLT take, and what to tell each."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from runshape.base.arrays import Integers, sums_by
from runshape.base.errors import RunshapeError
from runshape.base.flow import Counts
from runshape.base.wording import percent_text
from runshape.binary.debug_info.origins import origins_of
from runshape.binary.machine_code import Calls, Kind
from runshape.binary.program import Program
from runshape.inference.evidence.placed import Evidence
from runshape.inference.result import Unplaced
from runshape.inference.writers import gcc
from runshape.inference.writers.bolt import bolt_fdata
from runshape.inference.writers.checks import NOTABLE_SHARE, Checks
from runshape.inference.writers.counted_code import CountedCode
from runshape.inference.writers.go import go_profile
from runshape.inference.writers.instances import without_namesakes
from runshape.inference.writers.llvm import llvm_dialect, llvm_text
from runshape.inference.writers.source_profile import source_profile


@dataclass(frozen=True)
class CompilerProfile:
    data: bytes
    next_step: str
    consumer: str = ""
    unplaced: tuple[Unplaced, ...] = ()
    warnings: tuple[str, ...] = ()


def compiler_profile(
    evidence: Evidence, counts: Counts, format: str, output: str, gcc_version: int | None
) -> CompilerProfile:
    program, code, graphs = evidence.program, evidence.code, evidence.code.graphs
    call_counts = (counts.block - graphs.inflow(counts.edge))[graphs.entries].clip(0)
    calls = _calls(evidence, counts)
    if format == "bolt":
        return _for_bolt(evidence, counts, call_counts, calls, output)

    if format == "llvm" and program.elf.has(".pseudo_probe"):
        raise RunshapeError(
            f"{program.elf.path} was built with -fpseudo-probe-for-profiling, with which clang looks up "
            "probes and not lines. Build with -fdebug-info-for-profiling in its place, then sample again."
        )
    origins = origins_of(program, code)
    counted = CountedCode(code, origins, counts.block, call_counts, calls, program.callee_name)
    amounts = evidence.weights.block[code.block].clip(0) if evidence.samples is None else evidence.samples
    checks = Checks(program, counted, amounts, format)
    checks.require_functions()
    if format == "go":
        written = CompilerProfile(go_profile(counted, amounts), shlex.join([f"-pgo={output}"]))
    else:
        written = _for_gcc(checks, output, gcc_version) if format == "gcc" else _for_llvm(checks, output)
    missing = round(float(checks.undescribed_shares.sum()) * evidence.placed)
    return replace(
        written,
        consumer=written.consumer or checks.consumer,
        unplaced=(Unplaced("in functions without debug info", missing),) if missing else (),
        warnings=(*checks.warnings(), *written.warnings),
    )


def _calls(evidence: Evidence, counts: Counts) -> Calls:
    """The direct ones follow from the counts, tail calls included. Indirect ones must have been observed."""
    code, graphs = evidence.code, evidence.code.graphs
    count = np.where(code.instructions.kind == Kind.CALL, counts.block[code.block], 0)
    leaving = (counts.block - graphs.outflow(counts.edge)).clip(0)
    ending = code.instructions.kind[code.last_instruction]
    is_tail_call = graphs.may_leave & np.isin(ending, (Kind.JUMP, Kind.BRANCH))
    count[code.last_instruction[is_tail_call]] = leaving[is_tail_call]
    rows = np.flatnonzero(count)
    direct = Calls(rows, code.instructions.target[rows], count[rows])
    if not (seen := evidence.calls):
        return direct
    is_indirect = code.instructions.target[seen.instruction] < 0
    pairs, pair = np.unique(
        np.column_stack((seen.instruction, seen.target))[is_indirect], axis=0, return_inverse=True
    )
    indirect = (*pairs.T, sums_by(pair.ravel(), seen.count[is_indirect], len(pairs)))
    return Calls(*map(np.concatenate, zip(vars(direct).values(), indirect, strict=True)))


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
        return CompilerProfile(text.encode(), shlex.join(command), "BOLT")
    no_relocations = (
        f"{elf.path.name} has no relocations, so BOLT cannot move its functions. Link with -Wl,--emit-relocs."
    )
    return CompilerProfile(text.encode(), shlex.join(command), "BOLT", warnings=(no_relocations,))


def _with_label_pointers(program: Program) -> list[str]:
    """The functions with a computed `goto` in position-independent code, at which BOLT 19 stops."""
    symbols, addresses = program.symbols, program.linking.relocated_addresses
    pieces = symbols.piece_at(addresses)
    is_label = (pieces >= 0) & (addresses > symbols.start[pieces])
    return sorted({symbols.name(piece) for piece in pieces[is_label].tolist()})


def _for_llvm(checks: Checks, output: str) -> CompilerProfile:
    dialect = llvm_dialect(checks.program.symbols.has_variable("__llvm_fs_discriminator__"))
    functions = source_profile(checks.counted, dialect, np.ones(len(checks.counted.calls.count), bool))
    if not functions:
        raise checks.nothing_matches()
    kept, others = without_namesakes(functions)
    flags = [f"-fprofile-sample-use={output}", "-fsample-profile-use-profi"]
    if checks.consumer == "rustc":  # Cargo compiles each crate from its own folder.
        flags = [f"-Zprofile-sample-use={Path(output).absolute()}", "-Cllvm-args=-sample-profile-use-profi"]
    warnings = tuple(checks.namesakes(kept, others))
    return CompilerProfile(llvm_text(kept).encode(), shlex.join(flags), warnings=warnings)


def _for_gcc(checks: Checks, output: str, version: int | None) -> CompilerProfile:
    builders = {each: share for each, share in checks.shares.items() if each.name == "GCC"}
    version = version or next((each.version for each in builders), gcc.OLDEST)
    code, calls = checks.counted.code, checks.counted.calls
    # GCC takes every target for that of an indirect call.
    is_indirect = np.isin(code.instructions.kind[calls.instruction], (Kind.INDIRECT_CALL, Kind.INDIRECT_JUMP))
    if not (functions := source_profile(checks.counted, gcc.gcc_dialect(version), is_indirect)):
        raise checks.nothing_matches()
    kept, others = without_namesakes(functions)
    warnings = checks.namesakes(kept, others)
    unlike = {each: share for each, share in builders.items() if not gcc.numbers_lines_alike(each, version)}
    if (share := sum(unlike.values())) >= NOTABLE_SHARE:
        warnings.append(
            f"The profile is for GCC {version}, but {next(iter(unlike))} built the code of "
            f"{percent_text(share)} of the samples, where blocks that share a line get one count. "
            f"Sample a build by GCC {version}, or give another --gcc-version."
        )
    if not gcc.OLDEST <= version <= gcc.NEWEST:
        warnings.append(
            f"Profiles are tested with GCC {gcc.OLDEST} to {gcc.NEWEST}, and GCC {version} may refuse or "
            "misread this one. To rebuild with another, give --gcc-version."
        )
    flags = shlex.join([f"-fauto-profile={output}", *gcc.companion_flags(version)])
    return CompilerProfile(gcc.gcc_profile(kept, version), flags, f"GCC {version}", warnings=tuple(warnings))
