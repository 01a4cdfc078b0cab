"""The Markdown in a model's thoughts and unfinished text, as trees for the page."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ...core.markdown import in_prose
from ...core.state import empty_result
from ..export.answer import explanation_as_report
from ..export.document import read_report
from ..export.tree import Node
from .prose import Tree, trees

Row = dict[str, Any]
KEPT_BLOCKS = 4000
MAY_HAVE_MARKUP = re.compile(r"[*_`|\\]|\]\(|^ *(?:[-+#>]|\d+[.)] )", re.MULTILINE)


class Formatter:
    """It remembers each block, since a text that grows is formatted again many times a second."""

    def __init__(self) -> None:
        self._block = lru_cache(KEPT_BLOCKS)(_block_trees)

    def text(self, markdown: str) -> list[Tree]:
        return [tree for block in _blocks(markdown) for tree in self._block(block)]

    def row(self, row: Row) -> Row:
        if row["kind"] == "thought":
            return {"kind": "thought", "text": row["text"][:400], "body": self.text(row["text"])}
        if row.get("explored"):
            return row | {"explored": [*map(self.row, row["explored"])]}
        return row


def _blocks(markdown: str) -> Iterator[str]:
    block = ""
    for piece in re.split(r"(?<=\n\n)(?=\S)", markdown):
        block += piece
        if block.count("```") % 2 == 0:
            yield block.strip()
            block = ""
    yield block.strip()


def _block_trees(block: str) -> list[Tree]:
    if not block:
        return []
    if not MAY_HAVE_MARKUP.search(block):
        return trees([Node("paragraph", [Node("text", text=block)])], {})
    with_breaks = in_prose(block, lambda prose: prose.replace("\n", "  \n"))
    body = read_report(explanation_as_report(empty_result("", "done", []) | {"explanation": with_breaks})).body
    for node in [each for top in body for each in top.walk()]:
        if node.kind == "link":
            node.kind = "span"  # Nobody has checked this address, and it may carry what the model has read.
        elif node.kind == "heading":
            node.kind = "paragraph"
            node.children = [Node("strong", node.children)]
    return trees(body, {})
