"""Recognise a scan or a recording piece by piece. Each piece is stored as it ends, so a kill loses at most one."""

import json
import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from ...core.blocking import check_cancelled
from ...core.database import connect
from ...core.errors import ActionError
from .isolation import Allowance, Isolation
from .secrets.credentials import in_document

log = logging.getLogger(__name__)

FORMAT = 1
SCHEMA = "create table if not exists pieces (url text, digest text, piece text, value text, primary key (url, piece))"
SECONDS_BETWEEN_NOTICES = 5
NOT_YET = "not recognised yet (open it to go on)"
"""A page whose `unread` says this is read again when it is next opened."""


class Job(NamedTuple):
    """The work on one document."""

    url: str
    digest: str
    """Changes with the document's bytes and with the model that recognises them."""
    pieces: Sequence[Any]
    """Such as the numbers of pages. Each is a JSON value."""
    function: Callable[..., Any]
    """Called in an isolated process with `arguments` and then a piece. It returns a JSON value."""
    arguments: tuple[object, ...]
    text_of: Callable[[Any], str]
    """The words in what `function` returned."""
    allowance: Allowance
    """For each piece."""
    doing: str
    """For the user, as in "Recognising"."""


@dataclass(frozen=True)
class Recognition:
    file: Path | None = None
    """Where the pieces are stored."""
    max_new_pieces: int | None = None
    """For each document. A search cannot wait for a long one, and opening it goes on from there."""
    speech_model: str | None = None

    def results(self, job: Job) -> Iterator[Any | ActionError | None]:
        """Yield each piece's value, or the error that it met, or None if it is past `max_new_pieces`."""
        stored = self._stored(job)
        name = PurePosixPath(unquote(urlsplit(job.url).path)).name or job.url
        next_notice = 0.0
        new = 0
        with Isolation() as isolation:
            for done, piece in enumerate(job.pieces):
                check_cancelled()
                if (key := json.dumps(piece)) in stored:
                    yield json.loads(stored[key])
                    continue
                if new == self.max_new_pieces:
                    yield None
                    continue
                new += 1
                if time.monotonic() >= next_notice:
                    log.info("%s %s: %d%%", job.doing, name, 100 * done // len(job.pieces))
                    next_notice = time.monotonic() + SECONDS_BETWEEN_NOTICES
                try:
                    value = isolation.call(job.function, *job.arguments, piece, allowance=job.allowance)
                except ActionError as error:
                    yield error
                    continue
                written = json.dumps(value)
                self._store(job, key, written, job.text_of(value))
                yield json.loads(written)

    def forget(self, urls: Iterable[str]) -> None:
        """Erase what was recognised in these documents and in their attachments."""
        if self.file and self.file.exists():
            with _connect(self.file) as db:
                query = "delete from pieces where url = ?1 or (url > ?1 || '/' and url < ?1 || '0')"
                db.executemany(query, [(url.partition("#")[0],) for url in urls])

    def _stored(self, job: Job) -> dict[str, str]:
        if not (self.file and self.file.exists()):
            return {}
        with _connect(self.file) as db:
            db.execute("delete from pieces where url = ? and digest != ?", (job.url, job.digest))
            return dict(db.execute("select piece, value from pieces where url = ?", (job.url,)))

    def _store(self, job: Job, key: str, value: str, text: str) -> None:
        # A local file's secrets are masked only when all its text is there, so a piece that holds one is not kept.
        if not self.file or (job.url.startswith("file:") and in_document(PurePosixPath(unquote(job.url)), text)):
            return
        with _connect(self.file) as db:
            db.execute("replace into pieces values (?, ?, ?, ?)", (job.url, job.digest, key, value))


@contextmanager
def _connect(file: Path) -> Iterator[sqlite3.Connection]:
    with connect(file, FORMAT, SCHEMA) as db:
        db.execute("pragma secure_delete = on")
        yield db


def cached_in(home: Path, speech_model: str | None = None) -> Recognition:
    """For whatever is not in a corpus, whose pieces are stored beside its index."""
    return Recognition(home / "cache" / f"recognised-v{FORMAT}.sqlite", speech_model=speech_model)


UNSTORED = Recognition()
