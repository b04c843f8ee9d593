"""A gem5 configuration that runs one checkpoint of `runshape cut --format elf`, in syscall emulation.

    gem5.opt -d OUT gem5_checkpoint.py [--cpu o3|timing] [--l1 32KiB] [--l2 1MiB] FILE

A fast core fills the caches, and the detailed one takes over for the real warm-up. The checkpoint resets
and dumps the statistics itself, so OUT/stats.txt holds the region alone. The exit status is the checkpoint's.
"""

import argparse
import atexit
import json
import sys
from pathlib import Path

import m5
from m5 import objects

CPUS = {"o3": objects.X86O3CPU, "timing": objects.X86TimingSimpleCPU}
CACHES_ARE_FULL = "the caches are full"


def cache(size, ways, latency, misses_at_once):
    return objects.Cache(
        size=size,
        assoc=ways,
        tag_latency=latency,
        data_latency=latency,
        response_latency=latency,
        mshrs=misses_at_once,
        tgts_per_mshr=16,
    )


def make_system(options):
    clock = objects.SrcClockDomain(clock=options.clock, voltage_domain=objects.VoltageDomain())
    system = objects.System(clk_domain=clock, mem_mode="atomic", mmap_using_noreserve=True)
    system.mem_ranges = [objects.AddrRange(options.memory)]
    system.workload = objects.SEWorkload.init_compatible(str(options.file))

    system.filler = objects.X86AtomicSimpleCPU(cpu_id=0)
    system.filler.workload = objects.Process(cmd=[str(options.file)], executable=str(options.file))
    system.filler.createThreads()
    system.filler.createInterruptController()
    system.cpu = CPUS[options.cpu](cpu_id=0, switched_out=True)
    system.cpu.workload = system.filler.workload
    system.cpu.isa = system.filler.isa
    system.cpu.createThreads()

    system.l1i, system.l1d = cache(options.l1, 8, 1, 4), cache(options.l1, 8, 2, 12)
    system.l2 = cache(options.l2, 16, 12, 32)
    system.l2bus = objects.L2XBar()
    # The default filter makes gem5 panic with more than 8 MiB of cache.
    system.membus = objects.SystemXBar(snoop_filter=objects.SnoopFilter(max_capacity="1GiB"))
    system.filler.icache_port, system.filler.dcache_port = system.l1i.cpu_side, system.l1d.cpu_side
    system.l1i.mem_side = system.l2bus.cpu_side_ports
    system.l1d.mem_side = system.l2bus.cpu_side_ports
    system.filler.mmu.connectWalkerPorts(system.l2bus.cpu_side_ports, system.l2bus.cpu_side_ports)
    system.l2.cpu_side, system.l2.mem_side = system.l2bus.mem_side_ports, system.membus.cpu_side_ports
    system.filler.connectUncachedPorts(system.membus.cpu_side_ports, system.membus.mem_side_ports)
    system.system_port = system.membus.cpu_side_ports

    system.memory = objects.MemCtrl(dram=objects.DDR4_2400_8x8(range=system.mem_ranges[0]))
    system.memory.port = system.membus.mem_side_ports
    return system


def made_up_instructions(file):
    """Those before the real warm-up. Without regions.json, the detailed core runs them too."""
    listing = file.with_name("regions.json")
    regions = json.loads(listing.read_text())["regions"] if listing.exists() else []
    return next((region["replay"] for region in regions if region["file"] == file.name), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=lambda name: Path(name).resolve())
    parser.add_argument("--cpu", choices=CPUS, default="o3")
    parser.add_argument("--clock", default="3GHz")
    parser.add_argument("--l1", default="32KiB", help="each of the first-level caches")
    parser.add_argument("--l2", default="1MiB")
    parser.add_argument("--memory", default="16GiB")
    options = parser.parse_args()

    system = make_system(options)
    objects.Root(full_system=False, system=system)
    m5.instantiate()
    system.filler.scheduleInstStop(0, made_up_instructions(options.file), CACHES_ARE_FULL)
    event = m5.simulate()
    if event.getCause() == CACHES_ARE_FULL:
        m5.switchCpus(system, [(system.filler, system.cpu)])
        event = m5.simulate()

    atexit.unregister(m5.stats.dump)
    if event.getCause() != "m5_exit instruction encountered":
        print(f"The checkpoint did not end in the recorded state: {event.getCause()}.", file=sys.stderr)
        sys.exit(event.getCode() or 1)


main()
