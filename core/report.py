"""A report as it is stored: sections of checked claims, and the changes that made them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from .evidence import PassageRef

Verdict = Literal["supported", "unsupported", "uncertain"]


class Support(TypedDict):
    passage: PassageRef
    start: int
    end: int
    """The quote's span in the page."""


class Piece(TypedDict):
    """A sentence or a table's cell, without its marks."""

    lead: str
    """The Markdown between the last piece and this one: white space, a bullet, a table's bars."""
    text: str
    kind: Literal["sentence", "cell", "label", "code"]
    labels: NotRequired[str]
    """A cell's row and column, without which it says nothing."""
    subject: NotRequired[str]
    """Which of the things compared it was written about."""
    language: NotRequired[str]
    """Of a code block, if its writer named one."""
    is_formula: NotRequired[bool]
    """The block is mathematics, and its text includes the delimiters."""
    verdict: NotRequired[Verdict]
    support: NotRequired[list[Support]]
    reason: NotRequired[str]
    """Why the verdict is not "supported"."""
    formula: NotRequired[str]
    """The arithmetic that leads from the cited figures to the claim's, with its value."""
    chart: NotRequired[Literal["line", "bar"]]
    """On a table's first piece: the table is also drawn so."""
    by_hand: NotRequired[bool]
    """The user wrote it, so no check may reword it."""


class Section(TypedDict):
    heading: str
    pieces: list[Piece]
    summary: NotRequired[bool]


class Change(TypedDict):
    """Takes the section at `old` out, and puts `section` (or else that one) in at `new`."""

    old: NotRequired[int]
    new: NotRequired[int]
    section: NotRequired[Section]
    report: NotRequired[list[Section]]
    """An undo has only this: the earlier sections, which replace them all."""


def applied(changes: Iterable[Change]) -> list[Section]:
    sections: list[Section] = []
    for change in changes:
        sections = list(change.get("report", sections))
        taken = sections.pop(change["old"]) if "old" in change else None
        if "new" in change and (section := change.get("section", taken)):
            sections.insert(change["new"], section)
    return sections


def claim_of(piece: Piece) -> str:
    return f"{piece['labels']}: {piece['text']}" if piece.get("labels") else piece["text"]


def claims(sections: Sequence[Section]) -> Iterator[Piece]:
    return (piece for section in sections for piece in section["pieces"] if "verdict" in piece)
