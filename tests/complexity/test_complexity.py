import json
import subprocess

import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from support import TESTS, cli, cli_json, refusal

import runshape
from runshape.complexity.given_series import read_series
from runshape.complexity.recorded_series import merge_samples
from runshape.complexity.wavelets import find_wavelet, profiles


def xcor_of(rows, wavelet="haar"):
    return profiles([{"x": np.array(rows, float)}], find_wavelet(wavelet))["x"].xcor


@given(st.integers(0, 2**32), st.integers(2, 10), st.sampled_from([1e-80, 1, 1e80]))
def test_haar_xcor_equals_its_closed_form(seed, levels, size):
    series = 5 + np.random.default_rng(seed).normal(size=1 << levels).cumsum()
    expected = [series.reshape(2 << level, -1).mean(axis=1).std() / series.std() for level in range(levels)]
    assert xcor_of([series * size])[0] == pytest.approx(expected, abs=1e-10)


@pytest.mark.filterwarnings("ignore:Level value")
@pytest.mark.parametrize("wavelet", ["db4", "sym8", "coif2", "bior2.2", "dmey"])
def test_other_wavelets_give_the_correlation_with_their_approximation(wavelet):
    series = np.random.default_rng(1).normal(size=256).cumsum()
    coefficients = pywt.wavedec(series - series.mean(), wavelet, "periodization", level=8)
    for level, found in enumerate(xcor_of([series], wavelet)[0]):
        kept = [each * (index <= level + 1) for index, each in enumerate(coefficients)]
        assert found == pytest.approx(
            np.corrcoef(series, pywt.waverec(kept, wavelet, "periodization"))[0, 1], abs=1e-3
        )


@pytest.mark.parametrize("wavelet", ["haar", "db2", "bior1.3"])
def test_a_flat_interval_has_xcor_1_and_a_flat_approximation_0(wavelet):
    found = xcor_of([[0] * 8, [0.1] * 8, [1, 2] * 4], wavelet)
    assert found == pytest.approx(np.array([[1, 1, 1], [1, 1, 1], [0, 0, 1]]), abs=1e-6)


@given(st.lists(st.integers(1, 5), min_size=1, max_size=5), st.integers(1, 9))
def test_merging_sums_neighbouring_samples(sizes, factor):
    whole = np.random.default_rng(0).integers(0, 9, (2, sum(sizes), 4)).astype(float)
    merged = np.concatenate(
        list(merge_samples(np.split(whole, np.cumsum(sizes)[:-1], axis=1), factor)), axis=1
    )
    padded = np.pad(whole, ((0, 0), (0, -sum(sizes) % factor), (0, 0)))
    assert np.array_equal(merged, padded.reshape(2, -1, 4, factor).sum(axis=3))


def two_kinds(samples=64, intervals=12):
    """Slow and fast square waves in turn, with the same mean and spread."""
    generator = np.random.default_rng(2)
    waves = [np.arange(samples) // (samples // (4 if row % 2 else 32)) % 2 for row in range(intervals)]
    return 1 + np.concatenate(waves) + generator.normal(0, 0.01, samples * intervals)


def write_table(path, cells):
    path.write_text("time,ipc\n" + "".join(f"{row},{cell}\n" for row, cell in enumerate(cells)))
    return path


@pytest.mark.parametrize("by", ["xcor", "coefficients"])
def test_classes_and_their_periods(tmp_path, by):
    table = write_table(tmp_path / "s.csv", two_kinds())
    found = cli_json("complexity", table, "--samples-per-interval", 64, "--by", by)
    assert (found["scales"], found["labels"]) == ([2, 4, 8, 16, 32, 64], [0, 1] * 6)
    assert [(each["period"], each["kept_share"]) for each in found["classes"]] == [(2, 1), (16, 1)]
    cov = {each["method"]: each["cov"]["ipc"] for each in found["comparison"]}
    assert cov["ipc xcor"] < cov["mean ipc"] / 2
    assert "Period, rows" in cli("complexity", table).stdout


def test_a_tail_and_a_gap_get_their_rules(tmp_path):
    cells = [*range(20)]
    clean = runshape.find_complexity(write_table(tmp_path / "s.csv", cells), samples_per_interval=8)
    cells[3] = ""
    found = runshape.find_complexity(write_table(tmp_path / "s.csv", cells), samples_per_interval=8)
    assert found.xcor == clean.xcor
    assert len(found.xcor) == 2
    assert "last 4 rows" in found.warnings[0] and "line 18" in found.warnings[0]
    assert "line 5" in found.warnings[1] and "straight line" in found.warnings[1]

    (tmp_path / "s.csv").write_text("time,x\n" + "".join(f"{t},{t % 3}\n" for t in (1, 2, 3, 4, 7, 8, 9, 10)))
    assert "before line 6" in runshape.find_complexity(tmp_path / "s.csv").warnings[0]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ([1, 2, "fast", 4], [], "line 4: 'fast'"),
        ([1, 2, 3, 4, 5, "", "n/a", 8], ["--samples-per-interval", 4], "line 7: over a quarter"),
        (range(100), ["--samples-per-interval", 1024], "Use --samples-per-interval 8"),
        (range(100), ["--samples-per-interval", 10], "8 or 16"),
        (range(100), ["--column", "misses"], "It has: ipc"),
        (range(100), ["--wavelet", "har"], "Did you mean haar?"),
        (range(3), [], "Give a longer series"),
    ],
)
def test_a_bad_series_is_named(tmp_path, cells, options, message):
    assert message in refusal("complexity", write_table(tmp_path / "s.csv", cells), *options)


PERF_LINES = {
    "plain": "{time:16.9f} {count:>18,}      {event}:u      #    1.00  insn per cycle   (50.00%)",
    "by CPU": "{time:16.9f} CPU0 {half:>18}  cpu_core/{event}/\n{time:16.9f} CPU1 {half:>18}  {event}",
    "commas": "{time:16.9f},{count},,{event},100,100.00,1.0,GHz",
    "semicolons": "{time:16.9f};S0-D0-C0;2;{count};;{event};100;100,00;;",
    "json": '{{"interval" : {time:.9f}, "counter-value" : "{count}.00", "unit" : "", "event" : "{event}"}}',
}


@pytest.mark.parametrize("style", PERF_LINES)
def test_perf_stat_gives_what_the_same_table_does(tmp_path, style):
    instructions = (two_kinds(32, 4) * 500_000).astype(int) * 2
    lines = [
        PERF_LINES[style].format(time=(row + 1) / 10, count=count, half=count // 2, event=event)
        for row, done in enumerate(instructions.tolist())
        for event, count in (("cycles", 2_000_000), ("instructions", done))
    ]
    lines.insert(8, "a message of the program's own")
    (tmp_path / "perf.txt").write_text("# started on Monday\n\n" + "\n".join(lines))
    found = runshape.find_complexity(tmp_path / "perf.txt", samples_per_interval=32)
    table = runshape.find_complexity(
        write_table(tmp_path / "s.csv", instructions / 2e6), samples_per_interval=32
    )
    assert (found.statistic, found.unit, found.interval_length) == ("ipc", "seconds", pytest.approx(3.2))
    assert np.array(found.xcor) == pytest.approx(np.array(table.xcor))


@pytest.mark.parametrize("options", [[], ["-x,"]])
def test_real_perf_stat(tmp_path, options):
    busy = ["timeout", "0.5", "sh", "-c", "while :; do :; done"]
    perf = ["perf", "stat", "-I", "20", "-e", "task-clock,page-faults", "-o", tmp_path / "out", *options]
    subprocess.run([*perf, "--", *busy], check=False)
    assert "task_clock, page_faults" in refusal("complexity", tmp_path / "out")
    series = read_series(tmp_path / "out")
    assert len(series.lines) == (tmp_path / "out").read_text().count("task-clock")
    assert series.period_seconds == pytest.approx(0.02, rel=1)


def test_a_period_fits_a_run_that_is_shorter_than_its_interval():
    found = runshape.find_complexity(TESTS / "data/recording-v1-memory", interval=1_000_000)
    assert [each.period * each.scale for each in found.classes] == [1407]


def test_a_recording_by_a_statistic_and_by_code_alone(example_run):
    folder, _ = example_run
    intervals = json.loads((folder / "phases.json").read_text())["intervals"]
    found = cli_json("complexity", folder, "--classes", 3)
    assert found["scales"] == [2 << level for level in range(10)]
    assert np.shape(found["xcor"]) == (intervals, 10)
    assert np.all(np.diff(found["xcor"], axis=1) >= 0)
    assert (found["origin"], set(found["labels"])) == ("modelled", {0, 1, 2})
    assert {"block vectors", "mean ipc", "code xcor"} < {each["method"] for each in found["comparison"]}
    code = runshape.find_complexity(folder, column="code", samples_per_interval=64, interval=6_000_000)
    assert (code.origin, np.shape(code.xcor)) == ("measured", (-(-intervals // 3), 6))
