"""The commands that start, carry on and show runs. Slow imports wait until a command needs them."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UsageError, WebThinkerError
from ..core.settings import Settings
from ..runs.folder import RunFolder, run_ids
from .arguments import given_settings
from .base import Commands, log, wait_for
from .review import ask_about
from .text import cost_text, one_line, stored_text, trace_lines

if TYPE_CHECKING:
    from ..runs.running import Stored


def _quoted(argument: str) -> str:
    return f'"{argument}"' if sys.platform == "win32" else shlex.quote(argument)


class RunCommands(Commands):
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
            stored = wait_for(advance(run, settings, reply, self.progress.show))
            while stored.reviewing and sys.stdin.isatty() and not self.settings.json:
                reply = ask_about(stored.result["plan"], self.progress)
                stored = wait_for(advance(run, settings, reply, self.progress.show))
        except (WebThinkerError, OSError, KeyboardInterrupt) as error:
            if run.record.status == "failed" or isinstance(error, KeyboardInterrupt):
                error.add_note(f"To carry on: {resume}")
            if self.settings.json and run.record.status == "failed":
                self._print(wait_for(read(run)).result, "")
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
        stored = wait_for(read(run))
        if output:
            self._export(stored, output)
            self._print(stored.result, "")
            return 0
        hashes = [page for entry in stored.transcript if entry["kind"] == "outcome" for page in entry.get("pages", [])]
        pages = wait_for(SqlitePageStore(self.settings.folder).get(hashes))
        trace = list(trace_lines(stored.transcript, pages)) if stored.transcript else []
        parts = ("\n".join(trace), stored_text(stored, with_report=True), cost_text(stored.result))
        self._print({**stored.result, "trace": trace}, "\n\n".join(filter(None, parts)))
        return 0
