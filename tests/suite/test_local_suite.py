import json
import shutil
import signal

import pytest
from browser import chromium, serious_findings, visit
from recordings import source_of, vector_of
from suites import GATE, started_suite, statuses, until, working_in, write_suite
from support import TESTS, build, cli, refusal

import runshape
from runshape.runs.recording.folder import Recording
from runshape.suite.folder import SuiteFolder, read_receipt
from runshape.suite.resemblance import compare_workloads

MARKUP = "<img src=x onerror=alert(1)> #?%"
SCRIPT = "</script><script>alert(2)</script>"


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """A suite that has run: its folder, workloads, and what it printed."""
    folder = tmp_path_factory.mktemp("suite")
    (folder / "in").write_text("".join(f"{number * 7919 % 1000}\n" for number in range(1000)))
    (folder / "gate").mkdir()
    (folder / "gate/HOLD").touch()
    build(folder / "gate", GATE)
    workloads = {
        "slow": {"command": ["./program"], "cwd": "gate", "timeout": 3},
        "sort": {"command": ["sort", "-n", "in", "-o", "sorted"], "detail": "memory"},
        MARKUP: {"command": ["sort", "-rn"], "stdin": "in"},
        "env": {
            "command": ["printenv", "A", "OMP_NUM_THREADS"],
            "env": {"A": SCRIPT},
            "exit_statuses": [0, 1],
        },
        "bad": {"command": ["ls", SCRIPT]},
        "missing": {"command": ["./none"]},
    }
    write_suite(folder, workloads)
    return folder, workloads, cli("suite", folder / "suite.toml", "-o", folder / "out", "--json", status=1)


def test_failures_do_not_stop_the_rest(done):
    folder, _, printed = done
    summary = json.loads((folder / "out/summary.json").read_text())
    assert json.loads(printed.stdout) == summary
    results = {each["name"]: each for each in summary["workloads"]}
    assert [each["status"] for each in results.values()] == ["failed", "ok", "ok", "ok", "failed", "failed"]
    assert "timed out after 3 s" in results["slow"]["error"]
    assert "not found" in results["missing"]["error"]
    assert SCRIPT in (folder / "out/bad.failed/stderr.log").read_text()
    assert not (folder / "out/bad").exists()
    assert not working_in(folder)


def test_a_workload_has_its_streams_and_the_results_of_run(done):
    out = done[0] / "out"
    assert (out / MARKUP / "stdout.log").read_text().split() == [str(n) for n in range(999, -1, -1)]
    assert (out / "env/stdout.log").read_text() == SCRIPT + "\n"
    saved, found = runshape.load_phases(out / "sort/phases.json"), runshape.find_phases(out / "sort")
    assert (saved.points, saved.labels) == (found.points, found.labels)
    assert len((out / "sort/points.weights").read_text().splitlines()) == len(found.points)


def test_resemblance_is_the_overlap_of_the_recordings(done):
    out = done[0] / "out"
    found = json.loads(done[2].stdout)["resemblance"]
    first, second = (vector_of(source_of(Recording(out / name)), "opcodes") for name in ("sort", "env"))
    distance = sum(abs(first[key] / first.total() - second[key] / second.total()) for key in first | second)
    sort, env, other = map(found["names"].index, ("sort", "env", MARKUP))
    assert found["by_structure"]["opcodes"][sort][env] == pytest.approx(1 - distance / 2, abs=1e-4)
    assert found["overall"][sort][other] > found["overall"][sort][env]
    assert found["structures"] == ["opcodes", "register-uses", "register-defs"]


def test_alike_workloads_come_together_and_lacking_structures_are_blank():
    mixes = {"a": 0.0, "x": 1.0, "b": 0.1, "y": 0.8}
    vectors = {name: {"opcodes": {"add": share, "mul": 1 - share}} for name, share in mixes.items()}
    vectors["a"]["local-stride"] = vectors["x"]["local-stride"] = {"8": 1.0}
    found = compare_workloads(vectors)
    assert "".join(found.names) in ("abyx", "xyba")
    assert found.nearest("y") == ("x", 0.8)
    assert found.by_structure["local-stride"][0] == (1, None, None, 1)


def test_the_index_in_a_browser(done):
    with chromium() as browser, visit(browser, done[0] / "out/index.html") as seen:
        page = seen.page
        assert page.locator("#workloads td a").all_inner_texts() == ["sort", MARKUP, "env"]
        assert SCRIPT in page.locator(".failure").nth(1).inner_text()
        assert page.locator("img").count() == 0
        overall = page.locator("#resemblance td").all_inner_texts()
        page.get_by_role("button", name="opcodes").click()
        assert page.locator("#resemblance td").all_inner_texts() != overall
        page.locator("#resemblance tbody th", has_text=MARKUP).click()
        assert page.locator("#workloads tr.selected a").inner_text() == MARKUP
        link = page.locator("#workloads tr.selected a").evaluate("link => link.href")
        report = page.context.new_page()
        report.goto(link)
        assert report.locator("h1").inner_text() == "sort -rn"
        report.click("text=All workloads")
        assert report.url == page.url
        assert page.locator(".failure", has_text="bad").locator("a").all_inner_texts() == ["stderr.log"]
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            assert serious_findings(page) == {}
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_rerun_does_only_what_is_needed(done, tmp_path):
    folder, workloads, _ = done
    out = shutil.copytree(folder / "out", tmp_path / "out")

    def rerun(status, **changed):
        chosen = {name: {"cwd": folder, **workloads[name]} for name in ("sort", "bad")}
        path = write_suite(tmp_path, {name: each | changed.get(name, {}) for name, each in chosen.items()})
        return cli("suite", path, "-o", out, status=status).stderr, list(statuses(out).values())

    said, found = rerun(1, sort={"command": ["./slip"]}, bad={"command": ["true"]})
    assert ("sort runs again: command changed." in said, found) == (True, ["failed", "ok"])
    assert [(out / name).exists() for name in ("sort", "sort.failed", "bad.failed")] == [False, True, False]
    assert rerun(0, bad={"command": ["true"]})[1] == ["cached", "cached"]
    assert (out / "sort/report.html").exists()
    (out / "bad/phases.json").write_text("{")
    said, found = rerun(0, bad={"command": ["true"]})
    assert ("bad runs again: its results are damaged." in said, found) == (True, ["cached", "ok"])


def test_a_killed_suite_loses_nothing_and_leaves_nothing_running(tmp_path):
    build(tmp_path, GATE)
    (tmp_path / "HOLD").touch()
    out = tmp_path / "out"
    workloads = {"first": {"command": ["true"]}, "held": {"command": ["./program"]}}
    arguments = (write_suite(tmp_path, workloads), "-o", out, "--jobs=1")
    for number in (signal.SIGKILL, signal.SIGTERM):
        with started_suite(*arguments) as suite:
            until((tmp_path / "STARTED").exists)
            assert f"Another suite (process {suite.pid} " in refusal("suite", *arguments)
            suite.send_signal(number)
            assert "Traceback" not in suite.communicate()[1]
        until(lambda: not working_in(tmp_path), 30)
        assert not (out / "held").exists()
        (tmp_path / "STARTED").unlink()
    assert json.loads((out / "summary.json").read_text())["pending"] == ["held"]
    (tmp_path / "HOLD").unlink()
    cli("suite", *arguments)
    assert statuses(out) == {"first": "cached", "held": "ok"}
    assert not list((out / ".suite/attempts").iterdir())


def test_an_attempt_that_outlives_its_suite_publishes_nothing(tmp_path):
    folder = SuiteFolder(tmp_path)
    with folder.claimed(print):
        pass
    folder.publish("a", folder.new_attempt("a")[0], succeeded=True)
    assert not (tmp_path / "a").exists()


def test_a_stored_receipt_opens_and_a_newer_one_is_refused(tmp_path):
    receipt = read_receipt(TESTS / "data/suite-v1")
    assert (receipt.result.name, receipt.result.figures.instructions) == ("tiny", 1407)
    assert receipt.vectors == {"opcodes": {"dec": 0.5, "jne": 0.5}}
    assert receipt.fingerprint.before["/suite/tiny"].is_input
    (tmp_path / "workload.json").write_text('{"schema": 2}')
    with pytest.raises(runshape.RunshapeError, match=r"has schema 2.*Upgrade Runshape"):
        read_receipt(tmp_path)
