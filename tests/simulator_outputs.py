"""Made-up output in the layouts of gem5 and ChampSim, and SimPoint's files to go with it."""

from pathlib import Path

import runshape

M = 1_000_000
TICKS_PER_CYCLE = 500


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def estimated(results, **settings):
    """With the points in the file `p`, and the weights in `w`."""
    return runshape.estimate("p", results, weights="w", **settings)


def figures(found):
    return {name: figure.estimate for name, figure in found.metrics.items()}


def gem5_dump(rows):
    body = "".join(f"{name}    {value}    # Text (Count)\n" for name, value in rows.items())
    rule = "-" * 10
    return f"\n{rule} Begin Simulation Statistics {rule}\n{body}\n{rule} End Simulation Statistics   {rule}\n"


class Gem5:
    """Keeps gem5's counters from a checkpoint at `tick` on. A reset spares `simInsts` and `finalTick`."""

    def __init__(self, tick=0):
        self.tick, self.total, self.text = tick, 0, ""
        self.reset()

    def reset(self):
        self.instructions = self.cycles = 0
        return self

    def run(self, instructions, cpi):
        cycles = round(instructions * cpi)
        self.instructions, self.cycles = self.instructions + instructions, self.cycles + cycles
        self.total, self.tick = self.total + instructions, self.tick + cycles * TICKS_PER_CYCLE
        return self

    def dump(self, more=()):
        rows = {"simTicks": self.cycles * TICKS_PER_CYCLE, "finalTick": self.tick, "simInsts": self.total}
        rows |= {"system.cpu.numCycles": self.cycles, "system.cpu.commitStats0.numInsts": self.instructions}
        self.text += gem5_dump(rows | dict(more))
        return self


def champsim_text(
    cores, *, trace="t.xz", warmup=M, asked=M, warmed=None, in_warmup="", in_region="", caches=""
):
    """`cores` has each one's instructions and cycles."""
    lines = [
        "*** ChampSim Multicore Out-of-Order Simulator ***",
        f"Warmup Instructions: {warmup}\nSimulation Instructions: {asked}\n{in_warmup}",
        f"Warmup complete CPU 0 instructions: {warmed or warmup} cycles: 99 cumulative IPC: 1\n{in_region}",
        "Simulation finished CPU 0 instructions: 1 cycles: 1 cumulative IPC: 1",
        f"=== Simulation ===\nCPU 0 runs {trace}\n\nRegion of Interest Statistics\n",
    ]
    for cpu, (instructions, cycles) in enumerate(cores):
        lines.append(f"CPU {cpu} cumulative IPC: 1 instructions: {instructions} cycles: {cycles}")
        lines.append(f"CPU {cpu} Branch Prediction Accuracy: 98% MPKI: {cpu + 2}.5 Average ROB Occupancy")
    return "\n".join([*lines, caches, "DRAM Statistics\n"])
