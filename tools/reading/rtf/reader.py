"""An RTF document, read as a Word document is: with its changes accepted, and without its hidden text."""

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, replace

from ....core.errors import ActionError
from ....core.evidence import Page
from ....core.text import well_formed
from ..dates import with_publication_date
from ..draft import Draft, one_line
from ..html.reader import read_html
from ..notation import UNREAD_FORMULA, Run, with_unread_formulas
from ..office.equations import OLD_EDITORS
from ..office.runs import line_of
from ..office.word import FIELD_LINK, ONLY_A_PAGE_NUMBER
from ..office.word_fields import drawn_field
from ..titles import opening_title
from .equations import rtf_equation
from .formatting import BODY_OUTLINE_LEVEL, Format
from .header import Header
from .syntax import Group, Word, destination, parse, plain_text, subgroups
from .tables import Table

UNSEEN = {
    *("fonttbl", "colortbl", "stylesheet", "info", "listtable", "listoverridetable", "revtbl", "filetbl"),
    *("nonshppict", "shprslt", "sp", "nonesttables", "xe", "tc", "tcn", "annotation", "pntxta", "pntxtb", "pn"),
    *("objdata", "fldinst", "NeXTGraphic"),
}
HOLDS_TEXT = {"shpinst", "shppict", "do", "ud", "shpgrp"}
"""A group that begins with \\* is unknown to old programs, and of those only these have something to show."""
MARGIN = re.compile(r"(header|footer)[lrf]?")
CHARACTERS = {
    **dict.fromkeys(("tab", "line", "emspace", "enspace", "qmspace", "nestcell", "nestrow"), " "),
    **{"emdash": "—", "endash": "–", "bullet": "•", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"},
}
TABLE_WORDS = {"trowd", "cellx", "clvmrg", "clmrg", "cell", "row"}


@dataclass
class _Story:
    """A flow of paragraphs: the document's body, a note, a text box or a header."""

    blocks: list[str] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    label: str = ""
    table: Table = field(default_factory=Table)
    links: list[tuple[str, str]] = field(default_factory=list)
    table_links: list[tuple[str, str]] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)
    """Notes and text boxes wait until their paragraph or table is done."""
    last: Format = field(default_factory=lambda: Format(0))
    """The format of the latest text, for a last paragraph that has no mark at its end."""


def read_rtf(data: bytes, url: str, name: str) -> Page:
    document, is_whole = parse(data)
    header = Header(document)
    if header.is_from_html:
        return read_html(well_formed("".join(_wrapped_html(document, header))), url, name, is_all_content=True)
    reader = _Reader(header, Draft(url))
    page = reader.page(document)
    if not is_whole:
        page = replace(page, unread="; ".join(filter(None, (page.unread, "the file is cut short"))))
    if not page.text and not is_whole:
        raise ActionError("the RTF file is damaged")
    if not page.text and reader.has_pictures:
        raise ActionError("it holds only pictures; save it as a PDF")
    page = replace(page, title=reader.title or header.title or opening_title(page.text) or name)
    return with_unread_formulas(with_publication_date(page))


def _wrapped_html(group: Group, header: Header, font: int = 0, is_rtf_only: bool = False) -> Iterator[str]:
    """Outlook wraps a mail's HTML in RTF, and marks what it adds, as [MS-OXRTFEX] says."""
    for item in group:
        match item:
            case Word("htmlrtf", value):
                is_rtf_only = value != 0
            case Word("f", int(value)):
                font = value
            case list() if destination(item) == "htmltag":
                yield from _wrapped_html(item, header, -1)
            case list() if destination(item) not in UNSEEN | {"pntext"} and Word("*") not in item[:1]:
                yield from _wrapped_html(item, header, font, is_rtf_only)
            case Word("par" | "line") if not is_rtf_only:
                yield "\n"
            case Word(name) if not is_rtf_only:
                yield CHARACTERS.get(name, "")
            case bytearray() | str() if not is_rtf_only:
                yield header.decoded(item, font)


class _Reader:
    def __init__(self, header: Header, draft: Draft) -> None:
        self._header = header
        self._draft = draft
        self._body = self._story = _Story()
        self._margins: dict[str, str] = {}
        self._notes = 0
        self.title = ""
        self.has_pictures = False

    def page(self, document: Group) -> Page:
        self._read(document, Format(self._header.default_font))
        self._end_story()
        for text, kind in self._margins.items():
            self._draft.add(f"Page {kind}: {text}")
        return self._draft.page("")

    def _read(self, group: Group, form: Format) -> None:
        for item in group:
            if isinstance(item, Word):
                self._obey(item, form)
            elif isinstance(item, list):
                self._enter(item, copy(form))
            else:
                self._write(self._header.decoded(item, form.font, form.script_font), form)

    def _write(self, text: str, form: Format, is_formula: bool = False) -> None:
        if not (form.is_hidden or form.is_deleted):
            self._story.runs.append(Run(text, form.shift, form.is_struck, is_formula))
            self._story.last = copy(form)

    def _obey(self, word: Word, form: Format) -> None:
        name = word.name
        if name in CHARACTERS:
            self._write(CHARACTERS[name], form)
        elif name in ("par", "sect", "page"):
            if not form.is_deleted:  # Where a paragraph's end was deleted, it runs on into the next.
                self._end_paragraph(form, form.in_table)
        elif name in TABLE_WORDS:
            if name == "cell":
                self._end_paragraph(form, in_table=True)
            self._story.table.take(word)
        else:
            form.change(word, self._header.default_font)

    def _enter(self, group: Group, form: Format) -> None:
        name = destination(group)
        is_shown = not (form.is_hidden or form.is_deleted)
        if name == "pict":
            self.has_pictures = True
        elif name == "field":
            self._field(group, form)
        elif name in ("mmath", "moMath", "moMathPara"):
            self._write(rtf_equation(group, self._header.encoding).text, form, is_formula=True)
        elif name == "object":
            self._object(group, form)
        elif name == "upr":  # It gives its text twice, the second time in Unicode.
            self._read([*subgroups(group, "ud")], form)
        elif name in ("listtext", "pntext"):
            self._story.label = self._apart(group, form) or "-"
        elif name == "footnote" and is_shown:
            self._notes += 1
            mark = f"[^{self._notes}]"
            self._story.runs.append(Run(mark))
            self._story.asides.append(f"{mark}: {one_line(self._apart(group, form))}")
        elif name in ("shptxt", "dptxbxtext") and is_shown:
            self._story.asides.append(self._apart(group, form))
        elif margin := MARGIN.fullmatch(name):
            text = one_line(self._apart(group, form))
            if not ONLY_A_PAGE_NUMBER.fullmatch(text):
                self._margins.setdefault(text, margin[1])
        elif name in HOLDS_TEXT or not (name in UNSEEN or Word("*") in group[:2]):
            self._read(group, form)

    def _apart(self, group: Group, form: Format) -> str:
        """Read a story of its own."""
        outer = self._story
        self._story = _Story()
        self._read(group, Format(form.font))
        self._end_story()
        text = "\n\n".join(self._story.blocks)
        self._story = outer
        return text

    def _field(self, group: Group, form: Format) -> None:
        code = plain_text([*subgroups(group, "fldinst")], self._header.encoding)
        if drawn := drawn_field(code):
            self._write(drawn, form, is_formula=code.lstrip().upper().startswith("EQ"))
            return
        start = len(self._story.runs)
        self._read(group, form)
        if (link := FIELD_LINK.search(code)) and (label := well_formed(line_of(self._story.runs[start:]))):
            self._story.links.append((label, link[1]))

    def _object(self, group: Group, form: Format) -> None:
        if OLD_EDITORS.match(plain_text([*subgroups(group, "objclass")], "latin-1").strip()):
            self._write(UNREAD_FORMULA, form)
        else:
            self._read([*subgroups(group, "result")], form)

    def _end_paragraph(self, form: Format, in_table: bool) -> None:
        story = self._story
        text = well_formed(line_of(story.runs))
        label = story.label
        story.runs = []
        story.label = ""
        if label and not any(map(str.isalnum, label.replace("[symbol]", "").strip("o"))):
            label = "-"
        if text:
            text = f"{label} {text}".strip()
        if in_table:
            story.table.paragraphs += filter(None, [text])
            story.table_links += story.links
            story.links = []
            return
        self._add(story.table.finish(), story.table_links)
        self._add(self._marked(text, form, bool(label)), story.links)
        for aside in story.asides:
            self._add(aside, [])
        story.asides = []

    def _marked(self, text: str, form: Format, is_item: bool) -> str:
        level = self._header.heading_levels.get(form.style, 0)
        if not level and form.outline < BODY_OUTLINE_LEVEL:
            level = min(form.outline + 1, 6)
        if text and level and self._story is self._body:
            if form.style in self._header.title_styles:
                self.title = self.title or text
            return f"{'#' * level} {text}"
        if is_item:
            return "  " * min(form.depth, 4) + text
        return text

    def _add(self, block: str, links: list[tuple[str, str]]) -> None:
        for label, address in links:
            self._draft.link(label, address)
        links.clear()
        if self._story is self._body:
            self._draft.add(block)
        elif block.strip():
            self._story.blocks.append(block)

    def _end_story(self) -> None:
        self._end_paragraph(self._story.last, in_table=False)
