"""What is known of a run without opening its checkpoints."""

import json
import re
import secrets
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from ..core.database import check_format
from ..core.entries import Remark
from ..core.errors import UsageError
from ..core.model_names import REPOSITORY, provider_of
from ..core.settings import Settings, names_in
from .errors import Damaged

FORMAT = 3
"""Format 2 adds `attended` and `approving`, and format 3 `choices`, so earlier formats are read as they are."""
NOT_STORED = ("home", "database", *names_in("output"), *names_in("server"), *names_in("judge"))
RUN_ID = re.compile(r"\w[\w.-]{0,99}(?<!\.)")


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


def new_id() -> str:
    return f"{datetime.now():%y%m%d}-{secrets.token_hex(4)}"


def checked_id(run_id: str) -> str:
    if not RUN_ID.fullmatch(run_id) or len(run_id.encode()) > 240:
        raise UsageError(f"{run_id[:100]!r} cannot be a run's id. Use up to 100 letters, digits, dots and dashes.")
    return run_id


@dataclass
class Record:
    run_id: str
    question: str
    created: str
    mode: str = "ask"
    messages: list[dict[str, str]] = field(default_factory=list)
    """The conversation that the question ends, if it came as one."""
    output: str = ""
    """Where the report is to be written, once it is finished."""
    settings: dict[str, Any] = field(default_factory=dict)
    choices: dict[str, Any] = field(default_factory=dict)
    """What a server's client chose. A server that carries the run on lays it over its own settings."""
    status: str = "paused"
    """A run that was interrupted or killed stays paused."""
    reviewing: bool = False
    approving: bool = False
    """It waits for the user to approve what it would send to the web, or to say what the request means."""
    remarks: list[Remark] = field(default_factory=list)
    """What the user said while it was at work. They are kept here until they are in its transcript."""
    attended: bool = False
    """Whoever last carried it on can be asked for that: a user at a terminal or in the page."""
    served: bool = False
    """A server was carrying it on, and nobody asked it to stop."""
    error: str = ""
    updated: str = ""
    format: int = FORMAT

    @classmethod
    def from_json(cls, text: str | bytes, place: object) -> Self:
        try:
            values = json.loads(text)
            check_format(values["format"], FORMAT, f"Run {values['run_id']}")
            if values["format"] == 1 and values["settings"].get("protocol") == "guided":
                values["settings"]["small"] = True  # Format 1 took every model on that protocol for a small one.
            return cls(**values | {"format": FORMAT})
        except (ValueError, KeyError, TypeError) as error:
            raise Damaged(f"{place} is damaged. Restore it, or use `webthinker runs delete`.") from error

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1, default=str)

    @property
    def last_active(self) -> datetime:
        return datetime.fromisoformat(self.updated or self.created)

    def remember(self, settings: Settings) -> None:
        self.settings = stored_values(settings)


def stored_values(settings: Settings) -> dict[str, Any]:
    values = {name: value for name, value in asdict(settings).items() if value not in (None, ())}
    # The run may be resumed from another folder.
    for role in ("model", "explorer_model", "aux_model"):
        if role in values and _is_local_path(values[role], settings):
            values[role] = str(Path(values[role]).absolute())
    if settings.rerank_model and not settings.rerank_base_url and not REPOSITORY.fullmatch(settings.rerank_model):
        values["rerank_model"] = str(Path(settings.rerank_model).expanduser().absolute())
    if settings.speech_model and Path(settings.speech_model).is_dir():
        values["speech_model"] = str(Path(settings.speech_model).absolute())
    return {name: value for name, value in values.items() if name not in NOT_STORED}


def _is_local_path(model: str, settings: Settings) -> bool:
    return not (settings.base_url or provider_of(model)) and Path(model).exists()
