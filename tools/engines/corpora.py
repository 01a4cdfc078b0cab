"""Several folders as one corpus. Each has an index of its own, and its name begins the paths of its documents."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from ...core.errors import ActionError
from ...core.evidence import Page
from ...core.settings import Settings
from ..collections.errors import Missing
from ..collections.names import folded
from ..collections.store import Collection, Collections
from ..reading.documents import local_path
from ..scope import Scope
from .base import Hit
from .corpus import NAMED_TO_THE_MODEL, Corpus, Listing
from .corpus_problems import Problem
from .corpus_search import MAX_OPENED_CHARS

log = logging.getLogger(__name__)


class Member(NamedTuple):
    prefix: str
    """Its name, and a slash."""
    corpus: Corpus

    def page(self, page: Page) -> Page:
        return replace(page, path=self.prefix + page.path)

    def hit(self, hit: Hit) -> Hit:
        return replace(hit, path=self.prefix + hit.path, page=hit.page and self.page(hit.page))

    def problem(self, problem: Problem) -> Problem:
        return problem._replace(path=self.prefix + problem.path)

    def own(self, paths: frozenset[str] | None) -> frozenset[str] | None:
        """Those of the paths that are this member's, as its own index knows them."""
        if paths is None:
            return None
        return frozenset(path.removeprefix(self.prefix) for path in paths if path.startswith(self.prefix))


class Corpora:
    """It has the methods of a Corpus. A collection may be renamed or deleted while it is in use."""

    name = "The collections"

    def __init__(
        self, collections: Collections, chosen: Sequence[str], folder: Path | None, speech_model: str | None = None
    ) -> None:
        self._speech_model = speech_model
        self.url = collections.folder.as_uri()
        self._collections = collections
        self._ids = list(dict.fromkeys(map(collections.id_of, chosen)))
        self._corpora: dict[str, Corpus] = {}
        self._of_folder: Member | None = None
        if folder:
            self._of_folder = Member(f"{folder.name or 'corpus'}/", Corpus(folder, collections.home, speech_model))

    async def search(self, query: str, limit: int, intent: str = "", scope: Scope | None = None) -> list[Hit]:
        """Scores of two indexes cannot be compared, so the members take turns. The ranker then judges the passages."""
        scope = scope or Scope()

        async def hits_in(member: Member) -> list[Hit]:
            hits = await member.corpus.search(query, limit, intent, replace(scope, paths=member.own(scope.paths)))
            return [member.hit(hit) for hit in hits]

        found = await asyncio.gather(*map(hits_in, await asyncio.to_thread(self._members)))
        hits: list[Hit] = []
        chars = 0
        for turn, row in enumerate(zip_longest(*found)):
            for hit in filter(None, row):
                if turn and chars >= MAX_OPENED_CHARS:
                    hit = replace(hit, page=None, snippet="")
                if hit.page:
                    chars += len(hit.page.text)
                hits.append(hit)
        return sorted(hits, key=lambda hit: hit.is_only_named)

    async def open(self, target: str) -> Page:
        member, own_target = await self._holder_of(target)
        return member.page(await member.corpus.open(own_target))

    async def load(self, target: str) -> tuple[str, bytes]:
        member, own_target = await self._holder_of(target)
        return await member.corpus.load(own_target)

    async def recording(self, target: str) -> Path:
        member, own_target = await self._holder_of(target)
        return await member.corpus.recording(own_target)

    async def listing(self) -> Listing:
        whole = Listing([], [])
        for member in await asyncio.to_thread(self._members):
            listing = await member.corpus.listing()
            whole.documents.extend(each._replace(path=member.prefix + each.path) for each in listing.documents)
            whole.skipped.extend(map(member.problem, listing.skipped))
        whole.documents.sort()
        return whole

    async def unreadable(self, query: str, among: frozenset[str] | None = None) -> list[Problem]:
        found = []
        for member in await asyncio.to_thread(self._members):
            found.append([*map(member.problem, await member.corpus.unreadable(query, member.own(among)))])
        return [problem for row in zip_longest(*found) for problem in row if problem][:NAMED_TO_THE_MODEL]

    def expire(self) -> None:
        for member in self._members():
            member.corpus.expire()

    def refresh(self) -> Iterator[None]:
        if gone := len(self._ids) - len(self._present()):
            log.warning(
                "%d of this run's collections are not searched: they were deleted, or are in another home", gone
            )
        for member in self._members():
            yield from member.corpus.refresh()

    def _present(self) -> list[Collection]:
        present = []
        for collection_id in self._ids:
            with suppress(Missing):
                present.append(self._collections.get(collection_id))
        return present

    def _members(self) -> list[Member]:
        members = []
        for collection in self._present():
            if collection.id not in self._corpora:
                self._corpora[collection.id] = corpus_of_collection(
                    collection, self._collections.home, self._speech_model
                )
            members.append(Member(f"{collection.name}/", self._corpora[collection.id]))
        if member := self._of_folder:
            while folded(member.prefix) in [folded(each.prefix) for each in members]:
                member = member._replace(prefix=f"{member.prefix[:-1]} folder/")
            members.append(member)
        return members

    async def _holder_of(self, target: str) -> tuple[Member, str]:
        """The member that has the document, and the document's name there."""
        members = await asyncio.to_thread(self._members)
        written = target.removeprefix("./").lstrip("/")
        for member in members:
            if target.startswith("file:") and local_path(target).is_relative_to(local_path(member.corpus.url)):
                return member, target
            first, slash, rest = written.partition("/")
            if folded(first + slash) == folded(member.prefix):
                return member, rest
        holders = [member for member in members if await member.corpus.has(target)]
        if len(holders) > 1:
            names = "; ".join(member.prefix for member in holders)
            raise ActionError(f"several collections have such a document. Begin its path with one of: {names}")
        if not holders:
            raise ActionError("it is not a document of the corpus")
        return holders[0], target


def corpus_of_collection(collection: Collection, home: Path, speech_model: str | None = None) -> Corpus:
    corpus = Corpus(collection.files, home, speech_model)
    corpus.name = collection.name  # Messages reach the page's users, who know no folder of the server.
    return corpus


def corpus_for(settings: Settings) -> Corpus | Corpora | None:
    """All the documents that a run with these settings may read."""
    if settings.collection:
        return Corpora(Collections(settings.folder), settings.collection, settings.corpus, settings.speech_model)
    if settings.corpus:
        return Corpus(settings.corpus, settings.folder, settings.speech_model)
    return None
