"""What each sample adds to its slice's vector: a share of its block's inferred count, if there is one.

Counts are inferred once, from the whole run, and each block's is shared among the slices as its samples are.
One slice has too few samples to infer from: that magnifies their noise, and takes many times as long.
"""

import numpy as np

from runshape.base.arrays import Integers
from runshape.base.errors import RunshapeError
from runshape.inference.evidence.sampled import sampled_evidence
from runshape.runs.samples.data import Samples
from runshape.sampled_phases.result import VectorBasis
from runshape.sampled_phases.sampled_code import SampledCode

INFERRED, BY_ADDRESS = "inferred block counts", "samples by address"

_RANGE_BYTES = 64
_LEAST_INFERRED_SHARE = 0.01
_PRIOR_SAMPLES = 2
"""Keeps a block's only sample from standing for a great many instructions, or for none."""


class SliceVectors:
    def __init__(self, samples: Samples, code: SampledCode, *, infer: bool = True) -> None:
        places = np.column_stack((code.module, code.offset // _RANGE_BYTES))
        self.address_range: Integers = np.unique(places, axis=0, return_inverse=True)[1].ravel()[code.site]
        """Of each sample, like the next two."""
        self.column, self.value = self.address_range.copy(), np.ones(len(samples))
        self._inferred = 0
        if infer:
            for number in code.programs:
                if code.module_samples[number] >= _LEAST_INFERRED_SHARE * len(samples):
                    self._infer(samples, code, number)

    @property
    def bases(self) -> tuple[VectorBasis, ...]:
        both = (
            VectorBasis(INFERRED, self._inferred),
            VectorBasis(BY_ADDRESS, len(self.value) - self._inferred),
        )
        return tuple(each for each in both if each.samples)

    def _infer(self, samples: Samples, code: SampledCode, number: int) -> None:
        """Over the whole run, a file weighs about as much as its samples."""
        try:
            evidence = sampled_evidence([samples], code.programs[number].elf.path, None)
            executed = evidence.counts(evidence.default_method).block * evidence.code.block_instructions
        except RunshapeError:  # It has too few samples, or no functions. `bases` accounts for them.
            return
        addresses = np.where(code.module == number, code.address, -1)
        instruction = evidence.code.instructions.index.find(addresses)[code.site]
        rows = np.flatnonzero(instruction >= 0)
        blocks, places, hits = np.unique(
            evidence.code.block[instruction[rows]], return_inverse=True, return_counts=True
        )
        if total := executed[blocks].sum():
            worth = (executed[blocks] * (len(rows) / total) + _PRIOR_SAMPLES) / (hits + _PRIOR_SAMPLES)
            self.column[rows], self.value[rows] = self.column.max() + 1 + places, worth[places]
            self._inferred += len(rows)
