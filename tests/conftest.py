import pytest
from hypothesis import settings
from support import TESTS, build, cli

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
