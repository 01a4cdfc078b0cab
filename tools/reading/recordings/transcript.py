"""Put timed words together into a page of paragraphs."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ....core.evidence import Page
from ....core.language import HAN
from ....core.text import well_formed
from ..limits import check_length

PAUSE_SECONDS = 2
# A paragraph ends with the first sentence past the one size. Captions without punctuation end at the other.
PARAGRAPH_BYTES = 200
MAX_PARAGRAPH_BYTES = 450
SENTENCE_END = re.compile(r"""[.!?。！？]["'”’」』)）]*\Z""")
UNSPACED = re.compile(f"[{HAN}\u3000-\u30ff\uff00-\uffef]")


class Cue(NamedTuple):
    """Words with the seconds at which they begin and end."""

    start: float
    end: float
    text: str
    speaker: str = ""


def timed_page(url: str, title: str, cues: Iterable[Cue], seconds: float = 0) -> Page:
    """The last of the page's times stands at the end of its text, and gives the recording's length."""
    parts: list[str] = []
    times: list[tuple[int, float]] = []
    offset = paragraph_bytes = 0
    previous = None
    for cue in cues:
        # It is cleaned here, since a later change of length would shift the times.
        words = " ".join(well_formed(cue.text).split())
        if not words:
            continue
        if cue.speaker and not (previous and previous.speaker == cue.speaker):
            words = f"{' '.join(well_formed(cue.speaker).split())}: {words}"
        separator = ""
        if previous:
            separator = _separator(previous, cue, paragraph_bytes)
        if separator == "\n\n":
            paragraph_bytes = 0
        times.append((offset + len(separator), round(cue.start, 2)))
        parts += [separator, words]
        offset += len(separator) + len(words)
        check_length(offset)
        paragraph_bytes += len(words.encode()) + 1
        seconds = max(seconds, cue.start, cue.end)
        previous = cue._replace(text=words)
    return Page(url, title, "".join(parts), times=(*times, (offset, round(seconds, 2))))


def _separator(before: Cue, after: Cue, paragraph_bytes: int) -> str:
    max_bytes = MAX_PARAGRAPH_BYTES
    if SENTENCE_END.search(before.text[-8:]):
        max_bytes = PARAGRAPH_BYTES
    if before.speaker != after.speaker or after.start - before.end > PAUSE_SECONDS or paragraph_bytes > max_bytes:
        return "\n\n"
    # Chinese captions often have no punctuation, and then only a space keeps two sentences apart.
    if UNSPACED.match(before.text[-1]) and not before.text[-1].isalnum():
        return ""
    return " "
