"""Cut an attachment at its pages. A mail has no pages of its own, so headings must name those of its files."""

from bisect import bisect_left
from collections.abc import Iterator

from ....core.evidence import Link, Page


def by_page(document: Page) -> Iterator[tuple[str, Page]]:
    """Yield each page under a name such as "page 3". A table that runs on stays whole, under "pages 3 to 4"."""
    if len(document.page_starts) < 2:
        yield "", document
        return
    links = sorted(document.links, key=_offset)
    first = 1
    start = 0
    for last, end in enumerate([*document.page_starts[1:], len(document.text)], 1):
        if _is_inside_a_table(document.text, end):
            continue
        if document.text[start:end].strip():
            name = f"page {last}" if first == last else f"pages {first} to {last}"
            yield name, _between(document, links, start, end)
        first = last + 1
        start = end


def _offset(link: Link) -> int:
    return link.offset


def _is_inside_a_table(text: str, place: int) -> bool:
    return text.startswith("\n| ", place - 1) and not text.startswith("\n\n", place - 2)


def _between(document: Page, links: list[Link], start: int, end: int) -> Page:
    own = links[bisect_left(links, start, key=_offset) : bisect_left(links, end, key=_offset)]
    text = document.text[start:end].rstrip()
    end = start + len(text)
    recognised = [(max(first, start), min(last, end)) for first, last in document.recognised]
    return Page(
        document.url,
        "",
        text,
        links=tuple(Link(label, url, offset - start) for label, url, offset in own),
        recognised=tuple((first - start, last - start) for first, last in recognised if first < last),
    )
