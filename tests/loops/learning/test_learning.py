"""The LADTree, the corpus that it learns from, and training on a user's labels."""

import json
import subprocess

import numpy as np
import pytest
from support import TESTS, cli

import runshape
from runshape.base.errors import RunshapeError
from runshape.loops.clang.driver import find_clang
from runshape.loops.learning import ladtree, training
from runshape.loops.learning.model import Rule, Tree
from runshape.loops.learning.prediction import predict
from runshape.loops.learning.saved import load_model
from runshape.loops.result.accelerator import Design, class_of
from runshape.loops.tracing.verdicts import unexcused_dependences
from runshape.loops.train import corpus_files, traced_program

NAMES = ["x", "y", "noise"]


def test_a_row_adds_the_votes_of_every_path_that_it_takes():
    rules = (
        Rule(-1, False, "x", 1, (1, -1), (-1, 1)),
        Rule(0, True, "y", 5, (0.25, -0.25), (-2, 2)),
        Rule(-1, False, "y", 2, (0, 0), (0.5, -0.5)),
    )
    tree = Tree((0.5, -0.5), rules)
    chances, sides = ladtree.apply(tree, np.array([[0.0, 5, 0], [1, 0, 0]]), NAMES)
    assert sides.tolist() == [[-1, 1, 1], [1, 0, -1]]
    assert chances[:, 0] == pytest.approx([0.5, 1 / (1 + np.e)])
    assert ladtree.explain(tree, sides[0], 1, 2) == ("x < 1 and y >= 5 (+2.00)", "y >= 2 (-0.50)")


def test_it_learns_as_well_as_gradient_boosting():
    features = np.random.default_rng(0).random((2000, 3))
    labels = np.where(features[:, 0] < 0.3, 0, 1 + (features[:, 1] > features[:, 0]) + (features[:, 1] > 0.9))
    tree = ladtree.fit(features[:1000], NAMES, labels[:1000], 4, 25)
    chances = ladtree.apply(tree, features[1000:], NAMES)[0]
    accuracy = np.mean(chances.argmax(axis=1) == labels[1000:])
    peer = np.mean(training._by_boosting(features[:1000], labels[:1000], features[1000:]) == labels[1000:])
    assert accuracy > max(0.93, peer - 0.03)
    assert chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)


def test_no_family_is_scored_by_a_tree_that_saw_it(monkeypatch):
    """Here the family gives the class away, so only a leak could score."""
    monkeypatch.setattr(training.util, "find_spec", lambda name: None)
    classes = np.arange(200) % 4
    scores = training.cross_validate(classes[:, None] * 1.0, ["x"], classes, list(map(str, classes)))
    assert (scores.accuracy, np.trace(scores.confusion), np.sum(scores.confusion)) == (0, 0, 200)


@pytest.fixture(scope="module")
def corpus():
    return [traced_program([file], run=[]) for file in corpus_files()]


def test_no_proven_loop_of_the_corpus_shows_a_dependence(corpus):
    seen = {"proven": [], "no": []}
    for loops, nests in corpus:
        for loop in loops:
            if loop.id in nests and loop.parallel.verdict in seen:
                seen[loop.parallel.verdict].append(unexcused_dependences(loop, nests[loop.id].records, {}))
    assert len(seen["proven"]) > 70
    assert not any(seen["proven"])
    assert sum(map(bool, seen["no"])) > 30


@pytest.mark.parametrize(
    ("design", "has_trace", "least"),
    [
        (Design(4, True, 1, 2, 1.5), True, 0.85),
        (Design(4, True, 1, 2, 1.5), False, 0.7),
        (Design(area_budget=2000), False, 0.85),
    ],
)
def test_the_model_that_comes_with_runshape_fits_the_corpus_and_the_scheduler(
    corpus, design, has_trace, least
):
    model, hits = load_model(None), []
    for loops, nests in corpus:
        own = [each for each in loops if each.file.endswith(".c")]
        predictions = predict(model, own, nests if has_trace else {}, design)
        hits += [
            predictions[each.id].predicted_class == class_of(nests[each.id].speedup(design)) for each in own
        ]
    assert (model.loops, model.families, model.rows) == (len(hits), len(corpus), (24 + 8) * len(hits))
    assert np.mean(hits) > least


def test_a_run_changes_nothing_that_is_predicted_from_the_source():
    source = next(each for each in corpus_files() if each.name == "sparse.c")
    without, with_run = (
        {each.id: each.prediction for each in runshape.find_loops(source, run=run).loops}
        for run in (None, [])
    )
    assert without == with_run


def test_labels_that_teach_nothing_are_warned_of(tmp_path):
    """The loops are all alike, so the commonest class is the best that can be done."""
    (tmp_path / "a.c").write_text("void f(int *a) {\n" + "for (int i = 0; i < 9; i++) a[i] = 0;\n" * 4 + "}")
    rows = (f"a.c,{line},{line},{name}" for line, name in enumerate(["good"] * 3 + ["poor"], 2))
    (tmp_path / "l.csv").write_text("\n".join(["file,line,family,class", *rows]))
    done = cli("train", "a.c", "--labels", "l.csv", "-o", "m.json", cwd=tmp_path)
    assert "right for 75.0% of rows" in done.stderr
    assert "commonest class for 75.0%" in done.stderr
    assert not load_model(None).warnings


def test_training_is_reproducible(tmp_path):
    source = next(each for each in corpus_files() if each.name == "scans.c")
    done = cli("train", source, "--run", "", "-o", tmp_path / "a.json")
    runshape.train_model(tmp_path / "b.json", source, run=[], evaluate=False)
    first, second = (load_model(tmp_path / name) for name in ("a.json", "b.json"))
    assert (first.traced, first.static, first.explored) == (second.traced, second.static, second.explored)
    for words in ("scheduler, not hardware", "commonest class", "gradient boosting", "True \\ predicted"):
        assert words in done.stdout


def test_a_users_own_labels(tmp_path):
    source, labels, model = tmp_path / "a.c", tmp_path / "labels.csv", tmp_path / "model.json"
    source.write_text(
        "void f(float *a) {\nfor (int i = 0; i < 99; i++) a[i] = 1 / a[i];\n"
        "for (int i = 0; i < 9; i++) a[i] = 0;\n}"
    )
    rows = [
        f"a.c;{line};{2**power};{speedup}"
        for line, speedup in ((2, "30,5"), (3, "1,5"))
        for power in range(6)
    ]
    labels.write_text("\n".join(["File;Line;Unroll;Speed-up", *rows]), encoding="utf-8-sig")
    assert runshape.train_model(model, source, labels=labels).labels == "labels.csv"
    loops = runshape.find_loops(source, model=model).loops
    assert {each.line: each.prediction.predicted_class for each in loops} == {2: "excellent", 3: "poor"}
    assert all(each.prediction.is_static and each.prediction.rules for each in loops)

    for text, words in (
        ("file,line,class\na.c,1,good", r"line 2: a\.c:1 is no loop"),
        ("file,line,class\na.c,2,great", "is no class"),
        ("file,line,unroll,speedup\na.c,2,3,1", "line 2: unroll is 3"),
        ("file,line\na.c,2", "needs a column"),
    ):
        labels.write_text(text)
        with pytest.raises(RunshapeError, match=words):
            runshape.train_model(model, source, labels=labels)


def test_a_label_names_whole_parts_of_a_path(tmp_path):
    """IR that was built with a relative folder has files with no slash before them."""
    (tmp_path / "data.c").write_text("void f(float *a) { for (int i = 0; i < 9; i++) a[i] = 0; }")
    flags = ["-g", "-S", "-emit-llvm", "-fdebug-compilation-dir=."]
    subprocess.run([find_clang().path, *flags, "data.c"], cwd=tmp_path, check=True)
    labels, model, source = tmp_path / "labels.csv", tmp_path / "model.json", tmp_path / "data.ll"
    assert [each.file for each in runshape.find_loops(source).loops] == ["data.c"]
    labels.write_text("file,line,class\ndata.c,1,good")
    assert runshape.train_model(model, source, labels=labels, evaluate=False).labels == "labels.csv"
    labels.write_text("file,line,class\na.c,1,good")
    with pytest.raises(RunshapeError, match=r"a\.c:1 is no loop"):
        runshape.train_model(model, source, labels=labels)


def test_model_schema_1(tmp_path):
    """It must open in every later Runshape."""
    path = TESTS / "data/tracing/model-v1.json"
    found = runshape.find_loops(path.with_name("tiny.c"), model=path)
    (loop,) = found.loops
    assert "predictions are for this one: unroll 8" in found.warnings[0]
    assert (loop.prediction.predicted_class, loop.prediction.rules) == ("good", ("unroll >= 4 (+3.00)",))
    document = json.loads(path.read_text())
    for change, words in (({"schema": 2}, "Upgrade"), ({"static": {"prior": [0], "rules": []}}, "malformed")):
        (tmp_path / "model.json").write_text(json.dumps(document | change))
        with pytest.raises(RunshapeError, match=words):
            load_model(tmp_path / "model.json")
