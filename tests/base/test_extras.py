import os
import tomllib

import pytest
from support import TESTS, cli, refusal

from runshape.base.errors import RunshapeError
from runshape.base.extras import EXTRAS, REQUIRED, require_extra


def as_if_installed(folder, name, version):
    (folder / f"{name}-{version}.dist-info").mkdir()
    (folder / f"{name}-{version}.dist-info/METADATA").write_text(f"Name: {name}\nVersion: {version}\n")


def test_the_bounds_are_those_of_the_package():
    def requirements(packages):
        return sorted(f"{name}>={bound}" for name, bound in packages.values())

    text = (TESTS.parent / "pyproject.toml").read_text().replace("dask[distributed]", "distributed")
    project = tomllib.loads(text)["project"]
    assert requirements(REQUIRED) == sorted(project["dependencies"])
    extras = {name: sorted(each) for name, each in project["optional-dependencies"].items()}
    del extras["all"], extras["dev"]
    assert {name: requirements(packages) for name, packages in EXTRAS.items()} == extras


@pytest.mark.parametrize(
    ("version", "works"), [("0.9.0", False), ("0.47.0", False), ("0.48.0rc1", True), ("0.100.0", True)]
)
def test_versions_are_compared_as_numbers(tmp_path, monkeypatch, version, works):
    as_if_installed(tmp_path, "llvmlite", version)
    monkeypatch.syspath_prepend(tmp_path)
    if works:
        assert require_extra("loops") is None
    else:
        with pytest.raises(RunshapeError, match=f"llvmlite 0.48 or newer, and {version} is installed"):
            require_extra("loops")


def test_doctor_and_the_verb_name_a_release_that_is_too_old(tmp_path):
    as_if_installed(tmp_path, "llvmlite", "0.45.1")
    as_if_installed(tmp_path, "scipy", "1.9.3")
    (tmp_path / "a.c").write_text("int main(void) {}")
    settings = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path)}}
    need = "needs llvmlite 0.48 or newer, and 0.45.1 is installed. Run: pip install 'runshape[loops]'"
    assert need in refusal("cc", "a.c", **settings)
    missing = [line for line in cli("doctor", status=1, **settings).stdout.splitlines() if "MISSING" in line]
    assert any(need in line for line in missing)
    assert any("and 1.9.3 is installed. Run: pip install 'scipy>=" in line for line in missing)
