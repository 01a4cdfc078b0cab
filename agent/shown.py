"""The documents that an action showed to the model, as every trace lists them."""

from collections.abc import Iterable, Mapping
from typing import NotRequired

from typing_extensions import TypedDict

from ..core.evidence import Page, PassageRef
from ..tools.passages import times_between

MAX_OUTPUT_CHARS = 1500


class Shown(TypedDict):
    title: str
    url: str
    path: NotRequired[str]
    pages: NotRequired[str]
    """Those of a PDF that were shown, such as "3, 48–50"."""
    times: NotRequired[str]
    """The stretch of a recording in which the passages lie, such as "1:05-3:40"."""
    recognised: NotRequired[bool]
    """Some of the passages were recognised in a scan or in speech."""
    output: NotRequired[str]
    """Of a computation."""


def shown_documents(passages: Iterable[PassageRef], pages: Mapping[str, Page]) -> list[Shown]:
    by_page: dict[str, list[PassageRef]] = {}
    for ref in passages:
        by_page.setdefault(ref["page"], []).append(ref)
    return [_shown(pages[key], refs) for key, refs in by_page.items()]


def _shown(page: Page, passages: list[PassageRef]) -> Shown:
    shown = Shown(title=page.title, url=page.url)
    if page.path:
        shown["path"] = page.path
    if page.code:
        shown["output"] = page.text.strip("\n")
        if len(page.text) > MAX_OUTPUT_CHARS:
            shown["output"] = page.text[:MAX_OUTPUT_CHARS] + "…"
    numbers: set[int] = set()
    for ref in passages:
        if (first := page.page_at(ref["start"])) and (last := page.page_at(ref["end"] - 1)):
            numbers.update(range(first, last + 1))
    if numbers:
        shown["pages"] = ranges(numbers)
    if page.times:
        start = min(ref["start"] for ref in passages)
        shown["times"] = times_between(page, start, max(ref["end"] for ref in passages))
    if any(page.is_recognised(ref["start"], ref["end"]) for ref in passages):
        shown["recognised"] = True
    return shown


def ranges(numbers: set[int]) -> str:
    starts = sorted(number for number in numbers if number - 1 not in numbers)
    ends = sorted(number for number in numbers if number + 1 not in numbers)
    return ", ".join(f"{start}–{end}" if end > start else str(start) for start, end in zip(starts, ends, strict=True))
