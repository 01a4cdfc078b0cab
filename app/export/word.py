"""A Word file, in which each citation links to its quote in an appendix."""

import io
from collections.abc import Sequence

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Emu, Pt
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from ...core.state import Result
from . import word_parts as parts
from .columns import PADDING, SIZES, with_layouts
from .document import read_report
from .formulas import as_word_math, formulas_in
from .tree import Document, Layout, Node, Quote

MAX_TIP_CHARS = 250
MAX_UNBROKEN_ROWS = 8
TEXT_SIZE = 11
SMALL_SIZE = 9


class _Writer:
    def __init__(self, document: Document) -> None:
        self.words = document.words
        self.sources = document.sources
        self.formulas = as_word_math(formulas_in(document))
        self.file = parts.blank_file(document)
        self.bookmarks: set[str] = set()

    def blocks(self, nodes: Sequence[Node], depth: int = 0, style: str | None = None) -> None:
        for node in nodes:
            match node.kind:
                case "heading":
                    self._inlines(self._paragraph(f"Heading {node.number}", depth), node.children)
                case "bullet_list" | "ordered_list":
                    self._list(node, depth, style)
                case "blockquote":
                    self.blocks(node.children, depth + 1, "Quote")
                case "table" if node.layout:
                    self._table(node.children, node.layout)
                case "note":
                    self._inlines(self._paragraph("Note", depth), node.children, SMALL_SIZE)
                case "chart":
                    parts.add_chart(self.file, node)
                case "notice":
                    self._inlines(self._paragraph("Notice", depth), node.children)
                case "sources":
                    self._sources()
                case "math_block" if node.text in self.formulas:
                    parts.add_formula(self._paragraph(style, depth), self.formulas[node.text], display=True)
                case "fence" | "math_block":
                    self._paragraph("Code Block", depth).add_run(node.text)
                case "hr":
                    self.file.add_paragraph("* * *").alignment = WD_ALIGN_PARAGRAPH.CENTER
                case _:
                    self._inlines(self._paragraph(style, depth), node.children)

    def appendix(self, document: Document) -> None:
        self.file.add_heading(self.words.quotes, 2)
        self._caption(self.words.legend, 0)
        for source in document.quoted:
            heading = self.file.add_heading(f"[{source.id}] ", 3)
            parts.link_to_address(heading, [heading.add_run(source.title)], source.url)
            if source.partial:
                self.file.add_paragraph().add_run(self.words.partial + source.partial).italic = True
            for quote in source.quotes:
                self._appendix_entry(quote)

    def _appendix_entry(self, quote: Quote) -> None:
        line = self._caption("", 0)
        style = quote.verdict.title()
        self._bookmark(line, quote.anchor)
        parts.link_to_bookmark(line, line.add_run(quote.label, style), f"to_{quote.anchor}")
        line.add_run(f" {self.words.verdicts[quote.verdict]}", style)
        if quote.place:
            line.add_run(f" · {quote.place}", style)
        if quote.reason:
            line.add_run(f" · {quote.reason}", style)
        text = self._paragraph("Note", 1)
        text.add_run(quote.text)
        if quote.formula:
            text.add_run(f"\n{self.words.formula}{quote.formula}", "Supported")

    def _paragraph(self, style: str | None, depth: int) -> Paragraph:
        paragraph = self.file.add_paragraph(style=style)
        if depth:
            paragraph.paragraph_format.left_indent = Emu(parts.INDENT * depth)
        return paragraph

    def _bookmark(self, paragraph: Paragraph, name: str) -> None:
        if name not in self.bookmarks:
            self.bookmarks.add(name)
            parts.add_bookmark(paragraph, name, len(self.bookmarks))

    def _list(self, node: Node, depth: int, style: str | None) -> None:
        start = node.number if node.kind == "ordered_list" else None
        numbering = parts.new_numbering(self.file, depth, start)
        for item in node.children:
            # An item's first paragraph stands beside the bullet, and its other blocks are indented below.
            content: list[Node] = []
            blocks = item.children
            if blocks and blocks[0].kind == "paragraph":
                content = blocks[0].children
                blocks = blocks[1:]
            paragraph = self.file.add_paragraph(style=style)
            paragraph.paragraph_format.space_after = Pt(4)
            parts.put_in_list(paragraph, numbering, depth)
            self._inlines(paragraph, content)
            self.blocks(blocks, depth + 1, style)

    def _table(self, rows: Sequence[Node], layout: Layout) -> None:
        table = parts.add_table(self.file, len(rows), layout.widths, layout.size * PADDING)
        for row, nodes in zip(table.rows, rows, strict=True):
            for cell, node in zip(row.cells, nodes.children, strict=True):
                paragraph = cell.paragraphs[0]
                paragraph.style = parts.TABLE_STYLES[layout.size]
                paragraph.alignment = WD_ALIGN_PARAGRAPH.from_xml(node.align)
                if len(rows) <= MAX_UNBROKEN_ROWS and nodes is not rows[-1]:
                    paragraph.paragraph_format.keep_with_next = True
                content = node.children
                if node.kind == "th":
                    content = [Node("strong", content)]
                self._inlines(paragraph, content, layout.size)
        # Word joins tables that touch.
        self.file.add_paragraph(style=parts.TABLE_STYLES[min(SIZES)])

    def _sources(self) -> None:
        for source in self.sources:
            line = self._paragraph(None, 1)
            line.paragraph_format.first_line_indent = Emu(-parts.INDENT)
            line.paragraph_format.space_after = Pt(4)
            line.add_run(f"[{source.id}]\t")
            parts.link_to_address(line, [line.add_run(source.title)], source.url)
            if details := [each for each in (source.address, source.date) if each not in ("", source.title)]:
                line.add_run("\n" + " · ".join(details), "Supported").font.size = Pt(SMALL_SIZE)
            if source.partial:
                line.add_run(f"\n{self.words.partial}{source.partial}", "Uncertain").font.size = Pt(SMALL_SIZE)
            if source.code:
                self._paragraph("Code Block", 1).add_run(source.code)
            if source.output:
                self._caption(self.words.output, 1)
                self._paragraph("Code Block", 1).add_run(source.output)
            if source.inputs:
                self._caption(self.words.inputs, 1)
            for given in source.inputs:
                entry = self._paragraph("Note", 1)
                entry.add_run(given.place)
                entry.add_run(f"\n{given.text}", "Supported")

    def _caption(self, text: str, depth: int) -> Paragraph:
        line = self._paragraph("Note", depth)
        line.paragraph_format.keep_with_next = True
        line.paragraph_format.space_after = Pt(1)
        line.add_run(text, "Supported")
        return line

    def _inlines(self, paragraph: Paragraph, nodes: Sequence[Node], size: float = TEXT_SIZE) -> list[Run]:
        return [run for node in nodes for run in self._inline(paragraph, node, size)]

    def _inline(self, paragraph: Paragraph, node: Node, size: float) -> list[Run]:
        runs = self._inlines(paragraph, node.children, size)
        match node.kind:
            case "strong":
                for run in runs:
                    run.bold = True
            case "em":
                for run in runs:
                    run.italic = True
            case "link":
                parts.link_to_address(paragraph, runs, node.url)
            case "citation" if node.quote:
                runs = [self._citation(paragraph, node.quote)]
                runs[0].font.size = Pt(round(size * 0.75))
            case "flagged":
                for run in runs:
                    run.style = f"{node.verdict} claim".title()
            case "flag":
                runs = [
                    paragraph.add_run(" "),
                    paragraph.add_run(f"\xa0{node.text}\xa0".replace(" ", "\xa0"), f"{node.verdict} flag".title()),
                ]
                if node.reason:
                    runs.append(paragraph.add_run(f" ({node.reason})", f"{node.verdict}".title()))
                for run in runs:
                    run.font.size = Pt(round(size * 0.8))
            case "math_inline" if node.text in self.formulas:
                parts.add_formula(paragraph, self.formulas[node.text], display=False)
            case "hardbreak":
                runs = [paragraph.add_run("\n")]
            case "code_inline" | "math_inline":
                runs = [paragraph.add_run(node.text, "Code")]
            case _:
                runs = [paragraph.add_run(node.text)]
        return runs

    def _citation(self, paragraph: Paragraph, quote: Quote) -> Run:
        self._bookmark(paragraph, f"to_{quote.anchor}")
        run = paragraph.add_run(quote.label, quote.verdict.title())
        tip = quote.text
        if len(tip) > MAX_TIP_CHARS:
            tip = tip[:MAX_TIP_CHARS] + "…"
        parts.link_to_bookmark(paragraph, run, quote.anchor, tip)
        return run


def render(result: Result) -> bytes:
    document = with_layouts(read_report(result))
    writer = _Writer(document)
    writer.blocks(document.body)
    if document.quoted:
        writer.appendix(document)
    content = io.BytesIO()
    writer.file.save(content)
    return content.getvalue()
