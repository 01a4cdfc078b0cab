"""The live view of a run, on standard error."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rich.console import Console

from .text import call_text, code_of, printable, shown_lines


class Progress(logging.Handler):
    """Shows the graph's events and WebThinker's notices, each notice once."""

    def __init__(self) -> None:
        super().__init__()
        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
        self._said: set[str] = set()
        self._mid_line = False
        # Explorers run side by side. One speaks live, and the others wait for the end of their turn.
        self._speaker: str | None = None
        self._waiting: dict[str, str] = {}
        self._held: list[Callable[[], None]] | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            self.once(record.getMessage(), "yellow")
        else:
            self.once(record.getMessage())

    def once(self, text: str, style: str = "") -> None:
        if self._held is not None:
            self._held.append(partial(self.once, text, style))
        elif text not in self._said:
            self._said.add(text)
            self.line(text, style)

    def hold_back(self) -> None:
        """Keep events and notices back while the user types."""
        self._held = []

    def catch_up(self) -> None:
        held = self._held or []
        self._held = None
        for show in held:
            show()

    def show(self, event: Mapping[str, Any]) -> None:
        if "context" not in event:
            return  # Such an event only says that the run was started or saved.
        if self._held is not None:
            self._held.append(partial(self.show, event))
            return
        speaker = event["context"]
        margin = ""
        if event["explorer"]:
            margin = "  │ "
        if event["event"] == "thinking":
            if self._speaker is None:
                self._speaker = speaker
            self._waiting[speaker] = self._waiting.get(speaker, "") + event["text"]
            if self._speaker == speaker:
                self._stream(self._waiting.pop(speaker), margin)
        elif event["event"] == "writing":
            self._stream(event["text"], "    ")
        elif event["event"] == "turn":
            self._end_line()
            self._stream(self._waiting.pop(speaker, ""), margin)
            if self._speaker == speaker:
                self._speaker = None
            if fault := event["turn"].get("fault"):
                self.line(margin + fault, "yellow")
        elif event["event"] == "remark":
            self.line(f"Taken up: {event['text']}", "bold")
        elif event["event"] == "action":
            self.line(f"{margin}→ {call_text(event['call'])}", "bold cyan")
            for line in code_of(event["call"]).splitlines():
                self.line(f"{margin}    {line}", "cyan")
        elif event["event"] == "outcome":
            for page in event["pages"]:
                for line in shown_lines(page):
                    self.line(f"{margin}    {line}", "green")
            for line in event["note"].splitlines():
                self.line(f"{margin}    {line}", "yellow")

    def line(self, text: str, style: str = "") -> None:
        self._end_line()
        self._console.print(printable(text), style=style)

    def _end_line(self) -> None:
        if self._mid_line:
            self._console.print()
        self._mid_line = False

    def _stream(self, text: str, margin: str) -> None:
        for piece in printable(text).splitlines(keepends=True):
            if not self._mid_line:
                if not piece.strip():
                    continue
                piece = margin + piece
            self._console.print(piece, style="dim", end="")
            self._mid_line = not piece.endswith("\n")

    def close(self) -> None:
        self._end_line()
        super().close()
