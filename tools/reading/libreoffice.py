"""Have LibreOffice turn Word's and PowerPoint's old formats into their new ones, which our own readers then read."""

import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from ...core.blocking import check_cancelled
from ...core.errors import ActionError
from . import limits
from .limits import over_limit

CONVERSIONS = {"doc": ("Word", "MS Word 97", "docx"), "ppt": ("PowerPoint", "MS PowerPoint 97", "pptx")}
"""For each kind: its program, the only filter that may read it, and what it becomes."""
USUAL_PLACES = ("/Applications/LibreOffice.app/Contents/MacOS/soffice", r"C:\Program Files\LibreOffice\program\soffice")
PASSED_VARIABLES = ("PATH", "LANG", "LC_ALL", "SYSTEMROOT")
WATCH_SECONDS = 0.1
MAX_WALL_SECONDS = 600
"""A program that waits for an answer uses no processor time."""
SETTINGS = {
    "Office.Common/Security/Scripting": {
        "DisableMacrosExecution": "true",
        "MacroSecurityLevel": "3",
        "BlockUntrustedRefererLinks": "true",
    },
    "Office.Common/Misc": {"UseLocking": "false"},
    # Links are followed only on request, and nobody is there to ask.
    "Office.Writer/Content/Update": {"Link": "1", "Field": "false", "Chart": "false"},
    "Inet/Settings": {
        "ooInetProxyType": "2",
        "ooInetNoProxy": "",
        **{f"ooInet{scheme}ProxyName": "127.0.0.1" for scheme in ("HTTP", "HTTPS", "FTP")},
        **{f"ooInet{scheme}ProxyPort": "{port}" for scheme in ("HTTP", "HTTPS", "FTP")},
    },
}
_turns = threading.Semaphore(2)


def program() -> str | None:
    return next(filter(None, map(shutil.which, ("soffice", "libreoffice", *USUAL_PLACES))), None)


def converted(data: bytes, kind: str) -> bytes:
    maker, import_filter, suffix = CONVERSIONS[kind]
    soffice = program()
    if not soffice:
        raise ActionError(f"it is in {maker}'s old format; install LibreOffice, or save it as .{suffix}")
    # Its proxy is a port that we hold and never open, so that any request fails at once.
    with _turns, TemporaryDirectory(ignore_cleanup_errors=True) as name, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        folder = Path(name)
        source = folder / f"document.{kind}"
        source.write_bytes(data)
        profile = folder / "profile"
        _write_settings(profile, closed.getsockname()[1])
        options = ["--headless", "--norestore", f"-env:UserInstallation={profile.as_uri()}"]
        job = [f"--infilter={import_filter}", "--convert-to", suffix, "--outdir", name, str(source)]
        _run([soffice, *options, *job], folder)
        result = source.with_suffix(f".{suffix}")
        if not result.exists():
            raise ActionError(
                f"LibreOffice cannot open it: it is damaged or needs a password, or LibreOffice's part for {maker} "
                "files is not installed"
            )
        if result.stat().st_size > limits.MAX_FILE_BYTES:
            raise over_limit(f"it converts to more than {limits.MAX_FILE_BYTES // 10**6} MB")
        return result.read_bytes()


def _write_settings(profile: Path, port: int) -> None:
    items = (
        f'<item oor:path="/org.openoffice.{path}"><prop oor:name="{name}" oor:op="fuse">'
        f"<value>{value.format(port=port)}</value></prop></item>"
        for path, values in SETTINGS.items()
        for name, value in values.items()
    )
    file = profile / "user" / "registrymodifications.xcu"
    file.parent.mkdir(parents=True)
    file.write_text(f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{"".join(items)}</oor:items>')


def _run(command: list[str], folder: Path) -> None:
    environment = {name: os.environ[name] for name in PASSED_VARIABLES if name in os.environ}
    environment |= dict.fromkeys(("HOME", "TMPDIR", "TEMP", "TMP"), str(folder))
    quiet = subprocess.DEVNULL
    try:
        process = psutil.Popen(
            command, stdin=quiet, stdout=quiet, stderr=quiet, cwd=folder, env=environment, start_new_session=True
        )
    except OSError as error:
        raise ActionError(f"LibreOffice does not start ({error.strerror}); install it again") from error
    family: set[psutil.Process] = {process}
    try:
        if sys.platform == "linux":
            # Its children inherit this, so an endless loop ends even if we are killed.
            with suppress(psutil.Error, OSError):
                process.rlimit(psutil.RLIMIT_CPU, (limits.MAX_CPU_SECONDS + 10,) * 2)
        for _ in range(int(MAX_WALL_SECONDS / WATCH_SECONDS)):
            with suppress(psutil.Error):
                family.update(process.children(recursive=True))
            check_cancelled()
            _check_usage(family)
            with suppress(psutil.TimeoutExpired):
                process.wait(WATCH_SECONDS)
                return
        raise over_limit(f"converting it takes over {MAX_WALL_SECONDS} s")
    finally:
        _end(process, family)


def _check_usage(family: set[psutil.Process]) -> None:
    memory = 0
    seconds = 0.0
    for process in family:
        with suppress(psutil.Error):
            memory += process.memory_info().rss
            seconds += sum(process.cpu_times()[:2])
    if memory > limits.MAX_MEMORY_BYTES:
        raise over_limit(f"converting it takes over {limits.MAX_MEMORY_BYTES // 10**6} MB of memory")
    if seconds > limits.MAX_CPU_SECONDS:
        raise over_limit(f"converting it takes over {limits.MAX_CPU_SECONDS} s")


def _end(process: psutil.Popen, family: set[psutil.Process]) -> None:
    """The launcher is stopped first, or it could start one more child."""
    with suppress(psutil.Error):
        process.suspend()
        family.update(process.children(recursive=True))
    for each in family:
        with suppress(psutil.Error):
            each.kill()
    process.wait()
