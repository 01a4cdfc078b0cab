"""Markdown and plain text. Both are kept as they were written, so quotes match the file."""

import re
from collections.abc import Iterator
from itertools import accumulate
from urllib.parse import quote

from markdown_it import MarkdownIt

from ...core.evidence import Link, Page
from .dates import stated_date
from .links import absolute, link_text
from .titles import opening_title

FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?=\s*+(?:#.*\n\s*+)*+[\w-]+:)((?s:.*?))\n---[ \t]*(?:\n|\Z)")
FIELD = re.compile(r"(title|date):[ \t]*([\"']?)(.*)\2", re.IGNORECASE)
WIKI_LINK = re.compile(r"\[\[([^\[\]|#\n]{1,200})(?:#[^\[\]|\n]{0,200})?(?:\|([^\[\]\n]{1,200}))?\]\]")


def read_text(text: str, url: str, name: str) -> Page:
    body = "\n".join(text.splitlines())
    front_matter = ""
    if found := FRONT_MATTER.match(body):
        front_matter = found[1]
        body = body[found.end() :]
    body = body.strip()
    declared, other_lines = _fields(front_matter)
    title = declared.get("title") or opening_title(body) or name
    text = f"{other_lines}\n\n{body}".strip()
    return Page(url, title.strip(), text, declared.get("date", ""), tuple(_links(text, url)))


def markdown_page(text: str, url: str) -> Page:
    """Read a piece of a larger document, which has no front matter and no title."""
    body = "\n".join(text.splitlines()).strip()
    return Page(url, "", body, links=tuple(_links(body, url)))


def _fields(front_matter: str) -> tuple[dict[str, str], str]:
    """Return the title and the date, and the other lines. A date that was rewritten also keeps its line."""
    declared: dict[str, str] = {}
    others = []
    for line in front_matter.split("\n"):
        field = FIELD.fullmatch(line.rstrip())
        if field and (key := field[1].lower()) not in declared and field[3].strip("|>+-"):
            declared[key] = stated_date(field[3]) if key == "date" else field[3]
            if declared[key] == field[3]:
                continue
        others.append(line)
    return declared, "\n".join(others)


def _links(text: str, url: str) -> Iterator[Link]:
    for found in WIKI_LINK.finditer(text):
        if target := absolute(url, quote(found[1].strip().removesuffix(".md") + ".md")):
            yield Link(link_text(found[2] or found[1]), target, found.start())
    if not re.search(r"\]\(|\]:|<http", text):
        return
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    for block in MarkdownIt().parse(text):
        if not (block.children and block.map):
            continue
        href = ""
        label = ""
        cursor = line_starts[block.map[0]]
        end = line_starts[block.map[1]]
        for token in block.children:
            if token.type == "link_open":
                href = str(token.attrs["href"])
                label = ""
            elif token.type == "link_close" and (target := absolute(url, href)):
                cursor = max(cursor, text.find(label, cursor, end))
                yield Link(link_text(label), target, cursor)
            else:
                label += token.content
