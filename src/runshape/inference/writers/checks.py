"""Tells what a compiler will not find in a profile, and how to build so that it does."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from runshape.base.arrays import Flags, Integers
from runshape.base.errors import RunshapeError
from runshape.base.wording import percent_text, plural, shortened
from runshape.binary.debug_info.origins import Compiler
from runshape.binary.demangling import demangled
from runshape.binary.program import Program
from runshape.inference.writers.counted_code import CountedCode
from runshape.inference.writers.instances import Instance, uncloned

NOTABLE_SHARE = 0.01
FORMAT_OF = {"GCC": "gcc", "clang": "llvm", "rustc": "llvm", "Go": "go"}
_DEBUG_FLAGS = {
    "clang": "with -gline-tables-only -fdebug-info-for-profiling",
    "rustc": "with -C debuginfo=1 -Z debug-info-for-profiling",
    "GCC": "with -g",
    "Go": "with Go 1.20 or later, without -ldflags=-w or -s",
}


@dataclass(frozen=True)
class Checks:
    program: Program
    counted: CountedCode
    amounts: Integers
    """Each instruction's samples or executions."""
    format: str

    @cached_property
    def shares(self) -> dict[Compiler, float]:
        """Of the amounts, by known compiler, the largest first."""
        found: Counter[Compiler] = Counter()
        for compiler, amount in zip(self.counted.origins.compilers, self._by_function.tolist(), strict=True):
            found[compiler._replace(language="")] += amount
        return {each: amount / found.total() for each, amount in found.most_common() if each.name and amount}

    @cached_property
    def consumer(self) -> str:
        fitting = [each.name for each in self.shares] + list(FORMAT_OF)
        return next(name for name in fitting if FORMAT_OF[name] == self.format)

    @cached_property
    def undescribed_shares(self) -> np.ndarray:
        """Of each function that the debug information does not describe; 0 for the others."""
        is_described = np.bincount(self._function, self.counted.in_described_function) > 0
        return np.asarray(np.where(is_described, 0, self._by_function) / max(self.amounts.sum(), 1))

    def require_functions(self) -> None:
        elf = self.program.elf
        if not self.program.debug.has(".debug_info"):
            raise RunshapeError(f"{elf.path} has no debug info. {self._fix}; or give its --debug-file.")
        if self.format == "go" and self.shares and not any(each.name == "Go" for each in self.shares):
            main = next(iter(self.shares))
            raise RunshapeError(
                f"{elf.path} was built by {main}, not Go. Use --format {FORMAT_OF[main.name]}."
            )
        counted = self.counted
        if not (
            counted.in_described_function & (counted.origins.lines.line > 0) & (counted.counts > 0)
        ).any():
            raise self.nothing_matches()

    def nothing_matches(self) -> RunshapeError:
        return RunshapeError(
            f"The debug info of {self.program.elf.path} does not say where any function that ran begins, "
            f"so the profile would match none. {self._fix}."
        )

    def warnings(self) -> list[str]:
        found = (self._other_compiler(), self._undescribed(), self._unknown_inlined(), self._folded())
        return [each for each in (*found, self._no_discriminators()) if each]

    def namesakes(self, kept: list[Instance], others: list[Instance]) -> list[str]:
        share = sum(each.total for each in others) / sum(each.total for each in (*kept, *others))
        if share < NOTABLE_SHARE:
            return []
        fixes = {"clang": "Build with -funique-internal-linkage-names", "GCC": "Rename them"}
        fix = fixes.get(self.consumer, "Build with -C symbol-mangling-version=v0")
        if any("._omp_fn." in each.declaration.symbol for each in kept if each.name == others[0].name):
            fix = "Move each OpenMP region to a function of its own, or build with GCC 16"
        file, line = others[0].source
        return [
            f"{self.consumer} cannot tell {plural(len(others), 'function')} with {percent_text(share)} of "
            f"the counts, such as {_shown(others[0].name)} at {file}:{line}, from hotter ones of the same "
            f"name, and will give them those counts. {fix}, then sample again."
        ]

    def _other_compiler(self) -> str:
        others = {each: share for each, share in self.shares.items() if FORMAT_OF[each.name] != self.format}
        if (share := sum(others.values())) < NOTABLE_SHARE or self.format == "go":
            return ""
        other, name = next(iter(others)).name, self.program.elf.path.name
        what = (
            name if len(others) == len(self.shares) else f"The code of {percent_text(share)} of the samples"
        )
        return (
            f"{what} seems to be built by {other}, whose inlining and discriminators {self.consumer} will "
            f"not match. Sample a build by {self.consumer}, or use --format {FORMAT_OF[other]}."
        )

    def _undescribed(self) -> str:
        shares = self.undescribed_shares
        if (share := float(shares.sum())) < NOTABLE_SHARE:
            return ""
        return (
            f"{plural(len(shares.nonzero()[0]), 'function')} with {percent_text(share)} of the samples, such "
            f"as {_shown(self.counted.code.names[shares.argmax()])}, had no debug info. {self._fix}."
        )

    def _unknown_inlined(self) -> str:
        origins = self.counted.origins
        by_scope = [
            not each.line or (each.lacks_parameters and each.compiler.version < 16)
            for each in origins.declarations
        ]
        is_unknown = np.array([*by_scope, False])[origins.lines.scope] & self.counted.in_described_function
        if (share := self._share(is_unknown)) < NOTABLE_SHARE:
            return ""
        return (
            f"{percent_text(share)} of the samples are in inlined functions of which the debug info says too "
            f"little, so {self.consumer} will miss their counts. {self._fix}."
        )

    def _folded(self) -> str:
        """Aliases, such as the variants of a constructor, are one function to the compiler too."""
        code, shares = self.counted.code, self._by_function * (self.undescribed_shares == 0)
        folded = {}
        for function, address in enumerate(code.block_address[code.graphs.entries].tolist()):
            symbols = self.program.symbols.names_at(address) if shares[function] else []
            if len(symbols) > 1 and len(names := {demangled(uncloned(each)) for each in symbols}) > 1:
                folded[function] = sorted(names)
        if (share := shares[list(folded)].sum() / self.amounts.sum()) < NOTABLE_SHARE:
            return ""
        one, other, *_ = folded[max(folded, key=lambda function: shares[function])]
        more = ", and compile with -fno-ipa-icf" if self.consumer == "GCC" else ""
        return (
            f"{percent_text(share)} of the samples are in code that functions share, such as {_shown(one)} "
            f"and {_shown(other)}, and count for only one. "
            f"Unless those are aliases, link without --icf{more}."
        )

    def _no_discriminators(self) -> str:
        """clang adds them whenever it reads a profile. rustc's flag is not in stable releases."""
        lines, compilers = self.counted.origins.lines, self.counted.origins.compilers
        is_clangs = np.array([each.name == "clang" for each in compilers])[self._function]
        graphs = self.counted.code.graphs
        has_loop = (
            is_clangs[self.counted.code.last_instruction[graphs.source]] & (graphs.target <= graphs.source)
        ).any()
        if self.format != "llvm" or not has_loop or lines.discriminator[is_clangs].any():
            return ""
        return (
            f"{self.program.elf.path.name} has no discriminators, so clang will get wrong counts where a "
            "line has several blocks, as a `for` has. "
            "Build it with -fdebug-info-for-profiling, then sample again."
        )

    @cached_property
    def _fix(self) -> str:
        if missing := self.counted.origins.missing_files:
            more = f" and {plural(len(missing) - 1, 'more file')}" if len(missing) > 1 else ""
            return (
                f"The rest of it was in {missing[0]}{more}, now gone or rebuilt. "
                f"Put this build's .dwo files, or {self.program.elf.path.name}.dwp, beside the program"
            )
        return f"Build it {_DEBUG_FLAGS[self.consumer]}, then sample again"

    @cached_property
    def _function(self) -> Integers:
        return self.counted.code.graphs.function[self.counted.code.block]

    @cached_property
    def _by_function(self) -> np.ndarray:
        return np.bincount(self._function, self.amounts)

    def _share(self, instructions: Flags) -> float:
        return float(self.amounts[instructions].sum() / self.amounts.sum())


def _shown(symbol: str) -> str:
    return shortened(demangled(symbol), 60)
