"""Cut a page into sentences and passages. Both are spans, so a quote is always the page's own text."""

import math
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from itertools import accumulate, groupby, pairwise
from typing import Literal, NamedTuple

from ..core.evidence import Page, Passage, clock
from .headings import structure_of
from .table_headers import ROW, tables_of

PASSAGE_BYTES = 400
TABLE_PASSAGE_BYTES = 800
"""A piece of a table is shown with the caption and header, which would outweigh a smaller piece."""
MIN_PASSAGE_BYTES = 80
MAX_PARAGRAPH_BYTES = 600
MAX_SENTENCE_BYTES = 700
MAX_ROW_BYTES = 6000
MAX_LABEL_BYTES = 100
HEADING_CHARS = 150
MAX_SECONDS_APART = 20
"""Between two pieces of one passage of a recording, so that the passage's time says when its words are said."""

# It begins with one set of characters, which `re` scans for several times as fast as it tries alternatives.
BOUNDARY = re.compile(
    r"[.!?。！？\n#](?:"
    r"""(?<=[.!?])["'”’)*]{0,3}(?:~~)?(?=\s+[^\sa-z])"""
    r"|(?<=[。！？])[」』”’）*]{0,3}(?:~~)?"
    r"|(?<=\n)(?=[ \t]{0,8}(?:\n|[-*+|] |\#{1,6} |\d{1,3}[.)] ))"
    r"|(?<=^\#)(?P<heading>\#{0,5}[ ].*))",
    re.MULTILINE,
)
ABBREVIATION = re.compile(
    r"(?:\b[A-Z]|\b(?:Mrs?|Ms|Dr|Prof|St|Jr|Sr|No|Mt|Inc|Co|vs|e\.g|i\.e|Fig|ca|cf|al|approx|pp?|[Vv]ol|Jan|Feb|Aug|Sept?|Oct|Nov|Dec))\.$"
)
ITEM_NUMBER = re.compile(r"\s*\d+\.")
LIST_ITEM = re.compile(r"(?<![^\n])(?:[-*+]|\d{1,3}[.)]) ")
RULE = re.compile(r"^ {0,3}([-*_=])(?: ?\1){2,}+ *$", re.MULTILINE)
# A name on a line of its own, or the words that lead into an example or a list.
LABEL = re.compile(r"(?:\| )?[^-*+|\s][^|\n]*(?:[:：]|(?<![.!?。！？…\"'”’」）)\]]))")


class Piece(NamedTuple):
    """A span that is never cut."""

    start: int
    end: int
    kind: Literal["heading", "text", "caption", "row", "rule"]


def table_header(passage: Passage) -> str:
    """Return the caption and header rows that a piece of a table is ranked and shown with. They are not in its span."""
    return tables_of(passage.page).header_above(passage.start)


def times_between(page: Page, start: int, end: int) -> str:
    """When the first and the last words of a recording's span begin, as "1:05-1:32". It is empty for other pages."""
    seconds = [page.time_at(start), page.time_at(max(end - 1, start))]
    return "-".join(dict.fromkeys(clock(second) for second in seconds if second is not None))


def passage_times(passage: Passage) -> str:
    return times_between(passage.page, passage.start, passage.end)


def sentences(text: str, sure_ends: Collection[int] = ()) -> Iterator[tuple[int, int]]:
    """Yield spans that cover everything but white space. A heading, a list item and a table row each stand alone.

    A full stop that ends at one of `sure_ends` is no abbreviation's.
    """
    start = 0
    for boundary in BOUNDARY.finditer(text):
        end = boundary.end()
        if boundary["heading"]:
            yield from _trimmed(text, start, boundary.start())
            start = boundary.start()
        elif (
            boundary[0] == "."
            and text[end : end + 2] != "\n\n"
            and end not in sure_ends
            and (ABBREVIATION.search(text, max(start, end - 8), end) or ITEM_NUMBER.fullmatch(text, start, end))
        ):
            continue
        yield from _trimmed(text, start, end)
        start = end
    yield from _trimmed(text, start, len(text))


def _trimmed(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        piece = text[start : min(end, start + MAX_SENTENCE_BYTES)].encode()[:MAX_SENTENCE_BYTES].decode(errors="ignore")
        if start + len(piece) < end:
            gap = piece.rfind("\n")  # A line may be a row or a statement, so it is kept whole if it can be.
            if gap <= len(piece) // 4:
                gap = max(map(piece.rfind, " ，；"))
            if gap > len(piece) // 4:
                piece = piece[: gap + 1]
        if piece.strip():
            yield start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
        start += len(piece)


def split(page: Page) -> list[Passage]:
    """Cut a page into whole paragraphs, items and rows where they are short enough, and otherwise into sentences.

    The passages hold all of the text, in order. None runs past a heading, a rule, the end of a printed page
    or a long pause in a recording.
    """
    path_at = structure_of(page).path_at
    passages = []
    for run in _runs(page):
        for start, end in _packed(page.text, run):
            path = path_at(end - 1)
            passages.append(Passage(page, start, end, path[-1][:HEADING_CHARS] if path else ""))
    return passages


def _runs(page: Page) -> Iterator[list[Piece]]:
    """Group the pieces that may share a passage. Headings stay with the text below them."""
    run: list[Piece] = []
    has_body = False
    for piece in _pieces(page):
        after_rule = has_body and run[-1].kind == "rule" and piece.kind != "rule"
        on_new_page = bool(run) and page.page_at(piece.start) != page.page_at(run[-1].start)
        after_pause = bool(run) and _seconds_apart(page, run[-1], piece) > MAX_SECONDS_APART
        if on_new_page or after_pause or after_rule or (piece.kind == "heading" and has_body):
            yield run
            run = []
            has_body = False
        run.append(piece)
        if piece.kind not in ("heading", "rule"):
            has_body = True
    if run:
        yield run


def _seconds_apart(page: Page, before: Piece, after: Piece) -> float:
    if not page.times:
        return 0
    return (page.time_at(after.start) or 0) - (page.time_at(before.end - 1) or 0)


def _packed(text: str, run: list[Piece]) -> Iterator[tuple[int, int]]:
    sizes = [0, *accumulate(len(text[start:end].encode()) for start, end, _ in run)]
    first = 0
    for place, (previous, piece) in enumerate(pairwise(run), 1):
        size = sizes[place] - sizes[first]
        limit = TABLE_PASSAGE_BYTES if piece.kind == "row" else PASSAGE_BYTES
        least = PASSAGE_BYTES if previous.kind in ("heading", "caption") else MIN_PASSAGE_BYTES
        opens_table = piece.kind in ("caption", "row") and previous.kind == "text" and size > PASSAGE_BYTES / 2
        is_full = sizes[place + 1] - sizes[first] > limit and size > least
        if piece.kind == "rule" and previous.kind != "rule":
            continue
        if is_full or opens_table:
            cut = place
            if sizes[place - 1] - sizes[first] > MIN_PASSAGE_BYTES and _is_label(text, previous):
                cut -= 1  # A name belongs to what follows it.
            yield run[first].start, run[cut - 1].end
            first = cut
    yield run[first].start, run[-1].end


def _is_label(text: str, piece: Piece) -> bool:
    words = text[piece.start : piece.end]
    if piece.kind == "row" and not words.startswith("|"):
        return False
    return len(words.encode()) <= MAX_LABEL_BYTES and bool(LABEL.fullmatch(words))


def _pieces(page: Page) -> Iterator[Piece]:
    text = page.text
    regions = [Piece(line.start, line.end, "heading") for line in structure_of(page).lines]
    for table in tables_of(page).tables:
        regions += [Piece(table.lead, table.start, "caption"), Piece(table.start, table.end, "row")]
    done = 0
    for start, end, kind in sorted(regions):
        yield from _prose(page, done, start)
        if kind == "row":
            yield from _rows(text, start, end)
        else:
            yield from (Piece(first, last, kind) for first, last in _trimmed(text, start, end))
        done = end
    yield from _prose(page, done, len(text))


def _rows(text: str, start: int, end: int) -> Iterator[Piece]:
    for row in ROW.finditer(text, start, end):
        if len(row[0].encode()) <= MAX_ROW_BYTES:
            yield Piece(*row.span(), "row")
        else:
            yield from (Piece(first, last, "row") for first, last in _paragraphs(text, *row.span()))


def _prose(page: Page, start: int, end: int) -> Iterator[Piece]:
    text = page.text
    breaks = page.page_starts[bisect_right(page.page_starts, start) : bisect_right(page.page_starts, end)]
    for done, stop in pairwise([start, *breaks, end]):
        for rule in RULE.finditer(text, done, stop):
            yield from (Piece(*span, "text") for span in _paragraphs(text, done, rule.start()))
            yield from (Piece(*span, "rule") for span in _trimmed(text, *rule.span()))
            done = rule.end()
        yield from (Piece(*span, "text") for span in _paragraphs(text, done, stop))


def _paragraphs(text: str, offset: int, stop: int) -> Iterator[tuple[int, int]]:
    """Yield paragraphs and the items of lists. A long one comes in even parts."""
    paragraph: list[tuple[int, int]] = []
    for first, last in sentences(text[offset:stop]):
        start = offset + first
        if paragraph and (text.count("\n", paragraph[-1][1], start) > 1 or LIST_ITEM.match(text, start)):
            yield from _even_parts(text, paragraph)
            paragraph = []
        paragraph.append((start, offset + last))
    yield from _even_parts(text, paragraph)


def _even_parts(text: str, paragraph: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    sizes = [len(text[start:end].encode()) for start, end in paragraph]
    total = sum(sizes)
    part: float = total
    if total > MAX_PARAGRAPH_BYTES:
        part = total / math.ceil(total / PASSAGE_BYTES)
    middles = (reached - size / 2 for reached, size in zip(accumulate(sizes), sizes, strict=True))
    for _, group in groupby(zip(middles, paragraph, strict=True), key=lambda pair: pair[0] // part):
        spans = [span for _, span in group]
        yield spans[0][0], spans[-1][1]
