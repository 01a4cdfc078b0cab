"""A document's size and outline, and the parts that can be asked for by them."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..core.errors import ActionError
from ..core.evidence import Page, Passage, clock
from .headings import Heading, headings_of
from .passages import split, times_between

PAGES = re.compile(r"(?:pages?|pp?\.?|slides?|第)? ?(\d{1,6}) ?(?:(-|–|—|to|至|到) ?(\d{1,6})?)? ?页?", re.IGNORECASE)
TIME = r"\d{1,4}(?::\d\d){1,2}(?:\.\d+)?"
TIMES = re.compile(rf"(?:at |from |times? )?({TIME}) ?(?:(-|–|—|to|至|到) ?({TIME})?)?", re.IGNORECASE)
SECONDS_AFTER_A_TIME = 60
LINE_CHARS = 100
OPENING_CHARS = 60
NAMED_RANGES = 6
NAMED_NAMESAKES = 5


class Span(NamedTuple):
    start: int
    end: int


class Part(NamedTuple):
    span: Span
    namesakes: Sequence[str] = ()
    """The other headings that the name would fit."""


def has_pages(page: Page) -> bool:
    return len(page.page_starts) > 1


def size_of(page: Page) -> str:
    if has_pages(page):
        return f"{len(page.page_starts):,} pages"
    if page.times:
        return f"a length of {clock(page.times[-1][1])}"
    return f"{len(page.text):,} characters"


def seconds_in(time: str) -> float:
    """Read a time such as 83, 1:23 or 1:01:23.5."""
    return sum(float(part) * 60**place for place, part in enumerate(reversed(time.split(":"))))


def places(page: Page, spans: Sequence[Span]) -> str:
    """Such as "pages 3-7, 12" or "times 0:00-3:10", and "characters 1-4,000" where there are neither."""
    ranges = []
    for start, end in spans[:NAMED_RANGES]:
        if page.times:
            ranges.append(times_between(page, start, end))
            continue
        first, last = start + 1, end
        if has_pages(page):
            first, last = page.page_at(start) or 1, page.page_at(end - 1) or 1
        ranges.append("-".join(f"{number:,}" for number in dict.fromkeys((first, last))))
    if len(spans) > NAMED_RANGES:
        ranges.append(f"and {len(spans) - NAMED_RANGES} more stretches")
    unit = "characters"
    if has_pages(page):
        unit = "pages"
    elif page.times:
        unit = "times"
    return f"{unit} {', '.join(ranges)}"


def outline(page: Page, max_chars: int) -> str:
    """The headings, as deep as they fit. Each line can be given to `find_part`."""
    named = _named_headings(page)
    if len(named) < 2:
        return _openings(page, max_chars)
    levels = sorted({heading.level for heading in named.values()})

    def lines_to(level: int) -> list[str]:
        return [
            " " * levels.index(heading.level) + name + _page_mark(page, heading.start)
            for name, heading in named.items()
            if heading.level <= level
        ]

    lines: list[str] = []
    for level in levels:
        deeper = lines_to(level)
        if _chars(deeper) <= max_chars:
            lines = deeper
        elif len(lines) < 3:  # A title alone is no outline.
            lines = _evenly(deeper, max_chars)
            break
    if len(lines) < len(named):
        lines.append(f"({len(lines):,} of {len(named):,} headings)")
    return "\n".join(lines)


def find_part(page: Page, name: str) -> Part:
    """`name` is some pages, a stretch of time, a heading, or words with which the part begins."""
    name = " ".join(name.strip("#\"'“” ").split())
    if page.times and (times := TIMES.fullmatch(name)):
        first = seconds_in(times[1])
        until = first + SECONDS_AFTER_A_TIME
        if times[3]:
            until = seconds_in(times[3])
        elif times[2]:
            until = max(first, page.times[-1][1])
        return Part(time_span(page, first, until))
    pages = PAGES.fullmatch(name)
    # A bare number may be a heading, such as a year.
    if pages and page.page_starts and not (name.isdigit() and name in _named_headings(page)):
        last = int(pages[3] or pages[1])
        if pages[2] and not pages[3]:
            last = len(page.page_starts)
        return Part(page_span(page, int(pages[1]), last))

    name = re.sub(rf", (?:p\. \d+|at {TIME})\Z", "", name).removesuffix("…")
    wanted = name.casefold()
    named = _named_headings(page)
    same = [each for each, heading in named.items() if wanted in (each.casefold(), heading.text.casefold())]
    fitting = same or [each for each, heading in named.items() if wanted in heading.text.casefold()]
    if fitting:
        heading = named[fitting[0]]
        others = [each + _page_mark(page, named[each].start) for each in fitting[1:]]
        if len(others) > NAMED_NAMESAKES:
            others[NAMED_NAMESAKES:] = [f"{len(others) - NAMED_NAMESAKES} more"]
        return Part(Span(heading.start, heading.end), others)
    if pages and not page.page_starts and not name.isdigit():
        if page.times:
            raise ActionError("it has no pages; give a stretch of time, such as 1:00-2:30")
        raise ActionError("it has no pages; give a heading")
    if words := re.search(r"\s+".join(map(re.escape, name.split())), page.text, re.IGNORECASE):
        return Part(Span(words.start(), len(page.text)))
    raise ActionError(f"it has no heading or words {name[:LINE_CHARS]!r}")


def page_span(page: Page, first: int, last: int) -> Span:
    bounds = (*page.page_starts, len(page.text))
    count = len(page.page_starts)
    if not 1 <= first <= min(last, count):
        raise ActionError(f"it has pages 1 to {count}")
    return Span(bounds[first - 1], bounds[min(last, count)])


def time_span(page: Page, first: float, last: float) -> Span:
    """From the words that are being said at the first second to those that begin in the last."""
    seconds = [second for _, second in page.times]
    if first > seconds[-1] or first > last:
        raise ActionError(f"it runs from 0:00 to {clock(seconds[-1])}")
    start = max(bisect_right(seconds, first, hi=len(seconds) - 1) - 1, 0)
    end = min(max(bisect_right(seconds, last + 1), start + 1), len(seconds) - 1)
    return Span(page.times[start][0], page.times[end][0])


def passages_at(page: Page, second: float) -> list[Passage]:
    """What is said in a recording at that time and just after it."""
    start, end = time_span(page, second, second + SECONDS_AFTER_A_TIME)
    return [passage for passage in split(page) if passage.end > start and passage.start < end]


def _named_headings(page: Page) -> dict[str, Heading]:
    """A heading that comes again is told apart by a number."""
    named = {}
    times: Counter[str] = Counter()
    for heading in headings_of(page):
        name = " ".join(heading.text.split())[:LINE_CHARS]
        times[name.casefold()] += 1
        if times[name.casefold()] > 1:
            name += f" ({times[name.casefold()]})"
        named[name] = heading
    return named


def _openings(page: Page, max_chars: int) -> str:
    """For a text without headings: its words at even distances."""
    lines = []
    for passage in split(page):
        opening = " ".join(passage.text.split())[:OPENING_CHARS]
        lines.append(f"{opening}…{_page_mark(page, passage.start)}")
    return "\n".join(_evenly(lines[::5], max_chars))


def _page_mark(page: Page, offset: int) -> str:
    if (second := page.time_at(offset)) is not None:
        return f", at {clock(second)}"
    if not has_pages(page):
        return ""
    return f", p. {page.page_at(offset)}"


def _evenly(lines: list[str], max_chars: int) -> list[str]:
    return lines[:: _chars(lines) // max_chars + 1]


def _chars(lines: Sequence[str]) -> int:
    return sum(len(line) + 1 for line in lines)
