"""Turn the passage numbers in a model's text into sources. No citation is ever added or moved."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from ..core.evidence import Page, Passage
from ..core.markdown import MASK, in_prose, masked
from ..core.report import Piece, Support, claim_of
from ..core.state import Citation
from .marks import MAX_NUMBER, Mark, Unmarked, find_marks, space_before_mark, take_marks
from .passages import sentences
from .table_headers import tables_of
from .terms import terms

LITERAL = re.compile(r"\b[A-Za-z_][\w.]{0,80}(?<!\.)(?:\[\d+\])+|\[\d+(?:, ?\d+)+\]", re.ASCII)
WRITTEN_MARKS = re.compile(r" ?(?:\[\d+\])+")
MARKDOWN_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\(((?:[A-Za-z][\w+.-]+:(?!\d)|www\.)[^()\s]*)\)")
ADDRESS = re.compile(
    # A bare host ends in lower case, unlike the names in "ASP.NET/Blazor".
    r"(?:(?i:(?:https?|file|ftp)://|(?<![a-z/])www\.)|(?<![\w./-])[A-Za-z\d.-]{1,60}\.(?:com|org|net|edu|gov|io|cn)/)"
    r"[^\s<>\"'`)\]|，。；）]*[^\s<>\"'`)\]|，。；）.,;:]"
)
CLOSING_STOP = re.compile(r"[.!?。！？]?[ |]*\Z")
LINE_OPENING = re.compile(r"[|>\s]*(?:[-*+] |\d{1,3}[.)] )?")
TABLE_RULE = re.compile(r"[|:\s]*-[-|:\s]*")


@dataclass
class Statement:
    """A sentence or a table's row, without its marks."""

    lead: str
    """What stands between the last statement and this one."""
    text: str
    marks: list[tuple[int, list[Passage]]] = field(default_factory=list)
    """Where each mark stands in the text, and those of its passages that exist."""
    header: str = ""
    """Of the table that it is a row of."""
    is_prose: bool = False
    """It is no heading, table header or block of code."""

    @property
    def claim(self) -> str:
        return LINE_OPENING.sub("", self.text, count=1).rstrip("| ")

    @property
    def passages(self) -> list[Passage]:
        return list(dict.fromkeys(passage for _, passages in self.marks for passage in passages))

    def reworded(self, claim: str, passages: Sequence[Passage]) -> "Statement":
        text = self.text.replace(self.claim, claim, 1)
        return replace(self, text=text, marks=[(before_stop(text), list(passages))])

    def written(self, number_of: Callable[[Passage], int], flag: str = "") -> str:
        """The flag follows the last mark."""
        written = self.lead
        done = 0
        for place, passages in self.marks or [(before_stop(self.text), [])]:
            written += self.text[done:place]
            done = place
            if passages:
                written += space_before_mark(written) + _written([number_of(passage) for passage in passages])
        if flag:
            written += f" (*{flag}*)"
        return written + self.text[done:]


@dataclass
class _Span:
    start: int
    end: int
    marks: list[Mark] = field(default_factory=list)


def before_stop(sentence: str) -> int:
    """Where a mark belongs."""
    stop = CLOSING_STOP.search(sentence)
    return stop.start() if stop else len(sentence)


def rewrite_marks(text: str, count: int, write: Callable[[list[int]], Sequence[int]]) -> str:
    """In a text that `cite` wrote, replaces each group of marks by `write(its valid numbers)`."""
    rewritten = ""
    done = 0
    for mark in find_marks(text, [""] * count):
        # `cite` writes only [1][2], so any other bracket is one that it left as a value.
        if mark.valid(count) and WRITTEN_MARKS.fullmatch(text, mark.start, mark.end):
            rewritten += text[done : mark.start]
            rewritten += space_before_mark(rewritten) + _written(write(mark.valid(count)))
            done = mark.end
    return rewritten + text[done:]


def without_marks(text: str, count: int = MAX_NUMBER) -> str:
    """`count` is the number of passages, if it is known."""
    return take_marks(text, [""] * count, masked(text)).text.strip()


def literals_as_code(text: str, passages: Sequence[Passage]) -> str:
    """Sets `argv[1]` and `[64, 128]` as code if a passage has them, for a later reader that lacks the passages."""

    def as_code(found: re.Match[str]) -> str:
        if any(found[0] in passage.text for passage in passages):
            return f"`{found[0]}`"
        return found[0]

    return in_prose(text, lambda prose: LITERAL.sub(as_code, prose))


def closest(text: str, passages: Sequence[Passage]) -> list[Passage]:
    wanted = set(terms(text))
    return sorted(passages, key=lambda passage: -len(wanted.intersection(terms(passage.text))))


def unmarked(text: str, passages: Sequence[Passage]) -> Unmarked:
    return take_marks(text, [passage.text for passage in passages], masked(text))


def cite(text: str, passages: Sequence[Passage], number_of: Callable[[Passage], int]) -> str:
    """Renumbers the marks by `number_of`. A sentence whose marks lead to no passage is marked as having no source."""
    written = ""
    for statement in statements(text, passages):
        flag = ""
        if statement.marks and not statement.passages:
            flag = "no source"
        written += statement.written(number_of, flag)
    return written


def _written(numbers: Sequence[int]) -> str:
    return "".join(f"[{number}]" for number in dict.fromkeys(numbers))


def statements(text: str, passages: Sequence[Passage], cites_by_line: bool = False) -> list[Statement]:
    """Takes a text apart, so that nothing is lost. With `cites_by_line`, a mark covers its line since the last one."""
    plain = unmarked(text, passages)
    spans = _spans(plain)
    if cites_by_line:
        spans = _joined(spans, plain.mask)
    found: list[Statement] = []
    header = ""
    done = 0
    for span in spans:
        statement = Statement(plain.text[done : span.start], plain.text[span.start : span.end])
        done = span.end
        sure = [mark for mark in span.marks if not mark.is_doubtful]
        for mark in sure or span.marks[-1:]:
            cited = [passages[number - 1] for number in mark.valid(len(passages))]
            statement.marks.append((mark.start - span.start, cited))
        mask = plain.mask[span.start : span.end]
        statement.is_prose = bool(re.search(r"[^\W_]", mask.replace(MASK, ""))) and not mask.startswith("#")
        if not mask.startswith("|"):
            header = ""
        elif TABLE_RULE.fullmatch(mask) and found:
            found[-1].is_prose = False
            header = found[-1].claim
        statement.header = header
        found.append(statement)
    return [*found, Statement(plain.text[done:], "")]


def _spans(plain: Unmarked) -> list[_Span]:
    spans: list[_Span] = []
    for line in re.finditer(".+", plain.mask):
        if line[0].startswith("|"):
            spans.append(_Span(*line.span()))
        else:
            marked = [mark.start - line.start() for mark in plain.marks if line.start() <= mark.start < line.end()]
            spans += [_Span(line.start() + start, line.start() + end) for start, end in sentence_spans(line[0], marked)]
    spans = spans or [_Span(0, 0)]
    starts = [span.start for span in spans]
    for mark in plain.marks:
        span = spans[max(bisect_right(starts, mark.start) - 1, 0)]
        span.marks.append(mark)
        span.start = min(span.start, mark.start)
        span.end = max(span.end, mark.start)
    return spans


def _joined(spans: Sequence[_Span], mask: str) -> list[_Span]:
    joined: list[_Span] = []
    for span in spans:
        while span.marks and joined and not joined[-1].marks and "\n" not in mask[joined[-1].end : span.start]:
            span.start = joined.pop().start
        joined.append(span)
    return joined


def sentence_spans(mask: str, marked: Sequence[int]) -> list[tuple[int, int]]:
    """Return the sentences of a masked line. No sentence is cut inside code or mathematics, however long it is."""
    spans: list[tuple[int, int]] = []
    # A full stop that follows a mark is no abbreviation's, as in "vitamin C [2]."
    for start, end in sentences(mask.replace(MASK, "X"), {place + 1 for place in marked}):
        if spans and mask[start - 1 : start + 1] == MASK * 2:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def without_unread_addresses(text: str, passages: Sequence[Passage], known: Collection[str]) -> str:
    """In prose, an address may stand only if the run met it."""

    def if_met(address: re.Match[str]) -> str:
        page = address[0].partition("#")[0]
        if any(scheme + page in known for scheme in ("", "http://", "https://")):
            return address[0]
        if any(address[0] in passage.text for passage in passages):
            return address[0]
        return "…"

    for link in reversed(list(MARKDOWN_LINK.finditer(masked(text)))):
        label = text[link.start(1) : link.end(1)]
        if label.isdigit():
            label = f"[{label}]"
        text = text[: link.start()] + label + text[link.end() :]
    return in_prose(text, lambda prose: ADDRESS.sub(if_met, prose))


def citation_from(piece: Piece, support: Support, page: Page, source: int) -> Citation:
    citation = Citation(
        claim=claim_of(piece),
        source=source,
        quote=page.text[support["start"] : support["end"]],
        page=page.page_at(support["start"]),
        verdict=piece["verdict"],
        kind="sourced",
    )
    if page.code or "formula" in piece:
        citation["kind"] = "computed"
    if "reason" in piece:
        citation["reason"] = piece["reason"]
    if "formula" in piece:
        citation["formula"] = piece["formula"]
    if header := tables_of(page).header_above(support["start"]):
        citation["header"] = header
    if (time := page.time_at(support["start"])) is not None:
        citation["time"] = time
    if page.is_recognised(support["start"], support["end"]):
        citation["recognised"] = True
    return citation
