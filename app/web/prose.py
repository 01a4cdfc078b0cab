"""Reports and answers as trees for the page, with each mark's quotes attached."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...core.state import Citation, Result, Source, completed
from ..export.answer import explanation_as_report
from ..export.charts import picture_url
from ..export.document import read_report
from ..export.formulas import Element, as_mathml, formulas_in
from ..export.tree import Node
from ..quotes import quote_lines
from .headline import headline_nodes

Tree = dict[str, Any]
DEFAULTS = vars(Node(""))
SENT = ("kind", "text", "number", "url", "align", "verdict", "reason")


def report_view(report: Result) -> Tree | None:
    if not report["report"]:
        return None
    report = completed(report)
    document = read_report(report)
    body = trees(document.body, as_mathml(formulas_in(document)))
    sources = [{**source, "places": _places_in(source, report)} for source in report["sources"]]
    return {"title": document.title, "language": document.language, "body": body, "sources": sources}


def answer_view(result: Result, headline: str = "") -> Tree:
    result = completed(result)
    sources = [{**source, "quotes": own} for source in result["sources"] if (own := _quotes_from(source, result))]
    document = read_report(explanation_as_report(result))
    nodes = []
    if headline:
        nodes = headline_nodes(headline, result)
    formulas = as_mathml(formulas_in(replace(document, body=[*nodes, *document.body])))
    body = trees(document.body, formulas)
    explained = {node.number for block in document.body for node in block.walk() if node.quote}
    return {
        "text": result["answer"],
        "headline": trees(nodes, formulas),
        "headlineSources": [source["id"] for source in sources if source["id"] not in explained],
        "body": body,
        "sources": sources,
    }


def _places_in(source: Source, result: Result) -> list[dict[str, object]]:
    own = [each for each in result["citations"] if each["source"] == source["id"]]
    return [{name: each.get(name) for name in ("page", "time", "recognised")} for each in own]


def _quotes_from(source: Source, result: Result) -> list[Citation]:
    own = [each for each in result["citations"] if each["source"] == source["id"]]
    return [each | {"quote": "\n".join(quote_lines(each, keeps_lines="code" in source))} for each in own]


def trees(nodes: Sequence[Node], formulas: Mapping[str, Element]) -> list[Tree]:
    made: list[Tree] = []
    for node in nodes:
        tree = {name: value for name in SENT if (value := getattr(node, name)) != DEFAULTS[name]}
        if node.quote:
            found = {name: getattr(node.quote, name) for name in ("page", "verdict", "reason", "formula")}
            tree["quotes"] = [{"claim": node.claim, "quote": node.quote.text, **found}]
            # Two quotes of one source share a mark.
            if made and "quotes" in made[-1] and made[-1]["number"] == node.number:
                made[-1]["quotes"] += tree["quotes"]
                continue
        elif node.kind == "chart":
            tree["url"] = picture_url(node)
        elif node.kind in ("math_inline", "math_block") and node.text in formulas:
            tree["math"] = formulas[node.text]
        made.append(tree | {"children": trees(node.children, formulas)})
    return made
