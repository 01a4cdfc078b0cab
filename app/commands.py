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
from typing import TYPE_CHECKING, Any, TypeVar

from ..core.errors import ActionError, UsageError, WebThinkerError
from ..core.evidence import Page
from ..core.settings import Settings
from ..runs.folder import RunFolder, run_ids
from .arguments import given_settings
from .progress import Progress
from .review import ask_about
from .text import cost_text, one_line, printable, stored_text, trace_lines, verdict_text

if TYPE_CHECKING:
    from ..runs.running import Stored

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
        return self._begin(" ".join(self.arguments.question), "ask")

    def report(self) -> int:
        return self._begin(" ".join(self.arguments.topic), "report")

    def _begin(self, text: str, mode: str) -> int:
        from ..core.brief import brief_for
        from ..graphs import research_graph
        from ..nodes.start import question_entry

        # Bad usage is refused before a run is left behind.
        question, output = question_entry(text)["text"], self._output()
        research_graph(self.settings)
        if mode == "report":
            brief_for(question, self.settings, 0)
        return self._advance(RunFolder.create(self.settings, question, mode), self.settings, None, output)

    def resume(self) -> int:
        run = RunFolder.open(self.settings.folder, self.arguments.run)
        settings = run.settings(**given_settings(self.arguments))
        return self._advance(run, settings, self.arguments.reply, self._output(run))

    def _output(self, run: RunFolder | None = None) -> Path | None:
        """A run that stopped before its report was written remembers where to."""
        from .export import check_output

        given = getattr(self.arguments, "output", None)
        if given is not None and run and run.record.mode != "report":
            raise UsageError(f"Run {run.record.run_id} is an answer, not a report. Leave out -o, or use --json.")
        if given is None and not (run and run.record.output):
            return None
        path = Path(run.record.output if given is None and run else str(given)).expanduser().absolute()
        check_output(path)
        return path

    def _advance(self, run: RunFolder, settings: Settings, reply: str | None, output: Path | None) -> int:
        from ..runs.running import advance, read

        home = f" --home {_quoted(str(self.settings.home))}" if self.settings.home else ""
        resume = f"webthinker resume {run.record.run_id}{home}"
        self.progress.line(f"Run {run.record.run_id}", "dim")
        run.record.output = str(output or "")
        try:
            stored = _run(advance(run, settings, reply, self.progress.show))
            while stored.reviewing and sys.stdin.isatty() and not self.settings.json:
                reply = ask_about(stored.result["plan"], self.progress)
                stored = _run(advance(run, settings, reply, self.progress.show))
        except (WebThinkerError, OSError, KeyboardInterrupt) as error:
            if run.record.status == "failed" or isinstance(error, KeyboardInterrupt):
                error.add_note(f"To carry on: {resume}")
            if self.settings.json and run.record.status == "failed":
                self._print(_run(read(run)).result, "")
            raise
        self.progress.line("")
        self._print(stored.result, stored_text(stored, with_report=not output))
        if stored.reviewing:
            self.progress.line(f"\nTo accept the plan: {resume}\nTo change it, add a comment or the edited plan.")
        elif output:
            self._export(stored, output)
            run.record.output = ""
            run.save()
        self.progress.line("\n" + cost_text(stored.result), "dim")
        return 0

    def _export(self, stored: "Stored", output: Path) -> None:
        from .export import export

        if not stored.report["report"]:
            raise WebThinkerError(f"Run {stored.result['run_id']} has no section, so {output} was not written.")
        export(stored.report, output)
        self.progress.line(f"Wrote {output}")

    def verify(self) -> int:
        from .verify import read_rows, verified

        async def print_all() -> None:
            async for row in verified(read_rows(self.arguments.claims), self.settings):
                self._print(row, verdict_text(row))

        _run(print_all())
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

        run = RunFolder.open(self.settings.folder, self.arguments.run)
        output = None if self.arguments.output is None else self._output(run)
        stored = _run(read(run))
        if output:
            self._export(stored, output)
            self._print(stored.result, "")
            return 0
        hashes = [page for entry in stored.transcript if entry["kind"] == "outcome" for page in entry.get("pages", [])]
        pages = _run(SqlitePageStore(self.settings.folder).get(hashes))
        trace = list(trace_lines(stored.transcript, pages)) if stored.transcript else []
        parts = ("\n".join(trace), stored_text(stored, with_report=True), cost_text(stored.result))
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
