"""Pages, and the passages that point into them."""

import hashlib
import json
from bisect import bisect_right
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

from typing_extensions import TypedDict

from .forms import Form

FIRST_FIELDS = 7
"""So many of a page's fields are always written, even when they are empty."""


class Link(NamedTuple):
    text: str
    url: str
    offset: int
    """Where it stands in the page's text, or -1 in a menu."""


class Input(NamedTuple):
    """A passage or a table that a computation drew on."""

    url: str
    title: str
    path: str
    page: int | None
    text: str
    """The passage under its table's header, or a table's header and its number of rows."""


@dataclass(frozen=True)
class Page:
    url: str
    title: str
    text: str
    date: str = ""
    links: tuple[Link, ...] = ()
    snippet_only: bool = False
    """The page could not be fetched, and the text is what a search engine showed of it."""
    page_starts: tuple[int, ...] = ()
    """Where each page of a PDF, or each slide, begins in the text."""
    unread: str = ""
    """What of the document is not in the text, and why: "pages 3 to 5 are scans"."""
    figures: tuple[Link, ...] = ()
    """Images under their captions, and a PDF's scanned pages as `address#page=3`."""
    buttons: tuple[str, ...] = ()
    """The labels of what can be pressed and is no link."""
    pressed: tuple[str, ...] = ()
    """The steps from the address to this text, in order: buttons that were pressed, forms filled in, and scrolls."""
    needs_scripts: bool = False
    """It is next to empty until a browser has run it."""
    read_by: str = ""
    """The vision model whose reading of a picture the text is."""
    path: str = ""
    """Of a corpus's document, from the corpus's folder and with forward slashes."""
    code: str = ""
    """The page is a computation, and its text is what this code put out."""
    inputs: tuple[Input, ...] = ()
    times: tuple[tuple[int, float], ...] = ()
    """Places in the text of a recording or of subtitles, each with the second at which its words begin."""
    recognised: tuple[tuple[int, int], ...] = ()
    """The spans of the text that were recognised in a scan or in speech, and so may hold errors."""
    forms: tuple[Form, ...] = ()
    scrolls: bool = False
    """It may load more as it is scrolled."""

    def __hash__(self) -> int:
        return hash(self.text)  # A string remembers its hash, and thousands of links would not.

    def page_at(self, offset: int) -> int | None:
        return bisect_right(self.page_starts, offset) or None

    def time_at(self, offset: int) -> float | None:
        if following := bisect_right(self.times, offset, key=lambda each: each[0]):
            return self.times[following - 1][1]
        return None

    def is_recognised(self, start: int, end: int) -> bool:
        return any(first < end and start < last for first, last in self.recognised)

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:32]

    def to_json(self) -> str:
        """A later field is left out while it is empty, so that a stored page keeps its hash."""
        given = ((field.name, getattr(self, field.name)) for field in fields(self))
        return json.dumps({name: value for place, (name, value) in enumerate(given) if value or place < FIRST_FIELDS})

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        values = json.loads(text)
        lists: dict[str, Any] = {name: tuple(value) for name, value in values.items() if isinstance(value, list)}
        lists |= {name: tuple(Link(*link) for link in lists.get(name, ())) for name in ("links", "figures")}
        lists["inputs"] = tuple(Input(*each) for each in lists.get("inputs", ()))
        lists |= {name: tuple(map(tuple, lists.get(name, ()))) for name in ("times", "recognised")}
        lists["forms"] = tuple(map(Form.from_json, lists.get("forms", ())))
        return cls(**values | lists)


def clock(seconds: float) -> str:
    """Write a time in a recording as 3:07 or 1:03:07."""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    if hours:
        return f"{hours}:{minute:02}:{second:02}"
    return f"{minute}:{second:02}"


class PassageRef(TypedDict):
    """All that a run's state keeps of a passage."""

    page: str
    start: int
    end: int
    heading: str


@dataclass(frozen=True)
class Passage:
    page: Page
    start: int
    end: int
    heading: str = ""

    @property
    def text(self) -> str:
        return self.page.text[self.start : self.end]

    @property
    def ref(self) -> PassageRef:
        return {"page": self.page.hash, "start": self.start, "end": self.end, "heading": self.heading}


PassageKey = tuple[str, int, int]


def passage_key(ref: PassageRef) -> PassageKey:
    """The end counts too: a stored passage keeps its number and text when a later version cuts its page elsewhere."""
    return ref["page"], ref["start"], ref["end"]
