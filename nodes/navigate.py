"""Open a page, press a button, fill in a form, scroll or look at a figure, and show the passages for the intent."""

import asyncio
from collections.abc import Mapping
from functools import partial

from ..agent.actions import SEEN, links_outcome, reading_outcome, repeated
from ..agent.collecting import first_that_fit
from ..agent.context import Context
from ..agent.forms import Filled, fill_form, forms_to_list, is_offered_forms
from ..agent.locating import already_read, fills_a_form, locate, named_passage
from ..agent.opening import TO_ASK_FOR_A_PRESS, has_seen_outline, open_target, outline_for, withheld
from ..agent.privacy import can_ask_user
from ..core.actions import READ
from ..core.entries import Outcome
from ..core.errors import ActionError
from ..core.evidence import Page, Passage, passage_key
from ..core.transcript import Transcript, queries_of
from ..tools.browser.holding import NOT_APPROVED
from ..tools.forms.steps import SCROLL
from ..tools.outline import page_span, passages_at, seconds_in, size_of
from ..tools.passages import split
from ..tools.ranking.ranker import Candidate
from ..tools.ranking.selection import select_of_each
from ..tools.reading.recognition import NOT_YET
from ..tools.targets import MOMENT, PDF_PAGE, Target

# How many times the links of a search are shown: for an opened page, and for one that has little else.
MORE_LINKS = 2
HUB_LINKS = 4
OUTLINE_CHARS = 1000
WAITING = "The form on {} could change something, so it waits for approval."
NOT_SENT = "The form on {} was not sent: it could change something, and the user has not approved it."
MAY_SCROLL = 'It may load more as it is scrolled, which the target "scroll" does.'


async def navigate(context: Context) -> Outcome:
    transcript = context.transcript
    passage = await named_passage(context)
    if passage and passage_key(passage.ref) not in transcript.seen and not fills_a_form(context):
        return {"passages": [passage.ref]}  # It was folded.

    try:
        target, pages = await locate(context)
        if refusal := withheld(context, target, pages):
            return refusal
        # A repeat is known by where it leads, since "Next" is another page each time.
        visit = [target.url, *target.pressed, context.argument("intent").casefold()]
        earlier_visits = _visits_to(target, transcript)
        if visit in earlier_visits:
            return repeated(transcript)
        page, held = await _open(context, target, pages)
    except ActionError as error:
        if fills_a_form(context):
            raise ActionError(f"cannot fill in a form on {context.argument('target')[:200]}: {error}") from error
        raise ActionError(f"cannot open {context.argument('target')[:200]}: {error}") from error

    waiting: Outcome = {}
    if held:
        waiting = {"held": held | {"visit": visit}}
    if not page:
        note = WAITING if can_ask_user(context.agent, transcript) else NOT_SENT
        return waiting | {"note": note.format(target.url[:200]), "failed": True, "unsent": True}

    before_pressing = None
    if target.pressed and not fills_a_form(context):
        before_pressing = already_read(Target(target.url, target.pressed[:-1]), pages)
    if before_pressing and _looks_the_same(page, before_pressing):
        doing = "Scrolling" if target.pressed[-1] == SCROLL else "Pressing"
        note = ": ".join(filter(None, (f"{doing} it changed nothing", page.unread)))
        if NOT_APPROVED in page.unread and target.pressed[-1] != SCROLL and is_offered_forms(context):
            note += f"; {TO_ASK_FOR_A_PRESS}"
        return {"note": f"{note}.", "repeated": True}

    passages = await asyncio.to_thread(_passages, context, target, page, before_pressing)
    if earlier_visits and transcript.seen.issuperset(passage_key(passage.ref) for passage in passages):
        # It was asked for in other words, so other links may be wanted.
        return repeated(transcript) | await asyncio.to_thread(_ways_on, context, page, passages)
    return await _outcome(context, page, passages, visit) | waiting


async def _open(context: Context, target: Target, pages: Mapping[str, Page]) -> Filled:
    if not fills_a_form(context):
        return Filled(await open_target(context, target, pages))
    # A form is not sent again only because its result is wanted for another intent.
    for _, outcomes in context.transcript.steps():
        for outcome in outcomes:
            if outcome.get("opened", [])[:-1] == [target.url, *target.pressed]:
                [page] = (await context.agent.store.get(outcome["pages"])).values()
                return Filled(page)
    return await fill_form(context, target, pages)


async def page_outcome(context: Context, page: Page, visit: list[str]) -> Outcome:
    """Shows a page that was got in another way."""
    passages = await asyncio.to_thread(_passages, context, Target(page.url), page, None)
    return await _outcome(context, page, passages, visit)


async def _outcome(context: Context, page: Page, passages: list[Passage], visit: list[str]) -> Outcome:
    ways_on = await asyncio.to_thread(_ways_on, context, page, passages)
    extent = await asyncio.to_thread(_extent, context, page, passages)
    notes = []
    if not passages:
        notes.append("The page has no text.")
    if page.unread:
        notes.append(f"Not all was read: {page.unread}.")
    outcome = await reading_outcome(context, [page], passages) | ways_on | extent
    if is_offered_forms(context):
        if forms := forms_to_list(context, page):
            outcome["forms"] = forms
        if page.scrolls and SCROLL not in page.pressed and context.agent.settings.browser is not False:
            notes.append(MAY_SCROLL)
    # The extent has a line of its own, since an explorer passes on all but that.
    outcome["note"] = "\n".join([extent.get("note", ""), " ".join(notes)]).strip()
    if NOT_YET in page.unread and not page.pressed:
        return outcome | {"continues": True}
    return outcome | {"opened": visit}


def _visits_to(target: Target, transcript: Transcript) -> list[list[str]]:
    """Those for this question that the model can still read."""
    outcomes = [outcome for _, own in transcript.steps() for outcome in own]
    visits = [each.get("opened", []) for each in outcomes if each["turn"] >= transcript.fold["results"]]
    return [visit for visit in visits if visit[:-1] == [target.url, *target.pressed]]


def _looks_the_same(page: Page, other: Page) -> bool:
    return (page.text, page.links, page.buttons) == (other.text, other.links, other.buttons)


def _passages(context: Context, target: Target, page: Page, before_pressing: Page | None) -> list[Passage]:
    asked = PDF_PAGE.search(target.url)
    if asked and page.page_starts and not page.read_by:
        return first_that_fit(_whole_page(page, int(asked[1])), context.budget.part_bytes(context.parallel_calls))
    if page.times and not page.read_by and (moment := MOMENT.search(target.url)):
        return passages_at(page, seconds_in(moment[1]))

    transcript = context.transcript
    # The last query may be in the page's language where the question is not.
    queries = [query for turn, _ in transcript.steps() for query in queries_of(turn)]
    about = " ".join([transcript.question["text"], *queries[-1:]])
    ranked = context.agent.ranker.passages([Candidate(page)], context.intent, about)

    if before_pressing:
        ranked = [(score, passage) for score, passage in ranked if passage.text not in before_pressing.text] or ranked

    effort = context.budget.effort
    if effort.page_chars:
        return select_of_each(ranked, effort.page_chars, context.reading_bytes, transcript.seen)
    return context.thinker.shown_of(context, page, ranked)


def _whole_page(page: Page, number: int) -> list[Passage]:
    start, end = page_span(page, number, number)
    passages = [passage for passage in split(page) if passage.end > start and passage.start < end]
    if not passages:
        raise ActionError(f"it has {len(page.page_starts)} pages, and no text on a page {number}")
    return passages


def _extent(context: Context, page: Page, passages: list[Passage]) -> Outcome:
    """How much of the page has been shown, and how to get the rest. This blocks."""
    seen = context.transcript.seen | {passage_key(passage.ref) for passage in passages}
    all_passages = split(page)
    shown = sum(passage_key(passage.ref) in seen for passage in all_passages)
    if shown == len(all_passages):
        return {}
    outcome: Outcome = {"note": f"{SEEN} {shown:,} of its {len(all_passages):,} passages ({size_of(page)})."}
    if context.thinker.reads_outlines and any(action.node == READ.node for action in context.actions):
        outcome["note"] += " `read` shows any part whole."
        if not has_seen_outline(context, page):
            outcome["outline"] = outline_for(context, page, OUTLINE_CHARS)
    return outcome


def _ways_on(context: Context, page: Page, passages: list[Passage]) -> Outcome:
    """The links, figures and buttons that are worth naming. This blocks."""
    ranker = context.agent.ranker
    anchors = passages or [Passage(page, 0, 0)]
    limit = context.budget.effort.links
    times = HUB_LINKS if len(page.text) < 20 * len(page.links) else MORE_LINKS
    question = context.transcript.question["text"]
    rank = partial(ranker.links, anchors, context.intent, question, limit * times, figures=False, fill=True)
    links = context.thinker.links(context, [page], rank)
    figures = []
    if context.agent.vision_role:
        figures = ranker.links(anchors, context.intent, "", limit, figures=True, fill=True)
    buttons = []
    # They are named even without a browser, so that whoever needs one is told what to install.
    if context.agent.settings.browser is not False and not page.url.startswith("file:"):
        buttons = ranker.buttons(page, context.intent, limit, fill=True)
    return links_outcome(context, links, figures, buttons)
