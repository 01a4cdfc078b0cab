"""A file that is named for its secrets, such as passwords.txt. Any word in it may be one, so only labels are kept."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from ..code import is_code, is_settings
from ..formats import WRITTEN_SUFFIXES
from .fields import Span, tables
from .labels import LABEL, SURE, looks_made_up, may_be_secret, mostly_made_up

NAME = re.compile(
    rf"(?:(?:^|[-_ .]|(?=[^ -~]))(?:(?P<sure>{SURE}s?|(?:recovery|backup)[-_ ]codes)"
    r"|(?P<credentials>credentials?|creds))"
    r"|^(?P<secrets>secrets)|^(?P<accounts>logins)|^secret|^tokens?)"
    r"(?:[-_ .()\d]|copy|backup|old|new|list|export|work|home|personal|txt)*$",
    re.IGNORECASE,
)
KEPT_LABEL = re.compile(
    rf"(?:[-*] +)?(?:{LABEL}|user(?: ?name)?|login|account|name|e?-?mail|site|url|host|notes?"
    r"|[a-z.-]{1,40}\.(?:com|org|net|edu|gov|io))(?:: |：| = )\s*",
    re.IGNORECASE,
)
"""Only a field's name or a host is kept. In `otter: mail`, nothing says which half is the password."""
LINE = re.compile(r"^[ \t]*+([^|\s].*)", re.MULTILINE)
SENTENCE_END = re.compile(r"[a-z]{2}[.?](?:\s|$)|[。？]")
MIN_ARTICLE_CHARS = 600
MAX_CHARS_PER_SENTENCE = 300


def is_list_of_secrets(path: PurePath, text: str) -> bool:
    named = NAME.search(path.stem)
    if not named or (is_code(path.name) and not is_settings(path)):  # A parser has a tokens.py.
        return False
    is_written = path.suffix.lower() in WRITTEN_SUFFIXES
    if is_written and _is_article(text):
        return False
    # A person's logins.txt lists accounts, but a program's logins.csv is a log.
    if named["sure"] or (is_written and named["accounts"]):
        return True
    outside_tables = re.sub(r"^(?:\|.*|- .*?: )", "", text, flags=re.MULTILINE)
    words = re.findall(r"[^\s,\[\]]+", outside_tables)
    could_be_secret = may_be_secret if named["credentials"] or named["secrets"] else looks_made_up
    if any(map(could_be_secret, words)):
        return True
    columns = (cells or [header] for table in tables(text) for header, cells in table.columns())
    return any(mostly_made_up([cell.text for cell in column]) for column in columns)


def is_named_for_secrets(path: PurePath) -> bool:
    return bool(NAME.search(path.stem))


def all_but_labels(text: str) -> Iterator[Span]:
    for line in LINE.finditer(text):
        label = KEPT_LABEL.match(line[1])
        kept = label.end() if label else 0
        yield line.start(1) + kept, line.end()
    for table in tables(text):
        rows = table.rows
        # Without a header, nothing says that the first column holds names.
        if table.has_header_of_secrets() and not any(looks_made_up(cell.text) for cell in rows[0]):
            rows = [row[1:] for row in rows[1:]]
        yield from (cell.span for row in rows for cell in row)


def _is_article(text: str) -> bool:
    """Tell whether it is written in sentences, as an article about passwords is."""
    sentences = len(SENTENCE_END.findall(text))
    return MIN_ARTICLE_CHARS <= len(text) <= sentences * MAX_CHARS_PER_SENTENCE
