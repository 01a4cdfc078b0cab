"""The commands that start, carry on and show runs. Slow imports wait until a command needs them."""

import shlex
import sys
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ..core.errors import StorageError, WebThinkerError
from ..core.settings import Settings
from ..runs.record import Record
from .arguments import given_settings
from .base import Commands, wait_for
from .remarks import has_terminal, listening
from .review import ask_about, ask_to_send, ask_what_is_meant
from .text import cost_text, exportable, paragraphs, problems_text, stored_text, trace_lines

if TYPE_CHECKING:
    from ..runs.running import Reply, Runs, Stored

T = TypeVar("T")


def _quoted(argument: str) -> str:
    if sys.platform == "win32":
        return f'"{argument}"'
    return shlex.quote(argument)


class RunCommands(Commands):
    def ask(self) -> int:
        return self._begin(" ".join(self.arguments.question), "ask")

    def report(self) -> int:
        return self._begin(" ".join(self.arguments.topic), "report")

    def _with_runs(self, work: Callable[["Runs"], Awaitable[T]]) -> T:
        from ..runs.running import Runs

        async def main() -> T:
            async with aclosing(Runs(self.settings, chooses_model=True)) as runs:
                return await work(runs)

        return wait_for(main())

    def _open_run(self) -> Record:
        """Open the run that the arguments name. A wrong id is refused before the graph is imported."""
        from ..runs.catalog import Catalog

        async def main() -> Record:
            async with aclosing(Catalog(self.settings)) as catalog:
                return await catalog.open(self.arguments.run)

        return wait_for(main())

    def _begin(self, text: str, mode: str) -> int:
        output = self._output()
        run = self._with_runs(lambda runs: runs.create(self.settings, text, mode))
        return self._advance(run, {}, None, output)

    def resume(self) -> int:
        run = self._open_run()
        return self._advance(run, given_settings(self.arguments), self.arguments.reply or "", self._output(run))

    def undo(self) -> int:
        run = self._open_run()
        output = None
        if self.arguments.output is not None:
            output = self._output(run)
        stored = self._with_runs(lambda runs: runs.undo(run))
        self._print(stored.result, stored_text(stored, with_report=not output))
        if output:
            self._export(stored, output)
        return 0

    def _output(self, run: Record | None = None) -> Path | None:
        """Return the file to export to. Without -o, a run that was stopped keeps the file it was given."""
        from .export import check_output

        given = getattr(self.arguments, "output", None)
        if given is None and run and run.output:
            given = run.output
        if given is None:
            return None
        path = Path(given).expanduser().absolute()
        check_output(path)
        return path

    def _advance(self, run: Record, flags: dict[str, Any], reply: "Reply", output: Path | None) -> int:
        def advance(reply: "Reply") -> "Stored":
            return self._with_runs(lambda runs: self._carry_on(runs, run, runs.settings_of(run, **flags), reply))

        resume = self._resume_command(run)
        self.progress.line(f"Run {run.run_id}", "dim")
        run.output = str(output or "")
        run.served = False
        run.attended = sys.stdin.isatty() and not self.settings.json
        try:
            stored = advance(reply)
            while run.attended and (stored.asking or stored.reviewing or stored.to_approve):
                if stored.asking:
                    stored = advance(ask_what_is_meant(stored.asking, self.progress))
                elif stored.reviewing:
                    stored = advance(ask_about(stored.result["plan"], self.progress))
                else:
                    stored = advance(ask_to_send(stored.to_approve, self.progress))
        except (WebThinkerError, OSError, KeyboardInterrupt) as error:
            if run.status == "failed" or isinstance(error, KeyboardInterrupt | StorageError):
                error.add_note(f"To carry on: {resume}")
            if self.settings.json and run.status == "failed":
                with suppress(StorageError):
                    self._print(self._with_runs(lambda runs: runs.read(run)).result, "")
            raise
        self.progress.line("")
        self._print(stored.result, stored_text(stored, with_report=not output))
        if problems := problems_text(stored.report):
            self.progress.line(f"\n{problems}", "yellow")
        if stored.reviewing:
            self.progress.line(f"\nTo accept the plan: {resume}\nTo change it, add a comment or the edited plan.")
        elif output:
            self._export(stored, output)
            run.output = ""
            self._with_runs(lambda runs: runs.save(run))
        self.progress.line("\n" + cost_text(stored.result), "dim")
        return 0

    async def _carry_on(self, runs: "Runs", run: Record, settings: Settings, reply: "Reply") -> "Stored":
        if not (run.attended and has_terminal()):
            return await runs.advance(run, settings, reply, self.progress.show, may_ask=False)
        while True:
            async with listening(self.progress, partial(runs.remark, run.run_id)):
                stored = await runs.advance(run, settings, reply, self.progress.show)
            # The run may have ended while a remark was being typed.
            if not (stored.finished and (await runs.open(run.run_id)).remarks):
                return stored
            reply = None

    def _resume_command(self, run: Record) -> str:
        command = f"webthinker resume {run.run_id}"
        if self.settings.home:
            command += f" --home {_quoted(str(self.settings.home))}"
        if self.arguments.database:
            command += " --database POSTGRES_URL"  # The real address may hold a password.
        return command

    def _export(self, stored: "Stored", output: Path) -> None:
        from .export import export

        result, question = exportable(stored)
        if not (result["report"] or result["answer"]):
            lacking = "section" if stored.record.mode == "report" else "answer yet"
            raise WebThinkerError(f"Run {result['run_id']} has no {lacking}, so {output} was not written.")
        export(result, output, question)
        self.progress.line(f"Wrote {output}")

    def show(self) -> int:
        run = self._open_run()
        output = None
        if self.arguments.output is not None:
            output = self._output(run)
        stored = self._with_runs(lambda runs: runs.read(run))
        if output:
            self._export(stored, output)
            self._print(stored.result, "")
            return 0
        hashes = [page for entry in stored.transcript if entry["kind"] == "outcome" for page in entry.get("pages", [])]
        pages = self._with_runs(lambda runs: runs.store.get(hashes))
        trace: list[str] = []
        if stored.transcript:
            trace = list(trace_lines(stored.transcript, pages))
        text = stored_text(stored, with_report=True)
        text = paragraphs("\n".join(trace), text, problems_text(stored.report), cost_text(stored.result))
        self._print({**stored.result, "trace": trace}, text)
        return 0
