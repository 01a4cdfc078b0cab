"""Search what past runs asked and wrote. Their texts are kept in memory only, so a deleted run leaves nothing."""

import asyncio
import re
import time
import unicodedata
from itertools import pairwise
from typing import Any, NamedTuple

from ...core.errors import WebThinkerError
from ...runs.hosting import Host
from ...runs.record import Record
from ...runs.running import Stored
from ..text import one_line

READING_SECONDS = 0.7
"""After so long, a search gives what it has and says how many runs it has yet to read."""
MAX_WORDS = 20
CHARS_BEFORE = 30
CHARS_AFTER = 90
# Marks, the targets of links, and the signs of headings, emphasis, code and tables.
MARKUP = re.compile(r" ?\[\d+\]|(?<=\])\(\w+:[^\s)]*\)|<!--.*?-->|^#+ |^\|?[-:| ]+$|\*\*|`|\\(?=\W)", re.MULTILINE)


class Text(NamedTuple):
    place: str
    """The id of the element that shows it."""
    shown: str
    folded: str


def _folded(text: str) -> str:
    """It has one character for each of the text's, in lower case and without accents, so places carry over."""
    if text.isascii():
        return text.lower()
    return text.translate({ord(each): _base_letter(each) for each in set(text)})


def _base_letter(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character)
    if all(map(unicodedata.combining, parts[1:])):
        return parts.lower()[0]
    return character


def _text(place: str, markdown: str) -> Text:
    shown = unicodedata.normalize("NFC", one_line(MARKUP.sub("", markdown).replace("|", " ")))
    return Text(place, shown, _folded(shown))


def _texts_of(stored: Stored) -> list[Text]:
    texts = []
    number = -1
    for entry in stored.transcript:
        if entry["kind"] == "question":
            number += 1
            if number:
                texts.append(_text(f"exchange-{number}", entry["text"]))
        elif entry["kind"] == "remark":
            texts.append(_text(f"exchange-{number}", entry["text"]))
        elif entry["kind"] == "ending" and (answered := entry.get("answered")):
            written = [answered["answer"], answered["explanation"], *(each["title"] for each in answered["sources"])]
            texts.append(_text(f"exchange-{number}", "\n".join(written)))
    return [*texts, _text("report-text", stored.report["report"])]


class RunSearch:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._read: dict[str, tuple[str, list[Text]]] = {}
        self._reading = asyncio.Lock()

    async def find(self, query: str) -> dict[str, Any]:
        """The runs that have every word, each with a piece of the text that has most of them."""
        words = _folded(unicodedata.normalize("NFC", query)).split()[:MAX_WORDS]
        records = await self._host.runs.records()
        unread = await asyncio.shield(self._catch_up(records))
        return {"found": await asyncio.to_thread(self._matches, records, words), "unread": unread}

    async def _catch_up(self, records: list[Record]) -> int:
        async with self._reading:
            current = {record.run_id: record.updated for record in records}
            self._read = {key: value for key, value in self._read.items() if current.get(key) == value[0]}
            deadline = time.monotonic() + READING_SECONDS
            for record in records:
                if record.run_id not in self._read and time.monotonic() < deadline:
                    self._read[record.run_id] = record.updated, await self._texts(record)
            return len(records) - len(self._read)

    async def _texts(self, record: Record) -> list[Text]:
        try:
            return await asyncio.to_thread(_texts_of, await self._host.runs.read(record))
        except WebThinkerError:
            return []  # It can still be found by its question, and opening it says what is wrong.

    def _matches(self, records: list[Record], words: list[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for record in records:
            _, later = self._read.get(record.run_id, ("", []))
            texts = [_text("", record.question), *later]
            if all(any(word in text.folded for text in texts) for word in words):
                best = max(texts, key=lambda text: sum(word in text.folded for word in words))
                found[record.run_id] = None
                if best.place:
                    found[record.run_id] = {"place": best.place, "pieces": _excerpt(best, words)}
        return found


def _excerpt(text: Text, words: list[str]) -> list[str]:
    """Every second piece is one of the words."""
    pattern = re.compile("|".join(map(re.escape, sorted(words, key=len, reverse=True))))
    first = text.folded.find(" ".join(words))
    if first < 0:
        first = min(place for word in words if (place := text.folded.find(word)) >= 0)
    start = max(first - CHARS_BEFORE, 0)
    if start:
        start = max(start, text.shown.find(" ", start, first) + 1)
    end = first + CHARS_AFTER
    edges = [start, *(edge for match in pattern.finditer(text.folded, start, end) for edge in match.span()), end]
    pieces = [text.shown[one:other] for one, other in pairwise(edges)]
    if start:
        pieces[0] = f"…{pieces[0]}"
    if end < len(text.shown):
        pieces[-1] += "…"
    return pieces
