"""Put a file into a collection whole or not at all, and take files out."""

import filecmp
import os
import secrets
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from ...core.errors import UsageError
from .errors import Missing, NameTaken, TooLarge
from .names import folded, numbered, stored_path
from .store import Collection, Collections, storage_error

MAX_UPLOAD_BYTES = 2_000_000_000
MAX_FILES = 20_000
RESERVED_BYTES = 200_000_000
"""So much of the disk is left to the runs and the indexes."""
ABANDONED_SECONDS = 3600
OnClash = Literal["refuse", "replace", "keep"]


class Added(NamedTuple):
    path: str
    """It differs from the name that was given if that was unfit or taken."""
    outcome: Literal["added", "replaced", "same"]


class Upload:
    """Call `write` for each piece and then `finish`, and `close` in any case. The methods block."""

    def __init__(self, collections: Collections, collection_id: str, name: str, declared_bytes: int) -> None:
        self._collections = collections
        self._path = stored_path(name)
        self._bytes = 0
        with collections.changing():
            self.collection = collections.get(collection_id)
            self._free = shutil.disk_usage(self.collection.folder).free
            self._check_size(declared_bytes)
            self.collection.incoming.mkdir(mode=0o700, exist_ok=True)
            self._partial = self.collection.incoming / secrets.token_hex(8)
            self._partial.touch(mode=0o600)
            self._file = self._partial.open("wb")

    def write(self, piece: bytes) -> None:
        self._bytes += len(piece)
        self._check_size(self._bytes)
        try:
            self._file.write(piece)
        except OSError as error:
            raise storage_error(error) from error

    def finish(self, on_clash: OnClash) -> Added:
        try:
            self._file.flush()
            os.fsync(self._file.fileno())
            self._file.close()
        except OSError as error:
            raise storage_error(error) from error
        with self._collections.changing():
            root = self._collections.get(self.collection.id).files  # It may have been deleted meanwhile.
            return self._place(root, on_clash)

    def close(self) -> None:
        with suppress(OSError):  # On a full disk, closing fails as the writing did.
            self._file.close()
        self._partial.unlink(missing_ok=True)

    def _check_size(self, size: int) -> None:
        if size > MAX_UPLOAD_BYTES:
            raise TooLarge(f"A file may have {MAX_UPLOAD_BYTES // 10**6:,} MB. Split it.")
        if size > self._free - RESERVED_BYTES:
            raise TooLarge("The server's disk has no room for this file. Delete something there.")

    def _place(self, root: Path, on_clash: OnClash) -> Added:
        target = _as_on_disk(root, self._path)
        numbers = count(2)
        while target.exists():
            shown = target.relative_to(root).as_posix()
            if target.is_file() and filecmp.cmp(self._partial, target, shallow=False):
                return Added(shown, "same")
            if on_clash == "replace" and target.is_file():
                self._partial.replace(target)
                return Added(shown, "replaced")
            if on_clash != "keep":
                raise NameTaken(f"The collection has another {shown}. Replace it, or keep both.")
            target = _as_on_disk(root, numbered(self._path, next(numbers)))
        if sum(len(names) for _, _, names in os.walk(root)) >= MAX_FILES:
            raise TooLarge(f"A collection holds {MAX_FILES:,} files. Begin another.")
        for folder in reversed(target.relative_to(root).parents):
            (root / folder).mkdir(mode=0o700, exist_ok=True)
        self._partial.replace(target)
        return Added(target.relative_to(root).as_posix(), "added")


def _as_on_disk(root: Path, path: PurePosixPath) -> Path:
    """Each part takes the spelling of one that is there already, so that the folder can move to any file system."""
    place = root
    for part in path.parts:
        if place.is_file():
            shown = place.relative_to(root).as_posix()
            raise UsageError(f"{shown} is a file in the collection. Rename the folder of that name.")
        if place.is_dir():
            wanted = folded(part)
            part = next((name for name in os.listdir(place) if folded(name) == wanted), part)  # noqa: PTH208 - it is quicker
        place /= part
    return place


def files_of(collection: Collection) -> dict[str, Path]:
    """A client's path is only ever looked up here, and never joined to a folder."""
    found = {}
    for folder, _, names in os.walk(collection.files):
        for name in names:
            file = Path(folder, name)
            found[file.relative_to(collection.files).as_posix()] = file
    return found


def files_named(collection: Collection, paths: Sequence[str]) -> list[Path]:
    """A folder that the index does not enter is listed as one entry, so a path may name a folder too."""
    present = files_of(collection)
    named = []
    for path in paths:
        if path in present:
            named.append(present[path])
        elif inside := [file for own, file in present.items() if own.startswith(f"{path}/")]:
            named += inside
        else:
            raise Missing("The collection has no such file. It may have been deleted.")
    return named


def remove_files(collections: Collections, collection: Collection, files: Sequence[Path]) -> None:
    """A folder goes with its last file, since its name is the user's text too."""
    with collections.changing():
        for file in files:
            file.unlink(missing_ok=True)
            with suppress(OSError):
                for folder in file.relative_to(collection.files).parents[:-1]:
                    (collection.files / folder).rmdir()


def remove_abandoned(collection: Collection) -> None:
    """Remove what a server left when it was killed. A recent file may be one that another server is receiving."""
    for file in collection.incoming.glob("*"):
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                file.unlink()
