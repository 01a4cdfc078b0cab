"""What every search engine gives."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Protocol

from ...core.evidence import Page


@dataclass(frozen=True)
class Hit:
    url: str
    title: str
    snippet: str
    date: str = ""
    page: Page | None = None
    """Set where the engine holds the text, so that nothing needs fetching."""


class Engine(Protocol):
    name: str

    async def search(self, query: str, limit: int, intent: str = "") -> list[Hit]:
        """Raises ActionError where another query may work, and WebThinkerError where only the user can help."""


def hits_from(rows: Iterable[Mapping[str, Any]], url: str, snippet: str, date: str = "") -> list[Hit]:
    """`url`, `snippet` and `date` are the service's own names for those fields."""
    return [
        Hit(row[url], _line(row.get("title")) or row[url], _line(row.get(snippet)), _day(row.get(date)))
        for row in rows
        if row.get(url)
    ]


def _line(value: object) -> str:
    return " ".join(str(value or "").encode(errors="replace").decode().split())


def _day(value: object) -> str:
    if iso := re.match(r"\d{4}-\d\d-\d\d", str(value)):
        return iso[0]
    with suppress(ValueError):
        return parsedate_to_datetime(str(value)).date().isoformat()
    return ""
