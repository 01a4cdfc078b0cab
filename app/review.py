"""Ask the user at a terminal what a request means, about a plan, or about what may go to the web."""

import os
import select
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.decoding import decoded
from ..core.entries import Clarification
from ..core.errors import WebThinkerError
from ..core.forms import SEND_FORM
from .progress import Progress

PROMPT = "Press Enter to accept the plan, type e to edit it, or type a comment."
SECONDS_TO_ANSWER = 300


def ask_what_is_meant(asking: Clarification, progress: Progress) -> dict[str, Any]:
    progress.line(f"\n{asking['text']}", "bold")
    choices = {str(number): choice for number, choice in enumerate(asking["choices"], 1)}
    for number, choice in choices.items():
        progress.line(f"  {number}. {choice}")
    if choices:
        progress.line("Type a number or an answer, or press Enter to let the model decide.")
    else:
        progress.line("Type an answer, or press Enter to let the model decide.")
    # A script that was started from a terminal must not wait for ever. Windows cannot wait for its console so.
    if sys.platform != "win32" and not select.select([sys.stdin], [], [], SECONDS_TO_ANSWER)[0]:
        progress.line("No answer came, so the model decides.", "yellow")
        return {"answer": ""}
    reply = _read_line()
    return {"answer": choices.get(reply, reply)}


def ask_about(plan: str, progress: Progress) -> str | dict[str, Any]:
    progress.line(f"\n{plan}\n")
    progress.line(PROMPT, "bold")
    reply = _read_line()
    if reply.lower() in ("e", "edit"):
        return {"plan": edited(plan, "plan.md"), "accept": False}
    return reply


def ask_to_send(texts: Sequence[str], progress: Progress) -> dict[str, Any]:
    if all(text.startswith(f"{SEND_FORM}: ") for text in texts):
        progress.line("\nThe model wants to send a form that could change something. It would go once, as shown.")
    else:
        progress.line("\nThe model wrote this after reading your private documents, so it may quote them.")
    approved: list[str] = []
    for text in texts:
        progress.line(f"    {text}", "cyan")
        progress.line("Send it to the web? Type y to send it, Enter to keep it back, or never to stop asking.", "bold")
        reply = _read_line().lower()
        if reply == "never":
            return {"approve": approved, "ask_again": False}
        if reply in ("y", "yes"):
            approved.append(text)
    return {"approve": approved}


def _read_line() -> str:
    line = sys.stdin.readline()
    if not line:
        raise KeyboardInterrupt  # The end of the input must not count as consent.
    return line.strip()


def edited(text: str, name: str) -> str:
    """The text as the user saved it in the editor, from a file of this name."""
    windows = sys.platform == "win32"
    default_editor = "notepad" if windows else "vi"
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default_editor
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, name)
        file.write_text(text + "\n", "utf-8")
        try:
            subprocess.run([*shlex.split(editor, posix=not windows), str(file)], check=False)
        except (OSError, ValueError) as error:
            raise WebThinkerError(f"Cannot start {editor}. Set EDITOR; the run stays as it is.") from error
        return decoded(file.read_bytes(), "The edited text").replace("\r\n", "\n").strip() or text
