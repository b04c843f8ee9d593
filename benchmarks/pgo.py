"""Measures profiles from bursts on your own C and C++ programs.

accuracy   overlap with exact counts, at the default rate and at that of `pgo`, beside timer samples
overhead   of `sample --bursts` at the default rate
gain       of the builds from each kind of profile, with clang, GCC or BOLT

PROGRAMS.toml has a table for each program. Its commands run in that file's folder.

  [[program]]
  name = "Lua"
  build = "{cc} {flags} lua-5.4.7/onelua.c -lm -o {out}"       # or {cxx}
  old_build = "{cc} {flags} lua-5.4.6/onelua.c -lm -o {out}"   # optional: the release before
  train = "sampled.lua {rounds}"                               # the arguments to profile with
  rounds = 30                                                  # for about a second
  test = "other.lua 3"                                         # the arguments to measure with
"""

import argparse
import math
import os
import shlex
import statistics
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from measure import describe_machine, measure

import runshape
from runshape.base.progress import no_progress
from runshape.base.speedup import paired_speedup
from runshape.inference.evidence.exact import recorded_totals
from runshape.inputs import Input
from runshape.pgo.toolchains import CLANG, GCC, find_bolt
from runshape.pgo.training import trained_profile
from runshape.pgo.trials import Trials
from runshape.runs.code import EdgeKind

QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
COMPILERS = {"clang": ("clang-19", "clang++-19"), "gcc": ("gcc", "g++"), "bolt": ("clang-19", "clang++-19")}
FLAGS = {"clang": CLANG.flags, "gcc": GCC.flags, "bolt": (*CLANG.flags, *CLANG.bolt_flags)}
SUFFIXES = {"clang": ".prof", "gcc": ".afdo", "bolt": ".fdata"}
LONG_SECONDS, NOTABLE_GAIN = 10.5, 0.05


@dataclass
class Program:
    folder: Path
    compiler: str
    name: str
    build: str
    train: str
    rounds: int
    test: str
    old_build: str = ""

    def built(self, name: str, *flags: str, is_old: bool = False) -> Path:
        """All builds have one path at first, since GCC names its counts after that."""
        if not (path := self.folder / name).exists():
            cc, cxx = COMPILERS[self.compiler]
            words = shlex.join(["-O2", "-w", *FLAGS[self.compiler], *flags])
            command = self.old_build if is_old else self.build
            run(command.format(cc=cc, cxx=cxx, flags=words, out=self.folder / "new"))
            (self.folder / "new").rename(path)
        return path

    def training(self, build: Path, times: float = 1) -> list[str]:
        return [str(build), *shlex.split(self.train.format(rounds=math.ceil(self.rounds * times)))]

    def long_training(self) -> list[str]:
        plain = self.built("plain")
        return self.training(plain, LONG_SECONDS / measure(self.training(plain)).cpu_seconds)

    def trials(self) -> Trials:
        return Trials(self.folder / "running", Path.cwd(), os.environ, None, [])

    def bursts(self, build: Path) -> list[Path]:
        """As `pgo` takes them."""
        if not (profile := build.with_suffix(".json")).exists():
            trials = self.trials()
            trained_profile(trials, build, self.training(trials.binary), profile, no_progress)
        return sorted(profile.with_suffix(".samples").iterdir())

    def timer_samples(self) -> list[Path]:
        if not (path := self.folder / "timer.samples").exists():
            runshape.sample(self.training(self.built("plain"), 3), path, frequency=4999, **QUIET)
        return [path]

    def recording(self, name: str, command: list[str]) -> Path:
        if not (path := self.folder / f"{name}.recording").exists():
            runshape.record(command, path, detail="code", interval=10**10, cpu="host", **QUIET)
        return path


def run(command: str) -> None:
    if (done := subprocess.run(command, shell=True, capture_output=True, text=True)).returncode:
        sys.exit(f"{command} failed:\n{done.stderr[-2000:]}")


def accuracy(programs: list[Program], arguments: argparse.Namespace) -> None:
    print(f"Blocks / edges{'Default rate':>16}{'Bursts':>8}{'As pgo samples':>17}{'Timer':>17}")
    rows = []
    for program in programs:
        plain, default = program.built("plain"), program.folder / "default.samples"
        if not default.exists():
            runshape.sample(program.long_training(), default, bursts=True, **QUIET)
        truth, row = program.recording("training", program.training(plain)), []
        for inputs in ([default], program.bursts(plain), program.timer_samples()):
            profile = runshape.infer(inputs, binary=plain, truth=truth)
            score = next(each for each in profile.accuracy if each.method == profile.method)
            row += [score.block_overlap, score.edge_overlap]
        rows.append(row)
        print(accuracy_row(program.name, row, f"{runshape.info(default).bursts:,}"), flush=True)
    print(accuracy_row("Mean", np.mean(rows, axis=0), ""))


def accuracy_row(name: str, scores: list[float], bursts: str) -> str:
    cells = [f"{blocks:.3f} / {edges:.3f}" for blocks, edges in zip(scores[::2], scores[1::2], strict=True)]
    return f"{name:<14}{cells[0]:>16}{bursts:>8}{cells[1]:>17}{cells[2]:>17}"


def overhead(programs: list[Program], arguments: argparse.Namespace) -> None:
    """Of the whole command, by the clock."""
    pooled = []
    for program in programs:
        command, output = program.long_training(), program.folder / "default.samples"
        sampled = [sys.executable, "-m", "runshape", "sample", "--bursts", "--force", "-o", output, "--"]
        ratios = []
        for turn in range(arguments.turns or 5):
            order = (False, True) if turn % 2 else (True, False)
            seconds = {each: measure(sampled + command if each else command).wall_seconds for each in order}
            ratios.append(seconds[True] / seconds[False] - 1)
        spread = f"from {min(ratios):.1%} to {max(ratios):.1%}"
        print(f"{program.name:<10}{statistics.median(ratios):6.1%}, {spread}", flush=True)
        pooled += ratios
    low, median, high = statistics.quantiles(pooled, n=4)
    print(f"Of all {len(pooled)} pairs: {median:.1%}, with quartiles {low:.1%} and {high:.1%}")


def instrumented(program: Program) -> Path:
    plain, raw = program.built("plain"), program.folder / "raw"
    if (path := program.folder / "instrumented").exists():
        return path
    if program.compiler == "bolt":
        bolted = bolt_command(runshape.infer(program.bursts(plain), raw, format="bolt", binary=plain))
        skipped = [word for word in bolted if word.startswith("-skip-funcs")]
        counting = program.folder / "counting"
        flags = ["-instrument", f"-instrumentation-file={raw}", *skipped]
        bolt = os.path.realpath(find_bolt())  # It looks for its run-time library beside itself.
        run(shlex.join([bolt, str(plain), "-o", str(counting), *flags]))
        run(shlex.join(program.training(counting)))
        run(shlex.join([*bolted, "-o", str(path)]))
        return path
    run(shlex.join(program.training(program.built("counting", f"-fprofile-generate={raw}"))))
    if program.compiler == "clang":
        run(f"llvm-profdata-19 merge {raw} -o {raw}/default.profdata")
    return program.built("instrumented", f"-fprofile-use={raw}")


def bolt_command(profile: runshape.Profile) -> list[str]:
    """Less its output."""
    _name, binary, _to, _output, *options = shlex.split(profile.next_step)
    return [find_bolt(), binary, *options]


def rebuilt(program: Program, name: str, inputs: list[Path], sampled: Path) -> Path:
    plain, path = program.built("plain"), program.folder / name
    if path.exists():
        return path
    onto = None if sampled == plain else plain
    profile = runshape.infer(inputs, f"{path}{SUFFIXES[program.compiler]}", binary=sampled, onto=onto)
    if program.compiler != "bolt":
        return program.built(name, *shlex.split(profile.next_step))
    run(shlex.join([*bolt_command(profile), "-o", str(path)]))
    return path


def all_builds(program: Program, inputs: dict[str, tuple[list[Path], Path]]) -> dict[str, Path]:
    builds = {"plain": program.built("plain"), "instrumented": instrumented(program)}
    builds |= {name: rebuilt(program, name, *each) for name, each in inputs.items()}
    for name, build in builds.items():
        program.recording(name, [str(build), *shlex.split(program.test)])
    return builds


def samples_of(program: Program) -> dict[str, tuple[list[Path], Path]]:
    plain = program.built("plain")
    inputs = {"bursts": (program.bursts(plain), plain), "timer": (program.timer_samples(), plain)}
    if program.old_build:
        old = program.built("old", is_old=True)
        inputs["stale"] = (program.bursts(old), old)
    return inputs


def executed(recording: Path) -> tuple[int, int]:
    """Instructions, and taken branches with calls and returns."""
    (counts,) = recorded_totals([Input(recording).recording], no_progress)
    after = (counts.blocks.address + counts.blocks.size_bytes)[counts.edge_source]
    is_taken = (counts.edge_target_address != after) & (counts.edge_kind != EdgeKind.REPEAT)
    return runshape.info(recording).instructions, int(counts.edge_counts[is_taken].sum())


def gain(programs: list[Program], arguments: argparse.Namespace) -> None:
    """Builds go side by side. Sampling and timing have the machine to themselves."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda each: each.built("plain"), programs))
        builds = list(pool.map(all_builds, programs, [samples_of(each) for each in programs]))
    print("Over the plain build's: time (95% bounds), instructions, taken branches")
    savings = []
    for program, own in zip(programs, builds, strict=True):
        trials = program.trials()
        command = [str(trials.binary), *shlex.split(program.test)]
        outcomes = trials.in_turns(own, command, arguments.turns or 40, no_progress)
        if any(each.digests != outcomes["plain"][0].digests for runs in outcomes.values() for each in runs):
            sys.exit(f"The builds of {program.name} print different output.")
        seconds = {name: [each.seconds for each in runs] for name, runs in outcomes.items()}
        counts = {name: np.array(executed(program.folder / f"{name}.recording")) for name in own}
        savings.append({})
        for name in list(own)[1:]:
            time, low, high = paired_speedup(seconds[name], seconds["plain"])
            instructions, branches = counts[name] / counts["plain"]
            savings[-1][name] = 1 - np.array([time, instructions, branches])
            ratios = f"{time:.3f} ({low:.3f} to {high:.3f}){instructions:8.3f}{branches:8.3f}"
            print(f"{program.name:<10}{name:<14}{ratios}", flush=True)
    for name, peer in (("bursts", "instrumented"), ("timer", "instrumented"), ("stale", "bursts")):
        if pooled := [each for each in savings if name in each and each[peer][0] > NOTABLE_GAIN]:
            shares = sum(each[name] for each in pooled) / sum(each[peer] for each in pooled)
            print(f"{name} keeps of the saving of {peer}, over {len(pooled)} programs:", end=" ")
            print("{:.0%} of time, {:.0%} of instructions, {:.0%} of taken branches".format(*shares))


def main() -> None:
    measures = {each.__name__: each for each in (accuracy, overhead, gain)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=measures)
    parser.add_argument("programs", type=Path, metavar="PROGRAMS.toml")
    parser.add_argument("--keep", type=Path, required=True, help="A folder for builds, which are reused.")
    parser.add_argument("--compiler", choices=COMPILERS, default="clang")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--turns", type=int)
    arguments = parser.parse_args()
    keep, tables = arguments.keep.absolute(), tomllib.loads(arguments.programs.read_text())["program"]
    os.chdir(arguments.programs.parent)
    programs = [
        Program(keep / arguments.compiler / table["name"], arguments.compiler, **table)
        for table in tables
        if not arguments.only or table["name"] in arguments.only
    ]
    for program in programs:
        program.folder.mkdir(parents=True, exist_ok=True)
    print(describe_machine())
    measures[arguments.measure](programs, arguments)


if __name__ == "__main__":
    main()
