"""A training's folder. Each stage has a place named after all that it depends on, so no stale work is ever reused."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..core.database import check_format
from ..core.errors import UsageError
from ..evals.folder import digest, write_lines

FORMAT = 1
ABOUT = "training.json"


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    if folder.is_file():
        raise UsageError(f"{folder} is a file. Give -o a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise UsageError(f"Another training is writing to {folder}. Wait for it, or give another -o.") from None
    with lock:
        if not (folder / ABOUT).exists():
            if any(not each.name.startswith(".") for each in folder.iterdir()):
                raise UsageError(f"{folder} has other files in it. Give -o a new folder.")
            write_lines(folder / ABOUT, [{"format": FORMAT}])
        try:
            check_format(json.loads((folder / ABOUT).read_bytes())["format"], FORMAT, folder)
        except (ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{folder / ABOUT} is damaged. Restore it, or give another -o.") from error
        yield


def place(parent: Path, stage: str, *inputs: object) -> Path:
    folder = parent / f"{stage}-{digest(inputs)[:8]}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder
