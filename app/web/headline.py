"""The short answer that stands above an explanation."""

import re

from ...core.entries import Turn
from ...core.markdown import in_prose, without_backticks
from ...core.phrases import in_every_script
from ...core.state import Result
from ...report.rendering import escaped
from ..export.answer import explanation_as_report
from ..export.document import read_report
from ..export.tree import Node, letters

LINK = re.compile(r"\[([^\[\]]+)\]\(https?://[^\s)]*\)")
WARNINGS = ("answer unsupported", "answer uncertain", "answer without source")
HEADING_SIGNS = re.compile(r"\A#{2,6} +")


def with_headline(result: Result, turn: Turn) -> tuple[Result, str]:
    """Return the result as it is shown, and its headline in Markdown.

    Where the model answered with a table or a list, the short answer was only put together from that. It is then left
    out, and so is any warning about it, since each cell and item has a verdict of its own.
    """
    answer = result["answer"]
    written = turn.get("final", {}).get("answer", "")
    if without_backticks(written) == answer:
        answer = written  # Its backticks tell code from emphasis.
    if answer not in turn.get("text", "") and _repeats_a_block(result):
        explanation = result["explanation"]
        for warning in [each for phrase in WARNINGS for each in in_every_script(phrase)]:
            explanation = explanation.removeprefix(f"**{warning}**\n\n")
        return result | {"answer": "", "explanation": explanation}, ""
    return result, answer


def _repeats_a_block(result: Result) -> bool:
    wanted = letters(result["answer"])
    for block in read_report(explanation_as_report(result)).body:
        items = []
        if block.kind == "table":
            items = [row.children[0] for row in block.children[1:]]
        elif block.kind in ("bullet_list", "ordered_list"):
            items = block.children
        # Of a list, the short answer has only the items up to the first that is longer than a line.
        if items and wanted and letters("".join(item.plain() for item in items)).startswith(wanted):
            return True
    return False


def headline_nodes(headline: str, result: Result) -> list[Node]:
    """Emphasis, code and mathematics are set. All else stays as it is written, since it may be the answer itself."""
    text = in_prose(HEADING_SIGNS.sub("", headline), lambda prose: LINK.sub(r"\1", prose))
    if "\n" not in text:
        body = read_report(result | {"report": escaped(text), "sources": [], "citations": [], "uncited": []}).body
        if [block.kind for block in body] == ["paragraph"]:
            return body[0].children
    return [Node("text", text=result["answer"])]
