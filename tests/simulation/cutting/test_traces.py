"""Traces against Valgrind's Lackey, objdump and a cache model."""

import re
import subprocess
from itertools import pairwise

import pytest
from support import IS_X86, TESTS, assemble, build
from traces import FLAGS, STACK, Cache, branch_kind, parts_of

import runshape
from runshape.simulation.champsim.instructions import InstructionReader

INTERVAL = 5000


@pytest.fixture(scope="module")
def wander(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wander")
    program = build(
        folder, TESTS / "programs/wander.c", "-O2", "-static", "-nostdlib", "-fno-stack-protector"
    )
    runshape.record([program], folder / "run", interval=INTERVAL)
    return program


def whole_trace(folder):
    regions = runshape.cut(folder / "run", folder / "whole", format="champsim", start=0)
    replay, warmup, records, _ = parts_of(regions, regions.regions[0])
    assert not replay + warmup
    return records


@pytest.fixture(scope="module")
def whole(wander):
    return whole_trace(wander.parent)


def test_instructions_and_addresses_are_lackeys(wander, whole):
    command = ["valgrind", "--tool=lackey", "--trace-mem=yes", "--vex-guest-chase=no", "--log-fd=1", wander]
    expected = []
    for kind, address in re.findall(
        r"^ ?([ILSM]) +(\w+),", subprocess.check_output(command, text=True), re.M
    ):
        if kind == "I":
            expected.append((int(address, 16), set(), set()))
        for letters, lines in zip(("LM", "SM"), expected[-1][1:], strict=True):
            if kind in letters and int(address, 16) // 64 not in {each // 64 for each in lines}:
                lines.add(int(address, 16))
    assert [(each.ip, set(each.loads), set(each.stores)) for each in whole] == expected


def test_branches_are_what_objdump_shows(wander, whole):
    patterns = {
        "indirect call": r"call +\*|blr\s",
        "indirect jump": r"jmp +\*|br\s",
        "call": r"call|bl\s",
        "jump": r"jmp|b\s",
        "conditional": r"j|b\.|[ct]bn?z",
        "return": "ret",
    }
    listing = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", wander], text=True)
    texts = {int(address, 16): text for address, text in re.findall(r"^ +(\w+):\s+(.*)", listing, re.M)}
    following = dict(pairwise(texts))
    seen = set()
    for record, after in pairwise(whole):
        expected = next((kind for kind, start in patterns.items() if re.match(start, texts[record.ip])), None)
        assert branch_kind(record.writes, record.reads) == expected
        assert record.is_branch == (expected is not None)
        assert record.taken == (after.ip != following.get(record.ip))
        seen.add((expected, record.taken))
    assert seen == {(None, 0), ("conditional", 0), *((kind, 1) for kind in patterns)}


def test_each_region_is_its_piece_of_the_whole_run(wander, whole, tmp_path):
    phases = runshape.find_phases(wander.parent / "run", points=40)
    regions = runshape.cut(phases, tmp_path, format="champsim", warmup=7000, cache_bytes=0)
    points = sorted(phases.points, key=lambda point: point.start)
    assert len(points) > 20
    for region, point in zip(regions.regions, points, strict=True):
        _, warmup, records, tail = parts_of(regions, region)
        assert (region.interval, region.start, region.length) == (point.interval, point.start, point.length)
        assert region.weight == pytest.approx(point.weight)
        assert warmup + records == whole[max(point.start - 7000, 0) : point.start + point.length]
        assert len(tail) >= 4000


@pytest.mark.parametrize(("sets", "ways"), [(512, 8), (96, 12)])
def test_the_replay_warms_caches_of_any_shape(wander, whole, tmp_path, sets, ways):
    start, length = 171_234, 6000

    def misses(**settings):
        stretch = {"start": start, "length": length, "force": True}
        regions = runshape.cut(wander.parent / "run", tmp_path, format="champsim", **stretch, **settings)
        replay, warmup, records, _ = parts_of(regions, regions.regions[0])
        assert records == whole[start : start + length]
        cache = Cache(sets, ways)
        cache.misses(replay + warmup)
        return cache.misses(records)

    cache = Cache(sets, ways)
    cache.misses(whole[:start])
    truth = cache.misses(whole[start : start + length])
    assert misses(warmup=1000, cache_bytes=sets * ways * 64) == pytest.approx(truth, abs=3 + truth / 25)
    assert misses(warmup=1000, cache_bytes=0) > truth + 25
    assert misses(warmup=0) > truth + 25


def test_a_small_replay_still_touches_every_page(wander, whole, tmp_path):
    start = 150_000
    settings = {"start": start, "length": 100, "warmup": 200, "cache_bytes": 4096}
    regions = runshape.cut(wander.parent / "run", tmp_path, format="champsim", **settings)
    replay, warmup, _, _ = parts_of(regions, regions.regions[0])

    def pages(records):
        return {address >> 12 for each in records for address in each.loads + each.stores}

    assert pages(replay + warmup) == pages(whole[:start])
    assert len(replay) < 1000


def test_a_rep_has_a_record_for_each_iteration(tmp_path):
    program = assemble(
        tmp_path,
        x86_64="""lea buffer(%rip), %rdi; mov $300, %ecx; rep stosb; rep stosb
            lea buffer(%rip), %rdi; mov $1, %al; mov $7, %ecx; repne scasb; bt %eax, %ecx""",
        arm64="adrp x0, buffer; mov x1, #300; 1: strb wzr, [x0], #1; subs x1, x1, #1; b.ne 1b",
    )
    runshape.record([program], tmp_path / "run", detail="code")
    records = whole_trace(tmp_path)
    stores = [address for each in records for address in each.stores]
    assert stores == list(range(stores[0], stores[0] + 300))
    expected = (2 + 300 + 1 + 3 + 7 + 1 + 3, 7) if IS_X86 else (2 + 900 + 3, 0)
    assert (len(records), sum(len(each.loads) for each in records)) == expected


RDI, RSI, RBX, RDX, RCX, RAX, XMM0, XMM1 = 3, 4, 7, 8, 9, 10, 32, 33


@pytest.mark.parametrize(
    ("architecture", "code", "writes", "reads", "kind"),
    [
        ("x86_64", "4801d8", {RAX, FLAGS}, {RAX, RBX}, None),  # add %rbx, %rax
        ("x86_64", "ffc0", {RAX, FLAGS}, {RAX}, None),  # inc does not wait for the old flags
        ("x86_64", "d3e0", {RAX, FLAGS}, {RAX, RCX}, None),  # nor does a shift
        ("x86_64", "11d8", {RAX, FLAGS}, {RAX, RBX, FLAGS}, None),  # adc does
        ("x86_64", "0f44c3", {RAX}, {RAX, RBX, FLAGS}, None),  # cmove
        ("x86_64", "31c0", {RAX, FLAGS}, set(), None),  # xor %eax, %eax
        ("x86_64", "3300", {RAX, FLAGS}, {RAX}, None),  # xor (%rax), %eax
        ("x86_64", "30e0", {RAX, FLAGS}, {RAX}, None),  # xor %ah, %al
        ("x86_64", "c5f1efc1", {XMM0}, set(), None),  # vpxor %xmm1, %xmm1, %xmm0
        ("x86_64", "48f7f3", {RAX, RDX}, {RAX, RBX, RDX}, None),  # div
        ("x86_64", "0f110c37", set(), {XMM1, RDI, RSI}, None),  # movups %xmm1, (%rdi,%rsi)
        ("x86_64", "53", {STACK}, {STACK, RBX}, None),  # push
        ("x86_64", "ff2500000000", None, None, "indirect jump"),  # jmp *0(%rip)
        ("x86_64", "ff642408", None, None, "indirect jump"),  # jmp *8(%rsp)
        ("x86_64", "3effe0", None, None, "indirect jump"),  # notrack jmp *%rax
        ("x86_64", "ff542408", None, None, "indirect call"),  # call *8(%rsp)
        ("x86_64", "67e8ffffffff", None, None, "call"),  # addr32 call, as linkers leave it
        ("x86_64", "f3c3", None, None, "return"),
        ("x86_64", "e3fe", None, None, "conditional"),  # jrcxz
        ("aarch64", "200002eb", {32, FLAGS}, {33, 34}, None),  # subs x0, x1, x2
        ("aarch64", "400000b4", None, None, "conditional"),  # cbz
        ("aarch64", "41000054", None, None, "conditional"),  # b.ne
        ("aarch64", "02000014", None, None, "jump"),
        ("aarch64", "02000094", None, None, "call"),
        ("aarch64", "00021fd6", None, None, "indirect jump"),
        ("aarch64", "20003fd6", None, None, "indirect call"),
        ("aarch64", "c0035fd6", None, None, "return"),
    ],
)
def test_registers_of_known_instructions(architecture, code, writes, reads, kind):
    (found,) = InstructionReader(architecture).read([bytes.fromhex(code)])
    own = set(found.destinations) - {0}, set(found.sources) - {0}
    assert branch_kind(*own) == kind
    assert kind or own == (writes, reads)
