"""The styled text of PowerPoint's slides, and of the shapes and charts of all three programs (DrawingML)."""

from .. import notation
from ..draft import one_line
from ..notation import Run, Shift
from ..overrides import without_overrides
from ..symbols import PRIVATE, as_drawn
from .equations import equation, is_equation
from .package import Element, attribute, find, tag, text_of

ALIGNMENTS: dict[str, Shift] = {"superscript": "raised", "subscript": "lowered"}
"""This is how Word and Excel name a script."""
MIN_BASELINE_PERCENT = 10
"""A smaller shift only aligns the text with something beside it."""


def line_of(runs: list[Run]) -> str:
    return one_line(without_overrides(notation.written(runs)))


def paragraph_text(paragraph: Element) -> str:
    return line_of(_runs(paragraph))


def shift_by(distance: float, least: float) -> Shift:
    if distance >= least:
        return "raised"
    if distance <= -least:
        return "lowered"
    return ""


def _runs(element: Element) -> list[Run]:
    name = tag(element)
    if name in ("r", "fld"):
        return _run(element)
    if name == "br":
        return [Run(" ")]
    if is_equation(element):
        return [equation(element, _run)]
    if name == "Fallback":
        return []
    return [run for child in element for run in _runs(child)]


def _run(run: Element) -> list[Run]:
    text = "".join(map(text_of, run.iter("{*}t")))
    # An equation's run has properties of its own before these.
    properties = next(run.iterchildren("{*}rPr", reversed=True), None)
    if properties is None:
        return [Run(text)]
    text = PRIVATE.sub(lambda sign: as_drawn(sign[0], attribute(find(properties, "sym"), "typeface")), text)
    text = as_drawn(text, attribute(find(properties, "latin"), "typeface"))
    baseline = properties.get("baseline") or "0"
    percent = float(baseline.removesuffix("%"))
    if not baseline.endswith("%"):
        percent /= 1000
    is_struck = properties.get("strike", "noStrike") != "noStrike"
    return [Run(text, shift_by(percent, MIN_BASELINE_PERCENT), is_struck)]
