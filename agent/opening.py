"""Open what a call of `navigate` or `read` names, if the run may."""

from collections.abc import Mapping
from contextlib import suppress

from ..core.actions import COMPUTE
from ..core.entries import Outcome
from ..core.errors import ActionError, OnlyAPicture
from ..core.evidence import Page
from ..tools.computing.tables import describe_tables
from ..tools.forms.steps import SCROLL, filled_by, in_words, is_fill
from ..tools.headings import headings_of
from ..tools.library import Library
from ..tools.outline import has_pages, outline, seconds_in
from ..tools.reading.recordings.errors import NoFrames
from ..tools.reading.secrets.masking import has_masks
from ..tools.targets import MOMENT, PDF_PAGE, Target
from .acting import press_could_change
from .context import Context
from .locating import already_read, locate
from .privacy import NOT_APPROVED, as_shown, can_send_out
from .vision import look_at, look_at_frame

TO_ASK_FOR_A_PRESS = 'to have the user asked, navigate to its page with the `fill` {"button": its label}'


async def outgoing_address(context: Context) -> str:
    try:
        target, pages = await locate(context)
    except ActionError:
        return ""
    return _as_shown(target) if _needs_the_web(target, pages) else ""


def library_for(context: Context, target: Target) -> Library:
    """In a private run it is closed, unless the user has approved this address with all that is pressed and typed."""
    return context.library(_as_shown(target))


def withheld(context: Context, target: Target, pages: Mapping[str, Page]) -> Outcome | None:
    """The outcome of a call whose address may not leave for the web."""
    if not (library_for(context, target).closed and _needs_the_web(target, pages)):
        return None
    if not can_send_out(context.agent):
        raise ActionError("this run reads only the user's documents")
    return {"note": f"Not opened: {target.url[:200]} ({NOT_APPROVED}).", "failed": True, "withheld": True}


async def open_target(context: Context, target: Target, pages: Mapping[str, Page], text_only: bool = False) -> Page:
    """With a vision model, a picture is looked at, and so is one page of a PDF unless it is wanted `text_only`."""
    library = library_for(context, target)
    address = MOMENT.sub("", PDF_PAGE.sub("", target.url))
    if (moment := MOMENT.search(target.url)) and context.agent.vision_role and not text_only:
        with suppress(NoFrames):
            return await look_at_frame(context, library, address, seconds_in(moment[1]))
    number = PDF_PAGE.search(target.url)
    caption = next((each.text for page in pages.values() for each in page.figures if each.url == target.url), "")
    if number and context.agent.vision_role and not text_only:
        return await look_at(context, library, address, int(number[1]), caption)
    try:
        page = already_read(Target(address, target.pressed), pages) or await _open(
            context, library, Target(address, target.pressed), pages
        )
    except OnlyAPicture as error:
        if not context.agent.vision_role:
            raise ActionError(f"{error}; a --vision-model could read it") from error
        return await look_at(context, library, address, None, caption)
    # The words in a chart do not say what it shows.
    is_picture = page.recognised and len(page.page_starts) == 1 and not has_masks(page)
    if is_picture and context.agent.vision_role and not text_only:
        return await look_at(context, library, address, None, caption)
    return page


async def _open(context: Context, library: Library, target: Target, pages: Mapping[str, Page]) -> Page:
    before = Target(target.url, target.pressed[:-1])
    if filled_by(before.pressed) and (last := target.pressed[-1]) != SCROLL and not is_fill(last):
        page = already_read(before, pages) or await library.open(*before)
        if await press_could_change(context, page, last):
            raise ActionError(f"it could send what was filled in, and change something; {TO_ASK_FOR_A_PRESS}")
    return await library.open(*target)


def outline_for(context: Context, page: Page, max_chars: int) -> str:
    """With the tables that `compute` can query, unless they are a PDF's, which has too many. This blocks."""
    tables = []
    if not has_pages(page) and can_compute(context):
        tables = describe_tables(page)
    if not tables:
        return outline(page, max_chars)
    lines = ["Tables, which `compute` queries whole:", *tables]
    if len(headings_of(page)) > 1:
        lines.insert(0, outline(page, max_chars))
    return "\n".join(lines)


def can_compute(context: Context) -> bool:
    return any(action.node == COMPUTE.node for action in context.actions)


def has_seen_outline(context: Context, page: Page) -> bool:
    return any("outline" in each and each.get("pages") == [page.hash] for each in context.transcript.unfolded)


def _as_shown(target: Target) -> str:
    return as_shown("open", ", then ".join([target.url, *map(in_words, target.pressed)]))


def _needs_the_web(target: Target, pages: Mapping[str, Page]) -> bool:
    return "://" in target.url and not target.url.startswith("file:") and not already_read(target, pages)
