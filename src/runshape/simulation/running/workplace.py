"""The folder that a simulator runs in, and the links that it has there for a while."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path


class Workplace:
    """Making it makes it this process's folder."""

    def __init__(self, path: Path) -> None:
        path.mkdir()
        os.chdir(path)
        self.path = path
        self.plain_path = str(path) if _is_plain(path) else f"/proc/{os.getpid()}/cwd"
        """A name for it that no shell would split or expand."""
        self._links: set[Path] = set()

    def link(self, name: str, target: Path) -> str:
        """Returns the link's path, which no shell would split or expand unless for `name`."""
        link = self.path / name
        if link not in self._links:
            link.symlink_to(target)
            self._links.add(link)
        return f"{self.plain_path}/{name}"

    def plain(self, target: Path, name: str) -> str:
        """Such a name for `target`. If that takes a link, it ends much as `name` does."""
        if _is_plain(target):
            return str(target)
        return self.link("runshape-" + re.sub(r"[^A-Za-z0-9.-]", "_", name), target)

    def files_left(self) -> list[Path]:
        """Once the simulator has ended. If there are none, the folder is removed."""
        for link in self._links:
            if link.is_symlink():
                link.unlink()
        with suppress(OSError):
            self.path.rmdir()
        return sorted(path for path in self.path.rglob("*") if path.is_file())


def _is_plain(path: Path) -> bool:
    return shlex.quote(str(path)) == str(path)
