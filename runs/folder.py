"""A run on disk: a folder with its record, its checkpoints and its lock."""

import json
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from ..core.database import check_format
from ..core.errors import UsageError, WebThinkerError
from ..core.settings import Settings

FORMAT = 1
NOT_STORED = ("home", "run_id", "json")
RUN_ID = re.compile(r"\w[\w.-]{0,99}(?<!\.)")


@dataclass
class Record:
    run_id: str
    question: str
    created: str
    mode: str = "ask"
    output: str = ""
    """Where the report is to be written, once it is finished."""
    settings: dict[str, Any] = field(default_factory=dict)
    status: str = "paused"
    """A run that was interrupted or killed keeps this one."""
    error: str = ""
    format: int = FORMAT


@dataclass
class RunFolder:
    path: Path
    record: Record

    @classmethod
    def create(cls, settings: Settings, question: str, mode: str) -> Self:
        now = datetime.now().astimezone()
        run_id = settings.run_id or f"{now:%y%m%d}-{secrets.token_hex(3)}"
        run = cls(_path(settings.folder, run_id), Record(run_id, question, now.isoformat(timespec="seconds"), mode))
        try:
            run.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot write in {settings.folder}: {error.strerror}. Choose another --home.") from error
        with run.locked():
            if (run.path / "run.json").exists():
                raise UsageError(f"There is already a run {run_id}. Use `webthinker resume`, or another --run-id.")
            run.remember(settings)
        return run

    @classmethod
    def open(cls, home: Path, run_id: str) -> Self:
        path = _path(home, run_id)
        try:
            values = json.loads((path / "run.json").read_bytes())
            check_format(values["format"], FORMAT, f"Run {run_id}")
            return cls(path, Record(**values))
        except (FileNotFoundError, NotADirectoryError):
            raise UsageError(f"There is no run {run_id} in {home}. `webthinker runs` lists them.") from None
        except (ValueError, KeyError, TypeError) as error:
            raise WebThinkerError(f"{path / 'run.json'} is damaged. Restore it, or delete its folder.") from error

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints.sqlite"

    def settings(self, **overrides: Any) -> Settings:
        """As the run began, unless overridden. Its home is wherever it now lies."""
        return Settings(**{**self.record.settings, **overrides, "home": self.path.parents[1]})

    def remember(self, settings: Settings) -> None:
        values = {
            name: value for name, value in asdict(settings).items() if value is not None and name not in NOT_STORED
        }
        # The run may be resumed from another folder.
        for role in ("model", "explorer_model", "aux_model"):
            if role in values and not settings.base_url and Path(values[role]).exists():
                values[role] = str(Path(values[role]).absolute())
        self.record.settings = values
        self.save()

    def save(self) -> None:
        unfinished = self.path / "run.partial"
        unfinished.write_text(json.dumps(asdict(self.record), indent=1, default=str), "utf-8")
        unfinished.replace(self.path / "run.json")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system drops the lock when its process dies, however it dies."""
        try:
            held = FileLock(self.path / "lock").acquire(timeout=0.3)
        except Timeout:
            raise WebThinkerError(
                f"Run {self.record.run_id} is running in another process. Wait for it, or stop it."
            ) from None
        with held:
            yield

    @property
    def running(self) -> bool:
        try:
            with FileLock(self.path / "lock", timeout=0):
                return False
        except Timeout:
            return True


def run_ids(home: Path) -> list[str]:
    return [record.parent.name for record in (home / "runs").glob("*/run.json")]


def _path(home: Path, run_id: str) -> Path:
    if not RUN_ID.fullmatch(run_id):
        raise UsageError(f"{run_id[:100]!r} cannot be a run's id. Use up to 100 letters, digits, dots and dashes.")
    return home / "runs" / run_id
