"""Everything a run can search and open: its engines, its corpus and the web."""

import asyncio
import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from langchain_core.retrievers import BaseRetriever

from ..core.blocking import in_thread
from ..core.errors import ActionError
from ..core.evidence import Page
from ..core.settings import Settings
from .browser import Browser
from .engines.base import Engine, Hit
from .engines.choosing import web_engines
from .engines.corpora import Corpora, corpus_for
from .engines.corpus import Corpus
from .engines.merging import Found, search_all
from .engines.retriever import Retriever
from .fetching import Download, Fetcher, Refused
from .fetching.deadline import Deadline
from .fetching.errors import LargeRecording
from .fetching.late import StillLoading, download_or_defer, news_of
from .omissions import left_out_notes
from .ranking.ranker import Candidate
from .reading.documents import read_document
from .reading.html.bot_checks import BotCheck
from .reading.links import without_credentials
from .reading.recognition import Recognition, cached_in
from .reading.recordings.files import is_recording, need_media_extra
from .scope import Scope
from .within import Place

log = logging.getLogger(__name__)
PAGE_SECONDS = 30
RECORDING_SECONDS = 600
MAX_RECORDING_DOWNLOAD_BYTES = 500_000_000
# Beyond these limits, a result's snippet stands in for its page.
RESULT_SECONDS = 6
RENDERED_RESULT_SECONDS = 10
MAX_RESULT_BYTES = 4_000_000
MAX_PDF_RESULT_BYTES = 12_000_000
MAX_RESULT_CHARS = 1_000_000
MAX_PIECES_PER_OPENING = 30
"""So many pages of a scan on the web, or stretches of a recording, are recognised each time that it is opened."""
TOO_LARGE_A_RESULT = "it is too large to read within a search, but can be opened"
WEB_IS_CLOSED = "the web is closed, since private documents have been read"


class Results(NamedTuple):
    candidates: list[Candidate]
    notes: list[str]
    """A line for each engine that failed, and for what the user's domains and dates left out."""
    named: Sequence[Hit] = ()
    """The corpus's other matches, which were not opened."""


@dataclass(frozen=True)
class Library:
    web: Sequence[Engine]
    corpus: Corpus | Corpora | None
    fetcher: Fetcher
    browser: Browser
    scope: Scope
    recognition: Recognition
    private: bool = False
    closed: bool = False
    """Nothing may leave for the web."""
    downloads: set[str] | None = None
    """If given, the address of every download is added to it."""
    late: set[str] | None = None
    """If given, a slow download goes on in the background, and its address is in it until it is asked for again."""
    place: Place = field(default_factory=Place)
    """Where searches keep to."""

    def without_web(self) -> Self:
        return replace(self, web=(), closed=True)

    def keeping_to(self, place: Place) -> Self:
        place.narrow(self.scope)  # It refuses a site outside the user's domains before anything is sent.
        library = replace(self, place=place)
        if not place.asks_engines:
            library = replace(library, web=())
        if place.paths == frozenset():
            library = replace(library, corpus=None)
        return library

    def can_press(self, page: Page) -> bool:
        """Whether the browser could press a button on it. This blocks."""
        return not self.closed and page.url.startswith("http") and self.browser.is_usable()

    def late_news(self, addresses: Iterable[str]) -> dict[str, str]:
        """A line for each of these late downloads that has ended. This makes no request.

        The library serves many runs and does not know whose a download is, so each run keeps its own addresses.
        """
        news = {url: news_of(self.fetcher, url) for url in addresses}
        return {url: line for url, line in news.items() if line}

    async def prepare(self) -> None:
        if self.corpus:
            batches = self.corpus.refresh()
            while await in_thread(next, batches, "done") != "done":
                pass

    async def find(self, query: str, limit: int, intent: str = "") -> Results:
        """Search, read the results, and keep those that their own dates do not put outside the scope."""
        own, found = await asyncio.gather(self._own_page(), self.search(query, limit, intent))
        hits = [*own.hits, *(hit for hit in found.hits if hit.url not in [each.url for each in own.hits])]
        kept = []
        outside = []
        for candidate in await self.read_results(hits):
            page = candidate.page
            if self.scope.has_date(page.date):
                kept.append(candidate)
            else:
                outside.append(Hit(page.url, page.title, candidate.snippet, page.date, page))
        return Results(kept, [*own.failures, *found.failures, *left_out_notes(self.scope, outside)], found.named)

    async def _own_page(self) -> Found:
        """The page at the address that the search keeps to. It is read whole, and no engine need know it."""
        if self.closed or not self.place.opens:
            return Found([], [])
        try:
            page = await self.open(self.place.opens)
        except ActionError as error:
            return Found([], [f"Not read: {self.place.opens} ({error})."])
        return Found([Hit(page.url, page.title, "", page.date, page)], [])

    async def search(self, query: str, limit: int, intent: str = "") -> Found:
        engines = list(self.web)
        if self.corpus:
            engines.insert(0, self.corpus)
        scope = self.place.narrow(self.scope)
        merged = await search_all(engines, scope, query, limit, intent)
        hits = merged.hits
        # What lies outside the place was not asked for, so it is not missed.
        dropped = [hit for hit in merged.outside if hit.path or not self.place.name or scope.has_address(hit.url)]
        outside = []
        # Only as many are looked at as were asked for, since each is a download.
        for hit in await asyncio.gather(*map(self._with_own_date, dropped[:limit])):
            if scope.has_address(hit.url) and scope.has_date(hit.date):
                hits.append(hit)
            else:
                outside.append(hit)
        outside += dropped[limit:]
        return Found(hits, [*merged.failures, *self._left_out(outside, hits)], merged.named)

    async def _with_own_date(self, hit: Hit) -> Hit:
        """An engine's date may be that of a crawl or an upload, so the page is asked before it is left out for it."""
        if hit.page or hit.path or not self.scope.has_address(hit.url):
            return hit
        try:
            page = await self._read_in_search(hit.url)
        except ActionError:
            return hit
        if not page.date:
            return hit
        return replace(hit, date=page.date, page=page)

    def _left_out(self, outside: Sequence[Hit], kept: Sequence[Hit]) -> list[str]:
        """A document's title is private text. Only a context that sees the corpus in any case is told it."""
        sees_corpus = not self.private or self.closed or any(hit.url.startswith("file:") for hit in kept)
        if not sees_corpus:
            for note in left_out_notes(self.scope, [hit for hit in outside if hit.url.startswith("file:")]):
                log.warning("%s", note)
        return left_out_notes(self.scope, outside, name_files=sees_corpus)

    async def read_results(self, hits: Sequence[Hit]) -> list[Candidate]:
        """Also those that turn out to be dated outside the scope."""
        candidates = await asyncio.gather(*map(self._read_result, hits))
        return list({each.page.hash: each for each in candidates}.values())

    async def _read_result(self, hit: Hit) -> Candidate:
        try:
            page = hit.page or await self._read_in_search(hit.url)
        except ActionError as error:
            if isinstance(error, Refused):
                log.warning("Only the snippet of a result was read: %s", error)
            url = without_credentials(hit.url)
            page = Page(url, hit.title, hit.snippet, hit.date, snippet_only=True, unread=str(error))
        if hit.snippet and not page.text.strip():
            page = replace(page, text=hit.snippet, snippet_only=True, unread=page.unread or "it has no text")
        return Candidate(page, hit.snippet, hit.weight)

    async def open(self, target: str, pressed: Sequence[str] = ()) -> Page:
        if pressed and target.startswith("file:"):
            raise ActionError("the buttons of a local file cannot be pressed")
        if corpus := self._corpus_for(target):
            page = await corpus.open(target)
        elif pressed:
            page = await self.browser.render(target, pressed)
        else:
            page = await _read(await self._download_to_open(target), self.recognition)
            page = await self._with_scripts_run(page, target, math.inf)
        self.check_date(page)
        return page

    def check_date(self, page: Page) -> None:
        if not self.scope.has_date(page.date):
            raise ActionError(f"it is dated {page.date}, outside the dates that the user asked for")

    async def load(self, target: str) -> tuple[str, bytes]:
        """Its address, and its bytes as they are."""
        if corpus := self._corpus_for(target):
            return await corpus.load(target)
        download = await self._download(target, PAGE_SECONDS)
        return download.url, download.body

    async def load_recording(self, target: str) -> tuple[str, Path | bytes]:
        """Its address, and its file or its bytes."""
        if corpus := self._corpus_for(target):
            path = await corpus.recording(target)
            return path.as_uri(), path
        download = await self._download_to_open(target)
        return download.url, download.body

    def _corpus_for(self, target: str) -> Corpus | Corpora | None:
        """None for an address on the web, if that may be read."""
        if self.corpus and (target.startswith("file:") or "://" not in target):
            return self.corpus
        if self.closed:
            raise Refused(WEB_IS_CLOSED)
        return None

    async def _download_to_open(self, url: str) -> Download:
        """A recording that was asked for by name may be larger and take longer than a document."""
        try:
            return await self._download(url, PAGE_SECONDS)
        except LargeRecording:
            await in_thread(need_media_extra)
        log.info("Downloading the recording %s", without_credentials(url))
        download = await self.fetcher.fetch(url, Deadline(RECORDING_SECONDS), MAX_RECORDING_DOWNLOAD_BYTES)
        if self.downloads is not None:
            self.downloads.add(download.url)
        if not is_recording(download.body, PurePosixPath(urlsplit(download.url).path)):
            raise ActionError("it is too large for a document, and is no recording")
        return download

    async def _download(self, url: str, seconds: float) -> Download:
        # The addresses of late downloads are stored with the run, so one with a password is never among them.
        if self.late is None or url != without_credentials(url):
            download = await self.fetcher.download(url, seconds)
        else:
            self.late.discard(url)
            try:
                download = await download_or_defer(self.fetcher, url, seconds)
            except StillLoading:
                self.late.add(url)
                raise
        if self.downloads is not None:
            self.downloads.add(download.url)
        return download

    async def _read_in_search(self, url: str) -> Page:
        download = await self._download(url, RESULT_SECONDS)
        max_bytes = MAX_RESULT_BYTES
        if download.body.startswith(b"%PDF"):
            max_bytes = MAX_PDF_RESULT_BYTES
        # By size and not by time, since a reading cannot be called off.
        if len(download.body) > max_bytes:
            raise ActionError(TOO_LARGE_A_RESULT)
        page = await _read(download, replace(self.recognition, max_new_pieces=0))
        if len(page.text) > MAX_RESULT_CHARS:
            raise ActionError(TOO_LARGE_A_RESULT)
        return await self._with_scripts_run(page, url, RENDERED_RESULT_SECONDS)

    async def _with_scripts_run(self, page: Page, asked_url: str, seconds: float) -> Page:
        if not page.needs_scripts:
            return page
        _, mark, fragment = asked_url.partition("#")  # Some sites choose what to show by it.
        try:
            return await self.browser.within(seconds).render(page.url + mark + fragment)
        except BotCheck:
            raise
        except TimeoutError:
            problem = "it needs JavaScript, and took too long to show"
        except ActionError as error:
            problem = f"it needs JavaScript, and {error}"
        if page.text.strip() or page.links or page.forms:
            return replace(page, unread=problem)
        raise ActionError(problem)


async def _read(download: Download, recognition: Recognition) -> Page:
    return await in_thread(
        read_document, download.body, download.url, download.content_type, download.charset, recognition
    )


def open_library(settings: Settings, retriever: BaseRetriever | None = None) -> Library:
    corpus = corpus_for(settings)
    web: Sequence[Engine]
    if retriever:
        web = [Retriever(retriever)]
    else:
        web = web_engines(settings)
    fetcher = Fetcher(settings, web=bool(web))
    recognition = replace(cached_in(settings.folder, settings.speech_model), max_new_pieces=MAX_PIECES_PER_OPENING)
    is_private = settings.private is not False
    return Library(web, corpus, fetcher, Browser(settings, fetcher), Scope.of(settings), recognition, is_private)


def reading_library(settings: Settings) -> Library:
    """It opens addresses, whatever engines and corpus are configured."""
    fetcher = Fetcher(settings)
    recognition = cached_in(settings.folder, settings.speech_model)
    return Library((), None, fetcher, Browser(settings, fetcher), Scope.of(settings), recognition)
