"""The file that a page was read from, if it may be shown and still says what was read."""

import asyncio
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Literal
from urllib.parse import unquote, urldefrag, urlsplit

from ....core.blocking import in_thread
from ....core.errors import ActionError
from ....core.evidence import Page
from ....core.settings import Settings
from ....tools.collections.store import Collections
from ....tools.engines.choosing import engine_names
from ....tools.engines.corpus import Corpus
from ....tools.engines.corpus_folder import Folder
from ....tools.fetching import Fetcher
from ....tools.reading.documents import local_path, read_document
from ....tools.reading.recognition import Recognition, cached_in
from ....tools.reading.secrets.masking import has_masks
from .sameness import says_the_same

Reason = Literal["changed", "gone", "masked", "unreachable"]
MAX_DOWNLOADS = 8
KEPT_SECONDS = 600
"""A download serves the requests for its pages so long, and is then deleted."""


class NoOriginal(Exception):
    def __init__(self, reason: Reason, detail: str = "") -> None:
        self.reason = reason
        self.detail = detail


@dataclass(frozen=True)
class Reach:
    """What may be opened, and when it was read."""

    settings: Settings
    folders: Sequence[Path]
    """Besides those of the collections."""
    began: datetime
    ended: datetime


@dataclass
class Originals:
    _checked: set[tuple[str, str]] = field(default_factory=set)
    """The hashes of pages, each with the stamp of a file that was found to match it."""
    _downloads: dict[tuple[str, Settings], asyncio.Task[Path]] = field(default_factory=dict)
    _folder: tempfile.TemporaryDirectory[str] | None = None

    async def file_of(self, page: Page, reach: Reach) -> Path:
        if page.url.startswith("file:"):
            return await self._local(page, reach)
        key = (page.hash, reach.settings)
        if key not in self._downloads:
            if len(self._downloads) >= MAX_DOWNLOADS:
                self._forget(next(iter(self._downloads)))
            self._downloads[key] = asyncio.create_task(self._download(page, reach.settings))
            asyncio.get_running_loop().call_later(KEPT_SECONDS, self._forget, key)
        try:
            return await asyncio.shield(self._downloads[key])
        except NoOriginal:
            self._forget(key)  # The site may answer the next time.
            raise

    async def _local(self, page: Page, reach: Reach) -> Path:
        if has_masks(page):
            raise NoOriginal("masked")
        file, folder = await asyncio.to_thread(_held, page.url, reach)
        stamp = (page.hash, str(await asyncio.to_thread(folder.entry, file)))
        if stamp not in self._checked:
            await _check_unchanged(page, file, folder, reach)
            self._checked.add(stamp)
        return file

    async def _download(self, page: Page, settings: Settings) -> Path:
        fetcher = Fetcher(settings, web=bool(engine_names(settings)))
        try:
            download = await fetcher.download(urldefrag(page.url).url)
        except ActionError as error:
            raise NoOriginal("unreachable", str(error)) from error
        if not (page.read_by or page.recognised or page.times):
            try:
                now = await in_thread(read_document, download.body, download.url, download.content_type)
            except ActionError as error:
                raise NoOriginal("changed") from error
            if not await asyncio.to_thread(says_the_same, page, now):
                raise NoOriginal("changed")
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="webthinker-")
        file = Path(self._folder.name, f"{page.hash}-{time.monotonic_ns()}")
        await asyncio.to_thread(file.write_bytes, download.body)
        return file

    def _forget(self, key: tuple[str, Settings]) -> None:
        if download := self._downloads.pop(key, None):
            download.add_done_callback(_delete)


def _delete(download: asyncio.Task[Path]) -> None:
    if not download.cancelled() and not download.exception():
        download.result().unlink(missing_ok=True)


def has_original(page: Page) -> bool:
    """A web page has its live link instead, so it is not downloaded again."""
    if page.snippet_only:
        return False
    if page.url.startswith("file:"):
        return True
    return page.url.startswith("http") and bool(page.page_starts or page.times or page.recognised or page.read_by)


def file_name(page: Page) -> str:
    return PurePosixPath(unquote(urlsplit(page.url).path)).name or "source"


def recognition_for(page: Page, reach: Reach) -> Recognition:
    """Return where the lines that were recognised in the page's scans are stored. This blocks."""
    if page.url.startswith("file:"):
        return replace(_corpus(_held(page.url, reach)[1], reach).recognition, max_new_pieces=None)
    return cached_in(reach.settings.folder)


async def as_it_is_now(url: str, reach: Reach) -> Page:
    """Read a file of which no text was kept, such as a table that a computation took straight from the corpus."""
    file, folder = await asyncio.to_thread(_held, url, reach)
    if await asyncio.to_thread(_last_touched, [file]) > reach.ended:
        raise NoOriginal("changed")
    return await _read(file, folder, reach)


def _held(url: str, reach: Reach) -> tuple[Path, Folder]:
    """A search engine can give any address, and a file can have become a link, so the corpus's walls are checked."""
    file = local_path(url)
    collections = Collections(reach.settings.folder).all()
    for root in [*reach.folders, *(collection.files for collection in collections)]:
        folder = Folder(root, reach.settings.folder)
        if folder.holds(file):
            return file, folder
    raise NoOriginal("gone")


async def _check_unchanged(page: Page, file: Path, folder: Folder, reach: Reach) -> None:
    if page.read_by:
        await _check_picture(file, folder, reach)
        return
    with_folders = [path for path in (file, *file.parents) if path.is_relative_to(folder.root)]
    is_untouched = await asyncio.to_thread(_last_touched, with_folders) < reach.began
    if is_untouched and page.path:
        return
    now = await _read(file, folder, reach)
    if has_masks(now):
        raise NoOriginal("masked")
    if not (is_untouched or await asyncio.to_thread(says_the_same, page, now)):
        raise NoOriginal("changed")


async def _check_picture(file: Path, folder: Folder, reach: Reach) -> None:
    """A vision model's reading cannot be made again to compare it, so the file's dates decide."""
    if await asyncio.to_thread(_last_touched, [file]) > reach.ended:
        raise NoOriginal("changed")
    with suppress(ActionError):  # It may have no text at all.
        if has_masks(await _corpus(folder, reach).open(file.as_uri())):
            raise NoOriginal("masked")


def _corpus(folder: Folder, reach: Reach) -> Corpus:
    """It uses what was recognised before. To recognise a changed scan or recording anew could take an hour."""
    corpus = Corpus(folder.root, reach.settings.folder, reach.settings.speech_model)
    corpus.recognition = replace(corpus.recognition, max_new_pieces=0)
    return corpus


async def _read(file: Path, folder: Folder, reach: Reach) -> Page:
    try:
        return await _corpus(folder, reach).open(file.as_uri())
    except ActionError as error:
        raise NoOriginal("changed") from error


def _last_touched(paths: Sequence[Path]) -> datetime:
    """A file that is replaced by an older one has an old mtime, but a new ctime."""
    stats = [path.stat() for path in paths]
    return datetime.fromtimestamp(max(max(stat.st_mtime, stat.st_ctime) for stat in stats)).astimezone()
