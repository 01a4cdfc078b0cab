"""RTF spells an equation's Office Math elements as control words. They are put back for Word's reader of equations."""

from lxml import etree

from ....core.text import well_formed
from ..notation import UNREAD_FORMULA, Run
from ..office.equations import equation
from ..office.package import Element, tag, text_of
from .syntax import Group, Word, plain_text, subgroups

MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
NO_ELEMENTS = ("mmath", "mr", "mnor", "mlit", "maln")
"""A run is made from its text alone, and the others only style it."""
NOT_IN_XML = dict.fromkeys([*range(0x20), 0xFFFE, 0xFFFF])


def rtf_equation(group: Group, encoding: str) -> Run:
    root = etree.Element(f"{MATH}oMath")
    _add(root, group, encoding)
    written = equation(root, lambda run: [Run(text_of(run))])
    if not written.text and subgroups(group, "shppict"):  # LibreOffice may store only a picture of it.
        return Run(UNREAD_FORMULA)
    return written


def _add(parent: Element, group: Group, encoding: str) -> None:
    pieces: Group = []
    for item in group:
        if isinstance(item, list):
            _add_text(parent, pieces, encoding)
            pieces = []
            _add(parent, item, encoding)
        elif not isinstance(item, Word):
            pieces.append(item)
        elif item.name in ("mmathPict", "mctrlPr", "deleted", "pict") and item.value != 0:
            return
        elif item.name.startswith("m") and item.value is None and item.name not in NO_ELEMENTS:
            parent = etree.SubElement(parent, MATH + item.name[1:])
    _add_text(parent, pieces, encoding)


def _add_text(parent: Element, pieces: Group, encoding: str) -> None:
    text = well_formed(plain_text(pieces, encoding)).translate(NOT_IN_XML)
    above = parent.getparent()
    if above is not None and tag(above).endswith("Pr"):
        if text.strip():
            parent.set(f"{MATH}val", text.strip())
    elif text:
        etree.SubElement(parent, f"{MATH}r").text = text
