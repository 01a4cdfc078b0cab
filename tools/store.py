"""Page text, kept once under its hash and outside the checkpoints."""

import asyncio
import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from ..core.database import connect
from ..core.errors import WebThinkerError
from ..core.evidence import Page, Passage, PassageRef

FORMAT = 1
SCHEMA = "create table if not exists pages (hash text primary key, page blob not null)"


class PageStore(Protocol):
    async def put(self, pages: Sequence[Page]) -> None: ...

    async def get(self, hashes: Iterable[str]) -> dict[str, Page]: ...


class SqlitePageStore:
    def __init__(self, home: Path) -> None:
        self._path = home / "pages.sqlite"
        self._load = lru_cache(maxsize=256)(self._read)

    async def put(self, pages: Sequence[Page]) -> None:
        await asyncio.to_thread(self._write, pages)

    async def get(self, hashes: Iterable[str]) -> dict[str, Page]:
        return await asyncio.to_thread(lambda: {key: self._load(key) for key in dict.fromkeys(hashes)})

    def _connect(self) -> AbstractContextManager[sqlite3.Connection]:
        return connect(self._path, FORMAT, SCHEMA)

    def _write(self, pages: Sequence[Page]) -> None:
        rows = [(page.hash, zlib.compress(page.to_json().encode(), 1)) for page in pages]
        with self._connect() as db:
            db.executemany("insert or ignore into pages values (?, ?)", rows)

    def _read(self, key: str) -> Page:
        with self._connect() as db:
            row = db.execute("select page from pages where hash = ?", (key,)).fetchone()
        if not row:
            raise WebThinkerError(f"A page of this run is not in {self._path}. Use the --home that the run began with.")
        return Page.from_json(zlib.decompress(row[0]))


async def load_passages(store: PageStore, refs: Sequence[PassageRef]) -> list[Passage]:
    pages = await store.get(ref["page"] for ref in refs)
    return [Passage(pages[ref["page"]], ref["start"], ref["end"], ref["heading"]) for ref in refs]
