"""Cut a page into sentences and passages. Both are spans, so a quote is always the page's own text."""

import re
from collections.abc import Iterator

from ..core.evidence import Page, Passage

PASSAGE_BYTES = 450
LONGEST_SENTENCE = 700
HEADING_CHARS = 80

BOUNDARY = re.compile(
    r"""(?<=[.!?])["'”’)]{0,2}(?=\s+[^\sa-z])"""
    r"|(?<=[。！？])[」』”’）]{0,2}"
    r"|\n(?=[ \t]{0,8}(?:\n|[-*+|] |\#{1,6} |\d{1,3}[.)] ))"
    r"|(?P<heading>^\#{1,6}[ ].*)",
    re.MULTILINE,
)
ABBREVIATION = re.compile(r"(?:\b[A-Z]|\b(?:Mrs?|Ms|Dr|Prof|St|Jr|Sr|No|Mt|Inc|Co|vs|e\.g|i\.e|Fig)|^\s*\d+)\.$")
HEADING = re.compile(r"#{1,6} +(.+)")


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Spans that cover everything but white space. A heading, a list item and a table row each stand alone."""
    start = 0
    for boundary in BOUNDARY.finditer(text):
        end = boundary.end()
        if boundary["heading"]:
            yield from _trimmed(text, start, boundary.start())
            start = boundary.start()
        elif not boundary[0] and ABBREVIATION.search(text[max(start, end - 8) : end]) and text[end : end + 2] != "\n\n":
            continue
        yield from _trimmed(text, start, end)
        start = end
    yield from _trimmed(text, start, len(text))


def _trimmed(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        piece = text[start : min(end, start + LONGEST_SENTENCE)].encode()[:LONGEST_SENTENCE].decode(errors="ignore")
        if start + len(piece) < end and (gap := max(map(piece.rfind, "\n ，；"))) > len(piece) // 2:
            piece = piece[: gap + 1]
        if piece.strip():
            yield start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
        start += len(piece)


def split(page: Page) -> list[Passage]:
    """Whole sentences of one section, about PASSAGE_BYTES each. A heading stays with the text below it."""
    passages: list[Passage] = []
    heading, size, has_body = "", 0, False
    for start, end in sentences(page.text):
        sentence = page.text[start:end]
        length = len(sentence.encode())
        if titled := HEADING.match(sentence):
            heading = titled[1][:HEADING_CHARS]
        full = size + length > (PASSAGE_BYTES if has_body else 2 * PASSAGE_BYTES)
        if not passages or full or (titled and has_body):
            size, has_body = 0, False
        else:
            start = passages.pop().start
        passages.append(Passage(page, start, end, heading))
        size, has_body = size + length, has_body or not titled
    return passages
