"""Which files of a folder belong to its corpus, and the walls around them."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...core.errors import ActionError
from ...core.evidence import Page
from ..reading.credentials import reason_to_withhold
from ..reading.documents import file_bytes, read_document
from ..reading.formats import kind_of

SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx", "__pycache__")


class Entry(NamedTuple):
    stamp: str
    """Changes when the file does."""
    problem: str = ""


def _is_ignored(name: str) -> bool:
    """Hidden files such as .env, Office's lock files and the like, which nobody takes for documents."""
    return name.startswith((".", "~$")) or name.lower() in SYSTEM_FILES


class Folder:
    def __init__(self, root: Path, home: Path) -> None:
        self.root = root.resolve()
        # Runs and indexes change all the time, and they hold what was read before.
        self._home = home.resolve() if home.resolve().parent.is_relative_to(self.root) else None

    def holds(self, path: Path) -> bool:
        return self.is_inside(path) and path.is_file()

    def is_inside(self, path: Path) -> bool:
        """Symbolic links and `..` are resolved first."""
        real = path.resolve()
        return (
            real.is_relative_to(self.root)
            and not any(map(_is_ignored, real.relative_to(self.root).parts))
            and not (self._home and real.is_relative_to(self._home))
        )

    def entries(self) -> Iterator[tuple[bytes, Entry]]:
        """By path from the root: every file, and every folder that cannot be entered."""
        closed: list[OSError] = []
        for folder, folders, files in os.walk(self.root, onerror=closed.append):
            folders[:] = [name for name in folders if not _is_ignored(name) and Path(folder, name) != self._home]
            for name in files + [name for name in folders if Path(folder, name).is_symlink()]:
                if not _is_ignored(name) and (entry := self._entry(path := Path(folder, name))):
                    yield os.fsencode(path.relative_to(self.root)), entry
        for error in closed:
            yield os.fsencode(Path(error.filename).relative_to(self.root)), Entry("closed", str(error.strerror))

    def _entry(self, path: Path) -> Entry | None:
        try:
            stat = path.stat()
            if path.is_symlink() and not self.is_inside(path):
                return Entry("outside", "it is a link that leaves the corpus")
            if not path.is_file():
                return None if path.is_dir() else Entry("special", "it is no regular file")
        except OSError as error:
            return Entry("closed", str(error.strerror))
        return Entry(f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size}")


def read_admitted(path: Path) -> Page:
    data = file_bytes(path)
    page = read_document(data, path.as_uri())
    if kind_of(data) == "text" and (reason := reason_to_withhold(path.resolve(), page, data)):
        raise ActionError(reason)
    return page


def admitted_bytes(path: Path) -> bytes:
    data = file_bytes(path)
    if kind_of(data) == "text":
        read_admitted(path)
    return data
