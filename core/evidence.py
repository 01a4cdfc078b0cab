"""Pages, and the passages that point into them."""

import hashlib
import json
from bisect import bisect_right
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import NamedTuple, Self

from typing_extensions import TypedDict


class Link(NamedTuple):
    text: str
    url: str
    offset: int
    """Where it stands in the page's text, or -1 in a menu."""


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
    """Where each page of a PDF begins in the text."""

    def __hash__(self) -> int:
        return hash(self.text)  # a string remembers its hash, and thousands of links would not

    def page_at(self, offset: int) -> int | None:
        return bisect_right(self.page_starts, offset) or None

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:32]

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        values = json.loads(text)
        links = tuple(Link(*link) for link in values["links"])
        return cls(**{**values, "links": links, "page_starts": tuple(values.get("page_starts", ()))})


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


def passage_key(ref: PassageRef) -> tuple[str, int]:
    return ref["page"], ref["start"]
