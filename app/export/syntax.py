"""A report's Markdown: CommonMark with tables and citation marks, and without HTML or images."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.tree import SyntaxTreeNode

from ...core.language import HAN
from ...core.state import Result
from .safety import clean, is_linkable

MARK = re.compile(r"\[([0-9]{1,9})\]")
CHINESE = re.compile(f"[{HAN}\u3001-\u303f\uff01-\uff60]")
OPENING_PUNCTUATION = "([（「『《【“"
CLOSING_PUNCTUATION = ")]）」』》】”，。、；：！？"


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_linkable(url)


def _mark(state: StateInline, silent: bool) -> bool:
    found = MARK.match(state.src, state.pos, state.posMax)
    if not found or int(found[1]) not in state.env["sources"]:
        return False
    place = state.env["marks"]
    if place >= state.env["citations"] and state.src.startswith("(", found.end()):
        return False  # In the source list, a link whose title is a number.
    if not silent:
        state.push("mark", "", 0).meta = {"source": int(found[1]), "place": place}
        state.env["marks"] += 1
    state.pos = found.end()
    return True


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space outside `*（…）*`, and Chinese has none."""
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if state.src[start] == "*" and CHINESE.search(before + after):
        for delimiter in state.delimiters[start - state.pos :]:
            delimiter.open |= before.isalnum() and bool(after.strip()) and after not in CLOSING_PUNCTUATION
            delimiter.close |= after.isalnum() and bool(before.strip()) and before not in OPENING_PUNCTUATION
    return True


def parse(result: Result) -> SyntaxTreeNode:
    # With references on, a line that starts with "[1]:" would vanish, and so would text nested deeper than the limit.
    parser = _Parser("commonmark", {"html": False, "maxNesting": 100}).enable("table").disable(["image", "reference"])
    parser.inline.ruler.before("link", "mark", _mark)
    parser.inline.ruler.at("emphasis", _emphasis)
    sources = {source["id"] for source in result["sources"]} | {each["source"] for each in result["citations"]}
    env = {"sources": sources, "citations": len(result["citations"]), "marks": 0}
    return SyntaxTreeNode(parser.parse(clean(result["report"]), env))
