"""The commands that show a report's versions, go back to one, and edit a section by hand."""

from typing import TYPE_CHECKING

from ..core.errors import UsageError, WebThinkerError
from .arguments import given_settings
from .review import edited
from .run_commands import RunCommands
from .text import one_line, paragraphs, stored_text

if TYPE_CHECKING:
    from ..report.differences import Difference, Stretch

# These are the signs of `git diff --word-diff`.
SIGNS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}


class VersionCommands(RunCommands):
    def versions(self) -> int:
        from ..core.transcript import Transcript
        from ..report.differences import differences_of
        from ..report.history import version_ends

        run = self._open_run()
        number = self.arguments.number
        if self.arguments.restore:
            if number is None:
                raise UsageError(f"Name the version to go back to. `webthinker versions {run.run_id}` lists them.")
            stored = self._with_runs(lambda runs: runs.restore(run, number))
            self._print(stored.result, stored_text(stored, with_report=True))
            return 0
        entries = self._with_runs(lambda runs: runs.read(run)).transcript
        if number is not None:
            found = self._with_runs(lambda runs: differences_of(entries, number, runs.store))
            self._print(found, paragraphs(*map(_difference_text, found)))
            return 0
        requests = [Transcript(entries[:end]).question["text"] for end in version_ends(entries)]
        if not requests:
            raise UsageError(f"Run {run.run_id} has no report, and so no versions.")
        rows = [{"version": number, "request": text} for number, text in enumerate(requests, 1)]
        self._print(rows, "\n".join(f"{number}  {one_line(text)}" for number, text in enumerate(requests, 1)))
        return 0

    def edit(self) -> int:
        from ..report.hand_edit import section_to_edit

        run = self._open_run()
        output = self._output(run)
        entries = self._with_runs(lambda runs: runs.read(run)).transcript
        heading, text = self._with_runs(lambda runs: section_to_edit(entries, self.arguments.section, runs.store))
        shown = f"## {heading}\n\n{text}"
        saved = edited(shown, "section.md")
        if saved == shown:
            self.progress.line("The section was not changed.")
            return 0
        edit = {"section": heading, "before": text, "heading": heading, "text": saved}
        if saved.startswith("## "):
            edit["heading"], _, edit["text"] = saved.removeprefix("## ").partition("\n")
        try:
            return self._advance(run, given_settings(self.arguments), {"edit": edit}, output)
        except WebThinkerError:
            self.progress.line(f"This is the text as you edited it:\n\n{saved}\n")  # The editor's file is gone.
            raise


def _difference_text(difference: "Difference") -> str:
    heading = f"## {_marked(difference['heading'])}"
    if difference["kind"] == "title":
        heading = heading.removeprefix("#")
    elif difference["kind"] == "moved":
        heading += " (moved)"
    return paragraphs(heading, _marked(difference["text"]))


def _marked(stretches: list["Stretch"]) -> str:
    return "".join(SIGNS[kind].format(text) for kind, text in stretches)
