"""Where samples fell, in every file that they fell in. A file that is gone keeps its samples."""

from collections import Counter
from contextlib import suppress

import numpy as np

from runshape.base.arguments import StrPath
from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.base.wording import percent_text, plural
from runshape.binary.demangling import demangled
from runshape.binary.program import Program
from runshape.runs.binaries import choose_binary
from runshape.runs.code import Function, Module
from runshape.runs.samples.data import Samples

NO_FILE_NAME = "[kernel or generated code]"
_NOTABLE_SHARE = 0.01


class SampledCode:
    """A site is a distinct place that has samples. `binary` stands in for the file that it is a copy of."""

    def __init__(self, samples: Samples, binary: StrPath | None) -> None:
        self.modules = samples.modules
        self.module_samples = np.bincount(samples.module, minlength=len(self.modules))
        self.programs = _programs(samples, self.module_samples, binary)
        """By module, for those whose very build was found."""
        order = np.lexsort((samples.offset, samples.module))
        is_new = (np.diff(samples.module[order], prepend=-1) != 0) | (
            np.diff(samples.offset[order], prepend=-1) != 0
        )
        self.site: Integers = np.empty(len(samples), np.int64)
        """Of each sample."""
        self.site[order] = np.cumsum(is_new) - 1
        self.module, self.offset = samples.module[order[is_new]], samples.offset[order[is_new]]
        self.address = self.offset.copy()
        """At link time; or, in a file that was not found, the offset."""
        self.function = np.zeros(len(self.module), np.int64)
        self.functions: list[Function] = []
        for number in np.flatnonzero(self.module_samples).tolist():
            self._name_sites(number)

    def _name_sites(self, number: int) -> None:
        module, sites = self.modules[number], np.flatnonzero(self.module == number)
        self.function[sites] = len(self.functions)
        if not module.path:
            self.functions.append(Function(module, 0, NO_FILE_NAME, ""))
            return
        self.functions.append(Function(module, None, "", ""))
        if not (program := self.programs.get(number)):
            return
        symbols, addresses = program.symbols, program.elf.code_addresses(self.offset[sites])
        self.address[sites] = np.where(addresses < 0, self.offset[sites], addresses)
        held = symbols.piece_at(addresses)
        pieces, places = np.unique(held[held >= 0], return_inverse=True)
        self.function[sites[held >= 0]] = len(self.functions) + places
        for piece, has_name in zip(pieces.tolist(), symbols.has_name(pieces).tolist(), strict=True):
            symbol = symbols.name(piece) if has_name else ""
            self.functions.append(Function(module, int(symbols.start[piece]), symbol, demangled(symbol)))

    @property
    def warnings(self) -> tuple[str, ...]:
        shares = self.module_samples / self.module_samples.sum()
        lost = [
            number
            for number in np.argsort(-shares, kind="stable").tolist()
            if shares[number] and self.modules[number].path and number not in self.programs
        ]
        warnings = []
        if shares[lost].sum() >= _NOTABLE_SHARE:
            others = f" and {plural(len(lost) - 1, 'other file')}" if len(lost) > 1 else ""
            warnings.append(
                f"{percent_text(shares[lost].sum())} of the samples are in {self.modules[lost[0]].path}"
                f"{others}, gone or rebuilt since. They count by address, without names. "
                "Give the build that ran with --binary."
            )
        if shares[0] >= 10 * _NOTABLE_SHARE:
            warnings.append(
                f"{percent_text(shares[0])} of the samples are in the kernel or in generated code, "
                "which counts as one place."
            )
        return tuple(warnings)


def _programs(samples: Samples, counts: Integers, binary: StrPath | None) -> dict[int, Program]:
    activity = Counter(dict(zip(samples.modules, counts.tolist(), strict=True)))
    found: dict[Module, Program] = {}
    if binary:
        elf, loads = choose_binary(activity, binary, [samples.info.path])
        found = dict.fromkeys(loads, Program(elf))
    for module in (+activity).keys() - found.keys():
        with suppress(RunshapeError):
            found[module] = Program(choose_binary(Counter([module]), None, [samples.info.path])[0])
    return {number: found[module] for number, module in enumerate(samples.modules) if module in found}
