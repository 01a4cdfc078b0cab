"""A teacher's turn, as a small model would have filled in its form."""

import json
import re

from ..core.actions import NAVIGATE, SEARCH
from ..core.entries import Call, Final
from ..models.protocols.base import NOT_FOUND
from ..models.protocols.forms import Filled, Line
from ..models.protocols.guided import FINISH
from ..small.chain import MARK
from ..small.lines import ANSWER, FIRST, FOUND, INSTRUCTIONS, MISSING, NOTHING
from ..small.offer import NarrowOffer
from ..tools.citations import without_marks

CITED = re.compile(r".*?(?:[.!?。！？](?: ?\[\d+\])+|\[\d+\].*?(?:[.!?](?!\S)|[。！？]|\Z))", re.DOTALL)
"""Text up to the end of a sentence that has a mark, which may also follow its stop."""


def call_form(call: Call, thought: str, offer: NarrowOffer) -> Filled:
    action = offer.action(call["name"])
    args = call["args"]
    assert action
    wanted = json.dumps(args, ensure_ascii=False)
    if action.argument:
        wanted = str(args.get(action.argument, ""))
    form = [(action.label, " ".join(wanted.split()))]

    if offer.outline:
        if args.get("instructions"):
            form.append(filled_line(INSTRUCTIONS, args["instructions"]))
        return [filled_line(MISSING, str(args.get("intent") or wanted)), *form]
    # A teacher's queries are its own, and need not be words of the question.
    nothing_first = [(FIRST.label, NOTHING)] if action == SEARCH else []
    if not offer.searched:
        return nothing_first + form
    found = NOTHING if action == NAVIGATE else _facts(thought) or NOTHING
    return [filled_line(FOUND, found), *form, *nothing_first]


def final_form(final: Final | None, offer: NarrowOffer) -> Filled:
    assert final
    if offer.outline:
        return [(MISSING.label, "Nothing."), (FINISH.label, FINISH.choices[0])]
    explanation = final["explanation"] or final["answer"]
    found = _facts(explanation) or NOTHING
    if found == NOTHING and offer.citable and final["answer"] != NOT_FOUND:
        found = f"[{(offer.fresh or offer.citable)[0]}] {explanation}"
    return [filled_line(FOUND, found), filled_line(ANSWER, final["answer"] or without_marks(explanation))]


def filled_line(line: Line, text: str) -> tuple[str, str]:
    return line.label, " ".join(text.split())[: line.max_chars]


def _facts(text: str) -> str:
    """The cited sentences, each after its passage's number."""
    return " ".join(f"[{MARK.findall(fact)[0]}] {without_marks(fact).strip()}" for fact in CITED.findall(text))
