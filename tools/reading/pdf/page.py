"""What PDFium finds on one page besides its text: links and filled fields."""

import ctypes
from collections.abc import Iterator
from typing import Any

from pypdfium2 import raw

from ....core.decoding import decoded


def links_of(page: Any, text_page: Any) -> Iterator[tuple[str, str]]:
    """Yield the label and the address of each link."""
    place = ctypes.c_int(0)
    link = raw.FPDF_LINK()
    box = raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, place, link):
        action = raw.FPDFLink_GetAction(link)
        if action and raw.FPDFAction_GetType(action) == raw.PDFACTION_URI and raw.FPDFLink_GetAnnotRect(link, box):
            address = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(page.pdf, action, None, 0))
            raw.FPDFAction_GetURIPath(page.pdf, action, address, len(address))
            low, high = sorted((box.bottom, box.top))
            inset = (high - low) / 3  # A link's box often touches the lines above and below.
            label = text_page.get_text_bounded(box.left + 1, low + inset, box.right - 1, high - inset)
            yield label, decoded(address.value, charset="utf-8")


def fields_of(page: Any) -> Iterator[str]:
    """What is filled in on a form is no part of the page's text."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        field = raw.FPDFPage_GetAnnot(page, index)
        line = field_line(page, field)
        raw.FPDFPage_CloseAnnot(field)
        if line:
            yield line


def field_line(page: Any, field: Any) -> str:
    """Return "" for an annotation that is no filled field."""
    if not page.formenv:
        return ""
    value = _field_text(raw.FPDFAnnot_GetFormFieldValue, page.formenv, field)
    if value in ("", "Off"):
        return ""
    return f"- {_field_text(raw.FPDFAnnot_GetFormFieldName, page.formenv, field)}: {value}"


def _field_text(getter: Any, form: Any, field: Any) -> str:
    size = getter(form, field, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(form, field, buffer, size)
    return " ".join(decoded(bytes(buffer)[:-2], charset="utf-16-le").split())
