"""HotpotQA, MuSiQue and SQuAD's format: questions that come with the paragraphs that answer them."""

from collections.abc import Iterable, Iterator

from .items import Item
from .rows import Row


def hotpotqa(row: Row, number: int) -> Item:
    if "answers objects" in row.fields:
        answers = _texts(
            row, (span for each in row.parts("answers objects", "answer") for span in each.entries("spans"))
        )
    else:
        answers = (row.text("answer"),)
    if not answers:
        raise row.missing("answer")
    question = row.text("question", "question text")
    groups = row.groups(type="type", level="level")
    return Item(number, question, answers, groups=groups, evidence=tuple(_supporting(row)))


def _supporting(row: Row) -> list[tuple[str, str]]:
    facts = row.fields.get("supporting facts")
    titles: object = []
    if "contexts" in row.fields:
        titles = [each.text("title") for each in row.parts("contexts", "paragraph") if each.fields.get("is supporting")]
    elif isinstance(facts, dict):
        titles = facts.get("title")
    elif isinstance(facts, list):
        titles = [fact[0] for fact in facts if isinstance(fact, list) and fact]
    return [each for each in hotpotqa_paragraphs(row) if isinstance(titles, list) and each[0] in titles]


def hotpotqa_paragraphs(row: Row) -> list[tuple[str, str]]:
    if "contexts" in row.fields:
        return [_titled(each) for each in row.parts("contexts", "paragraph")]
    if isinstance(row.fields.get("context"), dict):
        columns = row.part("context")
        titles = columns.entries("title")
        sentences = columns.entries("sentences")
        if len(titles) != len(sentences):
            raise row.fault("its titles and paragraphs differ in number", "Give each paragraph one title.")
        return [_paragraph(row, list(pair)) for pair in zip(titles, sentences, strict=True)]
    return [_paragraph(row, pair) for pair in row.entries("context")]


def _paragraph(row: Row, pair: object) -> tuple[str, str]:
    match pair:
        case [title, list(sentences)] if all(isinstance(each, str) for each in sentences):
            # Each sentence brings the space before it.
            return row.as_text(title, "title"), row.as_text("".join(sentences), "context")
    raise row.fault("a paragraph of its context is malformed", "Write each as [title, [sentence, …]].")


def musique(row: Row, number: int) -> Item | None:
    """Return None if the question cannot be answered from its paragraphs."""
    if row.fields.get("answerable") is False:
        return None
    aliases: list[object] = []
    if row.fields.get("answer aliases"):
        aliases = list(row.entries("answer aliases"))
    supporting = [each for each in row.parts("paragraphs", "paragraph") if each.fields.get("is supporting")]
    return Item(
        number,
        row.text("question"),
        _texts(row, [row.text("answer"), *aliases]),
        groups={"hops": str(len(row.entries("question decomposition")))},
        evidence=tuple(map(_titled, supporting)),
    )


def musique_paragraphs(row: Row) -> list[tuple[str, str]]:
    return [_titled(each) for each in row.parts("paragraphs", "paragraph")]


def _titled(paragraph: Row) -> tuple[str, str]:
    return paragraph.text("title"), paragraph.optional("paragraph text")


def squad_questions(article: Row) -> Iterator[Row]:
    """Yield one row for each question, as the hub has them."""
    for paragraph in article.parts("paragraphs", "paragraph"):
        around = {"title": article.optional("title"), "context": paragraph.text("context")}
        for question in paragraph.parts("qas", "question"):
            yield Row(question.place, question.fields | around)


def squad(row: Row, number: int) -> Item | None:
    """Return None if the question has no answer.

    That holds for its own paragraph, and another in the corpus may have one.
    """
    if by_column := isinstance(row.fields.get("answers"), dict):
        answers = _texts(row, row.part("answers").entries("text"))
    else:
        answers = _texts(row, (each.text("text") for each in row.parts("answers", "answer")))
    if answers:
        return Item(number, row.text("question"), answers, evidence=tuple(squad_paragraphs(row)))
    if by_column or row.fields.get("is impossible"):
        return None
    raise row.missing("answers")


def squad_paragraphs(row: Row) -> list[tuple[str, str]]:
    return [(row.optional("title").replace("_", " ") or "Untitled", row.text("context"))]


def _texts(row: Row, values: Iterable[object]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text for value in values if (text := row.as_text(value, "answer"))))
