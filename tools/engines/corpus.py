"""A local folder as a search engine: a full-text index of its passages, kept in step with its files."""

import logging
import os
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Container, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import replace
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from ...core.blocking import in_thread
from ...core.database import connect
from ...core.errors import ActionError, NotNow, OnlyAPicture, UsageError, WebThinkerError
from ...core.evidence import Page
from ...core.ownership import protect_home
from ..reading.documents import file_bytes, local_path
from ..reading.recordings.errors import NoFrames
from ..reading.recordings.files import is_recording_file
from ..reading.secrets.masking import has_masks
from ..scope import Scope
from ..terms import terms
from .base import Hit
from .corpus_folder import Entry, Folder, read_admitted
from .corpus_index import (
    FORMAT,
    SCHEMA,
    Catalog,
    current_catalog,
    erase_removed,
    index_path,
    lock_of,
    note_change,
    page_in,
    readers_stamp,
    recognition_of,
    shown_path,
)
from .corpus_problems import Problem, problems_in, warn_of
from .corpus_search import Search
from .corpus_writing import add_document, add_problem, remove_file

log = logging.getLogger(__name__)

SECONDS_PER_COMMIT = 1
RESCAN_SECONDS = 30
FILES_WORTH_A_WAIT = 500
"""With more, a search does not wait for the look for changes. A run still begins with one."""
NAMED_TO_THE_MODEL = 5
KINDS = "PDF, Office, OpenDocument, RTF, EPUB, mail, notebooks, code, CSV, JSON, HTML, Markdown and plain text"


class Document(NamedTuple):
    """A file that was read. `pages` is 0 where its format has none, and `unread` says what of it is not in its text."""

    path: str
    url: str
    title: str
    date: str
    chars: int
    pages: int
    unread: str


class Listing(NamedTuple):
    documents: list[Document]
    """In the order of their paths."""
    skipped: list[Problem]
    """The files of which nothing was read. Documents come before the pictures and programs among them."""


class Corpus:
    def __init__(self, folder: Path, home: Path, speech_model: str | None = None) -> None:
        if not folder.is_dir():
            problem = "does not exist"
            if folder.exists():
                problem = "is not a folder"
            raise UsageError(f"The corpus {folder} {problem}. Give --corpus the folder that holds your documents.")
        self.name = str(folder)
        self._folder = Folder(folder, home)
        self._root = self._folder.root
        self.url = self._root.as_uri()
        self._index = index_path(home, self._root)
        self.recognition = replace(recognition_of(self._index), speech_model=speech_model)
        self._readers = readers_stamp()
        self._postponed: dict[bytes, str] = {}
        """The stamps of files that are not at fault. They are not stored, so the next process tries again."""
        self._home = home
        self._scanned: float | None = None
        self._files = 0
        self._rescan = threading.Thread()
        self._catalog: Catalog | None = None
        self._told: list[Problem] | None = None
        self._unread: list[tuple[Problem, list[str]]] = []
        """Each with the terms of its path, as of the last scan."""

    async def search(self, query: str, limit: int, intent: str = "", scope: Scope | None = None) -> list[Hit]:
        """The best documents with their pages, and then the other matches without."""
        return await in_thread(self._search, query, limit, intent, scope or Scope())

    async def open(self, target: str) -> Page:
        """`target` is a file: address, or a path from the corpus's folder."""
        return await in_thread(self._open, target)

    async def has(self, target: str) -> bool:
        try:
            await in_thread(self._find, target)
        except ActionError:
            return False
        return True

    async def listing(self) -> Listing:
        """What the corpus holds. It comes from the index, so no document is opened."""
        return await in_thread(self._listing)

    async def load(self, target: str) -> tuple[str, bytes]:
        """The address and the bytes of a file that `open` would accept, or of a picture."""
        path = await in_thread(self._find, target)
        return path.as_uri(), await in_thread(self._unmasked_bytes, path)

    async def recording(self, target: str) -> Path:
        """For its frames. A recording may be too large to load."""
        path = await in_thread(self._find, target)
        if not await in_thread(is_recording_file, path):
            raise NoFrames("it is no video")
        return path

    async def unreadable(self, query: str, among: Container[str] | None = None) -> list[Problem]:
        """A few files that are not or only partly read, those that the query names first."""
        wanted = set(terms(query))

        def likeliest() -> list[Problem]:
            if self._scanned is None:
                self._catch_up()
            unread = [each for each in self._unread if among is None or each[0].path in among]
            # The search has covered most of a partly read file, so its gap matters only if the query names it.
            unread = [(problem, name) for problem, name in unread if not problem.partly or wanted.intersection(name)]
            named = nlargest(NAMED_TO_THE_MODEL, unread, key=lambda each: len(wanted.intersection(each[1])))
            return [problem for problem, _ in named]

        return await in_thread(likeliest)

    def expire(self) -> None:
        """The next search looks for changed files, however recent the last look was."""
        if self._scanned is not None:
            self._scanned -= RESCAN_SECONDS

    def refresh(self) -> Iterator[None]:
        """Index what changed and tell the user what is not read. It pauses often, so that it can be interrupted."""
        yield from self._index_changes()
        self._report()

    def _index_changes(self) -> Iterator[None]:
        protect_home(self._home)
        with self._connect():
            pass
        asked = time.monotonic()
        lock = lock_of(self._index)
        # Runs that waited in their threads could leave none for the run that holds the lock.
        while not _taken(lock):
            yield
        with ExitStack() as cleanup:
            cleanup.callback(lock.release)
            if self._scanned is not None and self._scanned > asked:
                return  # another run has just done it
            with self._connect() as db:
                db.execute("insert or ignore into about values ('folder', ?)", (os.fsencode(self._root),))
                known = dict(db.execute("select path, stamp from files")) | self._postponed
            present = {
                path: Entry(f"{self._readers} {stamp}", problem) for path, (stamp, problem) in self._folder.entries()
            }
            stamps = {path: entry.stamp for path, entry in present.items()}
            changed = deque(path for path in sorted(known | stamps) if known.get(path) != stamps.get(path))
            if changed:
                log.info("Indexing %d changed file(s) in %s", len(changed), self.name)
            while changed:
                pause = time.monotonic() + SECONDS_PER_COMMIT
                # A scan takes minutes, so the index is not held while files are read.
                readings: dict[bytes, Page | str | None] = {}
                while changed and time.monotonic() < pause:
                    path = changed.popleft()
                    readings[path] = self._reading(path, present.get(path))
                self._write(readings, stamps)
                yield
            with self._connect() as db:
                erase_removed(db)
                self._unread = [(each, terms(each.path)) for each in problems_in(db)]
            self._files = len(present)
            self._scanned = time.monotonic()

    def _connect(self) -> AbstractContextManager[sqlite3.Connection]:
        return connect(self._index, FORMAT, SCHEMA)

    def _reading(self, path: bytes, entry: Entry | None) -> Page | str | None:
        """The file's page, or why it has none, or None if the file is gone."""
        self._postponed.pop(path, None)
        if entry is None:
            return None
        if entry.problem:
            return entry.problem
        try:
            page = self._read_file(path)
        except ActionError as error:
            if isinstance(error, NotNow):
                self._postponed[path] = entry.stamp
            return str(error)
        if page.text.strip():
            return page
        if page.needs_scripts:
            return "it has no text without its scripts"
        return "it has no text"

    def _write(self, readings: dict[bytes, Page | str | None], stamps: dict[bytes, str]) -> None:
        unrecognised = [path for path, page in readings.items() if not (isinstance(page, Page) and page.recognised)]
        self.recognition.forget((self._root / os.fsdecode(path)).as_uri() for path in unrecognised)
        with self._connect() as db:
            for path, reading in readings.items():
                remove_file(db, path)
                if isinstance(reading, Page):
                    add_document(db, path, stamps[path], reading)
                elif path in self._postponed:
                    add_problem(db, path, "", str(reading))
                elif reading is not None:
                    add_problem(db, path, stamps[path], reading)
            note_change(db)

    def _read_file(self, path: bytes) -> Page:
        return replace(read_admitted(self._root / os.fsdecode(path), self.recognition), path=shown_path(path))

    def _unmasked_bytes(self, file: Path) -> bytes:
        """A vision model would see in a picture what is masked in its text."""
        with suppress(OnlyAPicture):
            if has_masks(self._open(file.as_uri())):
                raise ActionError("it holds passwords or keys, so only its masked text can be read")
        return file_bytes(file)

    def _listing(self) -> Listing:
        self._keep_in_step()
        with self._connect() as db:
            self._catalog = catalog = current_catalog(db, self._catalog)
        documents = [Document._make(record[: len(Document._fields)]) for record in catalog.records.values()]
        return Listing(sorted(documents), [problem for problem, _ in self._unread if not problem.partly])

    def _report(self) -> None:
        self._told = [problem for problem, _ in self._unread]
        warn_of(self._told)
        with self._connect() as db:
            if not db.execute("select 1 from files where page is not null").fetchone():
                log.warning("%s has no readable document. These are read: %s", self.name, KINDS)

    def _catch_up(self) -> None:
        list(self._index_changes())
        if [problem for problem, _ in self._unread] != self._told:
            self._report()

    def _keep_in_step(self) -> None:
        def in_the_background() -> None:
            with suppress(WebThinkerError):  # the next run's own scan will say what is wrong
                self._catch_up()

        if not self._index.exists():  # the user has deleted it
            self._scanned = None
            self._files = 0
        if self._scanned is not None and time.monotonic() - self._scanned < RESCAN_SECONDS:
            return
        if self._files <= FILES_WORTH_A_WAIT:
            self._catch_up()
        elif not self._rescan.is_alive():
            self._rescan = rescan = threading.Thread(target=in_the_background, daemon=True)
            rescan.start()

    def _search(self, query: str, limit: int, intent: str, scope: Scope) -> list[Hit]:
        self._keep_in_step()
        with self._connect() as db:
            db.execute("begin")  # one view of the index, whatever is written meanwhile
            self._catalog = catalog = current_catalog(db, self._catalog)
            return Search(db, catalog, scope).hits(query, limit, intent)

    def _open(self, target: str) -> Page:
        """From the index while the file is unchanged, since a long PDF takes seconds to read."""
        file = self._find(target)
        path = os.fsencode(file.relative_to(self._root))
        if entry := self._folder.entry(file):
            with self._connect() as db:
                query = "select id from files where path = ? and stamp = ? and page is not null"
                for (known,) in db.execute(query, (path, f"{self._readers} {entry.stamp}")).fetchall():
                    return page_in(db, known)
        return self._read_file(path)

    def _find(self, target: str) -> Path:
        try:
            return next(guess.resolve() for guess in self._guesses(target) if self._folder.holds(guess))
        except (StopIteration, OSError, ValueError, RuntimeError):
            raise ActionError("it is not a document of the corpus") from None

    def _guesses(self, target: str) -> Iterator[Path]:
        """Links are often written without the suffix, to a folder, from the corpus's top, or by a note's name alone."""
        written = Path(target)
        if target.startswith("file:"):
            written = local_path(target)
        for path in (self._root / written, self._root / written.relative_to(written.anchor)):
            yield from (path, Path(f"{path}.md"), path / "index.html", path / "README.md")
        with self._connect() as db:
            paths = [Path(os.fsdecode(path)) for (path,) in db.execute("select path from files")]
        named = [path for path in paths if path.name.casefold() == written.name.casefold()]
        if len(named) == 1:
            yield self._root / named[0]


def _taken(lock: FileLock) -> bool:
    try:
        return bool(lock.acquire(timeout=0.02, poll_interval=0.01))
    except Timeout:
        return False
