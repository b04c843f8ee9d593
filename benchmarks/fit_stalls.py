"""Fits the odds in src/runshape/inference/methods/stall_odds.csv, and prints that file.

Each pair is the samples and a recording of the same run. Give a dozen programs of different kinds, with
50,000 samples or more each, and none of the runs on which accuracy is to be reported.
"""

import argparse

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from runshape.base.progress import no_progress
from runshape.inference.evidence.sampled import sampled_evidence
from runshape.inference.methods import stalls
from runshape.inference.truth import exact_counts
from runshape.inputs import Input
from runshape.runs.recording.folder import Recording

ROWS = stalls.DISTANCES * len(stalls.CLASSES)
RIDGE = 2e-3
LEAST_EXPECTED_SAMPLES = 0.5
HEADER = (
    "# Log-odds of each component of the mixture in stalls.py, by the class of an instruction and its "
    "distance back.\n"
    "# Refit: python benchmarks/fit_stalls.py SAMPLES:RECORDING... > stall_odds.csv\n"
    "# distance,class,"
)


def observations(sample_paths: list[str], recording: str, quarter_cycle_seconds: float):
    """For each busy instruction: its rows of the table, its likelihood under each component, its weight."""
    runs = [Input(path).samples() for path in sample_paths]
    evidence = sampled_evidence(runs, None, None)
    exact = exact_counts(evidence, Recording(recording), no_progress).weights.block[evidence.code.block]
    count = exact * quarter_cycle_seconds * sum(run.info.frequency_hz for run in runs)
    is_busy = count > LEAST_EXPECTED_SAMPLES
    samples, count = evidence.samples[is_busy], count[is_busy]
    constant, factor, _ = stalls.count_terms(count, stalls.SHAPES)
    logarithms = stalls.log_gamma_terms(samples, stalls.SHAPES) + constant + factor * samples
    weights = np.sqrt(count)
    return (
        stalls.contexts(evidence.code)[is_busy],
        np.exp(logarithms - logarithms.max(axis=0)).T,
        weights / weights.sum(),
    )


def fit(contexts: np.ndarray, likelihoods: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Maximum likelihood, with a ridge for the classes that are seldom seen."""
    offsets = np.arange(0, contexts.size + 1, stalls.DISTANCES)
    features = csr_array((np.ones(contexts.size), contexts.ravel(), offsets), (len(contexts), ROWS))

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        table = flat.reshape(ROWS, -1)
        prior = np.exp(features @ table)
        prior /= prior.sum(axis=1, keepdims=True)
        chance = (prior * likelihoods).sum(axis=1)
        gradient = (
            features.T @ (prior * (1 - likelihoods / chance[:, None]) * weights[:, None]) + RIDGE * table
        )
        return RIDGE * (table**2).sum() / 2 - weights @ np.log(chance), gradient.ravel()

    start = np.zeros(ROWS * len(stalls.MEANS))
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 80})
    return best.x.reshape(ROWS, -1)


def table_text(table: np.ndarray) -> str:
    lines = [HEADER + ",".join(f"mean {mean:g}" for mean in stalls.MEANS)]
    for row, odds in enumerate(table):
        distance, kind = divmod(row, len(stalls.CLASSES))
        lines.append(f"{distance},{stalls.CLASSES[kind]}," + ",".join(f"{each:z.2f}" for each in odds))
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="+", metavar="SAMPLES[,SAMPLES...]:RECORDING")
    parser.add_argument("--gigahertz", type=float, default=4, help="The processor's clock.")
    arguments = parser.parse_args()
    pairs = (pair.split(":") for pair in arguments.pairs)
    parts = [observations(paths.split(","), exact, 0.25e-9 / arguments.gigahertz) for paths, exact in pairs]
    table = fit(*map(np.concatenate, zip(*parts, strict=True)))
    print(table_text(table), end="")


if __name__ == "__main__":
    main()
