"""Markdown and plain text. Both are kept as they were written, so quotes match the file."""

import re
from collections.abc import Iterator
from itertools import accumulate
from urllib.parse import quote

from markdown_it import MarkdownIt

from ...core.evidence import Link, Page
from .links import absolute, link_text

FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)\n---[ \t]*\n", re.DOTALL)
WIKI_LINK = re.compile(r"\[\[([^\[\]|#\n]{1,200})(?:#[^\[\]|\n]{0,200})?(?:\|([^\[\]\n]{1,200}))?\]\]")


def read_text(text: str, url: str, name: str) -> Page:
    text = "\n".join(text.splitlines())
    front = FRONT_MATTER.match(text)
    declared = dict(re.findall(r"^(title|date):[ \t]*[\"']?(.*?)[\"']?$", front[1] if front else "", re.MULTILINE))
    text = text[front.end() if front else 0 :].strip()
    first, _, rest = text.partition("\n")
    # A short line that stands alone at the top is the title, marked as one or not.
    alone = len(first) <= 100 and re.match(r"\n|[=-]{3}", rest) and not re.search(r"^\W|[.。:：,，]$", first)
    heading = re.match(r"#{1,6} +(.+)", first)
    title = declared.get("title") or (heading[1] if heading else first if alone else name)
    return Page(url, title.strip(), text, declared.get("date", "")[:10], tuple(_links(text, url)))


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
        href, label = "", ""
        cursor, end = line_starts[block.map[0]], line_starts[block.map[1]]
        for token in block.children:
            if token.type == "link_open":
                href, label = str(token.attrs["href"]), ""
            elif token.type == "link_close" and (target := absolute(url, href)):
                cursor = max(cursor, text.find(label, cursor, end))
                yield Link(link_text(label), target, cursor)
            else:
                label += token.content
