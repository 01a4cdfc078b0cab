"""How a small model writes: one subject and three passages at a time, naming each sentence's passage before it.

Given passages on two subjects at once, it tells of one what they say of the other.
"""

import asyncio
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..agent.context import Context
from ..core.brief import length_of
from ..core.evidence import Passage
from ..core.language import HAN_RUN
from ..core.phrases import say, sentence_gap
from ..models.protocols import forms
from ..report.material import cited_in, cleaned, passages_for
from ..report.parsing import table_claims
from ..report.problems import repeats
from ..tools.claims.claim import Claim
from ..tools.claims.reading import read, setting
from ..tools.passages import sentences
from ..tools.ranking.selection import by_page
from ..tools.terms import terms
from .material import fitting

PASSAGES_PER_CALL = 3
WORDS_FROM_A_PASSAGE = 30
FLOURISH = re.compile(
    r"(?:, (?:as|so|which|thus|(?!assum|except|exclud|provid|depend)[a-z]{3,}ing)| to ensure) [^,]+\.\Z"
)
TABLE_CANDIDATES = 8
MIN_FIGURES = 5
MAX_CELL_CHARS = 80
SENTENCE = forms.Line("", "sentence", 400, min_count=0, max_count=2)
ROW = forms.Line("", "cells", min_count=0, max_count=4)
ABOUT_THE_PAGE = re.compile(
    r"\A(?:the|this) (?:article|document|passage|section|chapter)\b|\Achapter \d|\A(?:本[文节節章]|第 ?\d+ ?章|表 ?\d)",
    re.I,
)
POINTER = re.compile(r" \(see [^()]*\)|\A[^。]{0,50}(?:[章节節]|部分)[^。]{0,30}?(?:提到|[说說]明|指出)[，：]")
MIN_SHARE_OF_LENGTH = 0.9


@dataclass
class Paragraphs:
    context: Context
    heading: str
    instructions: str
    said: list[frozenset[str]] = field(default_factory=list)
    shown: list[Passage] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.said += [frozenset(terms(piece["text"])) for each in self.context.sections for piece in each["pieces"]]

    async def write(self, words: int, with_table: bool) -> list[Claim]:
        max_count = 3 * words // WORDS_FROM_A_PASSAGE + PASSAGES_PER_CALL
        cited = await cited_in(self.context, self.instructions)
        found = await passages_for(self.context, self.heading, self.instructions, max_count=max_count, given=cited)
        found = await asyncio.to_thread(fitting, self.context, self.heading, found)
        by_subject: dict[str, list[Passage]] = {subject: [] for subject in ("", *self.context.memory.subjects)}
        for passage in (*cited, *found):
            by_subject.setdefault(self.context.memory.subject_of(passage.page), []).append(passage)
        if any(by_subject[subject] for subject in self.context.memory.subjects):
            by_subject[""] = [passage for passage in by_subject[""] if passage in cited]
        pools = {subject: pool for subject, pool in by_subject.items() if pool}
        table: list[Claim] = []
        compared = {subject: pool for subject, pool in pools.items() if subject}
        if with_table and len(compared) > 1:
            table = await self._table(compared)
        words -= min(sum(length_of(claim.text) for claim in table), words // 3)
        claims: list[Claim] = []
        for subject, pool in pools.items():
            own = await self._on(subject, [each for each in pool if each not in self.shown], words / len(pools))
            if own and subject:
                # The model's sentences often leave out whom they are about, so a subheading says it.
                claims.append(Claim({"lead": "\n\n### ", "text": subject, "kind": "label"}))
            claims += own
        return table + claims

    async def _on(self, subject: str, pool: list[Passage], words: float) -> list[Claim]:
        each_gives = WORDS_FROM_A_PASSAGE
        if self.context.script:
            each_gives *= 2  # Chinese is counted in characters.
        needed = math.ceil(words / each_gives)
        pool = by_page(pool[:needed]) + pool[needed:]
        claims: list[Claim] = []
        while pool and (written := sum(length_of(claim.text) for claim in claims)) < MIN_SHARE_OF_LENGTH * words:
            count = min(PASSAGES_PER_CALL, math.ceil((words - written) / each_gives))
            batch = pool[:count]
            pool = pool[count:]
            new: list[Claim] = []
            for passage, line in await self._ask("paragraph", SENTENCE, subject, batch):
                new += self._new(line, passage, subject)
            if new and (not claims or len(new) > 2):
                new[0].piece["lead"] = "\n\n"
            claims += new
        return claims

    def _new(self, line: str, passage: Passage, subject: str) -> Iterator[Claim]:
        """The line's whole sentences that the report does not have yet."""
        line = POINTER.sub("", line)
        for text in (without_flourish(line[start:end], passage) for start, end in sentences(line)):
            words = frozenset(terms(text))
            if _is_statement(text) and not any(repeats(words, other) for other in self.said):
                self.said.append(words)
                yield sentence_claim(self.context, text, [passage], subject)

    async def _table(self, pools: dict[str, list[Passage]]) -> list[Claim]:
        """Where the best passages on every subject give figures, those stand side by side."""
        rich = {
            subject: sorted(filter(_figures, pool[:TABLE_CANDIDATES]), key=_figures, reverse=True)[:2]
            for subject, pool in pools.items()
        }
        if not all(rich.values()) or sum(_figures(each) for own in rich.values() for each in own) < MIN_FIGURES:
            return []
        rows: dict[tuple[str, str], tuple[str, Passage]] = {}
        for subject, passages in rich.items():
            for passage, line in await self._ask("rows", ROW, subject, by_page(passages)):
                item, _, value = (part.strip() for part in line.partition("|"))
                if all(0 < len(cell) <= MAX_CELL_CHARS for cell in (item, value)) and "|" not in value:
                    rows.setdefault((subject, item), (value, passage))
        header = ["", *say("table", self.context.script).split("|")]
        cells = [[(subject, []), (item, []), (value, [passage])] for (subject, item), (value, passage) in rows.items()]
        return table_claims([(name, []) for name in header], cells, labelled=2)

    async def _ask(
        self, template: str, line: forms.Line, subject: str, passages: Sequence[Passage]
    ) -> list[tuple[Passage, str]]:
        self.shown += passages
        labels = {f"From {number}": passage for number, passage in enumerate(passages, 1)}
        # The first line is required, and counts as one of its passage's.
        form = [
            replace(line, label="From 1", min_count=1, max_count=1),
            replace(line, label="From 1", max_count=line.max_count - 1),
        ]
        form += [replace(line, label=label) for label in list(labels)[1:]]
        reply = await self.context.aux.ask(
            template,
            form,
            live=True,
            subject=subject,
            heading=self.heading,
            language=self.context.brief["language"],
            passages=list(enumerate(passages, 1)),
        )
        if not reply:
            return []
        lines = forms.read(reply["text"], list(labels))
        if reply["cut"]:
            lines = lines[:-1]  # The last line may stop in the middle of a figure.
        return [(labels[label], cleaned(self.context, text, passages)) for label, text in lines]


def _is_statement(text: str) -> bool:
    """A title's number, such as "J.2.", ends like a sentence, and so may a table's row."""
    if not re.search(r"[.。!！][\"”)）]?\Z", text) or not re.search(r"[^\W\d]{2}", text):
        return False
    is_title = HAN_RUN.search(text) and re.search(r"\d\.\d+\.\Z", text)
    is_row = text.count("| ") > 2
    return not (is_title or is_row or ABOUT_THE_PAGE.search(text))


def without_flourish(text: str, passage: Passage) -> str:
    """A small model likes to end a sentence on a purpose or a consequence that its passage does not state."""
    source = read(f"{setting(passage)} {passage.text}")
    if not (ending := FLOURISH.search(text)) or len(text[: ending.start()].split()) < 6:
        return text
    words = read(ending[0]).words
    if len(words - source.words) >= max(2, len(words) * 0.4):
        return f"{text[: ending.start()]}."
    return text


def _figures(passage: Passage) -> int:
    return len([each for each in read(passage.text).figures if each.is_measure and not isinstance(each.value, str)])


def sentence_claim(context: Context, text: str, passages: Sequence[Passage], subject: str = "") -> Claim:
    return Claim({"lead": sentence_gap(context.script), "text": text, "kind": "sentence", "subject": subject}, passages)
