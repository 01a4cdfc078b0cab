"""Sections become Markdown here, and passages become numbered sources. No number or link is a model's word."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from textwrap import indent
from urllib.parse import quote

from ..core.evidence import Page, clock
from ..core.language import Script
from ..core.markdown import REPORT_TEX, inline_verbatim, masked
from ..core.phrases import say
from ..core.report import Piece, Section, Support, claim_of, claims
from ..core.state import Citation, Source, SourceInput, add_source
from ..tools.citations import citation_from

SPECIAL = re.compile(r"[\\`<\[\]|]|~(?=~)|(?<![^\W_])_|_(?![^\W_])|\A[#>~=]|\A[+-](?!\d)|\A\*(?= )")
PRODUCT_SIGN = re.compile(r"(?<=[^\W_])\*(?=[^\W_])")
CLOSING_STOP = re.compile(r"(?<![.])[.!?。！？:：;；]?\Z")
# A viewer that knows no mathematics could read these as a tag, a link, code, or a block of its own.
MARKUP_IN_FORMULA = re.compile(r"<[^\s\d\\=]|<\S*@|\]\(|\]:|`|\n\s*(?:#|~~~|[=-]+\s*\n|<)")


def escaped(text: str) -> str:
    """Emphasis, code and mathematics stay. Nothing else can become markup: no tag, link, image, mark or block."""
    spans = inline_verbatim(text)
    mask = masked(text, spans)
    edits = [(*found.span(), _escape(found)) for found in [*SPECIAL.finditer(mask), *PRODUCT_SIGN.finditer(mask)]]
    edits += [(start, end, _inline(text[start:end])) for start, end, _ in spans]
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return _escape_list_number(text)


def _escape_list_number(text: str) -> str:
    """Escapes the stop in an opening "1.", which would begin a list."""
    return re.sub(r"\A(\d+)([.)])(?= |\Z)", r"\1\\\2", text)


def _escape(found: re.Match[str]) -> str:
    if found[0] == "]" and found.string[found.start() - 1].isspace():
        return "&#93;"  # `\[ x \]` would be a formula.
    return "\\" + found[0]


def _inline(source: str) -> str:
    if source.startswith("`"):
        return source
    if MARKUP_IN_FORMULA.search(source):
        ticks = _ticks(source, 1)
        return f"{ticks}{source}{ticks}"
    return _as_formula(source)


def _as_formula(source: str) -> str:
    """In a report, `\\[x\\]` is a pair of escaped brackets, so such a formula gets spaces inside its delimiters."""
    if source.startswith("\\[") and not REPORT_TEX.fullmatch(source):
        return f"\\[ {source[2:-2].strip()} \\]"
    return source


def _ticks(code: str, at_least: int) -> str:
    longest = max(len(run) for run in re.findall("`*", code))
    return "`" * max(at_least, longest + 1)


def _block(piece: Piece) -> str:
    text = piece["text"]
    if piece.get("is_formula") and not MARKUP_IN_FORMULA.search(text):
        return _as_formula(text)
    fence = _ticks(text, 3)
    return f"{fence}{piece.get('language', '')}\n{text}\n{fence}"


def literal(text: str) -> str:
    """Text from a page, in which nothing is markup."""
    text = SPECIAL.sub(_escape, " ".join(text.replace("`", "'").split()))
    text = _escape_list_number(text)
    text = re.sub(r"(?<!\A\\)\*", r"\\*", text)
    if any(text[start] == "$" for start, _, _ in inline_verbatim(text)) and "\\" in text:
        return text.replace("$", "\\$")  # Within a formula, the escapes would show.
    return text


def with_marks(pieces: Sequence[Piece], marks: Callable[[Piece], str], write: Callable[[str], str] = str) -> str:
    parts = []
    for piece in pieces:
        if "chart" in piece:
            parts.append(f"\n\n<!-- chart: {piece['chart']} -->")  # A Markdown viewer shows only the table.
        if piece["kind"] == "code":
            parts += [piece["lead"], _block(piece)]
            continue
        body = write(piece["text"])
        if "|" in piece["lead"]:
            body = re.sub(r"(?<!\\)\|", r"\\|", body)  # In a table, even code must escape its bars.
        end = len(body)
        stop = CLOSING_STOP.search(body)
        if stop and stop[0] not in (":", "!"):
            end = stop.start()
        parts += [piece["lead"], body[:end], marks(piece), body[end:]]
    return "".join(parts).strip()


def flag_of(piece: Piece) -> str:
    """The phrase that warns of a claim, or nothing."""
    if piece.get("verdict", "supported") == "supported":
        return ""
    return piece["verdict"] if piece["support"] else "no source"


def supports(sections: Sequence[Section]) -> list[Support]:
    return [support for piece in claims(sections) for support in piece["support"]]


def source_numbers(versions: Iterable[Sequence[Section]], pages: Mapping[str, Page]) -> dict[str, int]:
    """By address, in reading order. A source keeps the number that an earlier version of the report gave it."""
    numbers: dict[str, int] = {}
    earlier: list[tuple[Sequence[Section], dict[str, int]]] = []
    for sections in versions:
        numbers = next((own for same, own in earlier if same == sections), numbers)  # It was brought back by an undo.
        cited = dict.fromkeys(pages[support["passage"]["page"]].url for support in supports(sections))
        numbers = {url: number for url, number in numbers.items() if url in cited}
        taken = set(numbers.values())
        free = (number for number in count(1) if number not in taken)
        numbers |= {url: next(free) for url in cited if url not in numbers}
        earlier.append((sections, numbers))
    return numbers


@dataclass
class Renderer:
    pages: Mapping[str, Page]
    numbers: Mapping[str, int]
    script: Script | None
    sources: dict[int, Source] = field(default_factory=dict)
    citations: list[Citation] = field(default_factory=list)
    uncited: list[str] = field(default_factory=list)

    def report(self, title: str, sections: Sequence[Section]) -> str:
        parts = [f"# {literal(title)}"]
        for section in sections:
            parts += [f"## {literal(section['heading'])}", with_marks(section["pieces"], self._marks, escaped)]
        if self.sources:
            lines = (listed(source, self.script, self.citations) for _, source in sorted(self.sources.items()))
            parts += [f"## {say('sources', self.script)}", "\n".join(lines)]
        return "\n\n".join([*parts, self._tally(sections)]) + "\n"

    def _marks(self, piece: Piece) -> str:
        if "verdict" not in piece:
            return ""
        by_source: dict[int, list[Support]] = {}
        for support in piece["support"]:
            page = self.pages[support["passage"]["page"]]
            number = self.numbers[page.url]
            add_source(self.sources, number, page)
            by_source.setdefault(number, []).append(support)
        marks = ""
        for number, own in sorted(by_source.items()):
            # Two passages of one source are two marks, so that each quote is an unbroken stretch of its page.
            for support in own:
                page = self.pages[support["passage"]["page"]]
                self.citations.append(citation_from(piece, support, page, number))
                marks += f"[{number}]"
        if not marks:
            self.uncited.append(claim_of(piece))
        elif not self.script:
            marks = " " + marks
        if flag := flag_of(piece):
            return f"{marks} (*{say(flag, self.script)}*)"
        return marks

    def _tally(self, sections: Sequence[Section]) -> str:
        """Each claim is counted under the word with which it is flagged."""
        flags = Counter[str](flag_of(piece) or "supported" for piece in claims(sections))
        tally = say("tally", self.script).format_map(flags)
        if flags["no source"]:
            tally += say("tally without source", self.script).format(count=flags["no source"])
        cited = [{self.pages[each["passage"]["page"]].url for each in piece["support"]} for piece in claims(sections)]
        if any(len(urls) > 1 for urls in cited):
            tally += say("counted once", self.script)
        pieces = [piece for section in sections for piece in section["pieces"]]
        remarks = [piece for piece in pieces if piece["kind"] in ("sentence", "cell") and "verdict" not in piece]
        if remarks:
            tally += say("not counted", self.script).format(count=len(remarks))
        return tally


def listed(source: Source, script: Script | None = None, citations: Sequence[Citation] = ()) -> str:
    url = source["url"]
    title = literal(source["title"] or url)
    if "code" in source:
        title = say("computation", script)
    if re.match("(?i)(https?|file):", url):
        title = f"[{title}]({quote(url, safe='%/:?#@!$&+,;=~')})"
    line = f"- [{source['id']}] {title}"
    if (path := source.get("path")) and path != source["title"]:
        line += f", {literal(path)}"
    own = [each for each in citations if each["source"] == source["id"]]
    if pages := sorted({each["page"] for each in own if each["page"]}):
        line += f", p. {', '.join(map(str, pages))}"
    for second in sorted({int(each["time"]) for each in own if "time" in each}):
        line += f", {clock(second)}"
    if any(each.get("recognised") for each in own):
        line += f", {say('recognised', script)}"
    if source["date"]:
        line += f" ({literal(source['date'])})"
    if partial := source.get("partial"):
        line += f" — *{literal(say('partial', script) + partial)}*"
    if code := source.get("code"):
        inputs = dict.fromkeys(map(_place, source.get("inputs", [])))
        if inputs:
            line += f" — {literal(say('computed from', script) + '; '.join(inputs))}"
        line += "\n\n" + indent(_block(Piece(lead="", text=code.strip(), kind="code", language="python")), "  ")
    return line


def _place(drawn_on: SourceInput) -> str:
    name = drawn_on["path"] or drawn_on["title"] or drawn_on["url"]
    if drawn_on["page"]:
        return f"{name}, p. {drawn_on['page']}"
    return name
