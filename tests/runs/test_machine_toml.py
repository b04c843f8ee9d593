import pytest
from support import refusal

from runshape import RunshapeError
from runshape.runs.machine_toml import read_machine


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_what_is_left_out_keeps_its_default(tmp_path, encoding):
    (tmp_path / "big.toml").write_bytes("[ll]\r\nsize_kib = 8192\r\n".encode(encoding))
    machine, default = read_machine(tmp_path / "big.toml"), read_machine(None)
    assert (machine.name, machine.ll.size_kib, machine.ll.ways) == ("big", 8192, 16)
    assert (machine.l1d, machine.l2, machine.branches) == (default.l1d, None, default.branches)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[l1d]\nsize_kb = 64", "Did you mean size_kib?"),
        ("[l3]\nways = 1", "no setting called l3"),
        ("[l1d]\nsize_kib = '64K'", "l1d.size_kib has the wrong type"),
        ("[l2]\nways = 4", "l2.size_kib is missing"),
        ("l1d = 3", "l1d has the wrong type"),
        ("[l1d]\nsize_kib = 48", "96 sets, which must be a power of two"),
        ("[ll]\nways = 3", "must be a whole number"),
        ("[ll]\nways = 0", "ll.ways must be from 1"),
        ("[ll]\nsize_kib = 99999999999", "ll.size_kib must be from 1"),
        ("[branches]\nhistory_bits = 15", "from 0 to 14"),
        ("base_cpi = nan", "base_cpi"),
        ("line_bytes = 0", "line_bytes"),
        ("base_cpi = ", "not valid TOML"),
        ("x = " + "[" * 100_000, "not valid TOML"),
    ],
    ids=range(14),
)
def test_a_bad_machine_is_named(tmp_path, text, message):
    (tmp_path / "m.toml").write_text(text)
    with pytest.raises(RunshapeError, match=message):
        read_machine(tmp_path / "m.toml")


def test_a_bad_machine_stops_before_the_program_runs(tmp_path):
    assert "m.toml" in refusal(
        "record", "-o", tmp_path / "r", "--machine", tmp_path / "m.toml", "true", status=125
    )
    assert not (tmp_path / "r").exists()
