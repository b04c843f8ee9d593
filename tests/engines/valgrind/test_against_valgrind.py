"""The recorder beside Valgrind's own tools."""

import os
import re
import shutil
import subprocess
from collections import Counter

import pytest
from recordings import assert_flow_is_conserved, edges, record, source_of, totals
from support import TESTS, build

from runshape.runs.code import EdgeKind

ENVIRONMENT = {"PATH": os.defpath, "PERL_HASH_SEED": "0"}
QUERY = """with recursive n(i) as (select 1 union all select i + 1 from n where i < 100000)
select count(distinct i * 7919 % 10007) from n"""


real_programs = pytest.mark.parametrize(
    "command",
    [
        ["xz", "-6", "-T1", "-c", "numbers.txt"],
        ["perl", "-e", "$seen[$_ * 7919 % 1009] += sqrt for 1 .. 1000000; print sort { $a <=> $b } @seen"],
        ["sqlite3", ":memory:", QUERY],
    ],
    ids=lambda command: command[0],
)


@pytest.fixture(autouse=True)
def _as_valgrinds_own_tools(monkeypatch):
    monkeypatch.setenv("RUNSHAPE_VALGRIND_OPTIONS", "--layout=valgrind")


@pytest.fixture(autouse=True)
def numbers(tmp_path):
    (tmp_path / "numbers.txt").write_text(" ".join(str(n * n % 9973) for n in range(50_000)))


@real_programs
def test_totals_agree_with_exp_bbv(tmp_path, command):
    peer = ["valgrind", "--tool=exp-bbv", "--bb-out-file=peer.bb", *command]
    log = subprocess.run(peer, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, check=True).stderr
    expected = int(re.search(rb"Total instructions: (\d+)", log)[1])
    recording = record(tmp_path, *command, cwd=tmp_path, env=ENVIRONMENT)
    assert recording.info.instructions == pytest.approx(expected, rel=1e-4)
    assert_flow_is_conserved(recording)


@real_programs
def test_misses_agree_with_cachegrind(tmp_path, command):
    # Chasing makes cachegrind fetch both halves of `a && b`, even where the second does not run.
    caches = [
        "--cache-sim=yes",
        "--vex-guest-chase=no",
        "--I1=32768,8,64",
        "--D1=32768,8,64",
        "--LL=2097152,16,64",
    ]
    peer = [
        shutil.which("valgrind.bin") or "valgrind",
        "--tool=cachegrind",
        *caches,
        "--cachegrind-out-file=peer",
        *command,
    ]
    subprocess.run(peer, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, check=True)
    names, counts = re.search(r"events:(.*)\n(?s:.*)summary:(.*)", (tmp_path / "peer").read_text()).groups()
    theirs = dict(zip(names.split(), map(int, counts.split()), strict=True))
    ours = source_of(record(tmp_path, *command, detail="memory", cwd=tmp_path, env=ENVIRONMENT)).totals
    assert [
        ours[name].sum() for name in ("accesses", "l1i_misses", "l1d_misses", "ll_misses")
    ] == pytest.approx(
        [
            theirs["Dr"] + theirs["Dw"],
            theirs["I1mr"],
            theirs["D1mr"] + theirs["D1mw"],
            theirs["ILmr"] + theirs["DLmr"] + theirs["DLmw"],
        ],
        rel=0.03,
    )


def callgrind_transfers(path):
    """Taken jumps and calls, by source and target address."""
    found, pending = Counter(), None
    for line in path.read_text().splitlines():
        if match := re.match(r"(?:jump|jcnd|calls)=(\d+)(?:/\d+)? (0x[0-9a-f]+)", line):
            pending = int(match[2], 16), int(match[1])
        elif pending and line.startswith("0x"):
            found[int(line.split()[0], 16), pending[0]] += pending[1]
            pending = None
    return found


def test_edges_agree_with_callgrind(tmp_path):
    program = build(tmp_path, TESTS / "programs/branches.c", "-O2", "-static")
    options = ["--dump-instr=yes", "--collect-jumps=yes", "--compress-pos=no", "--callgrind-out-file=peer"]
    subprocess.run(["valgrind", "-q", "--tool=callgrind", *options, program], cwd=tmp_path, check=True)
    counts = totals(record(tmp_path, program))
    blocks = counts.blocks

    ours, own_code = Counter(), set()
    for source, kind, _, target, count in edges(counts):
        if source < 0 or not blocks.functions[blocks.function[source]].name.startswith("own_"):
            continue
        last = blocks.first_instruction[source] + blocks.instructions[source]
        size = blocks.instruction_offsets[last] - blocks.instruction_offsets[last - 1]
        address = int(blocks.address[source] + blocks.size_bytes[source] - size)
        own_code.update(range(blocks.address[source], address + 1))
        if kind not in (EdgeKind.FALL, EdgeKind.NOT_TAKEN, EdgeKind.RETURN):
            ours[address, target] += count
    theirs = {
        edge: count for edge, count in callgrind_transfers(tmp_path / "peer").items() if edge[0] in own_code
    }
    assert len(ours) > 20
    assert ours == theirs
