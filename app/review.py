"""Ask the user at a terminal about a plan."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from ..core.errors import WebThinkerError
from .progress import Progress

PROMPT = "Press Enter to accept the plan, type e to edit it, or type a comment."


def ask_about(plan: str, progress: Progress) -> str:
    progress.line(f"\n{plan}\n")
    progress.line(PROMPT, "bold")
    if not (reply := sys.stdin.readline()):
        raise KeyboardInterrupt  # the end of input is no consent
    return _edited(plan) if reply.strip().lower() in ("e", "edit") else reply.strip()


def _edited(plan: str) -> str:
    windows = sys.platform == "win32"
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if windows else "vi")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "plan.md")
        file.write_text(plan + "\n", "utf-8")
        try:
            subprocess.run([*shlex.split(editor, posix=not windows), str(file)], check=False)
        except (OSError, ValueError) as error:
            raise WebThinkerError(f"Cannot start {editor}. Set EDITOR; the run stays paused.") from error
        return file.read_text("utf-8-sig", errors="replace").strip() or plan
