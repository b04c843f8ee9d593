"""`runshape simpoint`. tests/data/simpoint holds what SimPoint 3.2 wrote for tests/data/runs/bzip2.bb.gz."""

import gzip
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from support import RUNSHAPE, TESTS, cli, cli_json, refusal

from runshape.base.errors import RunshapeError
from runshape.cli.main import verb_group
from runshape.cli.verbs.points.simpoint import command

RUN = TESTS / "data/runs/bzip2.bb.gz"
BBV = TESTS / "data/bbv"
CASES = {
    "search": "-maxK 30",
    "variable": "-maxK 20 -fixedLength off",
    "farthest": "-k 8,12 -initkm ff",
    "seeds": "-maxK 10 -dim 8 -seedkm 7 -seedproj 11 -numInitSeeds 3 -bicThreshold 0.8",
    "sample": "-maxK 10 -sampleSize 100",
    "wide-sample": "-maxK 30 -sampleSize 100",
    "coverage": "-maxK 30 -coveragePct 0.9",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def simpoint(flags, source=RUN):
    """Runs in this process, and gives the text of the points, the weights and the labels."""
    words = [*(["-loadFVFile", str(source)] if source else []), *flags.split()]
    outputs = ["-saveSimpoints", "p", "-saveSimpointWeights", "w", "-saveLabels", "l"]
    # A command keeps the help option of its first call, so that must have the group's settings.
    settings = verb_group.context_settings
    done = CliRunner().invoke(command, words + outputs, catch_exceptions=False, **settings)
    assert done.exit_code == 0, done.output
    return [text(name) for name in "pwl"]


def text(name):
    return Path(name).read_text()


@pytest.mark.parametrize("case", CASES)
def test_the_same_bytes_as_simpoint(tmp_path, case):
    simpoint(CASES[case] + " -inputVectorsGzipped")
    expected = list((TESTS / "data/simpoint").glob(f"bzip2-{case}.*"))
    assert len(expected) == (4 if case == "coverage" else 2)
    for path in expected:
        ours = path.name.partition(".")[2].replace("simpoints", "p").replace("weights", "w")
        assert (tmp_path / ours).read_bytes() == path.read_bytes()


def test_every_saved_file_loads_back_to_the_same_answer(tmp_path):
    first = simpoint(
        "-k 6 -fixedLength off -saveVectorsTxtFmt vt -saveVectorsBinFmt vb -saveProjMatrixTxtFmt mt "
        "-saveProjMatrixBinFmt mb -saveVectorWeights vw -saveInitCtrs ic -saveFinalCtrs fc"
    )
    (tmp_path / "labels").write_text(first[2])
    for flags in ("-loadVectorsTxtFmt vt -fixedLength off", "-loadVectorsBinFmt vb -fixedLength off"):
        assert simpoint(f"-k 6 {flags}", None) == first
    for flags in (
        "-k 6 -fixedLength off -seedproj 1 -loadProjMatrixTxtFmt mt",
        "-k 6 -fixedLength off -seedproj 1 -loadProjMatrixBinFmt mb",
        "-k 6 -loadVectorWeights vw",
        "-fixedLength off -loadInitCtrs ic",
        "-fixedLength off -loadInitCtrs fc -iters 1",
        "-fixedLength off -loadInitLabels labels -iters off",
    ):
        assert simpoint(flags) == first, flags
    assert simpoint("-k 6 -fixedLength off -seedproj 1") != first
    header, row = text("vt").splitlines()[:2]
    weight, size, *values = row.split()
    assert (header, size, len(values)) == ("361:w", "15:", 15)
    assert struct.unpack_from("=IIdId", (tmp_path / "vb").read_bytes()) == (
        (361, 1, float(weight), 15, float(values[0]))
    )


def test_every_saved_matrix_has_a_column_of_weights(tmp_path):
    simpoint("-k 4 -saveInitCtrs ic -saveFinalCtrs fc -saveProjMatrixTxtFmt mt -saveProjMatrixBinFmt mb")
    for name in ("ic", "fc", "mt"):
        header, *rows = text(name).splitlines()
        assert header == f"{len(rows)}:w"
        assert {row.split()[1] for row in rows} == {"15:"}
        assert sum(float(row.split()[0]) for row in rows) == pytest.approx(1)
    assert struct.unpack_from("=IIdI", (tmp_path / "mb").read_bytes()) == (len(rows), 1, 1 / len(rows), 15)


def test_a_cluster_with_none_of_the_sample_adds_nothing_to_the_score(tmp_path):
    """The sample is the first two rows. The third is nearest to an empty cluster, whose centre is 0."""
    (tmp_path / "v").write_text("3:\n1: 10\n1: 12\n1: 1\n")
    (tmp_path / "c").write_text("2:\n1: 11\n1: 1\n")
    (tmp_path / "weights").write_text("0.45\n0.45\n0.1\n")
    flags = (
        "-loadVectorsTxtFmt",
        "v",
        "-loadVectorWeights",
        "weights",
        "-loadInitCtrs",
        "c",
        "-sampleSize",
        2,
    )
    (run,) = cli_json("simpoint", *flags)["runs"]
    assert run["bic"] == pytest.approx(3 * -(np.log(2 * np.pi) + 1) / 2 - 2 * np.log(3))


def test_a_small_file_needs_nothing_slow_to_import_but_numpy():
    flags = ["-loadFVFile", BBV / "clean.bb", "-maxK", "5", "-saveSimpoints", "p"]
    command = [sys.executable, "-X", "importtime", *RUNSHAPE[1:], "simpoint", *flags]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "numpy" in imported
    assert not imported & {"rich", "scipy", "concurrent.futures", "importlib.metadata", "runshape.runs"}


def test_save_all_names_each_run(tmp_path):
    simpoint("-k 6:-2:2,9 -saveAll -coveragePct 0.5")
    for run, k in enumerate((6, 4, 2, 9), 1):
        assert len(text(f"p.run_{run}_k_{k}").splitlines()) <= k
        assert np.loadtxt(f"w.lpt0.5.run_{run}_k_{k}", ndmin=2)[:, 0].sum() == pytest.approx(1, abs=1e-5)


def test_no_projection_gives_true_distances(tmp_path):
    (tmp_path / "a.bb").write_text("T:1:10\nT:3:5\n")
    assert simpoint("-k 1 -dim noProject", "a.bb") == ["0 0\n", "1 0\n", "0 0.707107\n0 0.707107\n"]


@pytest.mark.parametrize("path", sorted(BBV.glob("same-*")), ids=lambda path: path.name)
def test_every_dialect_gives_the_same_groups(path):
    def groups(source):
        return [line.split()[0] for line in simpoint("-maxK 4", source)[2].splitlines()]

    assert len(groups(path)) == 12
    assert groups(path) == groups(BBV / "clean.bb")


def test_an_idle_interval_keeps_later_numbers(tmp_path):
    (tmp_path / "a.bb").write_text("T:1:10\nT\nT:2:10\n")
    points, weights, labels = simpoint("-k 2 -initkm ff", "a.bb")
    assert sorted(line.split()[0] for line in points.splitlines()) == ["0", "2"]
    assert (weights, len(labels.splitlines())) == ("0.5 0\n0.5 1\n", 3)


def test_one_row():
    assert simpoint("-maxK 5", BBV / "one-row.bb")[:2] == ["0 0\n", "1 0\n"]


def test_a_pipe_and_json():
    rows = gzip.decompress(RUN.read_bytes()).decode()
    found = cli_json("simpoint", "-loadFVFile", "-", "-maxK", "30", input=rows)
    expected = np.loadtxt(TESTS / "data/simpoint/bzip2-search.simpoints", int).tolist()
    assert [[point["interval"], point["cluster"]] for point in found["points"]] == expected
    assert [run["k"] for run in found["runs"][:3]] == [1, 30, 15]


@pytest.mark.parametrize("path", sorted(BBV.glob("bad-*")), ids=lambda path: path.name)
def test_bad_input_fails_and_writes_nothing(tmp_path, path):
    assert path.name in refusal("simpoint", "-loadFVFile", path, "-maxK", 3, "-saveSimpoints", "p")
    assert not list(tmp_path.iterdir())


def test_one_unwritable_output_leaves_the_others_alone(tmp_path):
    (tmp_path / "p").write_text("old")
    with pytest.raises(RunshapeError, match="Cannot write p/w"):
        simpoint("-k 2 -saveVectorWeights v -saveFinalCtrs p/w")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("p", "old")]


@pytest.mark.parametrize(
    ("flags", "content", "message"),
    [
        ("-loadVectorWeights x -k 2", "1\n2\n", "2 weights for 12 intervals"),
        ("-loadVectorWeights x -k 2", "1\n-2\n", "line 2: '-2' is not a weight"),
        ("-loadInitLabels x", "0\n1.5\n", "line 2: '1.5' is not a label"),
        ("-loadInitCtrs x", "1:\n2: 0 1\n", "2 dimensions, and the vectors have 15"),
        ("-loadInitCtrs x", "2:\n2: 0 1\n", "states 2 rows but has 1"),
        ("-loadInitCtrs x", "2:w\n1 2: 0 1\n1 2: 0\n", "line 3: every row must read WEIGHT DIM"),
        ("-loadProjMatrixTxtFmt x -k 2", "1:\n1: nan\n", "row 1: a value is not finite"),
        ("-loadProjMatrixTxtFmt x -k 2", "1:\n1: 1\n", "has 1 row, but the ids go up to"),
        ("-loadProjMatrixBinFmt x -k 2", "1:\n1: 1\n" * 9, "not a SimPoint binary matrix"),
    ],
)
def test_files_that_do_not_fit_are_named(tmp_path, flags, content, message):
    (tmp_path / "x").write_text(content)
    with pytest.raises(RunshapeError, match=message):
        simpoint(flags, BBV / "clean.bb")


@pytest.mark.parametrize(
    ("flags", "message"),
    [("-maxk 3", "-maxK"), ("", "Give -maxK"), ("-k 0", "from 1"), ("-k 2 -coveragePct 90", "fraction")],
)
def test_bad_flags_are_bad_usage(flags, message):
    assert message in cli("simpoint", "-loadFVFile", RUN, *flags.split(), status=2).stderr
