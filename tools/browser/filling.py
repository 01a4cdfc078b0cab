"""Put values into the fields of an open page, and send their form as a person would."""

from pathlib import Path

from playwright.async_api import Error, Locator, Page
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from ...core.errors import ActionError
from ...core.forms import Button, Field, Form
from ..reading.html.forms import MARK, TICKED, forms_in
from ..reading.html.limits import check_limits

LISTS = ("select", "multiple")
SET, SUBMIT = ((Path(__file__).parent / "static" / f"{name}.js").read_text("utf-8") for name in ("set", "submit"))


def live_forms(marked_html: str, url: str) -> tuple[Form, ...]:
    """The reader finds them, so that it and the browser call each field by the same name. This blocks."""
    check_limits(marked_html)
    return forms_in(LexborHTMLParser(marked_html, options=LexborDocumentOptions.WO_EVENTS), url, url)


async def set_field(page: Page, field: Field, values: tuple[str, ...]) -> None:
    if field.kind in TICKED:
        for choice in field.choices:
            is_wanted = choice.value in values
            if is_wanted != (choice.value in field.values) and (is_wanted or field.kind == "checkbox"):
                await (await _element(page, choice.mark)).evaluate(SET, is_wanted)
        return
    element = await _element(page, field.mark)
    if field.kind in LISTS:
        await element.evaluate(SET, list(values))
    elif not await element.evaluate(SET, values[0]):
        raise ActionError(f'"{field.name}" does not take "{values[0][:80]}"; it is a {field.kind} field')


async def submit(page: Page, field: Field | None, button: Button, has_reacted: bool) -> None:
    """By its button, or else by Enter in the field that was filled in last."""
    mark = button.mark
    if field and not mark:
        mark = field.mark
    element = await _element(page, mark)
    if problem := await element.evaluate(SUBMIT, has_reacted):
        raise ActionError(f"the form is not complete ({str(problem)[:200]})")


async def _element(page: Page, mark: str) -> Locator:
    for frame in page.frames:
        try:
            found = frame.locator(f'[{MARK}="{mark}"]')
            if mark.isalnum() and await found.count():
                return found.first
        except Error:
            continue  # The frame has gone.
    raise ActionError("its scripts changed the form while it was being filled in")
