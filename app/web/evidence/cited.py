"""Where in its stored pages each citation of a run lies. Nothing else of a run can be opened."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ....core.entries import Entry, Final
from ....core.evidence import Input, Passage, PassageRef
from ....core.report import Piece, Support, claims
from ....core.state import Citation
from ....core.transcript import Transcript, changes_in
from ....tools.citations import citation_from, statements
from ....tools.store.base import PageStore
from ...export.tree import letters
from ...quotes import quote_lines
from ..concealing import stands_for


class Cited(NamedTuple):
    citation: Citation
    quote: Passage

    @property
    def key(self) -> str:
        place = f"{self.quote.page.hash} {self.quote.start} {self.quote.end}"
        return hashlib.sha256(place.encode()).hexdigest()[:24]

    def is_shown_as(self, url: str, claim: str, quote: str, page: int | None) -> bool:
        citation = self.citation
        if not stands_for(url, self.quote.page.url):
            return False
        if citation["page"] != page or letters(citation["claim"]) != letters(claim):
            return False
        shown = quote_lines(citation, keeps_lines=bool(self.quote.page.code))
        return letters("".join(shown)) == letters(quote)


def cited_in(entries: Sequence[Entry], store: PageStore) -> list[Cited]:
    """Return the citations of every answer and of every version of the report, the latest first. This blocks."""
    cited = list(_of_reports(entries, store))
    for index, entry in enumerate(entries):
        if entry["kind"] == "ending" and "answered" in entry:
            cited += _of_answer(Transcript(entries[: index + 1]), entry["answered"], store)
    return cited[::-1]


def _of_reports(entries: Sequence[Entry], store: PageStore) -> Iterator[Cited]:
    for change in changes_in(entries):
        sections = list(change.get("report", []))
        if "section" in change:
            sections.append(change["section"])
        for piece in claims(sections):
            for support in piece["support"]:
                yield _cited(piece, support, store)


def _cited(piece: Piece, support: Support, store: PageStore) -> Cited:
    page = store.page(support["passage"]["page"])
    return Cited(citation_from(piece, support, page, 0), Passage(page, support["start"], support["end"]))


def _of_answer(transcript: Transcript, answered: dict[str, Any], store: PageStore) -> Iterator[Cited]:
    """An answer is stored with its quotes but not their places, so each is sought in the passages that were shown."""
    passages = [store.passage(ref) for ref in transcript.passages]
    urls = {source["id"]: source["url"] for source in answered["sources"]}
    named = _named_by_model(transcript.last_turn[1].get("final"), passages)
    any_named = [passage for own in named.values() for passage in own]
    for citation in answered["citations"]:
        # The same words may stand in several passages. The one that the model cited for this claim comes first.
        for passage in [*named.get(letters(citation["claim"]), []), *any_named, *passages]:
            page = passage.page
            if page.url != urls[citation["source"]]:
                continue
            start = page.text.find(citation["quote"], passage.start, passage.end)
            if start >= 0 and (page.page_at(start), page.time_at(start)) == (citation["page"], citation.get("time")):
                yield Cited(citation, Passage(page, start, start + len(citation["quote"])))
                break


def _named_by_model(final: Final | None, passages: Sequence[Passage]) -> dict[str, list[Passage]]:
    if not final:
        return {}
    written = statements(f"{final['answer']}\n\n{final['explanation']}", passages)
    return {letters(statement.claim): statement.passages for statement in written if statement.passages}


def passage_of(given: Input, refs: Sequence[PassageRef], store: PageStore) -> Passage | None:
    """Return the passage that a computation drew on, or None if the input is a whole table. This blocks."""
    for ref in reversed(refs):
        passage = store.passage(ref)
        is_there = (passage.page.url, passage.page.page_at(passage.start)) == (given.url, given.page)
        if is_there and (given.text == passage.text or given.text.endswith(f"\n{passage.text}")):
            return passage
    return None
