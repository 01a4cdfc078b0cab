"""A section as its user edits it: Markdown whose marks are the report's source numbers. The words stay the user's."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from typing_extensions import TypedDict

from ..core.blocking import in_thread
from ..core.brief import script_of
from ..core.entries import Entry
from ..core.errors import UsageError
from ..core.evidence import Page, Passage
from ..core.markdown import in_prose, masked
from ..core.phrases import say
from ..core.report import Piece, Section, claim_of, claims
from ..core.text import well_formed
from ..core.transcript import Transcript, changes_in
from ..tools.claims.claim import Claim, Finding
from ..tools.marks import BRACKET, take_marks
from ..tools.store import PageStore
from ..tools.terms import terms
from .assembly import renderer_for
from .gaps import without_notices
from .history import own_follow_up
from .locating import named
from .parsing import parse
from .rendering import Renderer, with_marks

MAX_SECTION_CHARS = 60_000
MAX_HEADING_CHARS = 150
REWORDED = 0.5
"""A sentence that shares this much of its words with an old one is taken for a new wording of it."""
MARKS = re.compile(r"(?<![A-Za-z_\\\]])(?:\[\d{1,3}\])+")
"""From a user these are always citations, so they are respelled in a way that the parser cannot take for a value."""
# Digits are left out, since those of marks and of lists are not a part of the text.
LETTER = re.compile(r"[^\W\d_]")
LAYOUT = re.compile(r"<!-- *chart.*?-->|<br ?/?>|^ *(?:```|~~~).*", re.IGNORECASE | re.MULTILINE)


class HandEdit(TypedDict):
    section: str
    """Its heading, as it was."""
    before: str
    """Its text, as it was shown for editing."""
    heading: str
    text: str


class Outdated(Exception):
    """The section is no longer what the edit began from."""


def editable_text(section: Section, renderer: Renderer) -> str:
    def marks(piece: Piece) -> str:
        text = "".join(f"[{number}]" for number in sorted(_by_source(piece, renderer)))
        if text and not renderer.script:
            return f" {text}"
        return text

    def with_escapes(text: str) -> str:
        return in_prose(text, lambda prose: MARKS.sub(lambda found: re.sub(r"[\[\]]", r"\\\g<0>", found[0]), prose))

    return with_marks(without_notices(section, renderer.script)["pieces"], marks, with_escapes)


async def section_to_edit(entries: Sequence[Entry], name: str, store: PageStore) -> tuple[str, str]:
    """Its heading and its text."""
    if not any(changes_in(entries)):
        raise UsageError("This run has no report. Only a report's sections can be edited.")
    transcript = Transcript(entries)
    index = named(name, transcript.sections)
    if index is None:
        headings = "; ".join(section["heading"] for section in transcript.sections)
        raise UsageError(f"The report has no section “{name[:MAX_HEADING_CHARS]}”. Its sections are: {headings}")
    section = transcript.sections[index]
    return section["heading"], editable_text(section, await renderer_for(transcript, store))


async def hand_edit_entries(entries: Sequence[Entry], store: PageStore, edit: HandEdit) -> list[Entry]:
    """The edit as a follow-up of its own. It needs no model, so the words are kept even if their check fails."""
    transcript = Transcript(entries)
    sections = transcript.sections
    headings = [section["heading"] for section in sections]
    if edit["section"] not in headings:
        raise Outdated
    index = headings.index(edit["section"])
    old = sections[index]
    renderer = await renderer_for(transcript, store)
    if editable_text(old, renderer) != edit["before"]:
        raise Outdated

    heading = well_formed(" ".join(edit["heading"].split()))
    if not 0 < len(heading) <= MAX_HEADING_CHARS:
        raise UsageError(f"The section needs a heading of at most {MAX_HEADING_CHARS} characters.")
    if named(heading, sections) not in (None, index):
        raise UsageError(f"Another section is called “{heading}”. Choose another heading.")
    text = well_formed(edit["text"])
    if len(text) > MAX_SECTION_CHARS:
        raise UsageError(f"The section has over {MAX_SECTION_CHARS:,} characters. Shorten it.")

    written = await in_thread(_pieces, text, old, sections, renderer)
    new: Section = old | {"heading": heading, "pieces": written}
    assert transcript.topic
    script = script_of(transcript.topic["brief"]["language"])
    note = f"The user edited the section {heading} by hand. Keep the user's words, unless asked to change them."
    return own_follow_up(
        entries,
        say("by hand", script).format(heading),
        {"section": heading},
        {"change": {"old": index, "new": index, "section": new}, "note": note},
        by_hand=True,
    )


def _pieces(text: str, old: Section, report: Sequence[Section], renderer: Renderer) -> list[Piece]:
    cited: dict[int, list[Passage]] = {}
    for piece in claims([old, *report]):
        for number, passages in _by_source(piece, renderer).items():
            cited.setdefault(number, []).extend(passages)

    # The parser wants one passage for each number, so any passage stands for its source.
    nothing = Passage(Page("", "", ""), 0, 0)
    citable = [cited.get(number, [nothing])[0] for number in range(1, max(cited, default=0) + 1)]
    marked = in_prose(text, lambda prose: MARKS.sub(lambda found: found[0].replace("[", "[cite: "), prose))
    _refuse_unknown_sources(marked, citable)
    written = parse(marked, "", citable, keep_all=True)
    if not written:
        raise UsageError("The section is empty. To remove it, ask for that in a follow-up.")
    _refuse_lost_words(text, written)
    return [_piece(claim, old, cited, renderer) for claim in written]


def _piece(claim: Claim, old: Section, cited: Mapping[int, Sequence[Passage]], renderer: Renderer) -> Piece:
    """A sentence that is as it was keeps its verdict until the check. Any other is uncertain until then."""
    if not claim.is_statement:
        return claim.piece
    numbers = [renderer.numbers[passage.page.url] for passage in claim.passages if passage.page.url]
    statements = [piece for piece in old["pieces"] if piece["kind"] in ("sentence", "cell")]
    for piece in statements:
        if claim_of(piece) == claim.labelled and set(_by_source(piece, renderer)) == set(numbers):
            kept = piece.copy()
            kept.pop("chart", None)
            return kept | claim.piece

    earlier = _earlier_wording(claim, statements, renderer)
    claim.passages = []
    for number in numbers:
        closest = max(cited[number], key=lambda passage: len(_terms_of(claim.labelled) & _terms_of(passage.text)))
        claim.passages += earlier.get(number, [closest])
    claim.finding = Finding("uncertain", say("not checked yet", renderer.script))
    return claim.stored() | {"by_hand": True}


def _earlier_wording(claim: Claim, old: Sequence[Piece], renderer: Renderer) -> dict[int, list[Passage]]:
    """The passages, by source, of the old sentence that this one was made from."""
    own = _terms_of(claim.labelled)

    def likeness(piece: Piece) -> float:
        other = _terms_of(claim_of(piece))
        return 2 * len(own & other) / max(len(own) + len(other), 1)

    similar = max(old, key=likeness, default=None)
    if not similar or likeness(similar) < REWORDED:
        return {}
    return _by_source(similar, renderer)


@lru_cache(maxsize=4096)
def _terms_of(text: str) -> frozenset[str]:
    """Each new sentence is compared with every old one, and with every passage of the sources that it cites."""
    return frozenset(terms(text))


def _by_source(piece: Piece, renderer: Renderer) -> dict[int, list[Passage]]:
    found: dict[int, list[Passage]] = {}
    for support in piece.get("support", []):
        ref = support["passage"]
        page = renderer.pages[ref["page"]]
        found.setdefault(renderer.numbers[page.url], []).append(Passage(page, ref["start"], ref["end"], ref["heading"]))
    return found


def _refuse_unknown_sources(text: str, citable: Sequence[Passage]) -> None:
    """The parser would take such a mark out, and what the user typed would be gone."""
    known = [number for number, passage in enumerate(citable, 1) if passage.page.url]
    for mark in take_marks(text, [passage.text for passage in citable], masked(text)).marks:
        for number in mark.numbers:
            if number not in known:
                raise UsageError(
                    f"The report has no source [{number}]. Cite one of its sources, or put a value in backticks."
                )


def _refuse_lost_words(text: str, written: Sequence[Claim]) -> None:
    kept = Counter(LETTER.findall(" ".join(claim.text for claim in written)))
    for line in LAYOUT.sub("", text).splitlines():
        letters = Counter(LETTER.findall(BRACKET.sub("", line)))
        if letters - kept:
            raise UsageError(
                f"Some of the text cannot be kept as it is written, at or before “{line.strip()[:80]}”. "
                "Write it as a plain paragraph, a list, a table or code."
            )
        kept -= letters
