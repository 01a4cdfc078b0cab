"""What every page store does. Each page knows who uses it, so that it can go when the last of them does."""

import asyncio
import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from weakref import WeakValueDictionary

from ...core.errors import WebThinkerError
from ...core.evidence import Page, Passage, PassageRef
from ..page_caches import RecentPages

RECENT_BYTES = 40_000_000
REPORT_BYTES = 300_000_000
"""Memory for the pages used last, and for those that reports are written from."""
NO_THREAD = ""
"""The user of pages that were read without a checkpointer. Nothing refers to them once the call has returned."""


def run_user(run_id: str) -> str:
    return f"run:{run_id}"


def thread_user(thread_id: object) -> str:
    """Name the user of pages for a thread in a checkpointer that is not ours."""
    if thread_id is None:
        return NO_THREAD
    return f"thread:{thread_id}"


class PageStore(ABC):
    def __init__(self) -> None:
        self._live: WeakValueDictionary[str, Page] = WeakValueDictionary()
        self._recent = RecentPages(RECENT_BYTES)
        self._of_reports = RecentPages(REPORT_BYTES)

    async def put(self, pages: Sequence[Page], user: str) -> None:
        def write() -> None:
            self._write({page.hash: zlib.compress(page.to_json().encode(), 1) for page in pages}, user)
            for page in pages:
                self._recent.add(page.hash, self._live.setdefault(page.hash, page))

        await asyncio.to_thread(write)

    async def get(self, hashes: Iterable[str], *, for_report: bool = False) -> dict[str, Page]:
        """A report asks for all its pages again for each section, so they are kept apart, the first of them longest."""

        def get() -> dict[str, Page]:
            # All that is in memory is held before anything is loaded, which could push it out.
            held = {key: self._live.get(key) for key in hashes}
            pages = {key: self.page(key) for key in held}
            if for_report:
                for key in reversed(pages):
                    self._of_reports.add(key, pages[key])
            return pages

        return await asyncio.to_thread(get)

    async def has(self, page: Page) -> bool:
        return await asyncio.to_thread(self._read, page.hash) is not None

    def page(self, key: str) -> Page:
        """Load a page. This blocks, as `passage` does."""
        page = self._live.get(key) or self._live.setdefault(key, self._unpack(key))
        self._recent.add(key, page)
        return page

    def passage(self, ref: PassageRef) -> Passage:
        return Passage(self.page(ref["page"]), ref["start"], ref["end"], ref["heading"])

    async def release(self, user: str, before: float = math.inf) -> list[str] | None:
        """Of the pages that `user` last stored before that time, deletes those that nobody else uses.

        Returns their addresses, or None if it had no page at all.
        """

        def release() -> list[str] | None:
            deleted = self._release(user, before)
            if deleted is None:
                return None
            return [Page.from_json(zlib.decompress(packed)).url for packed in deleted]

        for cache in (self._live, self._recent, self._of_reports):
            cache.clear()
        return await asyncio.to_thread(release)

    def _unpack(self, key: str) -> Page:
        if (packed := self._read(key)) is None:
            raise WebThinkerError("A page of this run is not stored. Use the --home or --database that it began with.")
        page = Page.from_json(zlib.decompress(packed))
        vars(page)["hash"] = key  # Otherwise the page would be serialised again to find its hash.
        return page

    @abstractmethod
    def _write(self, pages: dict[str, bytes], user: str) -> None: ...

    @abstractmethod
    def _read(self, key: str) -> bytes | None: ...

    @abstractmethod
    def _release(self, user: str, before: float) -> list[bytes] | None: ...
