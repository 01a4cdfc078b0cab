"""From a key to a stretch of a page. It leads only to what a run cites or a collection holds."""

import asyncio
import hashlib
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from fastapi import HTTPException

from ....core.entries import Entry
from ....core.evidence import Input, Page, Passage, PassageRef
from ....core.transcript import Transcript
from ....runs.hosting import Host
from ....runs.record import Record
from ....tools.collections.files import files_of
from ....tools.collections.store import Collections
from ....tools.computing.tables import places_in
from ....tools.computing.typed import quoted
from ....tools.reading.documents import local_path
from ....tools.reading.secrets.masking import masked
from ....tools.scope import Scope
from .cited import Cited, cited_in, passage_of
from .originals import Reach, as_it_is_now

MAX_REMEMBERED = 1000
NOT_CITED = "This run cites no such source. Reload the page."


class Evidence(NamedTuple):
    quote: Passage
    reach: Reach


class Finder:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._store = host.runs.store
        self._known: dict[tuple[str, str, str], PassageRef] = {}
        """By run, time of its creation and key. To read a run again for each page's image would be slow."""

    async def key_of(self, run_id: str, url: str, claim: str, quote: str, page: int | None) -> str:
        """The page describes a citation as it shows it. That is only compared, and never opened."""
        record = await self._host.runs.open(run_id)
        for cited in await self._cited(record):
            if cited.is_shown_as(url, claim, quote, page):
                self._remember(record, cited.key, cited.quote)
                return cited.key
        raise HTTPException(404, NOT_CITED)

    async def find(self, run_id: str, key: str) -> Evidence:
        record = await self._host.runs.open(run_id)
        quote = await self._passage(record, key)
        return Evidence(await asyncio.to_thread(_without_secrets, quote), self._reach(record))

    async def find_in_collection(self, collection_id: str, key: str) -> Evidence:
        settings = self._host.settings
        collection = await asyncio.to_thread(Collections(settings.folder).get, collection_id)
        for path, file in (await asyncio.to_thread(files_of, collection)).items():
            if key_of_path(path) == key:
                now = datetime.now().astimezone()
                reach = Reach(settings, [], now, now)
                return Evidence(Passage(await as_it_is_now(file.as_uri(), reach), 0, 0), reach)
        raise HTTPException(404, "The collection has no such file. It may have been deleted.")

    async def _passage(self, record: Record, key: str) -> Passage:
        """The key KEY.2 stands for the third input of the computation KEY."""
        if ref := self._known.get((record.run_id, record.created, key)):
            return await asyncio.to_thread(self._store.passage, ref)
        computation, _, place = key.rpartition(".")
        if computation:
            inputs = (await self._passage(record, computation)).page.inputs
            if place in map(str, range(len(inputs))):
                return await self._input(record, key, inputs[int(place)])
        else:
            for cited in await self._cited(record):
                if cited.key == key:
                    return self._remember(record, key, cited.quote)
        raise HTTPException(404, NOT_CITED)

    async def _input(self, record: Record, key: str, given: Input) -> Passage:
        transcript = Transcript(await self._entries(record))
        if passage := await asyncio.to_thread(passage_of, given, transcript.passages, self._store):
            return self._remember(record, key, passage)
        read = [page for outcome in reversed(transcript.outcomes) for page in outcome.get("pages", [])]
        for page in (await self._store.get(read)).values():
            if page.url == given.url and not page.snippet_only:
                return self._remember(record, key, await asyncio.to_thread(_table_in, page, given))
        page = await as_it_is_now(given.url, self._reach(record))
        return await asyncio.to_thread(_table_in, page, given)

    async def _entries(self, record: Record) -> list[Entry]:
        # Without the shield, a client that leaves would also cancel the closing of the database.
        return (await asyncio.shield(self._host.runs.read(record))).transcript

    async def _cited(self, record: Record) -> list[Cited]:
        return await asyncio.to_thread(cited_in, await self._entries(record), self._store)

    def _remember(self, record: Record, key: str, quote: Passage) -> Passage:
        if len(self._known) >= MAX_REMEMBERED:
            del self._known[next(iter(self._known))]
        self._known[record.run_id, record.created, key] = quote.ref
        return quote

    def _reach(self, record: Record) -> Reach:
        """The web is reached as the server may reach it, and within the run's own domains too."""
        server = self._host.settings
        own = record.settings
        sites = [site for site in own.get("include_domain", ()) if Scope.of(server).has_domain(f"https://{site}/")]
        settings = replace(
            server,
            include_domain=tuple(sites) or server.include_domain,
            exclude_domain=(*server.exclude_domain, *own.get("exclude_domain", ())),
            speech_model=own.get("speech_model"),
        )
        folders = [Path(folder) for folder in (own.get("corpus"), server.corpus) if folder]
        return Reach(settings, folders, datetime.fromisoformat(record.created), record.last_active)


def key_of_path(path: str) -> str:
    return hashlib.sha256(ascii(path).encode()).hexdigest()[:24]


def _table_in(page: Page, given: Input) -> Passage:
    """Return the first line of the table that the input names."""
    for place in places_in(page):
        if place.spans and f"{quoted(place.name.rpartition('/')[2])[1:]} has" in given.text:
            start, end = place.spans[0]
            return Passage(page, start, start + len(page.text[start:end].partition("\n")[0]))
    return Passage(page, 0, 0)


@lru_cache(maxsize=2)
def _masked(page: Page) -> Page:
    return masked(page, local_path(page.url))


def _without_secrets(quote: Passage) -> Passage:
    """The first version stored a local file's text as it was, and no path with it."""
    page = quote.page
    if page.path or not page.url.startswith("file:"):
        return quote
    safe = _masked(page)
    if safe.text == page.text:
        return quote
    start = safe.text.find(quote.text)
    if start < 0:
        return Passage(safe, 0, 0)
    return Passage(safe, start, start + len(quote.text))
