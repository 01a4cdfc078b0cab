"""One page made of several: a mail with its attachments, a book's chapters or a notebook's cells."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace

from ...core.evidence import Link, Page
from ..headings import LOWEST, MARKED
from .limits import check_length

MAX_LISTED_UNREAD = 8


class Parts:
    def __init__(self, url: str) -> None:
        self._url = url
        self._parts: list[Page] = []
        self._length = 0
        self.unread: list[str] = []

    def add_text(self, text: str) -> None:
        self.add(Page(self._url, "", text))

    def add(self, part: Page, below_level: int = 0) -> None:
        """The part's headings go down, so that they stand under a heading of that level."""
        if not part.text.strip():
            return
        if below_level:
            part = _with_lower_headings(part, below_level)
        start = self._length
        check_length(start + len(part.text))
        self._length += len(part.text) + 2
        self._parts.append(_moved(part, lambda offset: start + offset))

    def page(self, title: str, date: str = "") -> Page:
        unread = self.unread[:MAX_LISTED_UNREAD]
        if more := len(self.unread) - len(unread):
            unread.append(f"and {more:,} more such")
        return Page(
            self._url,
            title,
            "\n\n".join(part.text for part in self._parts),
            date,
            tuple(link for part in self._parts for link in part.links),
            unread="; ".join(unread),
            recognised=tuple(span for part in self._parts for span in part.recognised),
        )


def _moved(part: Page, move: Callable[[int], int]) -> Page:
    return replace(
        part,
        links=tuple(Link(text, url, move(offset)) for text, url, offset in part.links if offset >= 0),
        recognised=tuple((move(start), move(end)) for start, end in part.recognised),
    )


def _with_lower_headings(part: Page, levels: int) -> Page:
    pieces = []
    added: list[int] = []  # The place of each mark that is put in.
    done = 0
    for heading in MARKED.finditer(part.text):
        if heading["marks"]:
            count = min(levels, LOWEST - len(heading["marks"]))
            pieces += [part.text[done : heading.start()], "#" * count]
            added += [heading.start()] * count
            done = heading.start()
    pieces.append(part.text[done:])
    return _moved(replace(part, text="".join(pieces)), lambda offset: offset + bisect_left(added, offset))


def counted(count: int, noun: str, singular: str, plural: str) -> str:
    """Write a phrase such as "3 plots are not read"."""
    if count == 1:
        return f"1 {noun} {singular}"
    return f"{count:,} {noun}s {plural}"
