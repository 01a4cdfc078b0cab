"""The commands that use one part of the agent alone. Slow imports wait until a command needs them."""

import asyncio
from dataclasses import replace
from pathlib import Path

from ..core.blocking import in_thread
from ..core.errors import ActionError, UsageError, WebThinkerError
from ..core.evidence import Page
from .base import Commands, log, wait_for
from .text import one_line, timed_text, verdict_text

SEARCH_RESULTS = 10
PAGES_AT_ONCE = 8


class ToolCommands(Commands):
    def verify(self) -> int:
        from .verify import read_rows, verified

        async def print_all() -> None:
            async for row in verified(read_rows(self.arguments.claims), self.settings):
                self._print(row, verdict_text(row))

        wait_for(print_all())
        return 0

    def search(self) -> int:
        from ..tools.library import open_library
        from ..tools.omissions import LEFT_OUT

        if not (query := " ".join(self.arguments.query).strip()):
            raise UsageError("The query is empty. Say what to search for.")
        library = replace(open_library(self.settings), private=False)  # No model reads these results.
        try:
            wait_for(library.prepare())
            hits, notes, _ = wait_for(library.search(query, SEARCH_RESULTS))
        except ActionError as error:
            raise WebThinkerError(f"{error}.") from error
        for hit in hits:
            row = {"url": hit.url, "title": hit.title, "snippet": hit.snippet, "date": hit.date}
            self._print(row, f"{hit.title}\n    {hit.url}\n    {one_line(hit.snippet)}\n")
        for note in notes:
            if note.startswith(LEFT_OUT):  # The engines have logged their own failures.
                log.warning("%s", note)
        if not (hits or notes):
            log.warning("Nothing was found.")
        return 0

    def read(self) -> int:
        return wait_for(self._read_all())

    async def _read_all(self) -> int:
        from ..tools.library import reading_library
        from ..tools.reading.documents import local_path, read_file
        from ..tools.reading.links import without_credentials

        library = reading_library(self.settings)
        turns = asyncio.Semaphore(PAGES_AT_ONCE)

        async def read(name: str) -> Page:
            async with turns:
                if "://" in name and not name.startswith("file:"):
                    return await library.open(name)
                if name.startswith("file:"):
                    return await in_thread(read_file, local_path(name), library.recognition)
                return await in_thread(read_file, Path(name), library.recognition)

        status = 0
        readings = [(name, asyncio.create_task(read(name))) for name in self.arguments.inputs]
        for name, reading in readings:
            name = without_credentials(name)
            try:
                page = await reading
            except ActionError as error:
                status = 1
                self.progress.line(f"webthinker: cannot read {name}: {error}.")
                self._print({"url": name, "error": str(error)}, "")
            else:
                if page.unread:
                    self.progress.line(f"webthinker: not all of {name} was read: {page.unread}.")
                links = [{"text": link.text, "url": link.url} for link in page.links]
                row: dict[str, object] = {"url": page.url, "title": page.title, "date": page.date, "text": page.text}
                row |= {"links": links, "unread": page.unread, "buttons": list(page.buttons)}
                if page.times:
                    row["times"] = [{"offset": offset, "second": second} for offset, second in page.times]
                self._print(row, f"{page.title}\n{page.url}\n\n{timed_text(page)}\n")
        return status
