"""A tape of searches and pages, so that every method, and every later run, meets the same web."""

import asyncio
import hashlib
import json
import zlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from ..core.database import connect
from ..core.errors import ActionError, OnlyAPicture, StorageError, UsageError
from ..core.evidence import Page
from ..core.forms import Outgoing
from ..core.settings import Settings
from ..tools.browser import Browser
from ..tools.browser.holding import NOT_APPROVED, Answers
from ..tools.engines.base import Hit
from ..tools.engines.merging import Found
from ..tools.fetching import Download, Fetcher, Refused
from ..tools.library import Library
from .folder import Journal

FORMAT = 1
SCHEMA = "create table if not exists replies (key text primary key, about text, body blob)"
FAILURES = {kind.__name__: kind for kind in (Refused, OnlyAPicture, ActionError)}
NOT_ON_TAPE = "not on the tape"
Reply = tuple[dict[str, Any], bytes]


class Tape:
    def __init__(self, path: Path, replay: bool) -> None:
        if replay and not path.is_file():
            raise UsageError(f"There is no tape {path}. Record one first, with --tape and without --replay.")
        self._path = path
        self._replay = replay
        self._asking: dict[str, asyncio.Lock] = {}
        self._missed: Journal | None = None

    def open(self, missed: Journal) -> None:
        """Call this once the folder of results is claimed, as the tape may lie in it. `missed` keeps what it lacks."""
        try:
            self._get("")
        except StorageError as error:
            raise UsageError(f"{self._path} cannot be a tape ({error.__cause__}). Give --tape another file.") from error
        self._missed = missed

    @property
    def misses(self) -> int:
        return len(self._missed.rows) if self._missed else 0

    async def reply(self, request: Sequence[object], live: Callable[[], Awaitable[Reply]]) -> Reply:
        """A failure is kept too. A refusal or a failed search is tried again while recording."""
        key = hashlib.sha256(json.dumps(request).encode()).hexdigest()  # an address may hold a password
        async with self._asking.setdefault(key, asyncio.Lock()):
            kept = await asyncio.to_thread(self._get, key)
            if self._replay and not kept:
                if self._missed:
                    self._missed.add(key, request[0])
                raise ActionError(f"it is {NOT_ON_TAPE}")
            if not kept or (not self._replay and kept[0].get("passing")):
                kept = await _outcome(live, passing=request[0] == "search")
                await asyncio.to_thread(self._put, key, kept)
        if "failure" in kept[0]:
            raise FAILURES[kept[0]["failure"]](kept[0]["reason"])
        return kept

    def _get(self, key: str) -> Reply | None:
        with connect(self._path, FORMAT, SCHEMA) as db:
            row = db.execute("select about, body from replies where key = ?", (key,)).fetchone()
        if not row:
            return None
        return json.loads(row[0]), zlib.decompress(row[1])

    def _put(self, key: str, reply: Reply) -> None:
        with connect(self._path, FORMAT, SCHEMA) as db:
            db.execute("replace into replies values (?, ?, ?)", (key, json.dumps(reply[0]), zlib.compress(reply[1])))


async def _outcome(live: Callable[[], Awaitable[Reply]], passing: bool) -> Reply:
    try:
        return await live()
    except ActionError as error:
        name = next(name for name, kind in FAILURES.items() if isinstance(error, kind))
        return {"failure": name, "reason": str(error), "passing": passing or isinstance(error, Refused)}, b""


class _Browser(Browser):
    def __init__(self, settings: Settings, fetcher: Fetcher, tape: Tape) -> None:
        super().__init__(settings, fetcher)
        self._tape = tape

    async def render(self, url: str, pressed: Sequence[str] = ()) -> Page:
        async def live() -> Reply:
            return {}, (await Browser.render(self, url, pressed)).to_json().encode()

        return Page.from_json((await self._tape.reply(["render", url, *pressed], live))[1])

    async def attempt(
        self, url: str, steps: Sequence[str], answers: Answers = ()
    ) -> tuple[Page | None, list[Outgoing]]:
        """What a form holds back is not kept, since an evaluation has nobody to approve it."""

        async def live() -> Reply:
            page, _ = await Browser.attempt(self, url, steps)
            if not page:
                raise ActionError(NOT_APPROVED)
            return {}, page.to_json().encode()

        return Page.from_json((await self._tape.reply(["fill", url, *steps], live))[1]), []


@dataclass(frozen=True, kw_only=True)
class _Library(Library):
    tape: Tape

    async def search(self, query: str, limit: int, intent: str = "") -> Found:
        async def live() -> Reply:
            hits, failures, named = await Library.search(self, query, limit, intent)
            rows = [vars(hit) | {"page": hit.page and hit.page.to_json()} for hit in hits]
            return {"failures": failures, "named": [*map(vars, named)]}, json.dumps(rows).encode()

        if not self.web:
            return await super().search(query, limit, intent)
        # Only a corpus is told the intent.
        request = ["search", " ".join(query.casefold().split()), limit, intent if self.corpus else None]
        if self.place.name:
            request.append(self.place.name)
        about, body = await self.tape.reply(request, live)
        hits = [Hit(**row | {"page": row["page"] and Page.from_json(row["page"])}) for row in json.loads(body)]
        named = [Hit(**row) for row in about.get("named", [])]
        return Found([hit for hit in hits if self.scope.has_address(hit.url)], about["failures"], named)

    async def _download(self, url: str, seconds: float) -> Download:
        async def live() -> Reply:
            # Nothing goes on in the background, or a replay would differ from its recording.
            got = await Library._download(replace(self, late=None), url, seconds)
            return {"url": got.url, "content_type": got.content_type, "charset": got.charset}, got.body

        if not self.scope.has_address(url):
            return await super()._download(url, seconds)  # which refuses it
        # The time limit is part of the key, as a page that is too slow for a search may still be opened.
        about, body = await self.tape.reply(["download", url, seconds], live)
        return Download(body=body, **about)


def taped(library: Library, settings: Settings, tape: Tape) -> Library:
    library = replace(library, browser=_Browser(settings, library.fetcher, tape))
    return _Library(**{each.name: getattr(library, each.name) for each in fields(library)}, tape=tape)
