"""From the timer samples of instructions to the counts of blocks."""

import numpy as np

from runshape.base.arrays import Flags, Floats, Integers, offsets_of
from runshape.base.flow import UNKNOWN, Counts, Graphs, Weights
from runshape.binary.machine_code import AddressIndex, Kind, MachineCode
from runshape.inference.methods import stalls
from runshape.inference.methods.likelihood import most_likely
from runshape.inference.methods.network import Network

SAMPLE_WEIGHT = 1000
"""The weight of a block with one sample on each instruction. Counts are whole, and need room below that."""

_ROUNDS = 6
_LEAST_HOT_BLOCKS = 12_000
_TYPICAL_FACTOR = 3
_LEAST_COUNT = 0.02
_LARGEST_FALL = 0.5
"""Per round. A hot loop that fell at once would have all its samples explained as misses, and stay down."""
_OVERSHOOT = 1.5
_SHAPES = 0.7 * stalls.SHAPES
"""Wider than fitted, as neighbours' stalls are not independent."""
_CALL_EVIDENCE = 80
"""How many samples it is worth that a function is entered as often as it is called."""


def samples_per_instruction(code: MachineCode, samples: Integers) -> Weights:
    sums = np.add.reduceat(samples, code.instruction_offsets[:-1])
    block = np.ceil(SAMPLE_WEIGHT * sums / code.block_instructions).astype(np.int64)
    return Weights(block, np.full(len(code.graphs.source), UNKNOWN), code.block_instructions.astype(float))


class TimerModel:
    """The method `likelihood` on machine code, under the model of `stalls`.

    That likelihood is not convex, so it is maximised by iterative reweighting. A round weighs each
    instruction by how well the last counts explain its samples, sums that to a block's `seen` samples and
    `exposure` (s and n in `likelihood`), and solves for the flow. Cold functions join in the last round.
    """

    def __init__(self, code: MachineCode) -> None:
        self._code = code
        table, contexts = stalls.log_odds().astype(np.float32).T, stalls.contexts(code)
        keys = np.ravel_multi_index(tuple(contexts.T), (table.shape[1],) * stalls.DISTANCES)
        _, examples, self._context = np.unique(keys, return_index=True, return_inverse=True)
        self._prior = np.add.reduce([table[:, each] for each in contexts[examples].T])
        """A column per distinct context. `_context` is each instruction's."""
        # Most instructions have no sample and no count, and weigh the same in every round.
        constant, _, trust = stalls.count_terms(np.array([_LEAST_COUNT]), _SHAPES)
        idle, _ = _trusted(self._prior + constant.astype(np.float32), trust.astype(np.float32))
        self._idle_exposure = np.add.reduceat(idle[self._context], code.instruction_offsets[:-1], dtype=float)
        kind = code.instructions.kind
        callee = AddressIndex(code.block_address[code.graphs.entries]).find(code.instructions.target)
        is_tail_call = (kind == Kind.JUMP) & code.graphs.may_leave[code.block]
        rows = np.flatnonzero((callee >= 0) & ((kind == Kind.CALL) | is_tail_call))
        self._call_sites, self._callees = code.block[rows], callee[rows]

    def counts(self, samples: Integers) -> Counts:
        """`samples` are each instruction's. A function without any gets no counts."""
        code, graphs = self._code, self._code.graphs
        observed = samples_per_instruction(code, samples)
        by_function = np.add.reduceat(samples, code.instruction_offsets[graphs.entries])
        hot = _Functions(graphs, _hot_functions(graphs, by_function))
        sampled = _Functions(graphs, by_function > 0)
        estimate = observed.block / (SAMPLE_WEIGHT * _TYPICAL_FACTOR) + _LEAST_COUNT
        counts = Counts(np.zeros(graphs.size, np.int64), np.zeros(len(graphs.source), np.int64))
        mixture = _Mixture(code, self._prior, self._context, samples)
        for done, part in enumerate([hot] * (_ROUNDS - 1) + [sampled]):
            is_active = (observed.block > 0) | (estimate > _LEAST_COUNT)
            exposure, seen = self._idle_exposure.copy(), np.zeros(graphs.size)
            exposure[is_active], seen[is_active] = mixture.weighed(is_active, estimate[is_active])
            if done:
                self._add_calls(counts, exposure, seen, hot.has_function)
            wanted = np.ceil(SAMPLE_WEIGHT * seen / exposure).astype(np.int64)
            weights = Weights(wanted[part.blocks], observed.edge[part.edges], exposure[part.blocks])
            solved = most_likely(part.network, weights)
            if part is sampled:
                solved = part.network.connected(solved, weights)
            counts.block[part.blocks], counts.edge[part.edges] = solved.block, solved.edge
            wanted[part.blocks] = solved.block
            change = np.maximum(wanted / (SAMPLE_WEIGHT * estimate), _LARGEST_FALL)
            estimate = (estimate * change ** (_OVERSHOOT if done else 1)).clip(_LEAST_COUNT)
        return counts

    def _add_calls(self, counts: Counts, exposure: Floats, seen: Floats, is_solved: Flags) -> None:
        """A function is entered as often as it is called. Pseudo-samples draw both towards their mean."""
        graphs = self._code.graphs
        is_known = is_solved[graphs.function[self._call_sites]] & is_solved[self._callees]
        sites, callees = self._call_sites[is_known], self._callees[is_known]
        block_count = counts.block / SAMPLE_WEIGHT + _LEAST_COUNT

        # Per function. Its first block also runs when a loop branches back to it, which is no entry.
        looped = graphs.inflow(counts.edge)[graphs.entries] / SAMPLE_WEIGHT
        entered = block_count[graphs.entries] - looped
        called = np.bincount(callees, block_count[sites], len(graphs))
        agreed_calls = np.sqrt(entered * called.clip(_LEAST_COUNT))
        # Far more entries than calls mean callers that are not seen: indirect ones, or in other binaries.
        log_surplus = np.log((entered + 0.1) / (called + 0.1)).clip(0)
        pseudo_samples = _CALL_EVIDENCE * called / (called + 2) / (1 + 2 * log_surplus**2)

        agreed_first_block = agreed_calls + looped
        at_entry = pseudo_samples * (agreed_calls / agreed_first_block) ** 2
        seen[graphs.entries] += at_entry
        exposure[graphs.entries] += at_entry / agreed_first_block

        # Per call site: a share of its callee's pseudo-samples, by its share of the calls.
        at_site = pseudo_samples[callees] * block_count[sites] / called[callees]
        seen += np.bincount(sites, at_site, len(seen))
        exposure += np.bincount(sites, (pseudo_samples / agreed_calls)[callees], len(seen))


class _Functions:
    def __init__(self, graphs: Graphs, has_function: Flags) -> None:
        self.has_function = has_function
        subset, self.blocks, self.edges = graphs.subset(has_function)
        self.network = Network(subset)


def _hot_functions(graphs: Graphs, samples: Integers) -> Flags:
    """Those with the most samples per block, as many as the early rounds can afford."""
    sizes = np.diff(graphs.block_offsets) * (samples > 0)
    order = np.argsort(-samples / sizes.clip(1), kind="stable")
    is_hot = np.zeros(len(graphs), bool)
    is_hot[order] = offsets_of(sizes[order])[:-1] < max(_LEAST_HOT_BLOCKS, sizes.sum() // _ROUNDS)
    return is_hot & (samples > 0)


class _Mixture:
    """The mixture of `stalls`, for one set of samples. Tables are components by instructions."""

    def __init__(self, code: MachineCode, prior: np.ndarray, context: Integers, samples: Integers) -> None:
        self._code, self._prior, self._context, self._samples = code, prior, context, samples
        self._gamma_terms = stalls.log_gamma_terms(samples[samples > 0], _SHAPES)

    def weighed(self, is_chosen: Flags, estimate: Floats) -> tuple[np.ndarray, np.ndarray]:
        """The exposure and samples of some blocks, as far as they deserve trust at their estimated counts.

        All blocks with samples must be among them.
        """
        rows, sizes = np.flatnonzero(is_chosen[self._code.block]), self._code.block_instructions[is_chosen]
        constant, factor, trust = stalls.count_terms(estimate, _SHAPES)
        log_odds = self._prior.take(self._context[rows], axis=1)
        log_odds += np.repeat(constant.astype(np.float32), sizes, axis=1)
        block, samples = np.repeat(np.arange(len(sizes)), sizes), self._samples[rows]
        hit = np.flatnonzero(samples)
        sample_terms = self._gamma_terms + factor.take(block[hit], axis=1) * samples[hit]
        log_odds[:, hit] += sample_terms - sample_terms.max(axis=0)
        exposure, share = _trusted(log_odds, np.repeat(trust.astype(np.float32), sizes, axis=1))
        return np.bincount(block, exposure, len(sizes)), np.bincount(block, share * samples, len(sizes))


def _trusted(log_odds: np.ndarray, trust: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's exposure, and the share of its samples that counts."""
    weight = np.exp(log_odds - log_odds.max(axis=0))
    weight *= trust / weight.sum(axis=0)  # Each component's posterior probability, times its trust.
    exposure = sum(mean * row for mean, row in zip(stalls.MEANS.tolist(), weight, strict=True))
    return np.asarray(exposure), weight.sum(axis=0)
