"""How far a collection's files are read, and how they are erased together with all that was read in them."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import Timeout

from ...core.database import connect
from ...core.ownership import make_private_folder
from ..engines.corpus_folder import Folder
from ..engines.corpus_index import (
    FORMAT,
    SCHEMA,
    erase_removed,
    index_path,
    lock_of,
    note_change,
    readers_stamp,
    recognition_of,
    shown_path,
)
from ..engines.corpus_writing import remove_file
from .errors import Busy
from .files import remove_files
from .store import Collection, Collections

WAIT_SECONDS = 20
INDEXED = "select path, stamp, page is not null, problem, pages from files left join documents using (id)"


class FileStatus(NamedTuple):
    path: str
    bytes: int
    state: Literal["waiting", "read", "partly", "unread"]
    reason: str = ""
    """Why it is not read in full."""
    pages: int = 0
    postponed: bool = False
    """The file is not at fault, as when a model could not be fetched. The next indexing tries it again."""


def contents_version(collection: Collection, home: Path) -> str:
    """Changes when any process adds a file or writes the index, and takes no look at the files."""
    times = []
    for path in (collection.incoming, index_path(home, collection.files)):
        with suppress(OSError):
            times.append(path.stat().st_mtime_ns)
    return "-".join(map(str, times))


def file_statuses(collection: Collection, home: Path) -> list[FileStatus]:
    index = index_path(home, collection.files)
    indexed = {}
    if index.exists():
        with connect(index, FORMAT, SCHEMA) as db:
            indexed = {(path, stamp): rest for path, stamp, *rest in db.execute(INDEXED)}
    readers = readers_stamp()
    statuses = []
    for path, entry in sorted(Folder(collection.files, home).entries()):
        status = FileStatus(shown_path(path), _size(collection.files / os.fsdecode(path)), "waiting")
        match indexed.get((path, f"{readers} {entry.stamp}")):
            case [1, None, pages]:
                status = status._replace(state="read", pages=pages)
            case [1, problem, pages]:
                status = status._replace(state="partly", reason=problem, pages=pages)
            case [0, problem, _]:
                status = status._replace(state="unread", reason=problem)
            case None if postponed := indexed.get((path, "")):
                status = status._replace(state="unread", reason=postponed[1], postponed=True)
        statuses.append(status)
    return statuses


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:  # It was deleted a moment ago.
        return 0


def erase_files(collections: Collections, collection: Collection, files: Sequence[Path]) -> None:
    """The index goes first. If this is cut short, the files are still there to be deleted again."""
    index = index_path(collections.home, collection.files)
    with _locked(index):
        recognition_of(index).forget(file.as_uri() for file in files)
        with connect(index, FORMAT, SCHEMA) as db:
            for file in files:
                remove_file(db, os.fsencode(file.relative_to(collection.files)))
            note_change(db)
            erase_removed(db)
        remove_files(collections, collection, files)


def erase_collection(collections: Collections, collection: Collection) -> None:
    index = index_path(collections.home, collection.files)
    with _locked(index):
        for file in index.parent.glob(f"{index.name}*"):  # with its journal, and what was recognised
            file.unlink(missing_ok=True)
        collections.remove(collection)
    with suppress(OSError):
        Path(lock_of(index).lock_file).unlink()


def _locked(index: Path) -> AbstractContextManager[object]:
    make_private_folder(index.parent)
    try:
        return lock_of(index).acquire(timeout=WAIT_SECONDS)
    except Timeout:
        raise Busy(
            "The collection is being read, so nothing was deleted. Stop the runs that use it, or try again shortly."
        ) from None
