"""Locks that keep two commands from writing to one place. The kernel drops those of a killed process.

They are locks on an open file description, which a reader can test without taking, and which hold over NFS.
"""

import errno
import fcntl
import os
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from runshape.base.errors import RunshapeError

_FLOCK = struct.Struct("hhqqi4x")
_WHOLE_FILE = _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)


def is_locked(path: Path) -> bool:
    with suppress(OSError), os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        return bool(_FLOCK.unpack(fcntl.fcntl(file, fcntl.F_OFD_GETLK, _WHOLE_FILE))[0] != fcntl.F_UNLCK)
    return False


class Lock:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)

    def take(self) -> bool:
        """False if another has it. On a file system without locks, nobody is kept out."""
        try:
            fcntl.fcntl(self.descriptor, fcntl.F_OFD_SETLK, _WHOLE_FILE)
        except OSError as error:
            return error.errno not in (errno.EAGAIN, errno.EACCES)
        return True

    @property
    def is_in_place(self) -> bool:
        """False once its file, or a folder above that, has been moved or deleted."""
        try:
            return os.path.samestat(self.path.stat(), os.fstat(self.descriptor))
        except OSError:
            return False


@contextmanager
def locked(path: Path, output: Path) -> Iterator[Lock]:
    """Hold the lock file `path`, which stands for `output` and exists only meanwhile."""
    while True:
        lock = Lock(path)
        if not lock.take():
            holder = os.read(lock.descriptor, 200).decode(errors="replace") or "just started"
            os.close(lock.descriptor)
            raise RunshapeError(
                f"Another runshape ({holder}) is writing {output}. Wait for it, or name another output."
            )
        if lock.is_in_place:
            break
        os.close(lock.descriptor)  # Its last holder deleted it just now.
    try:
        sys.audit("runshape.temporary", path)  # For cli/interrupt.py.
        with suppress(OSError):
            os.ftruncate(lock.descriptor, 0)
            os.write(lock.descriptor, f"process {os.getpid()} on {os.uname().nodename}".encode())
        yield lock
    finally:
        if lock.is_in_place:
            with suppress(OSError):
                path.unlink()
        os.close(lock.descriptor)
