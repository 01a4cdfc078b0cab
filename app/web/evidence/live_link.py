"""A link that opens a source on the web at its quote."""

import re
from urllib.parse import quote as percent_encoded
from urllib.parse import urldefrag

from ....core.evidence import Passage

MAX_WORDS = 6
MAX_PREFIX_CHARS = 200
# A browser looks for each part within one block of the page, and does not know the notation that the reader added.
BREAK = re.compile(r"(?<!\S)\S*[\^₀-₉√∛∜`*\[\]\\]\S*|^ *(?:#{1,6}|[-+>]|\d+\.) |~~|[\n|，。；：！？]", re.MULTILINE)


def live_link(quote: Passage) -> str:
    """Return "" for a source that is not on the web."""
    page = quote.page
    if not page.url.startswith(("http://", "https://")):
        return ""
    address, fragment = urldefrag(page.url)
    if number := page.page_at(quote.start):
        return f"{address}#page={number}"
    if (time := page.time_at(quote.start)) is not None:
        return f"{address}#t={int(time)}"
    # The result of a form has a directive already, and its address opens only the empty form.
    if page.read_by or page.recognised or ":~:" in fragment or not (directive := _text_directive(quote)):
        return page.url
    return f"{address}#{fragment}:~:text={directive}"


def _text_directive(quote: Passage) -> str:
    """The form is `prefix-,start,end`, as in https://wicg.github.io/scroll-to-text-fragment/."""
    stretches = _stretches(quote.text)
    if not stretches:
        return ""
    first = stretches[0][:MAX_WORDS]
    del stretches[0][:MAX_WORDS]
    parts = [_encoded(first)]
    if last := stretches[-1][-MAX_WORDS:]:
        parts.append(_encoded(last))

    # A browser goes to the first occurrence, unless the words before the quote tell it from the others.
    text = quote.page.text
    if text.find(" ".join(first), 0, quote.start) >= 0:
        before = text[max(quote.start - MAX_PREFIX_CHARS, 0) : quote.start]
        if (earlier := _stretches(before)) and before.rstrip("\n |#-").endswith(earlier[-1][-1]):
            parts.insert(0, _encoded(earlier[-1][-MAX_WORDS:]) + "-")
    return ",".join(parts)


def _stretches(text: str) -> list[list[str]]:
    return [stretch.split() for stretch in BREAK.split(text) if any(map(str.isalnum, stretch))]


def _encoded(words: list[str]) -> str:
    return percent_encoded(" ".join(words), safe="").replace("-", "%2D")
