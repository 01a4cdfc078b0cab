"""A report or an answer as a download, named after its title."""

import re
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from fastapi import Response

from ...core.state import Result
from ..export import render
from .concealing import without_file_links

Format = Literal["md", "html", "pdf", "docx", "csv"]
TYPES: dict[Format, str] = {
    "md": "text/markdown",
    "html": "text/html",
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "csv": "text/csv",
}
# File systems allow 255 bytes, and a character may take four.
MAX_STEM_CHARS = 60
WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d", re.IGNORECASE)


def file_stem(title: str) -> str:
    stem = "-".join(re.findall(r"[^\W_]+", title))[:MAX_STEM_CHARS].rstrip("-")
    if not stem or WINDOWS_DEVICES.fullmatch(stem):
        return "report"
    return stem


def download(report: Result, question: str, suffix: Format) -> Response:
    title = report["report"].partition("\n")[0] or question
    name = f"{file_stem(title)}.{suffix}"
    disposition = f"attachment; filename=\"report.{suffix}\"; filename*=UTF-8''{quote(name)}"
    content = render(without_file_links(report), Path(name), question)
    return Response(content, headers={"Content-Disposition": disposition}, media_type=TYPES[suffix])
