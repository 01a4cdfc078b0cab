"""Ask the user at a terminal about a plan, or about what may go to the web."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.decoding import decoded
from ..core.errors import WebThinkerError
from ..core.forms import SEND_FORM
from .progress import Progress

PROMPT = "Press Enter to accept the plan, type e to edit it, or type a comment."


def ask_about(plan: str, progress: Progress) -> str | dict[str, Any]:
    progress.line(f"\n{plan}\n")
    progress.line(PROMPT, "bold")
    reply = _read_line()
    if reply.lower() in ("e", "edit"):
        return {"plan": _edited(plan), "accept": False}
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


def _edited(plan: str) -> str:
    windows = sys.platform == "win32"
    default_editor = "notepad" if windows else "vi"
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default_editor
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "plan.md")
        file.write_text(plan + "\n", "utf-8")
        try:
            subprocess.run([*shlex.split(editor, posix=not windows), str(file)], check=False)
        except (OSError, ValueError) as error:
            raise WebThinkerError(f"Cannot start {editor}. Set EDITOR; the run stays paused.") from error
        return decoded(file.read_bytes(), "The edited plan").replace("\r\n", "\n").strip() or plan
