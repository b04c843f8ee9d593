import pytest
from drawn_samples import drawn_stages
from hypothesis import settings
from support import IS_X86, TESTS, build, cli

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def example_run(tmp_path_factory):
    """The folder that `runshape run` wrote for one round of the example program, and what it printed."""
    folder = tmp_path_factory.mktemp("example")
    program = build(folder, TESTS.parent / "examples/pipeline.c", "-O2")
    return folder / "out", cli("run", "-o", folder / "out", "--interval=2M", "--", program, "1")


def pytest_addoption(parser):
    parser.addoption("--update-goldens", action="store_true", help="Rewrite tests/golden/expected.")


@pytest.fixture(scope="session")
def stages(tmp_path_factory):
    return build(
        tmp_path_factory.mktemp("stages"), TESTS / "programs/stages.c", "-g", "-pthread", name="stages"
    )


@pytest.fixture(scope="session")
def staged_samples(stages):
    """Stage a, a sleep, stage b in a second thread, and stage a again."""
    return drawn_stages(stages, "a0.2", "s1", "t0.2", "a0.2")


@pytest.fixture(params=["native", "valgrind"] if IS_X86 else ["valgrind"])
def engine(request, monkeypatch):
    """Makes `auto` choose each engine in turn, in commands too. Any option of Valgrind's chooses that."""
    monkeypatch.setenv("RUNSHAPE_VALGRIND_OPTIONS", "--quiet" if request.param == "valgrind" else "")
    return request.param
