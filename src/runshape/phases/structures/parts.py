"""The table of structures, and names such as `loops+working-set:bits` that combine them."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from runshape.base.errors import RunshapeError
from runshape.base.vectors import without_repeats
from runshape.base.wording import shortened
from runshape.phases.sources.recorded import RecordedSource
from runshape.phases.sources.source import IntervalSource
from runshape.phases.structures import control_flow, instructions, memory
from runshape.phases.structures.structure import Structure, Vectors

STRUCTURES = {
    "blocks": Structure(control_flow.block_vectors, "instructions in each basic block"),
    "loops": Structure(control_flow.loop_vectors, "iterations of each loop"),
    "procedures": Structure(control_flow.procedure_vectors, "calls of each function"),
    "opcodes": Structure(instructions.opcode_vectors, "instructions of each kind"),
    "register-uses": Structure(instructions.register_use_vectors, "reads of each register"),
    "register-defs": Structure(instructions.register_definition_vectors, "writes of each register"),
    "local-stride": memory.stored("local-stride", "distances between one instruction's addresses"),
    "global-stride": memory.stored("global-stride", "distances between the thread's addresses"),
    "local-stride-pc": memory.stored("local-stride-pc", "local strides, by instruction"),
    "global-stride-pc": memory.stored("global-stride-pc", "global strides, by instruction"),
    "working-set": memory.stored("working-set", "accesses to each 64 KiB of memory"),
    "reuse": Structure(
        memory.reuse_vectors, "modelled misses at each cache size", needs_memory=True, is_rates=True
    ),
}

_BITS = ":bits"


@dataclass(frozen=True)
class Part:
    name: str
    as_bits: bool = False
    """Whether it counts only which dimensions were touched."""

    def __str__(self) -> str:
        return self.name + _BITS if self.as_bits else self.name

    @property
    def is_rates(self) -> bool:
        return STRUCTURES[self.name].is_rates and not self.as_bits

    def read(self, source: IntervalSource) -> Vectors:
        check_parts(source, [self])
        is_recorded = isinstance(source, RecordedSource)
        vectors = (
            STRUCTURES[self.name].read(source)
            if isinstance(source, RecordedSource)
            else Vectors(source.blocks())
        )
        if not self.as_bits:
            return vectors
        batches = vectors.batches if is_recorded else map(without_repeats, vectors.batches)
        return replace(vectors, batches=(replace(batch, values=np.sign(batch.values)) for batch in batches))


def parts_in(source: RecordedSource) -> list[Part]:
    """Every structure that this recording has."""
    return [Part(name) for name, each in STRUCTURES.items() if source.machine or not each.needs_memory]


def check_parts(source: IntervalSource, parts: Iterable[Part]) -> None:
    for part in parts:
        if not isinstance(source, RecordedSource):
            if part.name != "blocks":
                raise RunshapeError(
                    f"The structure {part.name} needs a recording, and {source.name} holds only block "
                    "vectors. Make one with `runshape record --detail memory`."
                )
        elif STRUCTURES[part.name].needs_memory:
            source.require_machine(f"The structure {part.name}")


def parse_structure(text: str) -> tuple[Part, ...]:
    """The parts of a name such as `loops+working-set:bits`, each once."""
    parts = []
    for word in text.lower().replace("_", "-").split("+"):
        name = word.strip().removesuffix(_BITS)
        if name not in STRUCTURES:
            nearest = difflib.get_close_matches(name, STRUCTURES, n=1)
            fix = f"Did you mean {nearest[0]}?" if nearest else f"Choose from {', '.join(STRUCTURES)}."
            raise RunshapeError(f"There is no structure called '{shortened(name, 60)}'. {fix}")
        parts.append(Part(name, word.strip().endswith(_BITS)))
    return tuple(dict.fromkeys(parts))


def structure_name(parts: Iterable[Part]) -> str:
    return "+".join(map(str, parts))
