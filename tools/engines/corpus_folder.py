"""Which files of a folder belong to its corpus, and the walls around them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...core.errors import ActionError
from ...core.evidence import Page
from ..reading.code import is_code, is_script, is_settings
from ..reading.documents import file_bytes, read_document, read_file
from ..reading.formats import DOCUMENT_SUFFIXES, kind_of
from ..reading.recognition import UNSTORED, Recognition
from ..reading.recordings.files import is_recording_file, recording_stamp
from ..reading.secrets.masking import masked

SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx", "__pycache__")
JSON_OR_HTML = re.compile(rb'\W{0,3}\s*(\{\s*"|\[\s*\{|<!doctype html|<html)', re.IGNORECASE)
WORD = re.compile(r"[\"'“‘(*]*(?:[^\W\d_]+(?:[-'’][^\W\d_]+)*|.*[^\x00-\u2e7f].*)[\"'”’)*.,:;!?]*")
PACKAGE_FOLDERS = ("node_modules", "bower_components", "site-packages", "dist-packages")
GENERATED = re.compile(
    r".*(?:[.-]min\.(?:m?js|css)|\.(?:m?js|css)\.map|[.-]lock(?:\.json|\.yaml)?)|npm-shrinkwrap\.json|go\.sum",
    re.IGNORECASE,
)
BUNDLED_SUFFIXES = (".js", ".mjs", ".cjs", ".css")
MAX_MEAN_LINE_CHARS = 500
"""A script with longer lines was minified."""
IS_GENERATED = "it is a lock file or minified code, which a program wrote"
TO_HAVE_IT_READ = "to have it read, give it the suffix .txt"
MIN_WORDS = 5
MIN_PROSE_SHARE = 0.6


class Entry(NamedTuple):
    stamp: str
    """Changes when the file does."""
    problem: str = ""


def is_ignored(name: str) -> bool:
    """Hidden files such as .env, Office's lock files and the like, which nobody takes for documents."""
    return name.startswith((".", "~$")) or name.lower() in SYSTEM_FILES


def _holds_packages(folder: Path) -> bool:
    # Path's own method would raise in a folder that cannot be entered.
    return folder.name in PACKAGE_FOLDERS or os.path.exists(folder / "pyvenv.cfg")  # noqa: PTH110


class Folder:
    def __init__(self, root: Path, home: Path) -> None:
        self.root = root.resolve()
        # Runs and indexes change all the time, and they hold what was read before.
        self._home: Path | None = None
        if home.resolve().parent.is_relative_to(self.root):
            self._home = home.resolve()

    def holds(self, path: Path) -> bool:
        return self.is_inside(path) and path.is_file()

    def is_inside(self, path: Path) -> bool:
        """Symbolic links and `..` are resolved first."""
        real = path.resolve()
        return (
            real.is_relative_to(self.root)
            and not any(map(is_ignored, real.relative_to(self.root).parts))
            and not (self._home and real.is_relative_to(self._home))
        )

    def entries(self) -> Iterator[tuple[bytes, Entry]]:
        """By path from the root: every file, and every folder that is not entered."""
        closed: list[OSError] = []
        for folder, folders, files in os.walk(self.root, onerror=closed.append):
            folders[:] = [name for name in folders if not is_ignored(name) and Path(folder, name) != self._home]
            for name in [name for name in folders if _holds_packages(Path(folder, name))]:
                folders.remove(name)
                problem = "it is a folder of installed packages; to have one read, give --corpus its own folder"
                yield os.fsencode(Path(folder, name).relative_to(self.root)), Entry("packages", problem)
            for name in files + [name for name in folders if Path(folder, name).is_symlink()]:
                path = Path(folder, name)
                if not is_ignored(name) and (entry := self.entry(path)):
                    yield os.fsencode(path.relative_to(self.root)), entry
        for error in closed:
            yield os.fsencode(Path(error.filename).relative_to(self.root)), Entry("closed", str(error.strerror))

    def entry(self, path: Path) -> Entry | None:
        try:
            stat = path.stat()
            if path.is_symlink() and not self.is_inside(path):
                return Entry("outside", "it is a link that leaves the corpus")
            if path.is_dir():
                return None
            if not path.is_file():
                return Entry("special", "it is no regular file")
            rest = recording_stamp(path)
        except OSError as error:
            return Entry("closed", str(error.strerror))
        return Entry(f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size}{rest}")


def read_admitted(path: Path, recognition: Recognition = UNSTORED) -> Page:
    """The file's text, with its secrets masked."""
    if is_recording_file(path):
        return read_file(path, recognition)
    real = path.resolve()
    data = file_bytes(path)
    if GENERATED.fullmatch(real.name) or _is_minified(real, data):
        raise ActionError(f"{IS_GENERATED}; {TO_HAVE_IT_READ}")
    if is_settings(real):
        raise ActionError(f"it is named as a program's settings, which may hold keys; {TO_HAVE_IT_READ}")
    page = read_document(data, path.as_uri(), recognition=recognition)
    safe = masked(page, real)
    is_named = real.suffix.lower() in DOCUMENT_SUFFIXES or is_code(real.name)
    if kind_of(data) != "text" or is_named or _is_structured(page, data):
        return safe
    if is_script(data) and safe == page:
        return safe
    # Programs and their settings hold secrets in more ways than any rule knows.
    if safe != page or not _is_prose(page.text):
        raise ActionError(f"it has no document's suffix and may be a program or its settings; {TO_HAVE_IT_READ}")
    return safe


def _is_minified(path: Path, data: bytes) -> bool:
    lines = 1 + max(data.count(b"\n"), data.count(b"\r"))
    return path.suffix.lower() in BUNDLED_SUFFIXES and len(data) > MAX_MEAN_LINE_CHARS * lines


def _is_structured(page: Page, source: bytes) -> bool:
    return bool(page.times) or page.text.startswith("| ") or bool(JSON_OR_HTML.match(source))


def _is_prose(text: str) -> bool:
    pieces = [piece for piece in text[:20_000].split() if any(map(str.isalnum, piece))]
    words = [piece for piece in pieces if WORD.fullmatch(piece[:100])]
    enough = len(words) >= MIN_WORDS or not "".join(words).isascii()
    return enough and len(words) >= MIN_PROSE_SHARE * len(pieces)
