"""One face for the inputs that hold interval vectors: a stream of a recording, or a BBV file."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import whole_number
from runshape.base.errors import RunshapeError
from runshape.base.progress import Progress
from runshape.base.sparse import without_repeats
from runshape.base.vectors import VectorBatch, dense_batch, merge_intervals
from runshape.complexity.recorded_series import merge_samples, modelled_cycles, statistics
from runshape.complexity.series import SeriesBatch
from runshape.io.compression import input_name
from runshape.io.files import StrPath
from runshape.phases.metrics import IntervalMetrics
from runshape.phases.naming import BlockFunctions
from runshape.phases.sources.bbv import BbvReader, find_names_file, read_block_names
from runshape.phases.structures.code import CONTROL_STRUCTURES, CodeStructure, Describe, instruction_structure
from runshape.phases.structures.parts import CODE_STRUCTURES, STRUCTURES, Part
from runshape.runs.machine import Machine
from runshape.runs.recording.counts import StreamCounts
from runshape.runs.recording.folder import Recording
from runshape.runs.recording.memory import DIMENSION_NAMES, SAMPLES, SERIES, StreamMemory
from runshape.runs.samples.reading import holds_samples

if TYPE_CHECKING:
    from runshape.binary.operands import OperandDecoder


class IntervalSource(ABC):
    name: str
    stream: int | None = None
    skipped_instructions = 0
    recorded_length: int
    interval_length: int
    """After merging. A BBV file's two lengths are known only once its vectors have been read."""

    structures: Sequence[str] = ("blocks",)

    @abstractmethod
    def vectors(self, structure: str = "blocks") -> Iterator[VectorBatch]:
        """The vectors in one of `structures`."""

    def check_structures(self, parts: Iterable[Part]) -> None:
        for part in parts:
            if part.name not in self.structures:
                raise RunshapeError(self._lack(f"The structure {part.name}"))

    def miss_curve(self) -> IntervalMetrics | None:
        """With memory detail: the modelled misses of caches from 8 KiB to 32 MiB, and mispredictions."""
        return None

    def timing(self) -> IntervalMetrics | None:
        """With memory detail: the modelled CPI and misses of the recording's machine."""
        return None

    def _lack(self, what: str) -> str:
        return (
            f"{what} needs a recording, and {self.name} holds only block vectors. "
            "Make one with `runshape record --detail memory`."
        )

    @abstractmethod
    def block_functions(self) -> BlockFunctions | None:
        """After the vectors have been read: the function of each block, if they can be read again."""

    @property
    @abstractmethod
    def warnings(self) -> tuple[str, ...]:
        """Complete once the vectors have been read."""


def open_source(
    path: StrPath, *, stream: int | None, interval: int | None, progress: Progress
) -> IntervalSource:
    if is_folder(path):
        return open_recorded(path, stream=stream, interval=interval, progress=progress)
    if holds_samples(path):
        raise RunshapeError(
            f"{input_name(path)} holds samples, which give slices of time and no instruction offsets. "
            "Use `find_sampled_phases`, or record the program."
        )
    interval = None if interval is None else whole_number("interval", interval)
    if stream is not None:
        raise RunshapeError(f"--stream selects a thread of a recording, and {input_name(path)} is not one.")
    return BbvSource(path, interval, progress)


def is_folder(path: StrPath) -> bool:
    """If so, it is a recording or no input at all."""
    return Path(path).is_dir()


def open_recorded(
    path: StrPath, *, stream: int | None, interval: int | None, progress: Progress
) -> "RecordedSource":
    interval = None if interval is None else whole_number("interval", interval)
    return RecordedSource(Recording(path, progress), stream, interval, progress)


class RecordedSource(IntervalSource):
    def __init__(
        self, recording: Recording, stream: int | None, interval: int | None, progress: Progress
    ) -> None:
        chosen = recording.stream(stream)
        self.recording = recording
        self.name = recording.info.path
        self.stream = chosen.info.index
        self.skipped_instructions = chosen.info.skipped_instructions
        self.recorded_length = recording.info.interval_length
        self.interval_length = interval or self.recorded_length
        self.factor = _merge_factor(self.name, self.recorded_length, self.interval_length, tolerance=0)
        self.counts = StreamCounts(chosen)
        self.machine = recording.info.machine
        self.structures = STRUCTURES if self.machine else CODE_STRUCTURES
        self._memory = StreamMemory(chosen, progress)
        self.lengths = self._merged(
            np.array([part.instructions for part in chosen.thread.intervals], np.int64)
        )
        self._progress = progress

    def vectors(self, structure: str = "blocks") -> Iterator[VectorBatch]:
        if structure in CODE_STRUCTURES:
            exits = merge_intervals(self.counts.exit_batches(self._progress), self.factor)
            return self._code_structure(structure).from_exits.apply(exits)
        if structure == "reuse":
            return iter([dense_batch(np.column_stack(list(self._curve.values())), self.lengths)])
        batches = self._memory.vectors(structure)
        return batches if self.factor == 1 else map(without_repeats, merge_intervals(batches, self.factor))

    def dimensions(self, structure: str) -> list[tuple[int, str]]:
        """The link-time address, or 0, and the name of each; nothing if they are only numbered."""
        if structure in CODE_STRUCTURES:
            code = self._code_structure(structure)
            return list(zip(code.addresses, code.names, strict=True))
        return [(0, name) for name in DIMENSION_NAMES.get(structure, ())]

    def _code_structure(self, name: str) -> CodeStructure:
        describe: dict[str, Describe] = {
            "opcodes": lambda code: self._decoder.decode(code)[:1],
            "register-uses": lambda code: self._decoder.decode(code).uses,
            "register-defs": lambda code: self._decoder.decode(code).definitions,
        }
        blocks, exits = self.counts.blocks, self.counts.exits
        if name in describe:
            return instruction_structure(blocks, exits, describe[name])
        return CONTROL_STRUCTURES[name](blocks, exits)

    def block_functions(self) -> BlockFunctions:
        blocks = self.counts.blocks
        return BlockFunctions([(each.name, each.module.name) for each in blocks.functions], blocks.function)

    def miss_curve(self) -> IntervalMetrics | None:
        if not self.machine:
            return None
        return self._modelled({**self._curve, "mispredictions": self.totals["mispredictions"]})

    def timing(self) -> IntervalMetrics | None:
        if not self.machine:
            return None
        events = {name: self.totals[name] for name in self.machine.event_cycles}
        cycles = modelled_cycles(self.machine, self.lengths.astype(np.float64), events)
        return self._modelled({"cpi": cycles, **events})

    def series(
        self, names: Collection[str], samples: int = SAMPLES, only: int | None = None
    ) -> Iterator[SeriesBatch]:
        """These statistics within each interval, or within `only` one. `samples` must divide 1,024."""
        machine = self.require_machine("A series within each interval")
        span = slice(None) if only is None else slice(only * self.factor, (only + 1) * self.factor)
        for counts in merge_samples(self._memory.samples(self.recorded_length, span), self.factor):
            fewer = (
                counts
                if samples == SAMPLES
                else counts.reshape(len(SERIES), -1, samples, SAMPLES // samples).sum(axis=3)
            )
            yield statistics(machine, dict(zip(SERIES, fewer, strict=True)), names)

    def require_machine(self, what: str) -> Machine:
        if not self.machine:
            raise RunshapeError(self._lack(what))
        return self.machine

    @cached_property
    def totals(self) -> dict[str, NDArray[np.float64]]:
        """Each interval's measured accesses and modelled events."""
        return {name: self._merged(counts) for name, counts in self._memory.totals().items()}

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.recording.info.warnings + self.recording.other_work(self.counts.stream)

    def _lack(self, what: str) -> str:
        return (
            f"{what} needs memory detail, and {self.name} has code detail only. "
            "Record again with `runshape record --detail memory`."
        )

    @cached_property
    def _curve(self) -> dict[str, NDArray[np.float64]]:
        return {name: self._merged(counts) for name, counts in self._memory.miss_curve().items()}

    @cached_property
    def _decoder(self) -> "OperandDecoder":
        from runshape.binary.operands import OperandDecoder

        return OperandDecoder(self.recording.info.architecture)

    def _merged(self, counts: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(counts, range(0, len(counts), self.factor))

    def _modelled(self, counts: dict[str, NDArray[np.float64]]) -> IntervalMetrics:
        rates = {name: values / self.lengths for name, values in counts.items()}
        return IntervalMetrics("modelled", self.lengths, rates)


class BbvSource(IntervalSource):
    def __init__(self, path: StrPath, interval: int | None, progress: Progress) -> None:
        self.name = input_name(path)
        self._path = Path(path)
        self._interval = interval
        self._reader = BbvReader(path, progress)
        self._names_warnings: tuple[str, ...] = ()

    def vectors(self, structure: str = "blocks") -> Iterator[VectorBatch]:
        batches = self._reader.batches()
        head = [next(batches)]
        while sum(map(len, head)) < 20 and (batch := next(batches, None)):
            head.append(batch)
        usual = _usual_length(np.concatenate([batch.instructions for batch in head]))
        own = self._reader.interval_length or usual
        factor = _merge_factor(self.name, own, self._interval or own, tolerance=0.01)
        yield from merge_intervals(chain(head, batches), factor)
        self.recorded_length = self._reader.interval_length or usual
        self.interval_length = self._interval or self.recorded_length

    def block_functions(self) -> BlockFunctions | None:
        names_file = find_names_file(self._path) if self._path.is_file() else None
        if names_file is None:
            return None
        try:
            names = read_block_names(names_file)
        except RunshapeError as error:
            self._names_warnings = (f"The phases are left unnamed. {error}",)
            return None
        numbers: dict[str, int] = {}
        found = [
            numbers.setdefault(names.get(id_) or "[unnamed]", len(numbers))
            for id_ in self._reader.ids.tolist()
        ]
        return BlockFunctions([(name, "") for name in numbers], np.array(found, np.int64))

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._reader.warnings + self._names_warnings


def _usual_length(lengths: NDArray[np.int64]) -> int:
    """Rows overshoot by part of a block, so this is the roundest number close to their median."""
    whole = lengths[:-1] if lengths[:-1].any() else lengths
    median = float(np.median(whole[whole > 0])) if whole.any() else 1.0
    rounded = (float(f"{median:.{digits}g}") for digits in (1, 2, 3))
    return round(next((each for each in rounded if abs(each - median) <= median / 1000), median))


def _merge_factor(name: str, own: int, wanted: int, tolerance: float) -> int:
    factor = max(1, (wanted + own // 2) // own)
    if abs(factor * own - wanted) > tolerance * wanted:
        if wanted < own:
            raise RunshapeError(
                f"{name} has intervals of {own:,} instructions, which cannot be split. "
                f"Use a multiple of that, or record again with --interval {wanted}."
            )
        lower = wanted // own * own
        raise RunshapeError(
            f"--interval must be a multiple of the {own:,} instructions of {name}, "
            f"such as {lower} or {lower + own}."
        )
    return factor
