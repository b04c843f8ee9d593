import io
import re
import subprocess
from itertools import pairwise
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import TESTS

from runshape.base.errors import RunshapeError
from runshape.base.vectors import VectorBatch, merge_intervals
from runshape.phases.sources import bbv, bbv_parser
from runshape.phases.sources.bbv import BbvReader, write_bbv
from runshape.phases.sources.bbv_siblings import find_names_file, read_block_names

DATA = TESTS / "data/bbv"


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("bbv") / "input.bb"

    def write(data):
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return path

    return write


def pairs(batches):
    return [
        list(zip(batch.columns[start:end].tolist(), batch.values[start:end].tolist(), strict=True))
        for batch in batches
        for start, end in pairwise(batch.offsets)
    ]


def dense(batches):
    batches = list(batches)
    rows = pairs(batches)
    matrix = np.zeros((len(rows), batches[-1].width))
    for number, row in enumerate(rows):
        for column, value in row:
            matrix[number, column] += value
    assert matrix.sum(axis=1).tolist() == [length for batch in batches for length in batch.instructions]
    return matrix


def read(path):
    return dense(BbvReader(path).batches())


def test_a_clean_file():
    matrix = read(DATA / "clean.bb")
    assert len(matrix) == 12
    assert matrix[:3].tolist() == [[100, 50, 0, 0], [0, 55, 107, 0], [0, 60, 0, 101]]


@pytest.mark.parametrize("name", sorted(path.name for path in DATA.glob("same-*")))
def test_every_dialect_gives_the_same_vectors(name):
    reader = BbvReader(DATA / name)
    assert np.array_equal(dense(reader.batches()), read(DATA / "clean.bb"))
    assert reader.interval_length == (160 if name in ("same-pin.bb", "same-valgrind.bb") else None)
    if name == "same-title-line.bb":
        assert "skipped line 6, 'Total so far: 5'" in reader.warnings[0]
    else:
        assert reader.warnings == ()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_an_editor_may_change_the_encoding(save, encoding):
    assert np.array_equal(
        read(save((DATA / "clean.bb").read_text().encode(encoding))), read(DATA / "clean.bb")
    )


def test_an_idle_interval_keeps_its_place():
    assert np.array_equal(read(DATA / "idle-interval.bb"), np.insert(read(DATA / "clean.bb"), 6, 0, axis=0))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("bad-cut.bb.gz", " is cut short"),
        ("bad-empty.bb", " is empty"),
        ("bad-half-pair.bb", ", line 7: ':4' is half a pair"),
        ("bad-negative.bb", ", line 7: ':1:-5' holds a negative number"),
    ],
)
def test_a_bad_file_is_refused(name, message):
    with pytest.raises(RunshapeError, match=name + message):
        read(DATA / name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("T:1:2\nT:80000000:8000001c:3:40 \n", "line 2: .*NEMU"),
        (f"T:{2**64}:1\n", "line 1: .*too large"),
        (f"T:1:{2**62} :2:{2**62}\n", "line 1: .*too large"),
        (f"T:1:{2**62}\nT:2:{2**62}\n", "add up to"),
        ("T:1:2.5\n", "line 1: .*whole number"),
        ("T:1:2 \r\n:3:4 :5:6\r\n", "line 2: .*does not start with T"),
        ("T:1:2\n==7== T:3:4\n", "line 2: .*does not start with T"),
        ("T:1:2 T:3:4\n", "line 1: 'T:3:4' is not a pair"),
        ("T:1:2 \x1b[2J\n", r"line 1: '\\x1b\[2J'"),
        ("T:1:2\n\0\0\0\0", "line 2: binary data"),
        ("\x7fELF\2\1\1\0\n", "binary data, not text"),
        ("a,b\n1,2\n", "not a BBV file: line 1"),
        ("\n# Thread 1\n", "no intervals"),
        ("T\nT:1:0\n", "no instructions"),
    ],
    ids=ascii,
)
def test_an_error_names_its_cause(save, text, message):
    with pytest.raises(RunshapeError, match=message):
        read(save(text))


@pytest.mark.parametrize("unit", ["a,b\n", '{"a": 1}, '])
def test_a_large_file_of_another_kind_is_refused_early(save, unit):
    done = []
    reader = BbvReader(save(unit * (20_000_000 // len(unit))), lambda _, size, total: done.append(size))
    with pytest.raises(RunshapeError, match="Is it the right file"):
        list(reader.batches())
    assert max(done) < 7_000_000


def test_a_line_may_be_long(save):
    ids = np.random.default_rng(0).permutation(500_000) << 20
    reader = BbvReader(save("T" + "".join(f":{block}:1 " for block in ids) + "\nT:0:7\n"))
    batches = list(reader.batches())
    assert np.array_equal(reader.ids[batches[0].columns[: len(ids)]], ids)
    assert np.array_equal(reader.ids, np.sort(ids))
    assert pairs(batches)[1] == [(0, 7)]


def test_the_limits_are_stated(save, monkeypatch):
    monkeypatch.setattr(bbv, "MAX_LINE_BYTES", 1 << 20)
    monkeypatch.setattr(bbv_parser, "MAX_IDS", 2)
    with pytest.raises(RunshapeError, match=r"line 2: .* limit of 1 MiB"):
        read(save("T:1:1\nT" + ":1:1 " * 500_000))
    with pytest.raises(RunshapeError, match="line 2: there are more than 2 different"):
        read(save("T:1:1 :2:1\nT:3:1\n"))


def test_a_last_count_that_may_be_cut_is_pointed_out(save):
    reader = BbvReader(save("T:1:100 \nT:1:10"))
    assert dense(reader.batches()).tolist() == [[100], [10]]
    assert "line 2: the file ends at a digit" in reader.warnings[0]


def numbers(bits):
    return st.integers(0, bits).flatmap(lambda size: st.integers(0, 2**size - 1))


ROWS = st.lists(st.lists(st.tuples(numbers(64), numbers(48)), max_size=8), max_size=12).map(
    lambda rows: [*rows, [(5, 1)]]
)


def spell(rows, gap=" ", end="\n"):
    return "".join("T" + gap.join(f":{block}:{count}" for block, count in row) + end for row in rows)


@settings(max_examples=150)
@given(
    rows=ROWS,
    gap=st.sampled_from([" ", "   ", "\t"]),
    end=st.sampled_from(["\n", " \n", "\r\n", "\r", "\n\n# note\nM: 0x1 2\n"]),
    chunk_bytes=st.sampled_from([1, 7, 64, 4096]),
)
def test_any_rows_are_read_exactly(save, rows, gap, end, chunk_bytes):
    columns = {}
    for row in rows:
        for block in sorted(block for block, _ in row):
            columns.setdefault(block, len(columns))
    text = spell(rows, gap, end)
    reader, batches = BbvReader(save(text)), []
    with mock.patch.object(bbv, "_CHUNK_BYTES", chunk_bytes):
        for batch in reader.batches():
            assert reader.ids.tolist() == list(columns)[: batch.width]
            batches.append(batch)
        with pytest.raises(RunshapeError, match=f"line {len(text.splitlines()) + 1}:"):
            read(save(text + "T:1"))
    assert pairs(batches) == [[(columns[block], count) for block, count in row] for row in rows]
    assert reader.warnings == ()


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from([":1:2", ":30:456789012", " ", " ", ":", "7", "/", "-", "T", "\xb9"]), max_size=7
    )
)
def test_a_row_is_taken_only_if_the_grammar_allows_it(save, pieces):
    line = "T:9:9" + "".join(pieces)
    path = save(line.encode("latin-1") + b"\n# the parser looks ahead\n")
    found = [(int(block), int(count)) for block, count in re.findall(r":([0-9]+):([0-9]+)", line)]
    if re.fullmatch(r"T(:[0-9]+:[0-9]+( +|$))+", line):
        reader = BbvReader(path)
        (row,) = pairs(list(reader.batches()))
        assert [(reader.ids[column], value) for column, value in row] == [(a, float(b)) for a, b in found]
    else:
        with pytest.raises(RunshapeError, match="line 1:"):
            read(path)


@given(rows=ROWS, factor=st.integers(1, 15), chunk_bytes=st.sampled_from([1, 100, 4096]))
def test_merged_intervals_are_sums(save, rows, factor, chunk_bytes):
    path = save(spell([[(block % 20, count % 2**40) for block, count in row] for row in rows]))
    with mock.patch.object(bbv, "_CHUNK_BYTES", chunk_bytes):
        merged = dense(merge_intervals(BbvReader(path).batches(), factor))
    assert np.array_equal(merged, np.add.reduceat(read(path), range(0, len(rows), factor)))


def test_a_long_group_stays_small():
    columns = np.arange(100_000, dtype=np.int32) % 4
    batch = VectorBatch(np.array([0, 100_000]), columns, np.ones(100_000), np.array([100_000]), 4)
    (merged,) = merge_intervals([batch] * 50, 10**9)
    assert len(merged.columns) < 400_000
    assert dense([merged]).tolist() == [[1_250_000] * 4]


def test_writing_adds_up_repeats_and_keeps_idle_rows():
    columns, values = np.array([2, 0, 2, 1, 2], np.int32), np.array([1, 2.0**53, 4, 0, 9])
    file = io.BytesIO()
    write_bbv([VectorBatch(np.array([0, 3, 3, 5]), columns, values, np.array([2**53 + 5, 0, 9]), 3)], file)
    assert file.getvalue() == b"T:3:5 :1:9007199254740992 \nT\nT:3:9 \n"


def test_valgrinds_own_files(tmp_path):
    command = [
        "valgrind",
        "-q",
        "--tool=exp-bbv",
        "--interval-size=10000",
        "--pc-out-file=pc.out.%p",
        "/bin/true",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    (path,) = tmp_path.glob("bb.out.*")
    reader = BbvReader(path)
    lengths = dense(reader.batches()).sum(axis=1)
    assert len(lengths) == path.read_text().count("T:") > 1
    assert lengths == pytest.approx(10000, abs=100)
    assert (reader.interval_length, reader.warnings) == (10000, ())
    assert set(reader.ids.tolist()) <= set(read_block_names(find_names_file(path)))


def test_block_names(save):
    text = "F:1:4001100:\r\nF:2:4001b20:a::b(int, char)\r\n"
    assert read_block_names(save(text)) == {1: "", 2: "a::b(int, char)"}
    with pytest.raises(RunshapeError, match="line 3: 'T:1:1'"):
        read_block_names(save(text + "T:1:1"))


@pytest.mark.parametrize(
    ("vectors", "names"),
    [
        ("bb.out.71", "pc.out.71"),
        ("bb.out.71.2", "pc.out.71"),
        ("a.b.bb.gz", "a.b.pc"),
        ("a.bb.2", "a.pc.xz"),
    ],
)
def test_the_names_file_is_found(tmp_path, vectors, names):
    (tmp_path / "pc.out.7").write_text("F:1:1:other")
    assert find_names_file(tmp_path / vectors) is None
    (tmp_path / names).write_text("F:1:1:main")
    assert find_names_file(tmp_path / vectors) == tmp_path / names


@pytest.mark.parametrize(
    ("names", "named"),
    [
        (["bb.out.71", "bb.out.71.2", "bb.out.71.3", "bb.out.72"], "bb.out.71.2, bb.out.71.3."),
        (["a.1.bb", "a.0.bb", "b.2.bb"], "a.0.bb."),
        (["a.1.bb", "a.2.bb"], None),
        (["bb.out", "bb.out.712"], None),
    ],
)
def test_other_threads_are_named(tmp_path, names, named):
    for name in names:
        (tmp_path / name).write_text("T:1:1\n")
    reader = BbvReader(tmp_path / names[0])
    list(reader.batches())
    assert [warning.rpartition(": ")[2] for warning in reader.warnings] == ([named] if named else [])
