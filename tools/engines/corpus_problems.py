"""The files of a corpus that were not read, or only in part, and how the user is told of them."""

import logging
import re
import sqlite3
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..reading.formats import DOCUMENT_SUFFIXES
from .corpus_index import shown_path

log = logging.getLogger(__name__)

NAMED_PROBLEMS = 10


class Problem(NamedTuple):
    path: str
    reason: str
    partly: bool

    @property
    def kind(self) -> str:
        """The reason less its counts of pages, so that files can be counted by it."""
        if self.partly:
            return "only partly read"
        return re.sub(r" of \d+ pages?", "", self.reason)


def problems_in(db: sqlite3.Connection) -> list[Problem]:
    """Documents come before the pictures and programs that lie among them."""
    rows = db.execute("select path, problem, page is not null from files where problem is not null")
    problems = [Problem(shown_path(path), reason, bool(partly)) for path, reason, partly in rows]
    return sorted(problems, key=lambda each: (not each.path.lower().endswith(DOCUMENT_SUFFIXES), each.path))


def warn_of(problems: Sequence[Problem]) -> None:
    for path, reason, partly in problems[:NAMED_PROBLEMS]:
        if partly:
            log.warning("Partly read %s: %s", path, reason)
        else:
            log.warning("Skipped %s: %s", path, reason)
    reasons = Counter(each.kind for each in problems[NAMED_PROBLEMS:])
    for reason, count in reasons.most_common():
        if count == 1:
            log.warning("1 more file: %s", reason)
        else:
            log.warning("%d more files: %s", count, reason)
