"""Index collections in the background, and say how far that is."""

import asyncio
import contextvars
import logging
from collections import Counter
from collections.abc import AsyncIterator, Generator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from typing import Any, cast

from ...core.blocking import check_cancelled, in_thread
from ...core.errors import WebThinkerError
from ...core.settings import Settings
from ...tools.collections.contents import contents_version, file_statuses
from ...tools.collections.files import remove_abandoned
from ...tools.collections.store import Collection, Collections
from ...tools.engines.corpora import corpus_of_collection

log = logging.getLogger(__name__)
AT_A_TIME = 2
GATHERING_SECONDS = 0.3
"""Files that arrive together are indexed in one pass."""


@dataclass
class Work:
    task: asyncio.Task[None] = field(init=False)
    again: bool = True
    progress: str = ""
    """The latest line that a slow reader logged."""
    error: str = ""


_work: contextvars.ContextVar[Work] = contextvars.ContextVar("indexing")


class Progress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if (work := _work.get(None)) and record.levelno == logging.INFO and ".engines." not in record.name:
            work.progress = record.getMessage()


class Indexer:
    """The index itself records what is done, so a server that starts only needs to look at every collection."""

    def __init__(self, settings: Settings) -> None:
        self.collections = Collections(settings.folder)
        self._speech_model = settings.speech_model
        self._works: dict[str, Work] = {}
        self._paused: Counter[str] = Counter()
        self._counts: dict[str, tuple[str, dict[str, int]]] = {}
        self._taken_over: dict[str, str] = {}
        self._turns = asyncio.Semaphore(AT_A_TIME)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        progress = Progress()
        logging.getLogger("webthinker").addHandler(progress)
        try:
            for collection in await asyncio.to_thread(self.collections.all):
                await asyncio.to_thread(remove_abandoned, collection)
                self.wake(collection)
            yield
        finally:
            for collection_id in list(self._works):
                await self._stop(collection_id)
            logging.getLogger("webthinker").removeHandler(progress)

    def wake(self, collection: Collection) -> None:
        if self._paused[collection.id]:
            return
        if (work := self._works.get(collection.id)) and not work.task.done():
            work.again = True
            return
        work = self._works[collection.id] = Work()
        work.task = asyncio.create_task(self._keep_up(collection, work), context=contextvars.Context())

    @asynccontextmanager
    async def paused(self, collection: Collection) -> AsyncIterator[None]:
        """Otherwise a deletion would wait for a long recording to be heard to its end."""
        self._paused[collection.id] += 1
        try:
            await self._stop(collection.id)
            yield
        finally:
            self._paused[collection.id] -= 1
            self.wake(collection)

    async def summaries(self) -> list[dict[str, Any]]:
        """Files that wait with nobody at work were left by another server of this home, so they are taken over."""
        summaries = await asyncio.to_thread(lambda: [(each, self._summary(each)) for each in self.collections.all()])
        for collection, summary in summaries:
            work = self._works.get(collection.id)
            is_left = summary["waiting"] and not summary["error"] and (not work or work.task.done())
            if is_left and self._taken_over.get(collection.id) != summary["version"]:
                self._taken_over[collection.id] = summary["version"]
                self.wake(collection)
        return [summary for _, summary in summaries]

    def _summary(self, collection: Collection) -> dict[str, Any]:
        """This blocks."""
        work = self._works.get(collection.id) or Work()
        version = contents_version(collection, self.collections.home)
        summary = {"id": collection.id, "name": collection.name, "version": version}
        counted, counts = self._counts.get(collection.id, (None, {}))
        error = work.error
        if counted != version:
            try:
                statuses = file_statuses(collection, self.collections.home)
                counts = Counter[str](each.state for each in statuses)
                counts = {**counts, "files": len(statuses), "bytes": sum(each.bytes for each in statuses)}
                self._counts[collection.id] = version, counts
            except WebThinkerError as problem:
                error = str(problem)
        empty = dict.fromkeys(("files", "bytes", "waiting", "read", "partly", "unread"), 0)
        return summary | empty | counts | {"progress": work.progress, "error": error}

    async def _stop(self, collection_id: str) -> None:
        if work := self._works.pop(collection_id, None):
            work.task.cancel()
            await asyncio.wait([work.task])

    async def _keep_up(self, collection: Collection, work: Work) -> None:
        _work.set(work)
        while work.again:
            await asyncio.sleep(GATHERING_SECONDS)
            work.again = False
            work.error = ""
            try:
                async with self._turns:
                    await in_thread(self._index, collection, work)
            except Exception as error:
                work.error = str(error)
                log.warning("Indexing %s failed: %s", collection.name, error)

    def _index(self, collection: Collection, work: Work) -> None:
        if not any(collection.files.glob("*")):
            return  # It is new, or was deleted.
        corpus = corpus_of_collection(collection, self.collections.home, self._speech_model)
        batches = cast(Generator[None], corpus.refresh())
        with closing(batches):  # This frees the index's lock at once.
            for _ in batches:
                work.progress = ""
                check_cancelled()
