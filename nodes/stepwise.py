"""How a small model writes: one subject and three passages at a time, naming each sentence's passage before it.

Given passages on two subjects at once, it tells of one what they say of the other.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.brief import asked_length, length_of, script_of
from ..core.evidence import Passage
from ..core.report import Section
from ..models.protocols import forms
from ..tools.claims.claim import Claim
from ..tools.passages import sentences
from ..tools.report.review import repeats, words_in
from ..tools.terms import terms
from .desk import Desk

AT_ONCE = 3
WORDS_FROM_A_PASSAGE = 22
"""About what it makes of one, on the low side."""
NEARLY = 0.9
ADDED_WORDS = 60
SHORTER = re.compile(r"short|condens|brief|concise|trim|[缩縮]短|精[简簡]|[简簡][短洁潔化]", re.IGNORECASE)
DROP = re.compile(r"\b(?:remove|delete|drop|omit)\b|[删刪]|去掉", re.IGNORECASE)


@dataclass
class Paragraphs:
    desk: Desk
    heading: str
    instructions: str
    said: list[frozenset[str]] = field(default_factory=list)
    shown: list[Passage] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.said += [frozenset(terms(piece["text"])) for each in self.desk.sections for piece in each["pieces"]]

    async def write(self, words: int) -> list[Claim]:
        most = 2 * words // WORDS_FROM_A_PASSAGE + AT_ONCE
        found = await self.desk.passages_for(self.heading, self.instructions, lambda so_far: len(so_far) > most)
        by_subject: dict[str, list[Passage]] = {subject: [] for subject in self.desk.memory.subjects}
        for passage in found:
            by_subject.setdefault(self.desk.memory.subject_of(passage.page), []).append(passage)
        if any(by_subject[subject] for subject in self.desk.memory.subjects):
            by_subject.pop("", None)
        pools = {subject: pool for subject, pool in by_subject.items() if pool}
        claims: list[Claim] = []
        for subject, pool in pools.items():
            claims += await self._on(subject, pool, words / len(pools))
        return claims

    async def _on(self, subject: str, pool: list[Passage], words: float) -> list[Claim]:
        claims: list[Claim] = []
        while pool and (written := sum(length_of(claim.text) for claim in claims)) < NEARLY * words:
            count = min(AT_ONCE, max(round((words - written) / (1.5 * WORDS_FROM_A_PASSAGE)), 1))
            batch, pool = pool[:count], pool[count:]
            pages = [passage.page for passage in batch]
            batch.sort(key=lambda passage: (pages.index(passage.page), passage.start))
            new = await self._sentences(subject, batch)
            if new and (not claims or len(new) > 2):
                new[0].piece["lead"] = "\n\n"
            claims += new
        return claims

    async def _sentences(self, subject: str, passages: Sequence[Passage]) -> list[Claim]:
        self.shown += passages
        labels = {f"From {number}": passage for number, passage in enumerate(passages, 1)}
        form = [forms.Line("From 1", "sentence", 320)]
        form += [forms.Line(name, "sentence", 320, least=0, most=1 if name == "From 1" else 2) for name in labels]
        language = self.desk.brief["language"]
        reply = await self.desk.aux.ask(
            "paragraph",
            form,
            live=True,
            subject=subject,
            heading=self.heading,
            instructions=self.instructions,
            language=language,
            passages=list(enumerate(passages, 1)),
        )
        claims = []
        for label, line in forms.read(reply["text"] if reply else "", list(labels)):
            line = self.desk.cleaned(line, passages)
            for text in (line[start:end] for start, end in sentences(line)):
                words = frozenset(terms(text))
                if re.search(r"[.。!！][\"”)）]?\Z", text) and not any(repeats(words, other) for other in self.said):
                    self.said.append(words)
                    claims.append(sentence(text, [labels[label]], language, subject))
        return claims


def sentence(text: str, passages: Sequence[Passage], language: str, subject: str = "") -> Claim:
    lead = "" if script_of(language) else " "
    return Claim({"lead": lead, "text": text, "kind": "sentence", "subject": subject}, passages)


async def write_stepwise(desk: Desk, heading: str, instructions: str, words: int) -> tuple[list[Claim], list[Passage]]:
    writer = Paragraphs(desk, heading, instructions)
    return await writer.write(words), writer.shown


async def revise_stepwise(desk: Desk, section: Section, instructions: str) -> tuple[list[Claim], list[Passage]]:
    """It cannot be trusted to rewrite. Sentences are dropped if they failed or are to go, and new ones are added."""
    pieces = [each for each in section["pieces"] if each["kind"] != "sentence" or each.get("verdict") == "supported"]
    unwanted = set(terms(DROP.split(instructions)[-1])) - set(terms(f"{section['heading']} sentence claim"))
    length = asked_length(instructions) or (words_in(section) // 2 if SHORTER.search(instructions) else None)
    prose = [piece for piece in pieces if piece["kind"] == "sentence"]
    added: list[Claim] = []
    writer = Paragraphs(desk, section["heading"], instructions)
    if length and length < words_in(section):
        # The first sentences on each subject came from its best passages.
        places = [
            sum(other.get("subject") == each.get("subject") for other in prose[:i]) for i, each in enumerate(prose)
        ]
        kept = round(len(prose) * length / words_in(section)) or 1
        going = [piece for _, piece in sorted(zip(places, prose, strict=True), key=lambda pair: pair[0])[kept:]]
    elif DROP.search(instructions):
        shared = [len(unwanted.intersection(terms(piece["text"]))) for piece in prose]
        going = [
            piece for piece, count in zip(prose, shared, strict=True) if count == max(shared) >= len(unwanted) / 2 > 0
        ]
    else:
        going, added = [], await writer.write(length - words_in(section) if length else ADDED_WORDS)
    claims: list[Claim] = []
    owed = ""
    for piece in section["pieces"]:
        if piece in pieces and piece not in going:
            claims.append(Claim(piece | {"lead": piece["lead"] if "\n" in piece["lead"] else owed or piece["lead"]}))
            owed = ""
        elif "\n" in piece["lead"]:
            owed = piece["lead"]
    return claims + added, writer.shown
