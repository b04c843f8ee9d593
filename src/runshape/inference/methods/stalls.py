"""How many timer samples an instruction draws each time it runs.

A sample lands just after whatever held the processor up, so an instruction that retires with its neighbours
draws next to none, and one behind a cache miss draws hundreds of times its share. That factor is unknown for
any one instruction. It is taken to come from a mixture of gamma distributions, whose odds depend on the kinds
of the instruction and of the three before it; so its samples are a mixture of negative binomials.
"""

import math
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from runshape.base.arrays import Flags, Floats, Integers
from runshape.binary.machine_code import Kind, MachineCode

MEANS = np.array([0.002, 0.03, 0.3, 1, 3, 10, 40, 250])
"""Of the components, in about quarters of a cycle."""
SHAPES = np.array([0.5, 1, 2, 3, 3, 2, 1.5, 0.7])
CLASSES = (
    "plain", "padding", "load", "store", "slow", "call", "push or pop", "branch", "jump", "indirect jump",
    "near load", "near store", "indexed load", "vector", "vector memory", "fall", "entry", "none",
)  # fmt: skip
"""Near is on the stack or in static data. Before a block's first instruction stands the way into it."""
DISTANCES = 4
_NEAR = (b"[rsp", b"[rip", b"[sp")


def log_odds() -> Floats:
    """The fitted table: a row per distance and class, and a column per component."""
    text = resources.files("runshape.inference.methods").joinpath("stall_odds.csv").read_text("utf-8")
    return np.loadtxt(text.splitlines(), delimiter=",", usecols=range(2, 2 + len(MEANS)))


def contexts(code: MachineCode) -> NDArray[np.int8]:
    """For each instruction and each distance back from it, a row of the table of odds."""
    named, graphs, kind = CLASSES.index, code.graphs, code.instructions.kind
    own = kind.copy()
    own[kind == Kind.INDIRECT_CALL], own[kind > Kind.INDIRECT_JUMP] = named("call"), named("indirect jump")

    def mentions(*words: bytes) -> Flags:
        found = np.logical_or.reduce([np.char.find(code.instructions.texts, each) >= 0 for each in words])
        return np.asarray(found[code.instructions.text])

    is_load, is_store = kind == Kind.LOAD, kind == Kind.STORE
    is_near, is_vector = mentions(*_NEAR), mentions(b"mm")
    own[is_load & mentions(b"*", b" + r")] = named("indexed load")
    own[is_load & is_near], own[is_store & is_near] = named("near load"), named("near store")
    own[(is_load | is_store) & ~mentions(b"[")] = named("push or pop")
    own[(kind == Kind.PLAIN) & is_vector] = named("vector")
    own[(is_load | is_store) & is_vector] = named("vector memory")

    way_in, ending = np.full(graphs.size, named("fall")), kind[code.last_instruction[graphs.source]]
    for each in (Kind.JUMP, Kind.BRANCH, Kind.INDIRECT_JUMP):
        way_in[graphs.target[ending == each]] = each
    way_in[graphs.entries] = named("entry")
    place = np.arange(len(kind)) - code.instruction_offsets[code.block]
    columns = np.empty((DISTANCES, len(kind)), np.int8)
    for back in range(DISTANCES):
        before_block = np.where(place == back - 1, way_in[code.block], named("none"))
        columns[back] = back * len(CLASSES) + np.where(place >= back, np.roll(own, back), before_block)
    return columns.T


def log_gamma_terms(samples: Integers, shapes: Floats) -> Floats:
    """The part of each component's log-probability that does not depend on the count."""
    distinct, places = np.unique(samples, return_inverse=True)
    table = [
        [math.lgamma(s + k) - math.lgamma(k) - math.lgamma(s + 1) for s in distinct.tolist()] for k in shapes
    ]
    return np.array(table)[:, places]


def count_terms(count: Floats, shapes: Floats) -> tuple[Floats, Floats, Floats]:
    """The part that does, as `constant + factor * samples`, and the trust. Each has a row per component.

    Trust is near 1 at low counts, where sampling noise dominates, and falls where the unknown stall does.
    """
    trust = shapes[:, None] / (shapes[:, None] + MEANS[:, None] * count)
    return shapes[:, None] * np.log(trust), np.log1p(-trust), trust
