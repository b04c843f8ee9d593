"""What `estimate` takes a table's columns for, and SimPoint's files as people save them."""

import re

import pytest
from simulator_outputs import estimated, figures, write
from support import cli

from runshape.base.errors import RunshapeError

CYCLES = ("1250000", "2400300", "812531")
CPI = 0.25 * 1.25 + 0.5 * 2.4003 + 0.25 * 0.812531


@pytest.fixture(autouse=True)
def in_a_folder_with_points(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("p", "3 0\n11 1\n20 2\n")
    write("w", "0.25 0\n0.5 1\n0.25 2\n")


def table(columns, separator=",", counted=True):
    first = {"interval": ("3", "11", "20")}
    if counted:
        first |= {"instructions": ("1000000",) * 3, "cycles": CYCLES}
    columns = first | columns
    return write(
        "r", "".join(separator.join(row) + "\n" for row in (columns, *zip(*columns.values(), strict=True)))
    )


@pytest.mark.parametrize(
    ("heading", "name", "gives_cpi"),
    [
        ("ipc_base", "ipc_base", False),
        ("IPC 2", "ipc_2", False),
        ("MIPS", "mips", False),
        ("instructions per miss", "instructions_per_miss", False),
        ("system.cpu.ipc", "system_cpu_ipc", True),
        ("system.cpu0.totalIpc", "system_cpu0_totalipc", True),
        ("IPC (avg)", "ipc_avg", True),
        ("insn/cycle", "insn_cycle", True),
    ],
)
def test_ipc_is_inverted_under_any_name(heading, name, gives_cpi):
    found = figures(estimated(table({heading: ("1.0", "4.0", "1.0")}, counted=False)))
    assert found == pytest.approx({name: 1.6} | ({"cpi": 0.625, "ipc": 1.6} if gives_cpi else {}))


@pytest.mark.parametrize(
    ("heading", "cells", "kind", "expected"),
    [
        ("watts", "3.0 4.0 6.0", "rate", {"watts": 4.25}),
        ("Power (W)", "3 4 6", "rate", {"power_w": 4.25}),
        ("foo", "3.0 4.0 6.0", "rate", {"foo": 4.25}),
        ("hit %", "30 40 60", "rate", {"hit": 42.5}),
        ("miss latency", "30 40 60", "rate", {"miss_latency": 42.5}),
        ("ipc_gain", "3 4 6", "rate", {"ipc_gain": 4.25}),
        ("foo", "3000 4000 6000", "count", {"foo_pki": 4.25}),
        ("l2_misses", "3000.0 4000.0 6000.0", "count", {"l2_misses_pki": 4.25}),
        ("stall_cycles", "3000 4000 6000", "count", {"stall_cycles_pki": 4.25}),
        ("Time (ms)", "0.3 0.4 0.6", "time", {"time_ms": 0.425, "time_ms_pki": 0.000425}),
        ("uops per cycle", "0 2 0", "rate over time", {"uops_per_cycle": 2.4003 / CPI}),
        ("note", "a 12 b", "not used", {}),
        ("program", "429.mcf 429.mcf 470.lbm", "not used", {}),
        ("weight", "0.25 0.5 0.25", "not used", {}),
        ("ipc", "0.8 0.42 1.23", "not used", {}),
    ],
)
def test_each_column_is_given_a_kind(heading, cells, kind, expected):
    found = estimated(table({heading: cells.split()}))
    assert figures(found) == pytest.approx({"cpi": CPI, "ipc": 1 / CPI, **expected})
    assert [column.kind for column in found.columns] == ["count", "count", kind]
    assert not found.warnings


def test_the_kinds_are_printed():
    printed = cli("estimate", "p", "--weights=w", table({"watts": "346", "remark": "abc"})).stdout
    rows = [" ".join(line.split()) for line in printed.splitlines()]
    assert {"watts rate by its name", "remark not used it is text", "cycles count it gives the CPI"} < set(
        rows
    )


def test_a_simulators_names_for_instructions_and_cycles_will_do():
    columns = {"committedInsts": ("1000000",) * 3, "system.cpu.numCycles": CYCLES}
    assert figures(estimated(table(columns, counted=False)))["cpi"] == pytest.approx(CPI)


@pytest.mark.parametrize(
    ("columns", "separator", "message"),
    [
        ({"l2_misses": ("20.417", "1.417", "917")}, "\t", "line 2: '20.417' .* decimals or thousands"),
        ({"l2_misses": ("20,417", "1,417", "917")}, ";", "line 2: '20,417' .* decimals or thousands"),
        ({"foo": ("917", "20,417", "1,417")}, ";", "line 3: '20,417' .* decimals or thousands"),
        ({"cycles": ("1.25M", "2.4M", "0.8M")}, ",", "line 2: '1.25M' in column cycles has a unit"),
        ({"watts": ("3.1 W", "3.1 W", "3.1 W")}, ",", "line 2: '3.1 W' in column watts has a unit"),
        ({"foo": ("$3", "$4", "$6")}, ",", r"line 2: '\$3' in column foo has a unit"),
        ({"foo": ("3", "4k", "6")}, ",", "line 3: '4k' in column foo has a unit"),
        ({"instructions": ("1M", "1M", "1M")}, ",", "'1M' in column instructions has a unit"),
        ({"instructions": ("1.5", "1.5", "1.5")}, ",", "'1.5' in column instructions cannot be a count"),
        ({"misses": ("3", "-1", "6")}, ",", "line 3: '-1' in column misses cannot be a count"),
        ({"misses": ("3", "4.5", "6")}, ",", "line 3: '4.5' in column misses cannot be a count"),
        ({"ipc_base": ("1", "0", "1")}, ",", "line 3: '0' in column ipc_base must be above zero"),
        ({"L2 misses": ("3", "4", "6")}, " ", "more headings than columns"),
    ],
)
def test_a_cell_that_cannot_be_read_is_named(columns, separator, message):
    with pytest.raises(RunshapeError, match=message):
        estimated(table(columns, separator))


@pytest.mark.parametrize(
    ("columns", "warning"),
    [
        ({"cpi": ("1,250", "2,400", "1,813")}, "line 2: '1,250' in column cpi is read as 1.25, not as 1250"),
        ({"cpi": "121", "ipc": "111"}, "line 3: '1' in column ipc makes a CPI of 1, but the 2 from cpi"),
        ({"cpi": "121", "watts": ("", "n/a", "")}, "column watts is not a number, nor is any other"),
        ({"cpi": "121", "size": ("1MB",) * 3}, "'1MB' in column size is not a number"),
        ({"instructions": ("1000000",) * 3, "cycles": "121"}, "makes a CPI of 1e-06"),
        ({"instructions": ("1000",) * 3, "misses": ("0,5", "1,5", "2")}, "'0,5' .* read as a rate"),
    ],
)
def test_a_doubtful_reading_is_stated(columns, warning):
    (found,) = estimated(table(columns, ";", counted=False)).warnings
    assert re.search(warning, found)


def test_grouped_instructions_settle_the_other_columns():
    columns = {"instructions": ("100.000",) * 3, "cycles": ("125.000", "240.030", "81.253")}
    assert figures(estimated(table(columns, "\t")))["cpi"] == pytest.approx(CPI, rel=1e-5)


@pytest.mark.parametrize(
    ("points", "weights"),
    [
        ("3\n11\n20\n", "0.25\n0.5\n0.25\n"),
        ("3\n11\n20\n", "0.25 0\n0.5 2\n0.25 5\n"),
        ("3,0\r\n11,1\r\n20,2\r\n,\r\n", "0.5,1\r\n0.25,0\r\n0.25,2"),
        ("\ufeffInterval;Cluster\n3;0\n11;1\n20;2\n", "Run 7\nWeight;Cluster\n0,25;0\n0,5;1\n0,25;2\n"),
        ('"3"\t"0"\n"11"\t"1"\n"20"\t"2"\n', "25%\t0\n50%\t1\n2,5E-01\t2\n"),
        ("3.0e+00\n1.1e+01\n2.0e+01\n", "0,25\n0,5\n0,25\n"),
    ],
)
def test_simpoints_files_however_saved(points, weights):
    write("p", points)
    write("w", weights)
    assert figures(estimated(table({})))["cpi"] == pytest.approx(CPI)


@pytest.mark.parametrize(
    ("points", "weights", "message"),
    [
        ("3\n11\n20\n", "0.5 1\n0.25 0\n0.25 2\n", "w is not in the order of its clusters"),
        ("11 1\n3 0\n20 2\n", "0.25\n0.5\n0.25\n", "p is not in the order of its clusters"),
        ("3\n11\n2.000\n", "0.25\n0.5\n0.25\n", "line 3: '2.000' is not an interval"),
        ("1,003\n1,011\n1,020\n", "0.25\n0.5\n0.25\n", "line 1: '1,003' is not an interval"),
        ("3\n11\n2 000\n", "0.25\n0.5\n0.25\n", "line 3: '2 000' has other columns than line 1"),
        ("cluster,interval\n0,3\n", "1 0\n", "line 1: 'cluster,interval' is not an interval"),
        ("3 0\n", "0 0.9\n", "line 1: '0 0.9' is not a weight"),
    ],
)
def test_simpoints_files_that_could_be_misread(points, weights, message):
    write("p", points)
    write("w", weights)
    with pytest.raises(RunshapeError, match=message):
        estimated(table({}))
