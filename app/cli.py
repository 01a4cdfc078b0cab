"""The entry point: parse, dispatch, and turn errors into one line and an exit status."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from ..core.errors import UsageError, WebThinkerError
from .arguments import build_parser

FAILED = 1
BAD_USAGE = 2
INTERRUPTED = 130
OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main(argv: Sequence[str] | None = None) -> int:
    # Looking for garbage among the imported libraries' objects costs most of a second, at the start and the exit.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # On Windows, a pipe's default encoding cannot write Chinese.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    if sys.platform == "win32":
        # Without this, Windows looks for a program in the current folder first.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    try:
        return _dispatch(argv)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except (WebThinkerError, OSError) as error:
        _say(" ".join([f"webthinker: {error}", *_advice(error)]))
        return exit_status(error)
    except KeyboardInterrupt as error:
        _say(" ".join(["\nInterrupted.", *_advice(error)]))
        # A normal exit would wait for threads that download or index. All that they store is written atomically.
        sys.stderr.flush()
        os._exit(INTERRUPTED)


def exit_status(error: Exception) -> int:
    if isinstance(error, UsageError):
        return BAD_USAGE
    return FAILED


def _dispatch(argv: Sequence[str] | None) -> int:
    parser = build_parser()
    arguments = parser.parse_args(argv)
    if arguments.version:
        from importlib.metadata import version

        print("webthinker", version("webthinker"))
        return 0
    if not arguments.command:
        parser.print_help(sys.stderr)
        return BAD_USAGE
    if arguments.command == "trust":
        from .trust_command import run_trust

        return run_trust(arguments)
    from .commands import run_command

    return run_command(arguments)


def _advice(error: BaseException) -> list[str]:
    """Return our notes on how to resume. LangGraph adds notes too, but those mean nothing to a user."""
    return [note for note in getattr(error, "__notes__", []) if "webthinker resume" in note]


def _say(message: str) -> None:
    from .text import printable

    print(printable(message), file=sys.stderr)
