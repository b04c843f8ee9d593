"""Whole runs of small workloads in ChampSim: the truth that simulation points are scored against.

ChampSim must print a heartbeat at least every 10,000 instructions, which gives each interval's cycles:
lower STAT_PRINTING_PERIOD in its source. Everything is kept in a folder, since a run takes minutes.
"""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import workloads

import runshape
from runshape.base.progress import no_progress
from runshape.phases.sources.recorded import open_recorded
from runshape.runs.recording.markers import boundaries_at

INTERVAL = 100_000
TUNED = {"perl": 0.008, "zstd": 0.008, "brotli": 0.006, "glpsol": 0.12}
REPORTED = {"xz": 0.021, "sqlite3": 0.018, "python3": 0.002, "cc1": 0.01, "lame": 0.018, "gawk": 0.016}
"""The scale of each workload, at which it runs 50M to 80M instructions."""


@dataclass(frozen=True)
class Truth:
    """Of each interval, inside the whole run. ChampSim counts each iteration of `rep` as an instruction."""

    instructions: np.ndarray
    cycles: np.ndarray

    @property
    def cpi(self) -> float:
        return float(self.cycles.sum() / self.instructions.sum())


def record(name: str, folder: Path) -> Path:
    recording = folder / "recording"
    if not recording.exists():
        inputs = folder / "inputs"
        inputs.mkdir(parents=True, exist_ok=True)
        command = workloads.prepare(inputs, (TUNED | REPORTED)[name])[name]
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        runshape.record(command, recording, interval=INTERVAL, cwd=inputs, env=workloads.ENVIRONMENT, **quiet)
    return recording


def whole_trace(folder: Path) -> dict:
    listing = folder / "whole" / "regions.json"
    if not listing.exists():
        runshape.cut(folder / "recording", listing.parent, format="champsim", start=0)
    return json.loads(listing.read_text())["regions"][0]


def simulate_whole(folder: Path, champsim: Path) -> Truth:
    region, log = whole_trace(folder), folder / f"whole-{champsim.name}.txt"
    if not log.exists():
        command = [champsim, "-w", "0", "-i", str(region["length"]), folder / "whole" / region["file"]]
        log.write_bytes(subprocess.check_output(command))
    text = log.read_text()
    beats = re.findall(r"Heartbeat CPU 0 instructions: (\d+) cycles: (\d+)", text)
    end = re.findall(r"Simulation complete CPU 0 instructions: (\d+) cycles: (\d+)", text)
    retired, cycles = np.array([(0, 0), *beats, *end], float).T
    if np.diff(retired).max() > 10_100:
        raise SystemExit(
            f"{champsim} prints too few heartbeats. Build it with a STAT_PRINTING_PERIOD of 5000."
        )
    edges = _edges(folder / "recording")
    if abs(edges[-1] / region["length"] - 1) > 1e-3:
        raise SystemExit(f"The trace in {folder} is not as long as its recording.")
    return Truth(np.diff(edges), np.diff(np.interp(edges, retired, np.maximum.accumulate(cycles))))


def _edges(recording: Path) -> np.ndarray:
    """Where each interval starts, and the last one ends, in ChampSim's instructions."""
    source = open_recorded(recording, stream=None, interval=None, progress=no_progress)
    found = boundaries_at(source.counts, list(range(len(source.lengths) + 1)), no_progress)
    return np.append(0, np.cumsum(source.lengths)) + [each.repeats for each in found]
