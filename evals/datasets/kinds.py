"""Which set a file holds, told from its fields."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from . import benchmarks, paragraph_sets
from .items import Item
from .own_questions import OwnQuestions
from .rows import Row


@dataclass(frozen=True)
class Kind:
    name: str
    mode: Literal["ask", "report"]
    item: Callable[[Row, int], Item | None]
    left_out: str = ""
    """Why `item` gives None for a row."""
    paragraphs: Callable[[Row], Sequence[tuple[str, str]]] | None = None


def kind_of(rows: Sequence[Row], label: str) -> Kind:
    """Judge by the fields of all rows, so that a first row that lacks one is a bad row and not another kind."""
    names = {name for row in rows for name in row.fields}

    def has(*wanted: str) -> bool:
        return names.issuperset(wanted)

    def some(name: str, test: Callable[[object], bool]) -> bool:
        return name in names and any(test(row.fields.get(name)) for row in rows)

    if has("correct answer", "incorrect answer 1", "incorrect answer 3"):
        return Kind("gpqa", "ask", benchmarks.gpqa)
    if has("task id", "level") and names & {"annotator metadata", "file name", "final answer"}:
        return Kind("gaia", "ask", benchmarks.gaia, "need an attached file")
    if has("root url") and names & {"golden path", "info"}:
        return Kind("webwalkerqa", "ask", benchmarks.webwalkerqa)
    if some("answer type", lambda value: value in ("exactMatch", "multipleChoice")):
        return Kind("hle", "ask", benchmarks.hle, "need a picture")
    if names == {"id", "question"} or (has("prompt") and some("response", lambda value: "<think>" in str(value))):
        return Kind("glaive", "report", benchmarks.glaive)
    if names == {"id", "topic", "language", "prompt"}:
        return Kind("deepresearch-bench", "report", benchmarks.deep_research_bench)
    if has("contexts", "answers objects") or some("context", _is_hotpotqa_context):
        return Kind("hotpotqa", "ask", paragraph_sets.hotpotqa, paragraphs=paragraph_sets.hotpotqa_paragraphs)
    if has("paragraphs", "question decomposition"):
        return Kind("musique", "ask", paragraph_sets.musique, "have no answer", paragraph_sets.musique_paragraphs)
    if has("context") and (has("is impossible") or some("answers", _are_squad_answers)):
        return Kind("squad", "ask", paragraph_sets.squad, "have no answer", paragraph_sets.squad_paragraphs)
    own = OwnQuestions(rows, label)
    if own.answers:
        return Kind("questions", "ask", own.item)
    return Kind("topics", "report", own.item)


def _is_hotpotqa_context(value: object) -> bool:
    match value:
        case {"sentences": _} | [[_, list()], *_]:
            return True
    return False


def _are_squad_answers(value: object) -> bool:
    match value:
        case dict() | [dict(), *_]:
            return True
    return False
