"""A model cites passages, and the reader sees sources. Activity uses the reader's numbers, or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...core.entries import Entry
from ...core.evidence import Page
from ...core.state import Source
from ...tools.marks import BRACKET, MAX_NUMBER, find_marks
from ...tools.targets import passage_number

MAX_PASSAGES = 9999


@dataclass(frozen=True)
class Numbering:
    """The default knows no passage, as while a step is under way."""

    passages: Sequence[Page | None] = ()
    """The page of each passage, from the first."""
    sources: Mapping[str, int] = field(default_factory=dict)
    """The number of each address that the result cites."""

    def in_text(self, text: str) -> str:
        if not BRACKET.search(text):
            return text
        # A number that no passage has would count as a value, so while they are unknown, any number may be one's.
        for mark in reversed(find_marks(text, [""] * (len(self.passages) or MAX_NUMBER))):
            if not mark.is_doubtful:
                pages = [self.passages[number - 1] for number in mark.valid(len(self.passages))]
                numbers = dict.fromkeys(self.sources[page.url] for page in pages if page and page.url in self.sources)
                written = "".join(f" [{number}]" for number in numbers)
                text = text[: mark.start] + written + text[mark.end :]
        return text

    def in_target(self, target: str) -> str:
        """A passage's number stands for its document."""
        if not (number := passage_number(target, len(self.passages) or MAX_PASSAGES)):
            return target
        if number <= len(self.passages) and (page := self.passages[number - 1]):
            return page.path or page.title or page.url
        return ""


def source_numbers(entries: Sequence[Entry], of_report: Sequence[Source]) -> list[dict[str, int]]:
    """For each question, the numbers that its answer or the report gives. Each answer has numbers of its own."""
    numbers: list[dict[str, int]] = []
    for entry in entries:
        if entry["kind"] == "question":
            numbers.append({source["url"]: source["id"] for source in of_report})
        elif entry["kind"] == "ending" and (answered := entry.get("answered")):
            numbers[-1] = {source["url"]: source["id"] for source in answered["sources"]}
    return numbers
