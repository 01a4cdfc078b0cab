"""An answer in the shape of a report, whose marks and citations match one for one."""

import re
from collections.abc import Sequence

from ...core.language import chinese_script
from ...core.markdown import REPORT_TEX, in_prose, masked, verbatim, with_whole_cells
from ...core.phrases import say
from ...core.state import Citation, Result
from ...report.rendering import escaped, listed, literal
from ...tools.marks import find_marks
from .safety import clean
from .syntax import FLAG, MARK
from .tree import letters

MAX_TITLE_CHARS = 120
# Nothing else can make a Markdown viewer run or load something.
TAG_OR_IMAGE = re.compile(r"\\.|<(?![\s\d=])|!(?=\[\D)")


def explanation_as_report(result: Result) -> Result:
    """An explanation keeps the model's own spelling, and its citations are in the order of their claims."""
    text = with_whole_cells(clean(result["explanation"]))
    text = in_prose(text, lambda prose: TAG_OR_IMAGE.sub(lambda found: "\\" + found[0][-1], prose))
    for start, end, _ in reversed(verbatim(text)):
        if text.startswith("\\[", start) and not REPORT_TEX.fullmatch(text, start, end):
            text = f"{text[: start + 2]} {text[start + 2 : end - 2]} {text[end - 2 :]}"

    claims = [""] * max((source["id"] for source in result["sources"]), default=0)
    for citation in result["citations"]:
        if citation["source"] <= len(claims):
            claims[citation["source"] - 1] += f" {citation['claim']}"
    mask = masked(text)
    marks = [mark for mark in find_marks(text, claims, mask) if not mark.is_doubtful]

    report = ""
    citations: list[Citation] = []
    done = 0
    for bracket in MARK.finditer(mask):
        cited = []
        if any(mark.start <= bracket.start() < mark.end for mark in marks):
            own = [each for each in result["citations"] if each["source"] == int(bracket[1])]
            cited = _cited_at(text[: bracket.start()], text[bracket.end() :], own)
        report += text[done : bracket.start()] + (bracket[0] * len(cited) or f"&#91;{bracket[1]}]")
        citations += cited
        done = bracket.end()
    return result | {"report": report + text[done:], "citations": citations}


def _words(text: str) -> str:
    return letters(MARK.sub("", FLAG.sub("", text)))


def _cited_at(before: str, after: str, citations: Sequence[Citation]) -> list[Citation]:
    """A mark gets the citations of the claim that it stands in. Failing that, it gets all of its source's."""
    line_before = before.rpartition("\n")[2]
    offset = len(_words(before))
    whole = _words(before) + _words(after)
    found = []
    for citation in citations:
        claim = _words(citation["claim"])
        if claim and claim in whole[max(offset - len(claim), 0) : offset + len(claim) - 1]:
            found.append(citation)
    if not found and "|" in line_before:
        # A cell's claim begins with its row and column, and ends with its text.
        row = [_words(cell) for cell in line_before.strip("| ").split("|")]
        found = [
            each for each in citations if _words(each["claim"]).endswith(row[-1]) and row[0] in _words(each["claim"])
        ]
    return found or list(citations)


def answer_as_report(result: Result, question: str) -> Result:
    """The question is its title. The citations that no mark of the explanation stands for are the short answer's."""
    script = chinese_script(question or result["answer"])
    explained = explanation_as_report(result)
    own = [each for each in result["citations"] if each not in explained["citations"]]
    marks = "".join(f"[{each['source']}]" for each in own)
    if own and own[0]["verdict"] != "supported":
        marks += f" (*{say(own[0]['verdict'], script)}*)"
    answer = result["answer"].strip()
    if "\n" in answer:
        answer = "\n".join(f"    {line}" for line in answer.splitlines()) + f"\n\n{marks}"
    elif answer:
        answer = f"**{escaped(answer.replace('**', '') if answer.startswith('**') else answer)}** {marks}"
    parts = [answer.rstrip(), explained["report"]]
    if len(question) > MAX_TITLE_CHARS:
        opening = re.sub(r" \S{0,30}\Z", "", question[:MAX_TITLE_CHARS])
        parts[:0] = [f"# {literal(opening)}…", f"> {literal(question)}"]
    elif question:
        parts.insert(0, f"# {literal(question)}")
    cited = {each["source"] for each in result["citations"]}
    sources = [source for source in result["sources"] if source["id"] in cited]
    if sources:
        lines = [listed(source, script, result["citations"]) for source in sources]
        parts += [f"## {say('sources', script)}", "\n".join(lines)]
    report = "\n\n".join(part for part in parts if part) + "\n"
    return result | {"report": report, "sources": sources, "citations": own + explained["citations"]}
