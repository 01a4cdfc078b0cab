"""The guided protocol for a small model: its forms offer only what makes sense at this step."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from langchain_core.messages import AIMessage

from ..agent.context import Context
from ..agent.privacy import is_web_first
from ..agent.templates import TITLE_CHARS, as_text
from ..core.actions import CHECK, DRAFT, EDIT, NAVIGATE, READING, SEARCH, WRITING, Action
from ..core.entries import Call, Final, Turn
from ..core.evidence import passage_key
from ..core.language import asks_for_list
from ..models.backend import Backend
from ..models.protocols import forms
from ..models.protocols.base import NOT_FOUND, UNFOUNDED, Offer, Outline
from ..models.protocols.forms import Filled, Line
from ..models.protocols.guided import CHANGE, CHANGES, FINISH, Guided, values_of
from ..tools.targets import addresses_in

MAX_SUBJECTS = 6
WORTH_OPENING = 1500
"""Unread characters. A small model opens whatever it is offered, and a search finds the rest of a short page."""

FOUND = Line("Found", max_chars=500)
ASKED = Line("Asked", max_chars=200)
"""The question again. Without it, a small model finds the right fact and answers with another name from it."""
MISSING = Line("Missing", max_chars=150)
ENGLISH_SEARCH = Line("Search in English", "latin", 120)
ANSWER = Line("Answer", max_chars=150)
SOURCES = Line("Sources", "numbers")
COLUMNS = Line("Columns", "cells")
ROW = Line("Row", "row", max_count=10)
UNCHECKED = Line("Not checked", max_chars=200)
INSTRUCTIONS = Line("Instructions", max_chars=200)
OPENING_MARKS = re.compile(
    r"(?:\A|(?<=[.!?。！？])|(?<=[.!?][\"”]))\s*((?:\[\d+\] ?)*\[\d+\]) ?(?:says (?:that )?)?(?=\S)"
)


@dataclass(frozen=True)
class NarrowOffer(Offer):
    question: str = ""
    searched: bool = False
    bilingual: bool = False
    """The question is not in English, the language of most sources."""
    wants_table: bool = False
    targets: Sequence[str] = ()
    citable: Sequence[int] = ()
    fresh: Sequence[int] = ()
    """The passages that the last turn brought."""
    spent: Sequence[str] = ()
    """Actions that would only do again what was just done."""

    @property
    def must_search(self) -> bool:
        return SEARCH in self.actions and not self.searched and not self.closing


def narrow(context: Context, offer: Offer) -> NarrowOffer:
    """This blocks while it loads pages."""
    transcript = context.transcript
    question = transcript.request
    searched = bool(transcript.outcomes)
    fresh: set[int] = set()
    spent = []
    for turn, outcomes in list(transcript.steps())[-1:]:
        if turn.get("fault") == UNFOUNDED or is_web_first(turn):
            searched = False
        for outcome in outcomes:
            fresh.update(transcript.numbers[passage_key(ref)] for ref in outcome.get("passages", []))
            name = turn["calls"][outcome["call"]]["name"]
            if transcript.is_report and (outcome.get("repeated") or name == CHECK.name):
                spent.append(name)
    not_latin = [char for char in question if char.isalpha() and ord(char) > 0x24F]
    return NarrowOffer(
        **vars(offer),
        question=as_text(question),
        searched=searched,
        bilingual=len(not_latin) > len(question.split()),
        wants_table=asks_for_list(question) and not transcript.is_report,
        targets=_targets(context),
        citable=range(1, len(transcript.passages) + 1),
        fresh=sorted(fresh),
        spent=spent,
    )


def _targets(context: Context) -> list[str]:
    transcript = context.transcript
    outcomes = transcript.unfolded
    visited = {outcome["opened"][0] for outcome in transcript.outcomes if "opened" in outcome}
    listed = (link for outcome in outcomes for link in (*outcome.get("links", []), *outcome.get("figures", [])))
    targets = [link["text"] for link in listed if link["url"] not in visited]
    targets += [label for outcome in outcomes[-1:] for label in outcome.get("buttons", [])]

    calls = [call for turn, _ in transcript.steps() for call in turn.get("calls", [])]
    opened = [call["args"].get("target") for call in calls if call["name"] == NAVIGATE.name]
    targets += [address for address in addresses_in(transcript.question["text"]) if address not in opened]

    shown_chars: Counter[str] = Counter()
    for outcome in outcomes:
        for ref in outcome.get("passages", []):
            shown_chars[ref["page"]] += ref["end"] - ref["start"]
    for key, shown in shown_chars.items():
        page = context.agent.store.page(key)
        if len(page.text) - shown > WORTH_OPENING and page.title[:TITLE_CHARS] not in opened:
            targets.append(page.title[:TITLE_CHARS])
    return [*dict.fromkeys(map(as_text, targets))]


class NarrowGuided(Guided):
    thought_lines = (FOUND, MISSING)
    other_lines = (ASKED, CHANGE, INSTRUCTIONS, ANSWER, SOURCES, COLUMNS, ROW, UNCHECKED, FINISH)
    repeatable_labels = (ROW.label,)

    def parse(self, reply: AIMessage, offer: Offer, backend: Backend) -> Turn:
        assert isinstance(offer, NarrowOffer)
        turn = super().parse(reply, offer, backend)
        if offer.must_search and "final" in turn:
            del turn["final"]
            turn["fault"] = "Search before you answer: write a line 'Missing: …' and a line 'Search: …'."
        return turn

    def enforced(self, offer: Offer, backend: Backend) -> dict[str, Any]:
        assert isinstance(offer, NarrowOffer)
        if offer.must_search:
            return forms.enforced(MISSING, _reading_forms(offer), offer.citable, backend)
        if offer.outline and not offer.closing:
            allowed = _reading_forms(offer) + _report_forms(offer, offer.outline)
            return forms.enforced(MISSING, allowed, offer.citable, backend)
        return forms.enforced(_found(offer), _answer_forms(offer), offer.citable, backend)

    def actions(self, offer: Offer) -> dict[str, Action]:
        actions = super().actions(offer)
        if SEARCH in offer.actions:
            actions[ENGLISH_SEARCH.label] = SEARCH
        return actions

    def calls_in(self, filled: Filled, offer: Offer) -> tuple[list[Call], Filled]:
        """What is missing is the intent of a search."""
        calls, used = super().calls_in(filled, offer)
        for call in calls:
            if call["name"] in (SEARCH.name, NAVIGATE.name) and (missing := values_of(MISSING, filled)):
                call["args"]["intent"] = missing[0]
        return calls, used

    def final(self, filled: Filled) -> Final:
        def lines(line: Line) -> list[str]:
            return list(dict.fromkeys(values_of(line, filled)))

        parts = []
        # The last thought is the explanation, since writing it twice would cost a CPU several seconds.
        if marks := "".join(f"[{number}]" for text in lines(SOURCES) for number in re.findall(r"\d+", text)):
            parts.append(_marks_last(" ".join(lines(FOUND)), marks))
        if lines(COLUMNS) and lines(ROW):
            header = lines(COLUMNS)[0]
            rows = [header, " | ".join(["---"] * len(header.split("|"))), *lines(ROW)]
            parts.append("\n".join(f"| {row} |" for row in rows))
        parts += [f"{UNCHECKED.label}: {text}" for text in lines(UNCHECKED)]
        return {"answer": lines(ANSWER)[0], "explanation": "\n\n".join(parts)}


def asking(question: str) -> Line:
    """The question word for word, unless that would take long to write."""
    question = " ".join(question.split())
    if 0 < len(question) <= ASKED.max_chars:
        return replace(ASKED, choices=[question])
    return ASKED


def _found(offer: NarrowOffer) -> Line:
    """It must begin from a new passage, or a small model copies its last thought and never reads them."""
    return replace(FOUND, openings=[f"[{number}] " for number in offer.fresh or offer.citable])


def _reading_forms(offer: NarrowOffer) -> list[list[Line]]:
    allowed = []
    if SEARCH in offer.actions and SEARCH.name not in offer.spent:
        allowed.append(_search_form(offer))
    allowed += [[Line(each.label, max_chars=500)] for each in offer.actions if each not in READING + WRITING]
    if NAVIGATE in offer.actions and offer.targets:
        allowed.append([Line(NAVIGATE.label, choices=offer.targets)])
    return allowed


def _search_form(offer: NarrowOffer) -> list[Line]:
    search = Line(SEARCH.label, max_chars=120)
    if not offer.outline:
        return [search, ENGLISH_SEARCH] if offer.bilingual and offer.must_search else [search]

    # Left to itself, it searches twice for one of the things compared and never for the other. It also leaves out the
    # heading, which is the word that finds the main page.
    subjects = offer.outline.subjects[:MAX_SUBJECTS]
    headings = offer.outline.planned
    form = []
    if offer.bilingual and all(map(str.isascii, subjects)):
        form.append(search)
        search = ENGLISH_SEARCH
        headings = [heading for heading in headings if heading.isascii()]
    endings = [f"{heading} " for heading in headings] or [""]
    for_each_subject = [replace(search, openings=[f"{name} {ending}" for ending in endings]) for name in subjects]
    return form + (for_each_subject or [search])


def _answer_forms(offer: NarrowOffer) -> list[list[Line]]:
    asked = asking(offer.question)
    allowed = []
    # If it may give up any earlier, or in place of part of a list, a small model does.
    if not offer.citable or (offer.closing and not offer.wants_table):
        allowed.append([asked, replace(ANSWER, choices=[NOT_FOUND])])
    if offer.citable:
        allowed.append([asked, COLUMNS, ROW, UNCHECKED, ANSWER])
    if offer.citable and not offer.wants_table:
        allowed.append([asked, ANSWER, SOURCES])
    if not offer.closing:
        allowed += [[asked, MISSING, *step] for step in _reading_forms(offer)]
    return allowed


def _report_forms(offer: NarrowOffer, outline: Outline) -> list[list[Line]]:
    usable = [action for action in offer.actions if action.name not in offer.spent]
    allowed = []
    if offer.citable and DRAFT in usable and outline.planned:
        allowed.append([Line(DRAFT.label, choices=outline.planned)])  # Left free, it names the whole plan as one.
    elif offer.citable and DRAFT in usable:
        allowed.append([Line(DRAFT.label, max_chars=60), INSTRUCTIONS])
    if outline.written and CHECK in usable:
        allowed.append([Line(CHECK.label, choices=FINISH.choices)])
    if outline.written and EDIT in usable:
        allowed += _edit_forms(outline.written)
    if outline.may_answer and offer.citable:
        allowed.append([_found(offer), ANSWER, SOURCES])
    elif outline.written or not offer.citable or not allowed:
        allowed.append([FINISH])
    return allowed


def _edit_forms(headings: Sequence[str]) -> list[list[Line]]:
    def change(*operations: str) -> Line:
        return replace(CHANGE, choices=[words for words, operation in CHANGES.items() if operation in operations])

    section = Line(EDIT.label, choices=headings)
    places = ["first", "last", *(f"{side} {heading}" for side in ("before", "after") for heading in headings)]
    return [
        [section, change("add", "shorten", "drop", "rename"), INSTRUCTIONS],
        # The heading is free here, or a request to remove a section that is not there would take the nearest one.
        [Line(EDIT.label, max_chars=150), change("remove")],
        [section, change("move"), replace(INSTRUCTIONS, choices=places)],
    ]


def _marks_last(found: str, sources: str) -> str:
    """Each fact follows its passage's number, and a citation follows its fact. The last may draw on all the sources."""
    pieces = ["", *OPENING_MARKS.split(found)]
    facts = [(text.strip(), own) for own, text in zip(pieces[::2], pieces[1::2], strict=True) if text.strip("[] ")]
    last = facts.pop()[0] if facts else ""
    return " ".join(filter(None, [*chain.from_iterable(facts), last, sources]))
