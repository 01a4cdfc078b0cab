"""Cut the Markdown that a model wrote into sentences and cells, each with the passages that it cites."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Literal

from ...core.evidence import Passage
from ..citations import literals_as_code, rewrite_marks, tidy_marks
from ..claims.claim import Claim
from ..claims.reading import bare, read
from ..passages import sentences

FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,})[^`\n]*\n(.*?)(?:^[ \t]*\1[`~]*[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)
WRAPPED = re.compile(r"\A\s*```(?:markdown|md|text|(?=\n[^`]*\[\d+\][.。]))\n(.*?)(?:```)?\s*\Z", re.DOTALL)
# A bold line with a figure, or of a sentence's length, is a claim.
HEADING = re.compile(r"#{1,6} +(.*)|\*\*((?:\d\. )?(?:[^*.。\[\d ]{1,20} ?){1,5}+)\*\*:?")
LINE_BREAK = re.compile(r" ?<br ?/?> ?", re.IGNORECASE)
OWN_SOURCES = re.compile(
    r"\W*(?:sources?|references?|bibliography|citations|[参參]考(?:文[献獻]|[资資]料)?|[来來]源)\W*", re.I
)
LISTED_SOURCE = re.compile(r"(?:[-*] )?\[\^?\d+\]:|(?:sources?|references?|[来來]源) ?[:：]", re.IGNORECASE)
BULLET = re.compile(r"( *)(?:[-*+•] +|(\d{1,3})(?:[.)] +|[、．）] *))|> *")
RULE = re.compile(r"[ |:-]*\|[ |:-]*")
CELL_BORDER = re.compile(r"(?<!\\)\|")

Cell = tuple[str, Sequence[Passage]]
Block = Literal["blank", "row", "line"]


def parse(text: str, heading: str, cited: Callable[[int], Sequence[Passage]], count: int) -> list[Claim]:
    """`cited` gives the passages behind a number from 1 to `count`. Any other number is dropped."""
    text = wrapped[1] if (wrapped := WRAPPED.match(text)) else text
    parser = _Parser(heading, cited, count)
    parts = FENCED.split(text.replace("\r\n", "\n"))
    for index in range(0, len(parts), 3):
        parser.prose(parts[index])
        if index + 2 < len(parts) and parts[index + 2].strip():
            parser.add("\n\n", parts[index + 2].rstrip(), "code")
    claims = parser.claims
    while claims and claims[-1].piece["lead"].endswith("# "):
        claims.pop()
    return claims


class _Parser:
    def __init__(self, heading: str, cited: Callable[[int], Sequence[Passage]], count: int) -> None:
        self._heading, self._cited, self._count = heading, cited, count
        self._all = [passage for number in range(1, count + 1) for passage in cited(number)]
        self._in_own_sources = False
        self.claims: list[Claim] = []

    def add(
        self, lead: str, text: str, kind: Literal["sentence", "cell", "label", "code"], passages: Sequence[Passage] = ()
    ) -> Claim:
        self.claims.append(Claim({"lead": lead, "text": text, "kind": kind}, passages))
        return self.claims[-1]

    def prose(self, text: str) -> None:
        lines = tidy_marks(literals_as_code(LINE_BREAK.sub("; ", text), self._all)).expandtabs(4).splitlines()
        ruled = {index + step for index, line in enumerate(lines) if RULE.fullmatch(line) for step in (-1, 0)}
        for index, line in enumerate(lines):
            if index - 1 in ruled and "|" in line:
                ruled.add(index)

        def block(numbered: tuple[int, str]) -> Block:
            return "blank" if not numbered[1].strip() else "row" if numbered[0] in ruled else "line"

        for kind, group in groupby(enumerate(lines), block):
            own = [line for _, line in group]
            if kind == "row":
                self._table([line for line in own if not RULE.fullmatch(line)])
            elif kind == "line":
                self._paragraph(own)

    def _unmarked(self, text: str) -> tuple[str, list[Passage]]:
        numbers: list[int] = []

        def note(found: list[int]) -> list[int]:
            numbers.extend(found)
            return []

        text = " ".join(rewrite_marks(f" {text}", self._count, note).split())
        return text, list(dict.fromkeys(passage for number in numbers for passage in self._cited(number)))

    def _paragraph(self, lines: list[str]) -> None:
        gap = "\n\n"
        indents: list[int] = []
        for line in _unwrapped(lines):
            titled = HEADING.fullmatch(line.strip())
            if titled or OWN_SOURCES.fullmatch(line):
                self._in_own_sources = bool(OWN_SOURCES.fullmatch(line))
                name = self._unmarked(titled[1] or titled[2] or "")[0] if titled else ""
                if not self._in_own_sources and bare(name) not in ("", bare(self._heading)) and line[:2] != "# ":
                    self.add("\n\n### ", name, "label")
                gap, indents = "\n\n", []
            elif not self._in_own_sources and not LISTED_SOURCE.match(line.strip()):
                bullet = BULLET.match(line)
                rest = line[bullet.end() if bullet else 0 :]
                if re.search(r"\w", self._unmarked(rest)[0]):
                    self._sentences(gap + _marker(bullet, indents), rest)
                    gap = "\n"

    def _sentences(self, lead: str, line: str) -> None:
        done = None
        # A stop inside code ends no sentence.
        for start, end in sentences(re.sub("`[^`]+`", lambda code: "X" * len(code[0]), line)):
            text, passages = self._unmarked(line[start:end])
            if re.search(r"\w", text):
                self.add(lead if done is None else " " * (start > done), text, "sentence", passages)
                done = end

    def _table(self, lines: list[str]) -> None:
        rows = [[self._unmarked(cell.replace("\\|", "|")) for cell in _cells(line)] for line in lines]
        if not self._in_own_sources and rows:
            self.claims += table_claims(rows[0], rows[1:])


def table_claims(header: Sequence[Cell], rows: Sequence[Sequence[Cell]], labelled: int = 1) -> list[Claim]:
    """The first `labelled` cells of a row say what it is about."""

    def label(lead: str, text: str) -> Claim:
        return Claim({"lead": lead, "text": text, "kind": "label"})

    claims = [label(" | " if column else "\n\n| ", name) for column, (name, _) in enumerate(header)]
    for number, row in enumerate(rows):
        # A row's marks often stand once, at its end, even after its last bar.
        shared = list(dict.fromkeys(passage for _, passages in row for passage in passages))
        about = [text for text, _ in row[:labelled]]
        for column, (name, above) in enumerate(header):
            text, passages = row[column] if column < len(row) else ("", [])
            lead = " | " if column else " |\n" + ("" if number else "| --- " * len(header) + "|\n") + "| "
            claims.append(label(lead, text))
            measured = labelled == 1 and any(figure.is_measure for figure in read(text).figures)
            if (column >= labelled or measured) and re.search(r"[\w✓✔✅✗✘❌]", text):
                names = about if labelled > 1 else [about[0] if column else row[-1][0], name]
                claims[-1].piece |= {"kind": "cell", "labels": ", ".join(each.strip("*") for each in names if each)}
                claims[-1].passages = passages or above or shared
    return [*claims, label(" |", "")] if rows else []


def _cells(line: str) -> list[str]:
    return CELL_BORDER.split(line.strip().removeprefix("|").removesuffix("|"))


def _marker(bullet: re.Match[str] | None, indents: list[int]) -> str:
    """`indents` holds those of the lists that are open."""
    if not bullet or bullet[1] is None:
        indents.clear()
        return "> " if bullet else ""
    indents[:] = [*(each for each in indents if each < len(bullet[1]) - 1), len(bullet[1])]
    return "    " * (len(indents) - 1) + (f"{int(bullet[2]) % 100}. " if bullet[2] else "- ")


def _unwrapped(lines: list[str]) -> Iterator[str]:
    """A sentence may run on over a line's end."""
    held = ""
    for line in lines:
        begins = BULLET.match(line) or LISTED_SOURCE.match(line) or OWN_SOURCES.fullmatch(line)
        alone = any(HEADING.fullmatch(each.strip()) or OWN_SOURCES.fullmatch(each) for each in (held, line))
        if held and (begins or alone or LISTED_SOURCE.match(held)):
            yield held
            held = ""
        held = f"{held} {line.strip()}" if held else line
    yield held
