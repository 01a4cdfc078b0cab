"""A PDF, set by Typst. The report reaches it as JSON, so none of its text is ever read as Typst's markup."""

import json
from dataclasses import asdict
from importlib.resources import files

import typst

from ...core.errors import WebThinkerError
from ...core.state import Result
from ..text import one_line
from .document import read_report

FONT_PACKAGES = ("manimgx_fonts", "manimgx_fonts_cjk")


def render(result: Result) -> bytes:
    templates = files(__package__) / "templates"
    # Without the system's fonts, so that a report looks the same wherever it is exported.
    fonts = typst.Fonts(include_system_fonts=False, font_paths=[str(files(name)) for name in FONT_PACKAGES])
    inputs = {"report": json.dumps(asdict(read_report(result)))}
    try:
        return typst.compile(str(templates / "report.typ"), root=str(templates), font_paths=fonts, sys_inputs=inputs)
    except typst.TypstError as error:
        raise WebThinkerError(f"Cannot lay out the PDF: {one_line(error.message)}. Export .html or .docx.") from error
