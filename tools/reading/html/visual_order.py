"""Old Hebrew pages store each line as it is seen, from left to right, and so spell every word backwards."""

import re
from dataclasses import replace

from ....core.evidence import Page
from ..direction import in_logical_order, runs_leftward

HEBREW = re.compile("[א-ת]")
# Five letters have a form that stands only at the end of a word.
FINAL_FIRST = re.compile("(?<![א-ת\u0591-\u05c7\"'׳״])[ךםןףץ][א-ת]")
FINAL_LAST = re.compile("[א-ת][ךםןףץ](?![א-ת])")
# Browsers take this encoding to mean visual order, and ISO-8859-8-I to mean logical order.
VISUAL_ENCODING = re.compile(r"charset\s*=\s*[\"']?(?:iso[-_]?8859[-_]?8(?![\w-])|visual)", re.IGNORECASE)
HEAD_CHARS = 4096
MIN_UNDECLARED_WORDS = 3
STRETCH = re.compile(r"^ *(?:#{1,6}|-|\d{1,6}\.) |(?P<words>[^|\n ](?:[^|\n]*[^|\n ])?)", re.MULTILINE)


def in_reading_order(page: Page, markup: str) -> Page:
    """The spelling decides, since pages often declare the wrong one of the two orders, or none."""
    if not HEBREW.search(page.text):
        return page
    is_declared = bool(VISUAL_ENCODING.search(markup, 0, HEAD_CHARS))
    backward = len(FINAL_FIRST.findall(page.text))
    if backward < 2 * len(FINAL_LAST.findall(page.text)) or (backward < MIN_UNDECLARED_WORDS and not is_declared):
        return page
    title = page.title
    # A browser shows the title in its own frame, where it must be in logical order.
    if FINAL_FIRST.search(title) or (title in page.text and not FINAL_LAST.search(title)):
        title = _turned(title)
    links = tuple(link._replace(text=_turned(link.text)) for link in page.links)
    return replace(page, title=title, text=STRETCH.sub(_turned_stretch, page.text), links=links)


def _turned_stretch(found: re.Match[str]) -> str:
    """A line's marker, and the bars between cells, stay where they are."""
    if found["words"]:
        return _turned(found[0])
    return found[0]


def _turned(seen: str) -> str:
    return in_logical_order(seen, runs_leftward(seen))
