"""Cut the Markdown that a model wrote into sentences and cells, each with the passages that it cites."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from markdown_it.tree import SyntaxTreeNode

from ..core.brief import length_of
from ..core.evidence import Passage
from ..core.markdown import (
    MASK,
    VERBATIM_BLOCKS,
    block_parser,
    in_prose,
    inline_verbatim,
    masked,
    unwrapped,
    with_whole_cells,
)
from ..core.report import Piece
from ..tools.citations import sentence_spans
from ..tools.claims.claim import Claim, Finding
from ..tools.claims.reading import bare, read
from ..tools.claims.reasons import reason
from ..tools.marks import Mark, Unmarked, take_marks

# A bold line with a figure, or of a sentence's length, is a claim.
BOLD_HEADING = re.compile(r"\*\*((?:\d\. )?(?:[^*.。\[\d ]{1,20} ?){1,5}+)\*\*:?")
LINE_BREAK = re.compile(r" ?<br ?/?> ?", re.IGNORECASE)
OWN_SOURCES = re.compile(
    r"\W*(?:sources?|references?|bibliography|citations|[参參]考(?:文[献獻]|[资資]料)?|[来來]源)\W*", re.IGNORECASE
)
LISTED_SOURCE = re.compile(r"\[\^?\d+\]:|(?:sources?|references?|[来來]源) ?[:：]", re.IGNORECASE)
# Models write these list markers, which CommonMark lacks.
OTHER_BULLET = re.compile(r"(?<=\n)( *)• +")
OTHER_NUMBER = re.compile(r"(?<=\n)( *\d{1,3})[、．）] *")
ESCAPE = re.compile(r"\\([\[\]_$#.<>-])")
# A Markdown viewer would take such code, without backticks, for a citation or for emphasis.
BARE_CODE = re.compile(
    r"(?<![\w.`\\])(?:[A-Za-z_][\w.]{0,80}(?<!\.)(?:\[[\w:-]{1,20}\])+|(?:\w+\.)*__\w+__(?:\.\w+)*"
    r"|(?<!\*)\w+(?:\.\d+)?(?:\*\w+(?:\.\d+)?)+(?!\*))(?![\w`])|(?<![\[`])\[\d+(?:, ?\d+)+\](?![\]`])",
    re.ASCII,
)
CHART = re.compile(r"<!-- *chart\b:? *(?P<kind>\w*)[^\n>]{0,200}-->", re.IGNORECASE)
MAX_CREDIT_WORDS = 20
SUBHEADING = "\n\n### "

Cell = tuple[str, Sequence[Passage]]


@dataclass
class _Text:
    """A sentence or a cell, without its marks."""

    text: str
    passages: list[Passage]
    has_marks: bool

    @property
    def cites_nothing_real(self) -> bool:
        return self.has_marks and not self.passages


def parse(text: str, heading: str, citable: Sequence[Passage], keep_all: bool = False) -> list[Claim]:
    """Passage n is at index n - 1 of `citable`. A claim that cites only other numbers is unsupported.

    Models add titles and lists of sources, which are left out. `keep_all` is for the user's own text.
    """
    if not keep_all:
        text = unwrapped(text)
    text = with_whole_cells(in_prose("\n" + text, _as_commonmark))
    reader = _Reader(heading, citable, keep_all)
    for block in SyntaxTreeNode(block_parser().parse(text)).children:
        reader.lead = "\n\n"
        reader.block(block, 0)
    reader.draw_last_table()
    for claim in reader.plotted:
        # A chart shows a figure as a fact, so none in it may pass as reasoning.
        if claim.is_open and not claim.passages and re.search(r"\d", claim.text):
            claim.finding = Finding("unsupported", reason("no source", claim.text))
    claims = reader.claims
    while claims and claims[-1].piece["lead"] == SUBHEADING and not keep_all:
        claims.pop()
    return claims


def _as_commonmark(prose: str) -> str:
    prose = OTHER_BULLET.sub(r"\1- ", prose)
    prose = OTHER_NUMBER.sub(r"\1. ", prose)
    prose = CHART.sub(r"\n\n\g<0>\n\n", prose)
    return LINE_BREAK.sub("; ", prose)


def _tidied(prose: str) -> str:
    prose = ESCAPE.sub(r"\1", re.sub(r"\s+", " ", prose))
    return BARE_CODE.sub(r"`\g<0>`", prose)


def _has_words(text: str) -> bool:
    return bool(re.search(r"\w", text))


def _touches_paragraph(node: SyntaxTreeNode) -> bool:
    above = node.previous_sibling
    return bool(above and above.type == "paragraph" and above.map and node.map and above.map[1] == node.map[0])


class _Reader:
    def __init__(self, heading: str, citable: Sequence[Passage], keep_all: bool) -> None:
        self._heading = heading
        self._keep_all = keep_all
        self._citable = citable
        self._evidence = [passage.text for passage in citable]
        self._last_table: list[Claim] = []
        self._chart: Literal["line", "bar"] | None = None
        """The chart that was asked for, until its table is found."""
        self._in_own_sources = False
        self._marker = ""
        """The bullet or the quotation's sign that the next sentence begins with."""
        self.lead = ""
        self.claims: list[Claim] = []
        self.plotted: list[Claim] = []

    def block(self, node: SyntaxTreeNode, depth: int) -> None:
        """`depth` counts the lists that the block is in."""
        if node.type in VERBATIM_BLOCKS:
            self._verbatim(node)
        elif node.type == "heading":
            is_title = node.markup == "#" and not self.claims and not self._keep_all
            self._subheading(node.children[0].content, is_title)
        elif node.type == "paragraph":
            self._paragraph(node.children[0].content, depth)
        elif node.type == "table":
            self._table(node)
        elif node.type in ("bullet_list", "ordered_list"):
            self._list(node, depth)
        elif node.type == "blockquote":
            for child in node.children:
                self._marker = self._marker or "    " * depth + "> "
                self.block(child, depth)
            self._marker = ""

    def _list(self, node: SyntaxTreeNode, depth: int) -> None:
        if self._is_open(-1) and (depth or _touches_paragraph(node)):
            self.lead = "\n"
        for item in node.children:
            bullet = "- "
            if node.type == "ordered_list":
                bullet = f"{int(item.info) % 100}. "
            if not self._is_open(-1):
                depth = 0  # After a block or a table, an indented line would be read as code.
            self._marker = "    " * depth + bullet
            count = len(self.claims)
            for child in item.children:
                if self._is_open(count):
                    self.block(child, depth + 1)
                else:
                    self.block(child, 0)
            self._marker = ""
            if self._is_open(count):
                self.lead = "\n"

    def _is_open(self, first: int) -> bool:
        """Whether the claims from `first` on are all sentences, so that no block has ended their list item."""
        added = self.claims[first:]
        return bool(added) and all(claim.piece["kind"] == "sentence" for claim in added)

    def _verbatim(self, node: SyntaxTreeNode) -> None:
        if not node.content.strip():
            return
        piece = Piece(lead="\n\n", text=node.content.rstrip(), kind="code")
        if node.type == "math_block":
            piece["is_formula"] = True
        elif language := re.match(r"[\w+#-]+", node.info.strip()):
            piece["language"] = language[0]
        self.claims.append(Claim(piece))
        self.lead = "\n\n"

    def _subheading(self, source: str, is_title: bool = False) -> None:
        if self._in_own_sources and self.claims and self.claims[-1].piece["lead"] == SUBHEADING:
            self.claims.pop()  # It headed a list of sources, and nothing else.
        self._in_own_sources = bool(OWN_SOURCES.fullmatch(source)) and not self._keep_all
        whole = self._whole(source)
        name = whole.text
        if whole.passages:
            self._sentences(source, 0)  # A heading that cites is a claim.
        elif not is_title and bare(name) not in ("", bare(self._heading)):
            self.claims.append(Claim(Piece(lead=SUBHEADING, text=name.strip("*:："), kind="label")))
        self._end_block()

    def _paragraph(self, source: str, depth: int) -> None:
        for line in _logical_lines(source):
            bold = BOLD_HEADING.fullmatch(line)
            if chart := CHART.fullmatch(line):
                self._chart = "line" if chart["kind"].lower() == "line" else "bar"
            elif OWN_SOURCES.fullmatch(line):
                self._subheading(line)
            elif bold and not self._marker and not depth:
                self._subheading(bold[1])
            elif not self._only_lists_a_source(line):
                self._sentences(line, depth)

    def _only_lists_a_source(self, line: str) -> bool:
        """An entry in a list of sources opens with its number, or has none. Any other line may say something."""
        if self._keep_all or not (self._in_own_sources or LISTED_SOURCE.match(line)):
            return False
        passages = self._whole(line).passages
        return line.startswith("[") or not passages or self._credits_table(line, passages)

    def _credits_table(self, line: str, passages: Sequence[Passage]) -> bool:
        """A line "Source: … [2]" under a table is the citation of the cells that have none of their own."""
        if not (self._last_table and self.claims[-1] is self._last_table[-1]):
            return False
        for claim in self._last_table:
            if claim.piece["kind"] == "cell" and not claim.passages and not claim.finding:
                claim.passages = passages
        return length_of(line) <= MAX_CREDIT_WORDS

    def draw_last_table(self) -> None:
        """The line that asks for a chart stands above its table, or else below the last one."""
        if self._chart and self._last_table:
            self._last_table[0].piece["chart"] = self._chart
            self.plotted += self._last_table
            self._chart = None

    def _sentences(self, line: str, depth: int) -> None:
        plain = self._unmarked(line)
        marked = [mark.start for mark in plain.marks]
        spans = [span for span in sentence_spans(plain.mask, marked) if _has_words(plain.text[slice(*span)])]
        marks = plain.marks
        for index, (start, end) in enumerate(spans):
            own = marks
            if index + 1 < len(spans):
                own = [mark for mark in marks if mark.start < spans[index + 1][0]]
            marks = marks[len(own) :]
            if index == 0:
                lead = self.lead + (self._marker or "    " * depth)
            elif start > spans[index - 1][1]:
                lead = " "
            else:
                lead = ""
            sentence = self._text(plain.text[start:end], own)
            claim = Claim(Piece(lead=lead, text=sentence.text, kind="sentence"), sentence.passages)
            if sentence.cites_nothing_real:
                claim.cites_nothing_real()
            self.claims.append(claim)
        if spans:
            self._end_block()

    def _table(self, node: SyntaxTreeNode) -> None:
        rows = [
            [self._whole(cell.children[0].content) for cell in row.children]
            for part in node.children
            for row in part.children
        ]
        if self._in_own_sources and not any(cell.passages for row in rows for cell in row[1:]):
            return
        header, *body = [[(cell.text, cell.passages) for cell in row] for row in rows]
        claims = table_claims(header, body)
        for claim, cell in zip(claims, (cell for row in rows for cell in row), strict=False):
            if cell.cites_nothing_real and claim.piece["kind"] == "cell":
                claim.cites_nothing_real()
        self.claims += claims
        self._last_table = claims
        self.draw_last_table()
        self._end_block()

    def _end_block(self) -> None:
        self.lead = "\n\n"
        self._marker = ""

    def _unmarked(self, source: str) -> Unmarked:
        return take_marks(source, self._evidence, masked(source, inline_verbatim(source)))

    def _whole(self, source: str) -> _Text:
        plain = self._unmarked(source)
        return self._text(plain.text, plain.marks)

    def _text(self, text: str, marks: Sequence[Mark]) -> _Text:
        numbers = [number for mark in marks for number in mark.valid(len(self._citable))]
        passages = dict.fromkeys(self._citable[number - 1] for number in numbers)
        text = in_prose(text, _tidied, inline_verbatim(text)).replace("\n", " ").strip()
        return _Text(text, list(passages), bool(marks))


def _logical_lines(paragraph: str) -> Iterator[str]:
    """A sentence may run on over a line's end, but a heading in bold and a line about sources stand alone."""
    held: list[str] = []
    for found in re.finditer(".+", masked(paragraph, inline_verbatim(paragraph))):
        line = paragraph[found.start() : found.end()].strip()
        is_about_sources = MASK not in found[0] and (OWN_SOURCES.fullmatch(line) or LISTED_SOURCE.match(line))
        if is_about_sources or BOLD_HEADING.fullmatch(line):
            if held:
                yield " ".join(held)
            held = []
            yield line
        else:
            held.append(line)
    if held:
        yield " ".join(held)


def table_claims(header: Sequence[Cell], rows: Sequence[Sequence[Cell]], labelled: int = 1) -> list[Claim]:
    """One claim for each cell, row by row. The first `labelled` cells of a row say what it is about."""
    if not rows:
        return []
    claims = [_label(" | ", name) for name, _ in header]
    claims[0].piece["lead"] = "\n\n| "
    row_lead = " |\n" + "| --- " * len(header) + "|\n| "
    for row in rows:
        cells = _row_claims(header, row, labelled)
        cells[0].piece["lead"] = row_lead
        row_lead = " |\n| "
        claims += cells
    return [*claims, _label(" |", "")]


def _label(lead: str, text: str) -> Claim:
    return Claim(Piece(lead=lead, text=text, kind="label"))


def _row_claims(header: Sequence[Cell], row: Sequence[Cell], labelled: int) -> list[Claim]:
    # Marks on a row's name, or once at its end, are for the whole row. Any others are for their own cell.
    marked = [*row[:labelled]]
    if not any(passages for _, passages in row[labelled:-1]):
        marked.append(row[-1])
    shared = list(dict.fromkeys(passage for _, passages in marked for passage in passages))
    about = [text for text, _ in row[:labelled]]
    padded = [*row, *[("", ())] * (len(header) - len(row))]
    claims = []
    for column, ((name, above), (text, passages)) in enumerate(zip(header, padded, strict=False)):
        claim = _label(" | ", text)
        claims.append(claim)
        measured = labelled == 1 and any(figure.is_measure for figure in read(text).figures)
        is_alone = bool(passages) and not any(other for other, _ in row[labelled:])
        if (column < labelled and not (measured or is_alone)) or not re.search(r"[\w✓✔✅✗✘❌]", text):
            continue
        if labelled > 1:
            names = about
        elif column:
            names = [about[0], name]
        else:
            names = [row[-1][0], name]
        claim.piece |= {"kind": "cell", "labels": ", ".join(each.strip("*") for each in names if each)}
        claim.passages = passages or above or shared
    return claims
