"""The document from which the web page, HTML, PDF and Word are all made."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...core.report import Verdict
from .words import Language, Words


@dataclass
class Quote:
    source: int
    text: str
    page: int | None
    verdict: Verdict
    reason: str
    """Why the claim is not supported, or empty."""
    formula: str
    """The arithmetic that leads from the quote to the claim, or empty."""
    label: str
    """Such as "[1.2]", for the second quote from source 1."""
    anchor: str
    time: float | None = None
    """The second of a recording at which it begins."""
    recognised: bool = False
    place: str = ""
    """Its page or time, and whether it was recognised, in the document's language."""


@dataclass
class Input:
    """What a computation drew on."""

    place: str
    text: str


@dataclass
class ListedSource:
    id: int
    title: str
    url: str
    """Empty if it may not be linked to."""
    address: str
    """As it is printed: a corpus's document has its path, and a computation has none."""
    date: str
    partial: str
    """Why only a snippet or a part of it was read, or empty."""
    code: str
    output: str
    inputs: list[Input]
    quotes: list[Quote] = field(default_factory=list)


@dataclass
class Layout:
    """How a table is set on paper, in points."""

    size: float
    widths: list[float]


@dataclass
class Node:
    kind: str
    """markdown-it's name for it, or one of ours.

    "citation" is a mark, "flag" says what is wrong with a claim, and "flagged" holds that claim's words. "chart"
    precedes the table that it is drawn from, and a "note" follows it with the reason for a cell's flag.
    "notice" warns of the whole text, and "sources" is the source list.
    """
    children: list["Node"] = field(default_factory=list)
    text: str = ""
    number: int = 0
    """A heading's level, an ordered list's start or a source's id."""
    url: str = ""
    align: str = "left"
    quote: Quote | None = None
    claim: str = ""
    """What a citation is cited for."""
    verdict: Verdict | None = None
    reason: str = ""
    """Of a flag."""
    svg: str = ""
    """A chart's picture."""
    layout: Layout | None = None

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def plain(self) -> str:
        """The text without its marks and flags."""
        return "".join(node.text for node in self.walk() if node.kind != "flag")


@dataclass
class Document:
    title: str
    language: Language
    chinese: Language
    """The script whose fonts Chinese text is set in, even in an English report."""
    words: Words
    body: list[Node]
    sources: list[ListedSource]

    def nodes(self, *kinds: str) -> list[Node]:
        return [node for block in self.body for node in block.walk() if node.kind in kinds]

    @property
    def quoted(self) -> list[ListedSource]:
        return [source for source in self.sources if source.quotes]


def letters(text: str) -> str:
    """Without spaces and punctuation, a claim is the same in Markdown and as it is shown."""
    return re.sub(r"[\W_]+", "", text)
