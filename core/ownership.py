"""Keep what we store from the machine's other users.

Windows has no such modes. There a folder inherits who may read it, and a user's own folders are private already.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

OTHERS = stat.S_IRWXG | stat.S_IRWXO
HASH = "[0-9a-f]" * 16
SUBFOLDERS = ("runs", "indexes", "cache", "evals", "training", "collections")
STORED = (
    "pages.sqlite*",
    "cache/*-v[0-9]*.sqlite*",
    f"indexes/{HASH}.*",
    f"evals/{HASH}",
    f"evals/{HASH}.*",
    "collections/lock",
)
MARKERS = ("runs/*/run.json", "evals/*/eval.json", "training/*/training.json", "collections/*/collection.json")
"""Each marks a folder that is ours with all that is in it."""


def make_private(path: Path) -> None:
    """Does nothing to a device, to another user's file, or on a disk that has no modes."""
    with suppress(OSError):
        found = path.stat()
        is_stored = stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode)
        if is_stored and found.st_mode & OTHERS and os.name == "posix" and found.st_uid == os.geteuid():
            path.chmod(stat.S_IMODE(found.st_mode) & ~OTHERS)


def make_private_folder(folder: Path) -> None:
    """Creates the folder and any missing parent. One that exists may hold other things, and is left as it is."""
    for each in (*reversed(folder.parents), folder):
        if not each.is_dir():
            each.mkdir(mode=0o700, exist_ok=True)


def make_private_file(path: Path) -> None:
    """Creates the file if it is missing."""
    if not path.exists():
        path.touch(mode=0o600)
    make_private(path)


def protect_home(home: Path) -> None:
    """Make private what a home folder already holds. A folder that also holds other things stays open."""
    with suppress(OSError):  # Whatever uses the folder next says what is wrong with it.
        mode = home.stat().st_mode
        if not mode & OTHERS:
            return
        ours = set(_stored_in(home))
        for folder in [*(home / name for name in SUBFOLDERS), home]:
            if folder.is_dir() and ours.issuperset(folder.iterdir()):
                ours.add(folder)
        if home == default_home():
            ours.add(home)
        if mode & stat.S_ISVTX:  # This marks a folder for everybody, such as /tmp, even while it is empty.
            ours.discard(home)
        for path in ours:
            make_private(path)


def default_home() -> Path:
    import platformdirs

    return platformdirs.user_data_path("webthinker", appauthor=False)


def _stored_in(home: Path) -> Iterator[Path]:
    for pattern in STORED:
        yield from home.glob(pattern)
    for pattern in MARKERS:
        for marker in home.glob(pattern):
            # Other programs use these names too, but ours always state their format.
            with suppress(OSError):
                if b'"format":' in marker.read_bytes():
                    yield marker.parent
