"""The folder that a recording is written to."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.engines.private_file import Invocation, write_private
from runshape.io.locks import is_locked, locked
from runshape.runs.recording.files import (
    JOURNAL_NAME,
    LOCK_NAME,
    MANIFEST_NAME,
    MESSAGES_NAME,
    PRIVATE_NAME,
    PROCESS_FILES,
    RECORDING,
    is_own_file,
)
from runshape.runs.recording.manifest import RunStart, is_recording, write_start


class Destination(ExitStack):
    """A path that is locked from `begin` to the end of its `with` block, which may go on to analyse it.

    The files `outdated` are results of the recording that it may replace, and go when that does.
    """

    def __init__(self, folder: StrPath, outdated: Sequence[Path] = ()) -> None:
        super().__init__()
        self.folder = Path(folder)
        self._outdated = outdated

    def __fspath__(self) -> str:
        return str(self.folder)

    def begin(self, start: RunStart, invocation: Invocation, *, force: bool) -> None:
        folder = self.folder
        with _writing(folder):
            if folder.exists() and not is_recording(folder) and not _is_vacant(folder):
                raise RunshapeError(f"{folder} exists and is not a recording. Name a new or empty folder.")
            folder.mkdir(parents=True, exist_ok=True)
            self._lock = self.enter_context(locked(folder / LOCK_NAME, folder))
            if is_locked(folder / JOURNAL_NAME):
                raise RunshapeError(
                    f"{folder} is still being written, by processes that an earlier run left behind. "
                    "Wait for them or end them, or name another output."
                )
            if is_recording(folder) and not force:
                raise RunshapeError(f"{folder} already holds a recording. Name another, or add --force.")
            for path in (*self._outdated, *self._old_files()):
                path.unlink(missing_ok=True)
            write_start(folder, start)
            write_private(folder, invocation)
            (folder / JOURNAL_NAME).write_bytes(RECORDING.header())

    def check_in_place(self) -> None:
        """What is now at this path may be another run's."""
        if not self._lock.is_in_place:
            raise RunshapeError(f"{self.folder} was moved or deleted during the run. Record again.")

    def _old_files(self) -> list[Path]:
        """The manifest is last, so that the folder is a recording for as long as it holds any of them."""
        old = []
        for path in self.folder.iterdir():
            if is_own_file(path):
                old.append(path)
            elif path.name in (JOURNAL_NAME, MESSAGES_NAME, PRIVATE_NAME) or path.match(PROCESS_FILES):
                raise RunshapeError(f"{path} is not part of a recording, but has such a name. Move it.")
        return sorted((path for path in old if path.name != LOCK_NAME), key=lambda p: p.name == MANIFEST_NAME)


def _is_vacant(folder: Path) -> bool:
    return folder.is_dir() and all(path.name == LOCK_NAME for path in folder.iterdir())


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunshapeError(
            f"Cannot write {folder}: {error.strerror}. Choose a folder that is writable and has room."
        ) from error
