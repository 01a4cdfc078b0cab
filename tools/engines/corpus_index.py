"""The file that holds a corpus's index: its format, and how it is listed, rid of removed words and deleted."""

import hashlib
import os
import sqlite3
import zlib
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from ...core.errors import WebThinkerError
from ...core.evidence import Page
from ...core.ownership import HASH
from ..reading import libreoffice
from ..reading.documents import local_path
from ..reading.recognition import Recognition

FORMAT = 8
"""Part of each file's stamp: raise it when the readers change, and every file is read again."""
# An index of an earlier format may hold the words of files that were removed long ago, so it counts as a removal.
SCHEMA = """
create table if not exists files (id integer primary key, path blob unique, stamp text, page blob, problem text);
create virtual table if not exists passages using fts5(heading, body, start unindexed, stop unindexed, tokenize=ascii);
create table if not exists documents (id integer primary key, url, title, date, chars, pages, passages, year);
create virtual table if not exists names using fts5(name, frequent, tokenize=ascii);
create table if not exists about (name text primary key, value);
insert or ignore into about select 'removal', 1 from pragma_user_version where user_version > 0
"""
PER_FILE = 1 << 24
"""A passage's rowid is its file's id and its place in the file, so that a file's passages are one range."""
MAX_COUNTED_TERMS = 100_000
OPTIONAL_READERS = ("rapidocr",)


class Record(NamedTuple):
    """What the index knows of a document without unpacking it."""

    path: str
    url: str
    title: str
    date: str
    chars: int
    pages: int
    unread: str
    passages: int
    year: int


class Catalog(NamedTuple):
    """What is kept in memory of one state of the index."""

    state: object
    records: dict[int, Record]
    holders: dict[str, int]
    """How many passages have each term that was asked about."""


def current_catalog(db: sqlite3.Connection, known: Catalog | None) -> Catalog:
    """Another process may have changed the index since `known` was read."""
    state = db.execute("select value from about where name = 'state'").fetchall()
    if known and known.state == state and len(known.holders) <= MAX_COUNTED_TERMS:
        return known
    rows = db.execute(
        "select id, path, url, title, date, chars, pages, coalesce(problem, ''), passages, year"
        " from documents join files using (id)"
    )
    return Catalog(state, {file: Record(shown_path(path), *rest) for file, path, *rest in rows}, {})


def shown_path(path: bytes) -> str:
    return path.decode(errors="replace").replace(os.sep, "/")


def page_in(db: sqlite3.Connection, file: int) -> Page:
    (packed,) = db.execute("select page from files where id = ?", (file,)).fetchone()
    return Page.from_json(zlib.decompress(packed))


def note_change(db: sqlite3.Connection) -> None:
    db.execute("replace into about values ('state', random())")


def index_path(home: Path, folder: Path) -> Path:
    return home / "indexes" / f"{_id_of(folder.resolve())}.sqlite"


def _id_of(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]


def recognition_of(index: Path) -> Recognition:
    """It has a file of its own, which outlasts a change of the readers and is written while the index is locked."""
    return Recognition(index.with_name(f"{index.name}-recognised"))


def readers_stamp() -> str:
    """Changes with what can be read, so that a file which was passed over is read once its extra is installed."""
    installed = [name for name in OPTIONAL_READERS if find_spec(name)]
    if libreoffice.program():
        installed.append("libreoffice")
    return " ".join([str(FORMAT), *installed])


def lock_of(index: Path) -> FileLock:
    return FileLock(index.with_suffix(".lock"), thread_local=False)


def note_removal(db: sqlite3.Connection) -> None:
    """Call it in the transaction that removes a file, so that the words are erased even after an interruption."""
    db.execute("insert or ignore into about values ('removal', 1)")


def erase_removed(db: sqlite3.Connection) -> None:
    """FTS5 keeps deleted words until its segments are merged, and SQLite keeps deleted bytes until a vacuum."""
    if not db.execute("select 1 from about where name = 'removal'").fetchall():
        return
    db.execute("insert into passages (passages) values ('optimize')")
    db.execute("insert into names (names) values ('optimize')")
    db.commit()
    db.execute("vacuum")
    db.execute("delete from about where name = 'removal'")


def indexes_in(home: Path) -> list[Path]:
    return sorted(home.glob(f"indexes/{HASH}.sqlite"))


def describe(index: Path) -> tuple[Path | None, int | None]:
    """The corpus's folder and the number of documents, each None if the index does not tell. It is not upgraded."""
    try:
        with closing(sqlite3.connect(f"{index.absolute().as_uri()}?mode=rw", uri=True, timeout=60)) as db:
            (documents,) = db.execute("select count(*) from files where page is not null").fetchone()
            return _folder_of(db, index.stem), documents
    except (sqlite3.DatabaseError, zlib.error, ValueError):  # a damaged index can still be listed and deleted
        return None, None


def _folder_of(db: sqlite3.Connection, index_id: str) -> Path | None:
    if db.execute("select 1 from sqlite_master where name = 'about'").fetchall():
        for (folder,) in db.execute("select value from about where name = 'folder'").fetchall():
            return Path(os.fsdecode(folder))
    # Before format 4 only the documents' addresses were stored. The id is the hash of one of their parents.
    for (packed,) in db.execute("select page from files where page is not null limit 1").fetchall():
        for parent in local_path(Page.from_json(zlib.decompress(packed)).url).parents:
            if _id_of(parent) == index_id:
                return parent
    return None


def delete_index(index: Path) -> None:
    try:
        with lock_of(index).acquire(timeout=2):
            for file in index.parent.glob(f"{index.name}*"):  # with any journal that a crash has left
                file.unlink(missing_ok=True)
    except Timeout:
        raise WebThinkerError(f"The index {index.stem} is being written. Try again when that has ended.") from None
    with suppress(OSError):
        index.with_suffix(".lock").unlink()
