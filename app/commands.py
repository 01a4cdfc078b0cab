"""What each command does. Slow imports wait until a command needs them."""

import argparse
import asyncio
import json
import logging
import shlex
import sys
from collections.abc import Coroutine
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ..core.errors import ActionError, UsageError, WebThinkerError
from ..core.evidence import Page
from ..core.settings import Settings
from ..runs.folder import RunFolder, run_ids
from .arguments import given_settings
from .progress import Progress
from .text import cost_text, one_line, printable, result_text, trace_lines

log = logging.getLogger("webthinker")
T = TypeVar("T")
SEARCH_RESULTS = 10
PAGES_AT_ONCE = 8


def run_command(arguments: argparse.Namespace) -> int:
    with closing(Progress()) as progress:
        log.addHandler(progress)
        log.setLevel(logging.INFO)
        log.propagate = False
        try:
            commands = Commands(arguments, Settings.load(**given_settings(arguments)), progress)
            return int(getattr(commands, arguments.command)())
        finally:
            log.removeHandler(progress)


def _quoted(argument: str) -> str:
    return f'"{argument}"' if sys.platform == "win32" else shlex.quote(argument)


def _run(work: Coroutine[Any, Any, T]) -> T:
    """Like asyncio.run, but Ctrl-C does not wait for the loop's threads."""
    with ExitStack() as cleanup:
        runner = cleanup.enter_context(asyncio.Runner())
        try:
            return runner.run(work)
        except KeyboardInterrupt:
            cleanup.pop_all()
            raise


@dataclass(frozen=True)
class Commands:
    arguments: argparse.Namespace
    settings: Settings
    progress: Progress

    def ask(self) -> int:
        from ..graphs import research_graph
        from ..nodes.start import question_entry

        # Bad usage is refused before a run is left behind.
        question = question_entry(" ".join(self.arguments.question))["text"]
        research_graph(self.settings)
        return self._advance(RunFolder.create(self.settings, question), self.settings, None)

    def resume(self) -> int:
        run = RunFolder.open(self.settings.folder, self.arguments.run)
        return self._advance(run, run.settings(**given_settings(self.arguments)), self.arguments.reply)

    def _advance(self, run: RunFolder, settings: Settings, reply: str | None) -> int:
        from ..runs.running import advance, read

        home = f" --home {_quoted(str(self.settings.home))}" if self.settings.home else ""
        self.progress.line(f"Run {run.record.run_id}", "dim")
        try:
            result = _run(advance(run, settings, reply, self.progress.show))
        except (WebThinkerError, OSError, KeyboardInterrupt) as error:
            if run.record.status == "failed" or isinstance(error, KeyboardInterrupt):
                error.add_note(f"To carry on: webthinker resume {run.record.run_id}{home}")
            if self.settings.json and run.record.status == "failed":
                self._print(_run(read(run)).result, "")
            raise
        self.progress.line("")
        self._print(result, result_text(result))
        self.progress.line("\n" + cost_text(result), "dim")
        return 0

    def runs(self) -> int:
        rows = []
        for run_id in run_ids(self.settings.folder):
            try:
                run = RunFolder.open(self.settings.folder, run_id)
            except WebThinkerError as error:
                log.warning("%s", error)
                continue
            status = "running" if run.running else run.record.status
            rows.append(
                {"run_id": run_id, "status": status, "created": run.record.created, "question": run.record.question}
            )
        rows.sort(key=lambda row: row["created"], reverse=True)
        width = max((len(row["run_id"]) for row in rows), default=0)
        lines = [
            f"{row['run_id']:{width}}  {row['status']:7}  {row['created'][:16].replace('T', ' ')}  "
            f"{one_line(row['question'])[:80]}"
            for row in rows
        ]
        self._print(rows, "\n".join(lines) or f"There are no runs in {self.settings.folder}.")
        return 0

    def show(self) -> int:
        from ..runs.running import read
        from ..tools.store import SqlitePageStore

        stored = _run(read(RunFolder.open(self.settings.folder, self.arguments.run)))
        hashes = [page for entry in stored.transcript if entry["kind"] == "outcome" for page in entry.get("pages", [])]
        pages = _run(SqlitePageStore(self.settings.folder).get(hashes))
        trace = list(trace_lines(stored.transcript, pages)) if stored.transcript else []
        parts = ("\n".join(trace), result_text(stored.result), cost_text(stored.result))
        self._print({**stored.result, "trace": trace}, "\n\n".join(filter(None, parts)))
        return 0

    def search(self) -> int:
        from ..tools.library import open_library

        if not (query := " ".join(self.arguments.query).strip()):
            raise UsageError("The query is empty. Say what to search for.")
        library = open_library(self.settings)
        try:
            _run(library.prepare())
            hits = _run(library.search(query, SEARCH_RESULTS))
        except ActionError as error:
            raise WebThinkerError(f"{error}.") from error
        for hit in hits:
            row = {"url": hit.url, "title": hit.title, "snippet": hit.snippet, "date": hit.date}
            self._print(row, f"{hit.title}\n    {hit.url}\n    {one_line(hit.snippet)}\n")
        if not hits:
            log.warning("Nothing was found.")
        return 0

    def read(self) -> int:
        return _run(self._read_all())

    async def _read_all(self) -> int:
        from ..tools.fetch import Fetcher
        from ..tools.reading.documents import local_path, read_file

        fetcher, turns = Fetcher(self.settings.allow_host), asyncio.Semaphore(PAGES_AT_ONCE)

        async def read(name: str) -> Page:
            async with turns:
                if "://" in name and not name.startswith("file:"):
                    return await fetcher.fetch(name)
                return await asyncio.to_thread(read_file, local_path(name) if name.startswith("file:") else Path(name))

        failed = False
        for name, reading in [(name, asyncio.create_task(read(name))) for name in self.arguments.inputs]:
            try:
                page = await reading
            except ActionError as error:
                failed = True
                self.progress.line(f"webthinker: cannot read {name}: {error}.")
                self._print({"url": name, "error": str(error)}, "")
            else:
                links = [{"text": link.text, "url": link.url} for link in page.links]
                row = {"url": page.url, "title": page.title, "date": page.date, "text": page.text, "links": links}
                self._print(row, f"{page.title}\n{page.url}\n\n{page.text}\n")
        return int(failed)

    def _print(self, value: Any, text: str) -> None:
        if shown := json.dumps(value, ensure_ascii=False) if self.settings.json else printable(text):
            print(shown, flush=True)
