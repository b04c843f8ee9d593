import pytest

import runshape
from runshape.base.errors import RunshapeError
from runshape.loops.clang.remarks import read_remarks


@pytest.mark.parametrize("name", ["no.c", "it's, {é}: #1.c", 'é"\\.c'])
def test_a_remark_finds_its_loop_however_yaml_quotes_the_file(tmp_path, name):
    (tmp_path / name).write_text("void f(int *a, int n) { for (int i = 0; i < n; i++) a[i] += 3; }\n")
    (loop,) = runshape.find_loops(tmp_path / name).loops
    assert loop.features["vectorizable"] is True


@pytest.mark.parametrize("data", [b"--- !Missed\nArgs: [", b"--- !Missed\nArgs: 3", b"--- 3", b"\xff"])
def test_malformed_records_are_refused(data):
    with pytest.raises(RunshapeError, match="malformed"):
        read_remarks(data)
