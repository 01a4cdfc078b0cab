"""The guided protocol for a small model: how a filled form becomes a turn."""

import re
from typing import Any

from langchain_core.messages import AIMessage

from ..core.actions import COMPUTE, NAVIGATE, READ, SEARCH, Action
from ..core.entries import Call, Final, Turn
from ..models.backend import Backend
from ..models.protocols import forms
from ..models.protocols.base import Offer
from ..models.protocols.forms import Filled, Line
from ..models.protocols.guided import ANSWER as PLAIN_ANSWER
from ..models.protocols.guided import CHANGE, FINISH, Guided, values_of
from .chain import written
from .forms import forms_for
from .lines import (
    ANSWER,
    COLUMNS,
    ENGLISH_QUERY,
    FIRST,
    FOUND,
    INSTRUCTIONS,
    MISSING,
    NOTHING,
    QUERY,
    ROW,
    SO,
    UNCHECKED,
)
from .offer import NarrowOffer

OPENING_MARKS = re.compile(
    r"(?:\A|(?<=[.!?。！？])|(?<=[.!?][\"”]))\s*((?:\[\d+\] ?)*\[\d+\]) ?(?:says (?:that )?)?(?=\S)"
)


class NarrowGuided(Guided):
    thought_lines = (FOUND, MISSING, SO)
    other_lines = (FIRST, CHANGE, INSTRUCTIONS, ANSWER, PLAIN_ANSWER, COLUMNS, ROW, UNCHECKED, FINISH)
    detail_labels = (FIRST.label,)
    repeatable_labels = (ROW.label,)
    answer_line = ANSWER
    opens_with_thought = False

    def parse(self, reply: AIMessage, offer: Offer, backend: Backend) -> Turn:
        assert isinstance(offer, NarrowOffer)
        turn = super().parse(reply, offer, backend)
        if offer.must_search and "final" in turn:
            del turn["final"]
            turn["fault"] = "Search before you answer: write a line 'Search: …'."
        return turn

    def enforced(self, offer: Offer, backend: Backend) -> dict[str, Any]:
        assert isinstance(offer, NarrowOffer)
        return forms.enforced(None, forms_for(offer), offer.citable, backend)

    def actions(self, offer: Offer) -> dict[str, Action]:
        actions = super().actions(offer)
        if SEARCH in offer.actions:
            actions[ENGLISH_QUERY.label] = SEARCH
        return actions

    def read(self, text: str, offer: Offer) -> Filled:
        """Where nothing enforces the form, the answer often comes under the plain label."""
        filled = super().read(text, offer)
        return [(ANSWER.label if label == PLAIN_ANSWER.label else label, value) for label, value in filled]

    def calls_in(self, filled: Filled, offer: Offer) -> tuple[list[Call], Filled]:
        assert isinstance(offer, NarrowOffer)
        calls, used = super().calls_in(filled, offer)
        if values_of(FIRST, used) and SEARCH in offer.actions:
            calls = [
                *_narrowed(used, offer),
                *(call for call in calls if call["args"].get("query") not in values_of(QUERY, used)),
            ]
        for call in calls:
            args = call["args"]
            if call["name"] in (SEARCH.name, NAVIGATE.name):
                args["intent"] = _intent(call, used, offer)
            elif call["name"] == READ.name:
                args["part"] = offer.parts.get(args["target"], "")
        return calls, used

    def arguments(self, action: Action, value: str) -> dict[str, Any]:
        if action == READ:
            return {"target": value}
        if action == COMPUTE:
            return {"code": value.rstrip(" =≈%")}  # The form lets it end so, or it would add more terms.
        return super().arguments(action, value)

    def final(self, filled: Filled, offer: Offer) -> Final:
        assert isinstance(offer, NarrowOffer)

        def lines(line: Line) -> list[str]:
            return list(dict.fromkeys(values_of(line, filled)))

        parts = []
        if lines(COLUMNS) and lines(ROW):
            header = lines(COLUMNS)[0]
            rows = [header, " | ".join(["---"] * len(header.split("|"))), *lines(ROW)]
            parts.append("\n".join(f"| {row} |" for row in rows))
        else:
            # The steps' finds are the explanation, since writing them again would cost a CPU many seconds.
            facts = dict.fromkeys(fact for fact in [*offer.chain.facts, *lines(FOUND)] if fact != NOTHING)
            parts.append(" ".join(map(_marks_last, facts)))
        parts += [f"{UNCHECKED.label}: {text}" for text in lines(UNCHECKED)]
        return {"answer": lines(ANSWER)[0], "explanation": "\n\n".join(parts)}


def _narrowed(form: Filled, offer: NarrowOffer) -> list[Call]:
    """The search for what is to be looked up first, or else for the whole question."""
    query = written(QUERY, form) or offer.chain.sought
    unnamed = written(FIRST, form)
    if offer.chain.describes(unnamed, query) and offer.chain.is_new(unnamed):
        query = unnamed
    return [{"id": "", "name": SEARCH.name, "args": {"query": query}}]


def _intent(call: Call, form: Filled, offer: NarrowOffer) -> str:
    if call["name"] == SEARCH.name:
        return written(MISSING, form) or written(QUERY, form) or offer.chain.sought
    return written(MISSING, form) or offer.chain.sought


def _marks_last(found: str) -> str:
    """The model writes a fact after its passage's number, and a citation follows its fact."""
    pieces = ["", *OPENING_MARKS.split(found)]
    facts = [(text.strip(), marks) for marks, text in zip(pieces[::2], pieces[1::2], strict=True)]
    return " ".join(f"{text} {marks}".strip() for text, marks in facts if text.strip("[] "))
