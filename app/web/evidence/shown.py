"""What the page is told of a source, and of its original."""

from pathlib import Path
from typing import Any

import filetype

from ....core.errors import ActionError
from ....core.evidence import Page, Passage, clock
from ....core.state import source_from
from ....tools.reading.formats import HEAD_BYTES, kind_of
from ....tools.reading.isolation import isolated
from ....tools.reading.recognition import Recognition
from ....tools.reading.recordings.files import is_recording_file
from ....tools.reading.scans.pages import can_recognise, recognise_pages
from ..concealing import with_stand_ins
from . import pages
from .live_link import live_link
from .originals import NoOriginal, has_original

MAX_QUOTED_PAGES = 4


def description(quote: Passage) -> dict[str, Any]:
    page = quote.page
    source = source_from(0, page)
    time = page.time_at(quote.start)
    return {
        "code": source.get("code", ""),
        "inputs": with_stand_ins(source.get("inputs", [])),
        "time": time,
        "clock": time is not None and clock(time),
        "recognised": page.is_recognised(quote.start, quote.end),
        "readBy": page.read_by,
        "live": live_link(quote),
        "hasOriginal": has_original(page),
        "mayHavePages": bool(page.page_starts or page.read_by or page.recognised) and not page.times,
    }


def original(quote: Passage, file: Path, recognition: Recognition) -> dict[str, Any]:
    """This blocks."""
    if is_recording_file(file):
        return {"kind": "video" if media_type(file).startswith("video/") else "audio"}
    if _kind(file) not in ("pdf", "picture"):
        return {"kind": "file"}
    page = quote.page
    highlights = {}
    for part in quoted_parts(quote):
        if page.is_recognised(*_span_of(page, part.number)) and can_recognise():
            strips = recognise_pages(file.read_bytes(), page.url, [part.number], recognition)[part.number]
            if isinstance(strips, list):
                part = part._replace(strips=strips)
        highlights[part.number], is_whole = isolated(pages.marked, file, part)
        # A scan on the web is not recognised again whole, so only its quote can show that it is still the same.
        if part.strips and not is_whole and not page.url.startswith("file:"):
            raise NoOriginal("changed")
    return {"kind": "pages", "count": isolated(pages.page_count, file), "highlights": highlights}


def page_image(file: Path, number: int, width: int) -> bytes:
    """It is always drawn anew, so no file's own bytes are shown in the browser. This blocks."""
    if _kind(file) not in ("pdf", "picture"):
        raise ActionError("it is neither a PDF nor a picture")
    return isolated(pages.rendered, file, number, width)


def media_type(file: Path) -> str:
    """Only sound and video are called what they are. A browser can do nothing with any other file but save it."""
    guessed = filetype.guess_mime(_head(file)) or ""
    if guessed.startswith(("audio/", "video/")) and is_recording_file(file):
        return guessed
    return "application/octet-stream"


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
