"""What the page is told of a source, and of its original."""

import re
from pathlib import Path
from typing import Any

import filetype

from ....core.errors import ActionError
from ....core.evidence import Page, Passage, clock
from ....core.state import source_from
from ....tools.reading.formats import HEAD_BYTES, kind_of
from ....tools.reading.isolation import isolated
from ....tools.reading.pictures import picture_of
from . import pages
from .live_link import live_link
from .originals import has_original

MAX_QUOTED_PAGES = 4
PLAYED = re.compile(r"(audio|video)/[\w.+-]+")


def description(quote: Passage) -> dict[str, Any]:
    page = quote.page
    source = source_from(0, page)
    time = page.time_at(quote.start)
    return {
        "code": source.get("code", ""),
        "inputs": source.get("inputs", []),
        "time": time,
        "clock": time is not None and clock(time),
        "recognised": page.is_recognised(quote.start, quote.end),
        "readBy": page.read_by,
        "live": live_link(quote),
        "hasOriginal": has_original(page),
        "mayHavePages": bool(page.page_starts or page.read_by or page.recognised) and not page.times,
    }


def original(quote: Passage, file: Path) -> dict[str, Any]:
    """This blocks."""
    if media_type := recording_type(file):
        return {"kind": media_type.partition("/")[0]}
    match _kind(file):
        case "pdf":
            count, highlights = isolated(pages.pdf_highlights, file, quoted_parts(quote))
        case "picture":
            count, highlights = isolated(pages.picture_highlights, file, quoted_parts(quote))
        case _:
            return {"kind": "file"}
    return {"kind": "pages", "count": count, "highlights": highlights}


def page_image(file: Path, number: int, width: int) -> tuple[bytes, str]:
    """Return the image and its media type. It is always drawn anew, so no file's own bytes reach the browser."""
    if _kind(file) == "pdf":
        return isolated(pages.rendered, file, number, width), "image/webp"
    picture = picture_of(file.read_bytes(), number)
    return picture, filetype.guess_mime(picture)


def recording_type(file: Path) -> str:
    """Return the media type that the file's first bytes show, if it is sound or video."""
    media_type = filetype.guess_mime(_head(file)) or ""
    if PLAYED.fullmatch(media_type):
        return media_type
    return ""


def quoted_parts(quote: Passage) -> list[pages.Quoted]:
    page = quote.page
    first = page.page_at(quote.start) or 1
    last = page.page_at(max(quote.end - 1, quote.start)) or 1
    parts = []
    for number in range(first, min(last, first + MAX_QUOTED_PAGES - 1) + 1):
        start, end = _span_of(page, number)
        if page.read_by:
            parts.append(pages.Quoted(number, "", 0, 0))  # A model's reading is not the page's own words.
        else:
            parts.append(pages.Quoted(number, page.text[start:end], quote.start - start, quote.end - start))
    return parts


def _span_of(page: Page, number: int) -> tuple[int, int]:
    edges = [*(page.page_starts or [0]), len(page.text)]
    return edges[number - 1], edges[number]


def _head(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(HEAD_BYTES)


def _kind(file: Path) -> str:
    try:
        return kind_of(_head(file))
    except ActionError:
        return ""
