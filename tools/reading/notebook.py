"""A Jupyter notebook: its Markdown, its code, and what the code put out."""

import json
import re
from typing import Any

from ...core.errors import ActionError
from ...core.evidence import Page
from ...core.text import well_formed
from .code import fenced, with_fence_closed
from .draft import numbered
from .html.reader import read_html
from .parts import Parts
from .text import markdown_page
from .titles import opening_title

OPENING = re.compile(r'\s*\{\s*"(?:cells|metadata|nbformat|nbformat_minor|worksheets)"\s*:')
VERSION = re.compile(r'"nbformat"\s*:\s*\d|"cell_type"\s*:')
# Base64 may be wrapped. Its last line is then short, and only the sign after it tells it from a line of text.
EMBEDDED_FILE = re.compile(
    r"data:[\w.+/-]+(?:;[\w=-]+)*;base64,[A-Za-z\d+/=]*+"
    r"(?:\r?\n[A-Za-z\d+/=]{60,}+)*+(?:\r?\n[A-Za-z\d+/=]++(?=\s*[)\"']))?"
)
DRAWING = re.compile(r"<(?:svg|canvas|img)\b|Plotly\.newPlot|vegaEmbed|embed_items")
PLACEHOLDER = re.compile(r"\s*<[^\n]*>\s*|Figure\(.*", re.DOTALL)
"""This is Python's way to name an object that has no words, as in <Figure size 640x480>."""
TERMINAL_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
CHART_TYPES = ("image/", "application/pdf", "application/vnd.plotly", "application/vnd.vega", "application/vnd.bokeh")
OLD_TYPES = {"text": "text/plain", "html": "text/html", "latex": "text/latex", "markdown": "text/markdown"}
OLD_TYPES |= {"png": "image/png", "jpeg": "image/jpeg", "svg": "image/svg+xml"}
"""Version 3 of the format has these names for an output's forms."""

DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

Json = dict[str, Any]


def may_be_notebook(text: str) -> bool:
    return bool(OPENING.match(text) and VERSION.search(text))


def read_notebook(text: str, url: str, name: str) -> Page | None:
    """Return None for JSON that only looks like a notebook."""
    try:
        notebook = json.loads(text, strict=False)
        if "nbformat" not in notebook or not notebook.keys() & {"cells", "worksheets"}:
            return None
        sheets = notebook.get("worksheets") or [notebook]
        cells = [cell for sheet in sheets for cell in sheet["cells"]]
    except DAMAGE as error:
        if isinstance(error, json.JSONDecodeError) and error.msg == "Extra data":
            return None  # It is JSON Lines.
        raise ActionError("the notebook is damaged; open it in Jupyter and save it again") from error
    parts = Parts(url)
    with_pictures = []
    damaged = []
    for number, cell in enumerate(cells, 1):
        try:
            if _add_cell(parts, cell, url):
                with_pictures.append(number)
        except DAMAGE:
            damaged.append(number)
    if damaged:
        parts.unread.append(numbered("cell", damaged, "is damaged", "are damaged"))
    if with_pictures:
        pictures = numbered("cell", with_pictures, "has a plot or a picture", "have plots or pictures")
        parts.unread.insert(0, f"{pictures}, which cannot be read")
    return parts.page(opening_title(parts.page("").text) or name)


def _joined(lines: str | list[str] | None) -> str:
    return well_formed("".join(lines or ""))


def _add_cell(parts: Parts, cell: Json, url: str) -> bool:
    """Tell whether the cell has a picture."""
    source, embedded = EMBEDDED_FILE.subn("", _joined(cell.get("source") or cell.get("input")))
    if cell["cell_type"] == "markdown":
        parts.add(markdown_page(with_fence_closed(source), url))
    elif cell["cell_type"] == "heading":
        parts.add_text(f"{'#' * min(cell['level'], 6)} {source}")
    else:
        parts.add_text(fenced(source))
    pictures = [_add_output(parts, output, url) for output in cell.get("outputs") or []]
    return bool(embedded or cell.get("attachments") or any(pictures))


def _add_output(parts: Parts, output: Json, url: str) -> bool:
    """Add the most faithful of the output's forms, and tell whether it is a picture."""
    if "ename" in output:
        error = f"{output['ename']}: {output.get('evalue', '')}"
        traceback = TERMINAL_CODE.sub("", "\n".join(output.get("traceback") or []))
        if error not in traceback:
            traceback += f"\n{error}"
        _add_printed(parts, "Error", _joined(traceback))
        return False
    forms = output.get("data") or {OLD_TYPES[key]: value for key, value in output.items() if key in OLD_TYPES}
    is_picture = any(kind.startswith(CHART_TYPES) for kind in forms)
    markup = _joined(forms.get("text/html"))
    plain = _joined(forms.get("text/plain"))
    shown = Page(url, "", "")
    if markup:
        shown = read_html(EMBEDDED_FILE.sub("", markup), url, "", is_all_content=True)
        is_picture = is_picture or "data:image/" in markup or bool(DRAWING.search(markup) and not shown.text)
    if not shown.text:
        shown = markdown_page(
            EMBEDDED_FILE.sub("", _joined(forms.get("text/markdown") or forms.get("text/latex"))), url
        )
    if shown.text:
        parts.add_text("Output:")
        parts.add(shown)
    elif "application/json" in forms:
        _add_printed(parts, "Output", _joined(json.dumps(forms["application/json"], ensure_ascii=False)))
    elif not (is_picture and PLACEHOLDER.fullmatch(plain)):
        _add_printed(parts, "Output", plain)
    return is_picture


def _add_printed(parts: Parts, label: str, printed: str) -> None:
    """A progress bar writes over its line many times, and a terminal shows only the last."""
    lines = EMBEDDED_FILE.sub("", TERMINAL_CODE.sub("", printed)).split("\n")
    if block := fenced("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)):
        parts.add_text(f"{label}:\n{block}")
