"""A data set from a file or by its name. Every row is checked here, before any model is called."""

import logging
import os
from pathlib import Path

from ...core.errors import UsageError
from .files import read_rows
from .hub import RELEASES, fetch
from .items import Dataset, Item
from .kinds import kind_of
from .paragraph_sets import squad_questions
from .rows import Row

log = logging.getLogger(__name__)


def load(source: str) -> Dataset:
    # Path's own methods would raise for an unknown user or an overlong name.
    path = os.path.expanduser(source)  # noqa: PTH111
    if os.path.exists(path) and not os.path.isdir(path):  # noqa: PTH110, PTH112
        return _dataset(Path(path).stem, source, read_rows(Path(path), source))
    if release := RELEASES.get(source.lower()):
        return _dataset(
            source.lower(), release.repository, read_rows(fetch(release), release.repository, release.first_rows)
        )
    raise UsageError(
        f"There is no file {source}. Give a JSON, JSONL, CSV or Parquet file, a workbook, or one of: "
        f"{', '.join(RELEASES)}."
    )


def _dataset(name: str, label: str, rows: list[Row]) -> Dataset:
    if any(isinstance(row.fields.get("paragraphs"), list) and "question" not in row.fields for row in rows):
        rows = [question for article in rows for question in squad_questions(article)]
    if not rows:
        raise UsageError(f"{label} has no questions. Add a row for each.")
    kind = kind_of(rows, label)
    items: list[Item] = []
    for row in rows:
        if item := kind.item(row, len(items) + 1):
            items.append(item)
    if not items:
        raise UsageError(f"All the questions of {label} {kind.left_out}, so none can be asked. Give another file.")
    if len(items) < len(rows):
        log.warning(
            "Left out %d of the %d questions of %s: they %s.", len(rows) - len(items), len(rows), label, kind.left_out
        )
    paragraphs = []
    if kind.paragraphs:
        paragraphs = [each for row in rows for each in kind.paragraphs(row)]
    documents = dict.fromkeys((" ".join(title.split()), text) for title, text in paragraphs if text)
    return Dataset(name, kind.name, kind.mode, tuple(items), tuple(documents))
