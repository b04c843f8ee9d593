"""The folder that regions are written to. It gets all of them or none."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.inputs import REGIONS_NAME
from runshape.io.locks import locked
from runshape.phases.result import Phases
from runshape.phases.saved import save_phases
from runshape.runs.recording.files import LOCK_NAME
from runshape.simulation.cutting.result import Regions
from runshape.simulation.cutting.saved import PHASES_NAME, load_regions, save_regions


@contextmanager
def scratch_in(folder: Path, *, force: bool) -> Iterator[Path]:
    """Locks `folder`, and gives a private place in it to work in."""
    is_new = not folder.exists()
    if not is_new and not folder.is_dir():
        raise RunshapeError(f"{folder} exists and is not a folder. Name a new or empty folder.")
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if is_new:
                stack.callback(_remove_if_empty, folder)
            stack.enter_context(locked(folder / LOCK_NAME, folder))
            _check_vacant(folder, force)
            yield Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix=".runshape-", dir=folder))
            ).resolve()
        except OSError as error:
            raise RunshapeError(
                f"Cannot write {folder}: {error.strerror}. Choose a folder that is writable and has room."
            ) from error


def publish(regions: Regions, phases: Phases | None, scratch: Path) -> None:
    """The listing goes first and comes last, so that it never names another cut's files."""
    folder = Path(regions.folder)
    old = [each.file for each in load_regions(folder).regions] if (folder / REGIONS_NAME).exists() else []
    for each in regions.regions:
        if each.file not in old and (folder / each.file).exists():
            raise RunshapeError(
                f"{folder / each.file} is not one of the regions, and would be lost. Move it."
            )
    for name in (REGIONS_NAME, PHASES_NAME, *old):
        (folder / name).unlink(missing_ok=True)
    for each in regions.regions:
        (scratch / each.file).replace(folder / each.file)
    if phases:
        save_phases(phases, folder / PHASES_NAME)
    save_regions(regions, folder)


def _check_vacant(folder: Path, force: bool) -> None:
    if (folder / REGIONS_NAME).exists():
        if not force:
            raise RunshapeError(f"{folder} already holds regions. Name another folder, or add --force.")
        load_regions(folder)
    elif any(not path.name.startswith(".runshape") for path in folder.iterdir()):
        raise RunshapeError(f"{folder} holds other files than regions. Name a new or empty folder.")


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
