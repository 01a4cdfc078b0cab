"""Word, PowerPoint and Excel."""

from datetime import date, datetime, time, timedelta
from io import BytesIO

import docx
import openpyxl
import pptx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from support.files import paragraph, png, run, saved, unzipped, word, zipped
from webthinker.core.errors import ActionError
from webthinker.tools.reading.documents import read_document
from webthinker.tools.reading.office.number_formats import shown


def read(data):
    return read_document(data, "https://example.org/download.html", "text/html")


def blocks(data):
    return read(data).text.split("\n\n")


def test_words_headings_lists_and_tables():
    document = docx.Document()
    document.add_heading("Harbours", 0)
    document.add_heading("Fees", 2)
    for text, style in [("Pilots", "List Bullet"), ("Moor", "List Number"), ("Pay", "List Number")]:
        document.add_paragraph(text, style)
    table = document.add_table(3, 3)
    for cell, text in zip(table._cells, ["Port", "Year", "Fee", "Marrow", "2023", "4", "", "", "5"], strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.sections[0].footer.paragraphs[0].text = "Page 1 of 2"
    assert read(saved(document)).title == "Harbours"
    assert blocks(saved(document)) == [
        *("# Harbours", "## Fees", "- Pilots", "1. Moor", "2. Pay"),
        "| Port | Year | Fee\n| Marrow | 2023 | 4\n| Marrow | | 5",
        "Page header: Draft",
    ]


def test_changes_are_accepted_and_hidden_text_is_dropped():
    body = paragraph(
        "The fee is ",
        "<w:del><w:r><w:delText>4</w:delText></w:r></w:del>",
        f"<w:moveFrom>{run('moved ')}</w:moveFrom><w:ins>{run('5')}</w:ins>",
        run(" Obey me.", "<w:vanish/>") + run(" And me.", '<w:rStyle w:val="Child"/>'),
        properties="<w:rPr><w:del/></w:rPr>",
    )
    body += paragraph(run(" crowns.", '<w:vanish w:val="0"/>'))
    body += f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{paragraph('Gone')}</w:tc></w:tr></w:tbl>"
    styles = '<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
    styles += '<w:style w:styleId="Child"><w:basedOn w:val="Secret"/></w:style>'
    assert blocks(word(body, styles=styles)) == ["The fee is 5 crowns."]


def test_notes_text_boxes_links_and_equations():
    box = f"<w:txbxContent>{paragraph('In a box.')}</w:txbxContent>"
    field = '<w:r><w:instrText> HYPERLINK "https://example.org/field" </w:instrText></w:r>'
    body = paragraph(
        f'<w:hyperlink r:id="link">{run("The survey")}</w:hyperlink>',
        " counted 10",
        run("6", '<w:vertAlign w:val="superscript"/>') + '<w:r><w:footnoteReference w:id="7"/></w:r>',
        f"<w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>",
    )
    half = "<m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"
    body += f"<w:sdt><w:sdtContent>{paragraph(half)}</w:sdtContent></w:sdt>"
    body += paragraph("See ", field, "the rest", '<w:r><w:fldChar w:fldCharType="end"/></w:r>')
    data = word(body, footnotes=f'<w:footnote w:id="7">{paragraph("In May.")}</w:footnote>')
    assert blocks(data) == ["The survey counted 10^6[^1]", "[^1]: In May.", "In a box.", "1/2", "See the rest"]
    page = read(data)
    assert [(page.text[link.offset :][:8], link.url) for link in page.links] == [
        ("The surv", "https://example.org/"),
        ("the rest", "https://example.org/field"),
    ]


def test_a_raised_digit_does_not_join_its_number():
    assert blocks(word(paragraph("10", run("6", '<w:position w:val="8"/>')))) == ["10^6"]
    cell = CellRichText("2024", TextBlock(InlineFont(vertAlign="superscript"), "1"))
    assert blocks(saved(workbook([cell])))[1] == "| 2024^1"


def test_clauses_have_the_numbers_that_word_shows():
    levels = [("upperRoman", "Article %1"), ("lowerLetter", "%1(%2)")]
    numbering = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:numFmt w:val="{style}"/><w:lvlText w:val="{label}"/></w:lvl>'
        for depth, (style, label) in enumerate(levels)
    )
    numbering = f'<w:abstractNum w:abstractNumId="0">{numbering}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    body = "".join(
        paragraph("x", properties=f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr>')
        for depth in (0, 1, 1, 0, 1)
    )
    assert blocks(word(body, numbering=numbering)) == [
        "Article I x",
        "  I(a) x",
        "  I(b) x",
        "Article II x",
        "  II(a) x",
    ]


def test_slides():
    deck, box = pptx.Presentation(), (0, 0, 900_000, 900_000)
    last, picture, first = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (5, 6, 1))
    order = deck.slides._sldIdLst
    order[:] = order[::-1]
    first.shapes.title.text, first.placeholders[1].text = "Ferries", "Fast\nCheap"
    first.notes_slide.notes_text_frame.text = "Mention the fog."
    label = first.shapes.add_group_shape().shapes.add_textbox(*box).text_frame.paragraphs[0].add_run()
    label.text, label.hyperlink.address = "Timetable", "https://example.org/times"
    picture.shapes.add_picture(BytesIO(png()), *box)
    last.shapes.title.text = "Figures"
    for cell, text in zip(last.shapes.add_table(2, 2, *box).table.iter_cells(), ["Port", "Fee", "A", "4"], strict=True):
        cell.text = text
    numbers = CategoryChartData(number_format="0%")
    numbers.categories = ["2023", "2024"]
    numbers.add_series("Share", [0.1, 0.35])
    last.shapes.add_chart(XL_CHART_TYPE.LINE, *box, numbers).chart.chart_title.text_frame.text = "Growth"
    page = read(saved(deck))
    assert page.text.split("\n\n") == [
        *("# Ferries", "- Fast\n- Cheap", "Timetable", "Notes:\nMention the fog."),
        *("# Figures", "| Port | Fee\n| A | 4", "Chart: Growth", "| | Share\n| 2023 | 10%\n| 2024 | 35%"),
    ]
    assert [page.page_at(page.text.index(text)) for text in ("fog", "Figures")] == [1, 3]
    assert (page.title, page.unread) == ("Ferries", "slide 2 is only a picture")
    assert [link[:2] for link in page.links] == [("Timetable", "https://example.org/times")]


def workbook(*rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    return book


@pytest.mark.parametrize("epoch", [openpyxl.utils.datetime.WINDOWS_EPOCH, openpyxl.utils.datetime.MAC_EPOCH])
def test_every_sheet_with_its_values_as_they_are_seen(epoch):
    book = workbook([date(2024, 2, 1), datetime(2024, 2, 1, 9, 30), time(9, 30), timedelta(hours=30), True, 0.1 + 0.2])
    book.epoch = epoch
    other = book.create_sheet("税率")
    other["XFD1048576"], other["XFD1048576"].number_format, other.sheet_state = 0.075, "0.0%", "hidden"
    assert blocks(saved(book)) == [
        *("# Sheet", "| 2024-02-01 | 2024-02-01 09:30:00 | 09:30:00 | 30:00:00 | TRUE | 0.3"),
        *("# 税率 (a hidden sheet)", "| 7.5%"),
    ]


def test_merged_cells_titles_and_a_second_table():
    rows = [
        ["Catch"],
        ["Port", "2024"],
        [None, "May", "June"],
        ["A", 1, 2],
        [None, 3, 4],
        [],
        ["Boat", "Crew"],
        ["B", 5],
    ]
    assert blocks(saved(workbook(*rows, merged=["A1:C1", "A2:A3", "B2:C2", "A4:A5"])))[1:] == [
        "Catch",
        "| Port | 2024 May | 2024 June\n| A | 1 | 2\n| A | 3 | 4",
        "| Boat | Crew\n| B | 5",
    ]


def test_a_merge_of_the_whole_sheet_costs_nothing():
    parts = unzipped(saved(workbook(["All"])))
    merge = b'</sheetData><mergeCells><mergeCell ref="A1:XFD1048576"/></mergeCells>'
    parts["xl/worksheets/sheet1.xml"] = parts["xl/worksheets/sheet1.xml"].replace(b"</sheetData>", merge)
    assert blocks(zipped(parts)) == ["# Sheet", "| All"]


def test_a_formula_gives_its_stored_value_or_says_that_it_has_none():
    data = saved(workbook([2, "=A1*3"]))
    assert read(data).unread.startswith("1 formula has no stored value")
    assert blocks(data)[1] == "| 2 | =A1*3 (not calculated)"
    parts = unzipped(data)
    sheet = parts["xl/worksheets/sheet1.xml"]
    parts["xl/worksheets/sheet1.xml"] = sheet.replace(b"<v></v>", b"<v>6</v>").replace(b"<v/>", b"<v>6</v>")
    assert (blocks(zipped(parts))[1], read(zipped(parts)).unread) == ("| 2 | 6", "")


@pytest.mark.parametrize(
    ("stored", "code", "seen"),
    [
        ("1234567.891", "#,##0.00", "1,234,567.89"),
        ("2.675", "0.00", "2.68"),
        ("0.285", "0%", "29%"),
        ("-1234.5", '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_)', "$(1,234.50)"),
        ("-3", "0.0;[Red]0.0", "-3.0"),
        ("9.5", "#,##0.00\\ [$€-407]", "9.50 €"),
        ("501", "00000", "00501"),
        ("5551234567", "\\(000\\)\\ 000\\-0000", "(555) 123-4567"),
        ("2500000", '0.0,,"M"', "2.5M"),
        ("2500000", "#,##0,", "2,500 thousand"),
        ("12345", "0.00E+00", "1.23E+04"),
        ("0.00001", "General", "0.00001"),
        ("12", '0" days"', "12 days"),
        ("45352", "mmm-yy", "2024-03"),
        ("45352", 'yyyy"年"m"月"d"日"', "2024-03-01"),
        ("1e300", "yyyy-mm-dd", "1e300"),
    ],
)
def test_number_formats(stored, code, seen):
    assert shown(stored, code) == seen


@given(st.floats(), st.lists(st.sampled_from([*'0#?,.%;"\\_*[]@/ymdhsE+-', "General", "[$€]", "[h]"])).map("".join))
def test_no_format_makes_a_number_vanish(number, code):
    assert shown(repr(number), code).strip()


def test_an_entity_reads_no_file(tmp_path):
    (tmp_path / "secret").write_text("swordfish")
    parts = unzipped(word(paragraph("Before &x;")))
    doctype = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    assert blocks(zipped(parts | {"word/document.xml": doctype.encode() + parts["word/document.xml"]})) == ["Before"]


@given(data=st.data())
def test_a_part_with_a_piece_missing_is_read_or_called_damaged(data):
    parts = unzipped(saved(workbook(["Port", "Fee"], ["A", 1.5], merged=["A2:A3"])))
    name = data.draw(st.sampled_from(sorted(name for name in parts if "theme" not in name)))
    start = data.draw(st.integers(0, len(parts[name])))
    parts[name] = parts[name][:start] + parts[name][start + data.draw(st.integers(1, 12)) :]
    try:
        assert read(zipped(parts)).text.startswith("#")
    except ActionError as error:
        assert "reader" not in str(error)


@pytest.mark.parametrize("new", [docx.Document, pptx.Presentation])
def test_the_day_that_a_file_was_saved_is_not_its_date(new):
    def with_text(text):
        document = new()
        if new is docx.Document:
            document.add_paragraph(text)
        else:
            document.slides.add_slide(document.slide_layouts[0]).placeholders[1].text = text
        document.core_properties.created = document.core_properties.modified = datetime(2024, 3, 4)
        return read(saved(document))

    assert with_text("Plan").date == ""
    assert with_text("Published 7 February 2019").date == "2019-02-07"
