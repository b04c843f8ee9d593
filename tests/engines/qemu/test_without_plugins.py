import json
import os
import subprocess

from support import RUNSHAPE, refusal


def test_a_qemu_without_plugins_is_named_with_the_fix(tmp_path):
    (tmp_path / "main.c").write_text("int main() {}")
    subprocess.run(["riscv64-linux-gnu-gcc", "-static", "main.c"], cwd=tmp_path, check=True)
    (tmp_path / "qemu-riscv64").write_text("#!/bin/sh\necho qemu-riscv64 version 10.0.2")
    (tmp_path / "qemu-riscv64").chmod(0o755)
    environment = {**os.environ, "PATH": str(tmp_path)}
    said = refusal("record", "-o", tmp_path / "out", tmp_path / "a.out", status=125, env=environment)
    assert "loads plugins" in said and "--enable-plugins" in said
    doctor = subprocess.run([*RUNSHAPE, "doctor", "--json"], env=environment, capture_output=True)
    assert "--enable-plugins" in json.dumps(json.loads(doctor.stdout))
