"""The text of a cell as its fonts show it: raised, lowered, struck out, or drawn as symbols."""

from typing import NamedTuple

from openpyxl.utils.escape import unescape

from ....core.text import well_formed
from .. import notation
from ..notation import Run, Shift
from ..overrides import without_overrides
from ..symbols import as_drawn, is_symbol_font
from .package import Element, attribute, children, find, is_on, text_of
from .runs import ALIGNMENTS


class Font(NamedTuple):
    shift: Shift = ""
    is_struck: bool = False
    symbols: str = ""
    """The font's name, if it draws symbols in the places of letters."""


PLAIN = Font()
RichText = str | list[tuple[str, Font | None]]
"""Text with no font of its own has that of its cell."""


def font_of(element: Element) -> Font:
    name = attribute(find(element, "name")) or attribute(find(element, "rFont"))
    shift = ALIGNMENTS.get(attribute(find(element, "vertAlign")), "")
    return Font(shift, is_on(find(element, "strike")), name if is_symbol_font(name) else "")


def rich_text(element: Element | None) -> RichText:
    """Return a cell's text, without the phonetic guides that Japanese Excel adds."""
    plain = _unescaped(element)
    if not (runs := children(element, "r")):
        return plain
    parts: list[tuple[str, Font | None]] = [(plain, None)]
    for run in runs:
        parts.append((_unescaped(run), next(map(font_of, children(run, "rPr")), None)))
    return parts


def _unescaped(holder: Element | None) -> str:
    # An escape such as _xD83D_ is half a character. Pairs are joined here, before the places of links are counted.
    return well_formed(unescape(text_of(find(holder, "t"))))


def in_font(text: RichText, cell_font: Font = PLAIN) -> str:
    if isinstance(text, str):
        if cell_font == PLAIN:
            return without_overrides(text)
        text = [(text, None)]
    fonts = [(words, font or cell_font) for words, font in text]
    runs = [Run(as_drawn(words, font.symbols), font.shift, font.is_struck) for words, font in fonts]
    return without_overrides(notation.written(runs))
