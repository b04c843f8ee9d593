"""Records under QEMU."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.engines.journal import stop_reasons
from runshape.engines.launch import Launch
from runshape.engines.program import find_recordable
from runshape.engines.qemu.emulator import FIRST_WITH_SVE_ACCESSES, find_qemu, guest_options, start_guest
from runshape.engines.recorder import Findings


class QemuRecorder:
    name = "qemu"

    def __init__(
        self,
        command: Sequence[str],
        launch: Launch,
        *,
        guest: str,
        cpu: str,
        detail: str,
        sysroot: StrPath | None,
    ) -> None:
        program = find_recordable(command[0], launch, guest)
        self._qemu, self._command, self._launch = find_qemu(guest), command, launch
        self.description = f"on QEMU {self._qemu.version}"
        self.lasting_options = guest_options(program, launch, cpu, sysroot)
        is_old = int(self._qemu.version.partition(".")[0]) < FIRST_WITH_SVE_ACCESSES
        if (guest, cpu, detail) == ("aarch64", "host", "memory") and is_old:
            raise RunshapeError(
                f"QEMU {self._qemu.version} does not report the accesses of SVE, which --cpu host turns on. "
                f"Add --detail code, or use QEMU {FIRST_WITH_SVE_ACCESSES} or newer."
            )

    @contextmanager
    def started(self, folder: Path, options: Sequence[str]) -> Iterator["subprocess.Popen[bytes]"]:
        options = [f"--folder={folder}", *options]
        yield start_guest(
            self._qemu, "recorder", self._command, self._launch, own=self.lasting_options, options=options
        )

    def findings(self, folder: Path, *, program_failed: bool, have_ended: bool) -> Findings:
        return Findings(
            [f"The program {reason}. The recorder stopped it." for reason in stop_reasons(folder)], [], None
        )
