"""Which column of a user's series is its time, and `perf stat` under other locales and editors."""

import tracemalloc

import pytest

import runshape
from runshape.base.errors import RunshapeError
from runshape.complexity.given_series import read_series

VALUES = [f"{1 + row * 7 % 5 / 4}" for row in range(16)]
TIMES = [f"{row / 10}" for row in range(16)]


def saved(tmp_path, columns, separator=","):
    rows = (columns, *zip(*columns.values(), strict=True))
    (tmp_path / "s").write_text("".join(separator.join(row) + "\n" for row in rows))
    return tmp_path / "s"


@pytest.mark.parametrize(
    ("columns", "warning"),
    [
        ({"load": VALUES, "time": TIMES}, None),
        ({"load": VALUES, "Elapsed (ms)": TIMES}, None),
        ({"load": VALUES, "Zeit": TIMES}, None),
        ({"time": [each for each in TIMES[:8] for _ in "ab"], "load": VALUES}, None),
        (
            {"time": [*TIMES[:5], "0.5x", *TIMES[6:]], "load": VALUES},
            "line 7: '0.5x' in column time is not a",
        ),
        ({"time": [*TIMES[:5], "", *TIMES[6:]], "load": VALUES}, "line 7: the empty cell in column time"),
        (
            {"time": [*TIMES[:5], "0.05", *TIMES[6:]], "load": VALUES},
            "line 7: '0.05' in column time is before",
        ),
        ({"time": [f"{each} s" for each in TIMES], "load": VALUES}, "line 2: '0.0 s' in column time"),
    ],
)
def test_the_time_is_no_statistic(tmp_path, columns, warning):
    found = runshape.find_complexity(saved(tmp_path, columns))
    assert (found.statistic, list(found.comparison[0].cov)) == ("load", ["load"])
    assert [warning in each for each in found.warnings] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"time": TIMES[::-1], "load": VALUES}, "line 3: '1.4' in column time is before the row above"),
        ({"time": [*TIMES[:-1], "Total"], "load": VALUES}, "line 17: 'Total' in column time is not a sample"),
        ({"time": TIMES, "load": [""] * 16}, "no column of numbers but its time"),
        ({"load": ["about 1.5", *VALUES]}, "line 2: 'about 1.5' in column load is not a number"),
        ({"watts": [f"{each} W" for each in VALUES], "load": VALUES}, "several series: watts, load"),
    ],
)
def test_what_is_no_series_is_named(tmp_path, columns, message):
    with pytest.raises(RunshapeError, match=message):
        runshape.find_complexity(saved(tmp_path, columns))


def test_a_doubtful_reading_is_stated(tmp_path):
    found = runshape.find_complexity(saved(tmp_path, {"t": list("1234"), "load": ["1,250"] * 4}, ";"))
    assert "'1,250' in column load is read as 1.25" in found.warnings[0]


def test_a_long_series_takes_memory_near_its_size(tmp_path):
    (tmp_path / "s").write_text("ipc\n" + "1.25\n0.75\n" * 32_768)
    tracemalloc.start()
    try:
        rows, _ = read_series(tmp_path / "s").intervals("ipc", 1024)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (rows.shape, rows.mean()) == ((64, 1024), 1)
    assert peak < (3 << 20) + 6 * (tmp_path / "s").stat().st_size


@pytest.mark.parametrize(
    "line",
    [
        "     {}.000100200      1.234.567,25 msec task-clock",
        "     {},000100200      1\u202f234\u202f567,25 msec task-clock",
        "     {}.000100200      1 234 567,25 msec task-clock",
        "     {}.000100200      12,34,567.25 msec task-clock",
        "     {}.000100200\t1'234'567.25\tmsec\ttask-clock",
        "     {}.000100200,1234567,25,msec,task-clock,100,100,00,,",
        '"{}.000100200","1234567.25","msec","task-clock","100"',
        '{{"interval" : {}.000100200, "counter-value" : "1234567,250000", '
        '"event" : "task-clock", "pcnt" : 100,00}}',
    ],
)
def test_perf_stat_under_any_locale(tmp_path, line):
    (tmp_path / "s").write_text("".join(line.format(row) + "\r\n" for row in range(1, 5)))
    assert read_series(tmp_path / "s").intervals("task_clock", 4)[0].tolist() == [[1234567.25] * 4]


def test_perf_stat_keeps_rows_whose_times_a_spreadsheet_shortened(tmp_path):
    times = "1,000100201", "2,0001002", "3,000100203", "4,0001"
    (tmp_path / "s").write_text("".join(f"{time};5;;cycles;100\n" for time in times))
    assert len(read_series(tmp_path / "s").lines) == 4
    (tmp_path / "s").write_text("1,000100201;5;;cycles;100\n2,000100201;5;cycles\n")
    with pytest.raises(RunshapeError, match="line 2"):
        read_series(tmp_path / "s")


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ("cycles cycles", {"cycles": 5}),
        ("cycles:u cycles:k", {"cycles": 10}),
        ("cpu_core/cycles/u cpu_atom/cycles/u", {"cycles": 10}),
        ("cycles cycles:u", {"cycles": 5, "cycles_u": 5}),
    ],
)
def test_perf_stat_counts_no_event_twice(tmp_path, events, expected):
    lines = (f"{row}.000100201,5,,{event},100\n" for row in range(1, 5) for event in events.split())
    (tmp_path / "s").write_text("".join(lines))
    series = read_series(tmp_path / "s")
    assert {name: series.intervals(name, 4)[0][0, 0] for name in series.columns} == expected
