"""Turn a transcript into what the model reads. Between folds it only grows at its end, so prefix caches hold.

These functions block while they load pages.
"""

import json
from collections.abc import Sequence
from functools import lru_cache

from ..core.actions import CLARIFY, READING, WRITING
from ..core.entries import Fold, Outcome, Remark, Turn
from ..core.evidence import passage_key
from ..core.language import chinese_script
from ..core.transcript import Transcript, queries_of
from ..models.protocols.base import CUT_SHORT, LOOPED, Conversation, Exchange, Offer, Outline, Request
from ..tools.citations import rewrite_marks
from ..tools.store.base import PageStore
from .clarifying import is_offered, judges_ambiguity
from .context import Context
from .plans import heading_of, planned_items, unwritten
from .privacy import has_web_and_private_corpus, is_web_first
from .templates import as_text, render

RECALLED_QUERIES = 8
FOLDED_NOTE_CHARS = 120
BEFORE_A_REMARK = "I have the results."
"""Some chat templates refuse a user's message that follows a tool's directly."""
SHOWN_FIELDS = (
    *("findings", "passages", "links", "figures", "buttons", "forms"),
    *("outline", "note", "written", "read", "unshown"),
)
Items = list[str | Exchange]


def offer_for(context: Context) -> Offer:
    """What the model may do in its next turn."""
    transcript = context.transcript
    last_faults = [turn.get("fault") for turn, _ in transcript.steps()][-1:]
    actions = [action for action in context.actions if transcript.is_report or action not in WRITING]
    if is_offered(context):
        actions.append(CLARIFY)
    offer = Offer(
        actions,
        exploring=context.agent.exploring,
        outline=outline_of(transcript),
        hurried=last_faults in ([CUT_SHORT], [LOOPED]),
    )
    return context.thinker.offer(context, offer)


def outline_of(transcript: Transcript) -> Outline | None:
    if not transcript.is_report:
        return None
    planned = [] if transcript.had_report else unwritten(transcript.plan, transcript.sections)
    return Outline(
        written=[section["heading"] for section in transcript.sections],
        planned=[heading_of(item) for item in planned],
        next_item="".join(planned[:1]),
        subjects=transcript.plan["subjects"] if transcript.plan else [],
        follow_up=transcript.had_report,
        may_answer=transcript.only_asks,
    )


def request_for(context: Context, offer: Offer, fold: Fold) -> Request:
    items = _items(context, fold)
    if offer.closing:
        _append(items, render("closing", exploring=offer.exploring))
    return with_instructions(context, offer, items)


def with_instructions(context: Context, offer: Offer, items: Items) -> Request:
    thinker = context.thinker
    system = thinker.templates.get_template(context.backend.protocol).render(
        exploring=offer.exploring,
        extra=[action for action in offer.actions if action not in READING + WRITING],
        can=[action.name for action in offer.actions],
        report=offer.outline,
        assumes=judges_ambiguity(context),
        private=has_web_and_private_corpus(context.agent) and not offer.exploring,
    )
    conversation = Conversation(system.strip(), items, thinker.examples(context, offer))
    return thinker.protocol(context.backend).render(conversation, offer, context.backend)


def _items(context: Context, fold: Fold) -> Items:
    transcript = context.transcript
    entries = transcript.entries
    first = context.thinker.first_shown(transcript)
    left_out = context.thinker.left_out(transcript)
    folded_at = transcript.folded_at if fold == transcript.fold else len(entries)
    items: Items = []
    question_shown = True
    for index, entry in enumerate(entries[first:], first):
        dropped = index < fold["thoughts"]
        if index == fold["thoughts"] > first:
            _append(items, _in_place_of(Transcript(entries[:index])))
        if index in transcript.abandoned or index in left_out:
            continue
        if entry["kind"] == "question":
            question_shown = not dropped or entry in (entries[0], transcript.topic, transcript.question)
            if question_shown:
                outline = outline_of(Transcript(entries[: index + 1]))
                script = chinese_script(entry["text"])
                addresses = context.thinker.shows_addresses
                items.append(render("question", question=entry, script=script, outline=outline, addresses=addresses))
        elif entry["kind"] == "remark" and (question_shown or not dropped):
            _add_remark(context, items, entry, "brief" in Transcript(entries[:index]).question)
        elif entry["kind"] == "plan" and entry["accepted"]:
            reminder = context.thinker.reminder(context, index)
            _append(items, render("accepted_plan", plan=entry, items=planned_items(entry), reminder=reminder))
        elif entry["kind"] == "turn" and not dropped and index not in transcript.withdrawn:
            items += _turn_items(context, index, entry, index < fold["results"], index < folded_at)
    return items


def _add_remark(context: Context, items: Items, remark: Remark, in_report: bool) -> None:
    """It is a message of the user's, which no page can forge, except where that would end the model's one thought."""
    text = render("remark", remark=remark, report=in_report)
    if context.backend.protocol == "inline":
        _append(items, text)
        return
    if context.backend.protocol == "tools" and items and isinstance(items[-1], Exchange) and items[-1].results:
        items.append(Exchange({"text": BEFORE_A_REMARK}, []))
    items.append(text)


def _turn_items(context: Context, index: int, turn: Turn, folded: bool, history_changed: bool) -> Items:
    outcomes = context.transcript.outcomes_of(index)
    if len(outcomes) < len(turn.get("calls", [])):
        return []  # The run was stopped in the middle of this turn, and then followed up.
    if folded:
        results = [_folded_result(context.transcript, outcome) for outcome in outcomes]
    else:
        results = [_result(context, outcome, outcomes[:place]) for place, outcome in enumerate(outcomes)]
    if is_web_first(turn):
        results[0] = f"From the public web, researched before the user's documents were opened:\n{results[0]}"
    if results and not folded and (reminder := context.thinker.reminder(context, index)):
        results[-1] += f"\n\n{reminder}"
    if turn.get("seeded"):
        return [*results]
    if "fault" in turn:
        return [Exchange(turn, [turn["fault"]], history_changed)]
    if results or "final" in turn:
        # A last turn was written under a note that tells the model to end, and later prompts lack that note.
        return [Exchange(turn, results, history_changed or "closing" in turn)]
    return []


def _result(context: Context, outcome: Outcome, before: Sequence[Outcome]) -> str:
    # The searches of one turn cannot know what the others find.
    shown = [ref for other in before if not other.get("unshown") for ref in other.get("passages", [])]
    new = [ref for ref in outcome.get("passages", []) if ref not in shown]
    if "findings" not in outcome and "read" not in outcome and new != outcome.get("passages", []):
        if not new:
            return "It found the same passages."
        outcome = outcome | {"passages": new}
    fields = json.dumps({name: outcome.get(name) for name in SHOWN_FIELDS})
    numbers = _numbers(context.transcript, outcome)
    return _rendered_result(context.agent.store, fields, numbers, context.thinker.shows_addresses)


@lru_cache(maxsize=1024)
def _rendered_result(store: PageStore, fields: str, numbers: tuple[int, ...], addresses: bool) -> str:
    """Each turn shows the earlier results again, and should not have to load their pages for that."""
    parts = json.loads(fields)
    parts["findings"] = rewrite_marks(parts["findings"] or "", len(numbers), lambda own: [numbers[n - 1] for n in own])
    if parts["unshown"]:
        parts["passages"] = []
    else:
        parts["passages"] = list(zip(numbers, map(store.passage, parts["passages"] or []), strict=True))
    return render("result", **parts, addresses=addresses)


def _folded_result(transcript: Transcript, outcome: Outcome) -> str:
    numbers = _numbers(transcript, outcome)
    if numbers and "read" in outcome:
        place = as_text(outcome["note"][:FOLDED_NOTE_CHARS])
        return f"(Folded: [{numbers[0]}] to [{numbers[-1]}], which can still be cited or opened. {place})"
    if marks := "".join(f"[{number}]" for number in numbers):
        return f"(Folded: {marks}. Open a number to read it again.)"
    note = as_text(outcome.get("note", "").partition("\n")[0][:FOLDED_NOTE_CHARS])
    if outcome.get("written"):
        return f"{note} (Folded. A check shows the report's text again.)".lstrip()
    return note or "(Folded.)"


def _numbers(transcript: Transcript, outcome: Outcome) -> tuple[int, ...]:
    return tuple(transcript.numbers[passage_key(ref)] for ref in outcome.get("passages", []))


def _in_place_of(dropped: Transcript) -> str:
    queries = [query for entry in dropped.entries if entry["kind"] == "turn" for query in queries_of(entry)]
    return render(
        "dropped",
        queries=queries[-RECALLED_QUERIES:],
        passages=len(dropped.passages),
        headings=[section["heading"] for section in dropped.sections],
    )


def _append(items: Items, note: str) -> None:
    """Adds the note to the last text that the model was given."""
    if not note:
        return
    if items and isinstance(items[-1], str):
        items[-1] += f"\n\n{note}"
    elif items and isinstance(items[-1], Exchange) and items[-1].results:
        items[-1].results[-1] += f"\n\n{note}"
    else:
        items.append(note)
