"""Read a file again where its page has less than SQL needs."""

import threading
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ...core.decoding import decoded
from ...core.errors import ActionError
from ...core.evidence import Page
from ..reading.documents import file_bytes, local_path, read_document
from ..reading.isolation import Allowance, isolated
from ..reading.limits import MAX_CPU_SECONDS
from ..reading.secrets.credentials import in_document, repeats
from ..reading.secrets.fields import Span
from ..reading.secrets.masking import NOTICE, Masks, masked
from ..reading.tables.delimited import all_lines
from .limits import MAX_SQL_MEMORY_BYTES
from .typed import Table, typed_table

SCANNED_CHARS = 1_000_000
ALLOWANCE = Allowance(MAX_SQL_MEMORY_BYTES, MAX_CPU_SECONDS)
_loading = threading.Lock()


@lru_cache(maxsize=2)
def unrounded(page: Page, data: bytes) -> Page:
    """Return a workbook's page with its numbers as they are stored. A sum of those that its cells show would be off."""
    exact = replace(page, text=read_document(data, page.url, exact=True).text, links=())
    if page.url.startswith("file:"):
        return masked(exact, local_path(page.url))
    return exact


def whole_table(path: Path, as_text: bool) -> Table:
    """Return all of a file of which the page has only the first rows."""
    try:
        stat = path.stat()
    except OSError as error:
        raise ActionError(error.strerror or str(error)) from error
    with _loading:  # Calls that run side by side mostly want the same file.
        return _cached_table(path, (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size), as_text)


@lru_cache(maxsize=2)
def _cached_table(path: Path, _stamp: object, as_text: bool) -> Table:
    return isolated(_read_table, path, as_text, allowance=ALLOWANCE)


def _read_table(path: Path, as_text: bool) -> Table:
    text = "\n".join(all_lines(decoded(file_bytes(path)).replace("\0", "")))
    spans = _secrets_in(path, text)
    if spans:
        text = Masks([*spans, *repeats(text, {text[start:end] for start, end in spans})]).applied(text)
    table = typed_table(text, as_text)
    if spans:
        table.notes.append(NOTICE)
    return table


def _secrets_in(path: Path, text: str) -> list[Span]:
    """The table is scanned a piece at a time, each under the header, since a scan takes many times its size."""
    header = text[: text.find("\n") + 1]
    spans = in_document(path, header)
    start = len(header)
    while start < len(text):
        end = text.find("\n", start + SCANNED_CHARS) + 1 or len(text)
        shift = start - len(header)
        found = in_document(path, header + text[start:end])
        spans += [(max(first + shift, start), last + shift) for first, last in found if last > len(header)]
        start = end
    return spans
