"""Find where a call of `navigate` leads, among the passages, links and buttons that the model was shown."""

import asyncio
from collections.abc import Mapping

from ..core.actions import FILL_ARGUMENT, NAVIGATE
from ..core.entries import Outcome
from ..core.errors import ActionError
from ..core.evidence import Page, Passage
from ..core.transcript import Transcript
from ..tools.folders import documents_named
from ..tools.forms.steps import DIRECTIVE, SCROLL, fill_step, values_from
from ..tools.reading.code import is_code
from ..tools.reading.recognition import NOT_YET
from ..tools.store import load_passages
from ..tools.targets import Named, Target, Unknown, label_of, named_on, passage_number, resolve
from .context import Context

RECENT_OUTCOMES = 20
"""Those whose labels can be named, and whose pages are not fetched again."""
SCROLL_TARGETS = ("scroll", "scroll down")


async def named_passage(context: Context) -> Passage | None:
    """The passage whose number is the call's target."""
    written = context.argument("target")
    transcript = context.transcript
    number = passage_number(written, len(transcript.passages))
    if not number or _is_listed(written, transcript):
        return None
    [passage] = await load_passages(context.agent.store, [transcript.passages[number - 1]])
    return passage


async def locate(context: Context) -> tuple[Target, dict[str, Page]]:
    """Where the call leads, and the pages that were read lately."""
    outcomes = context.transcript.outcomes[::-1][:RECENT_OUTCOMES]
    shown = [ref["page"] for outcome in outcomes for ref in outcome.get("passages", [])]
    read = [page for outcome in outcomes for page in outcome.get("pages", [])]
    pages = await context.agent.store.get(shown + read)
    if passage := await named_passage(context):
        page = passage.page
        target = Target(page.url, page.pressed)
        pages = {page.hash: page} | pages
    else:
        target = await _code_file(context) or await asyncio.to_thread(_resolve, context, outcomes, pages)
    if fills_a_form(context):
        step = fill_step(values_from(context.call["args"][FILL_ARGUMENT]))
        target = Target(target.url, (*target.pressed, step))
    return target, pages


async def _code_file(context: Context) -> Target | None:
    """main.py would pass for the name of a host, so the corpus is asked first."""
    written = context.argument("target").strip()
    if "://" in written or not is_code(written) or not (corpus := context.library().corpus):
        return None
    listing = await corpus.listing()
    named = [each for each in documents_named(listing, written) if f"/{each.path}".endswith(f"/{written}")]
    if len(named) > 1:
        raise ActionError("several files of the corpus have that name; give a whole path")
    if named:
        return Target(named[0].url)
    return None


def fills_a_form(context: Context) -> bool:
    """Some models give every optional argument, and leave it empty."""
    return context.call["name"] == NAVIGATE.name and context.argument(FILL_ARGUMENT) not in ("", "{}", "null")


def already_read(target: Target, pages: Mapping[str, Page]) -> Page | None:
    """A picture does not count, since it is looked at afresh for what is asked now."""
    whole = (page for page in pages.values() if not (page.snippet_only or page.read_by or NOT_YET in page.unread))
    return next((page for page in whole if (page.url, page.pressed) == target), None)


def _is_listed(label: str, transcript: Transcript) -> bool:
    """A site's pages are often numbered as passages are, and then the link is meant."""
    last = next((outcome for outcome in reversed(transcript.outcomes) if "pages" in outcome), Outcome())
    return label in (*last.get("buttons", []), *(link["text"] for link in last.get("links", [])))


def _resolve(context: Context, outcomes: list[Outcome], pages: Mapping[str, Page]) -> Target:
    written = context.argument("target")
    reading = [outcome for outcome in outcomes if "pages" in outcome]
    opened = [pages[outcome["pages"][0]] for outcome in reading if "opened" in outcome]
    if written.casefold() in SCROLL_TARGETS:
        if not opened:
            raise ActionError("no page is open; open the page first")
        return Target(opened[0].url, (*opened[0].pressed, SCROLL))
    # The address of a form's result does not open it, and a form may have appeared only after a press.
    for page in opened:
        if page.url == written.strip("<>") and (DIRECTIVE in page.url or fills_a_form(context)):
            return Target(page.url, page.pressed)
    try:
        return resolve(written, [_names_in(outcome, pages) for outcome in reading])
    except Unknown:
        if opened and fills_a_form(context):
            return Target(opened[0].url, opened[0].pressed)  # The model has named the form, and not its page.
        # The browser may yet find a button of that name on the page that is open.
        if not (reading and "opened" in reading[0]):
            raise
        page = pages[reading[0]["pages"][0]]
        if not context.library().can_press(page):
            raise
        return Target(page.url, (*page.pressed, label_of(written)[1]))


def _names_in(outcome: Outcome, pages: Mapping[str, Page]) -> list[Named]:
    """All that can be named on the outcome's pages, with what the model was shown first."""
    keys = dict.fromkeys([*(ref["page"] for ref in outcome.get("passages", [])), *outcome.get("pages", [])])
    own = [pages[key] for key in keys]
    on_the_pages = [each for page in own for each in named_on(page)]
    return [
        *((label, target) for label, target in on_the_pages if target.pressed and label in outcome.get("buttons", [])),
        *((link["text"], Target(link["url"])) for link in (*outcome.get("links", []), *outcome.get("figures", []))),
        *((page.title, Target(page.url, page.pressed)) for page in own),
        *on_the_pages,
    ]
