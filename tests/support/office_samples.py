"""A report, a workbook and slides with all that a reader can get wrong, and the same files in other formats.

LibreOffice made those in samples/ from these. Run this file to make them again.
"""

import subprocess
from datetime import date, datetime
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import docx
import openpyxl
import pptx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font

SAMPLES = Path(__file__).with_name("samples")
CHANGE = f'{nsdecls("w")} w:author="Editor" w:date="2020-01-01T00:00:00Z"'

REPORT = """# Harbour report

# Tolls

The tank holds 10^6 litres of H₂O. The toll is ~~30~~ 45 euros. Fähre 渡轮 😀.

The gap is 5 μm. Inserted.

Side: ∛V

See the list

1. First

2. Second

- Dot

| Port | Year | Tonnes
| Kiel | 2020 | 12
| Kiel | 2021 | 14
| Emden | 2021 | 9

Page header: Port authority"""

SALES = """# Sales

| Port | Day | Share | Price | Code | Note
| Kiel | 2024-03-04 | 12% | $1,234.57 | 00042 | 10^6
| Süderoog | 2024-12-05 | 35% | -$5.00 | 00007 | ~~30~~
| Süderoog | 2024-12-05 13:30 | 50% | $0.33 | 00008

Note on A2 (Kiel): Checked

# Old (a hidden sheet)

| a | b
| 1 | 2"""


def _saved(document):
    document.save(file := BytesIO())
    return file.getvalue()


def report():
    document = docx.Document()
    document.add_heading("Harbour report", 0)
    document.add_heading("Tolls", 1)
    line = document.add_paragraph("The tank holds 10")
    line.add_run("6").font.superscript = True
    line.add_run(" litres of H")
    line.add_run("2").font.subscript = True
    line.add_run("O. The toll is ")
    line.add_run("30").font.strike = True
    line.add_run("45 euros. Fähre 渡轮 😀.")
    line = document.add_paragraph("The gap is 5 ")
    line.add_run("m").font.name = "Symbol"
    line.add_run("m.")
    line.add_run(" Hidden.").font.hidden = True
    line._p.append(parse_xml(f'<w:del {CHANGE} w:id="1"><w:r><w:delText>Deleted.</w:delText></w:r></w:del>'))
    inserted = '<w:r><w:t xml:space="preserve"> Inserted.</w:t></w:r>'
    line._p.append(parse_xml(f'<w:ins {CHANGE} w:id="2">{inserted}</w:ins>'))
    root = "<m:rad><m:deg><m:r><m:t>3</m:t></m:r></m:deg><m:e><m:r><m:t>V</m:t></m:r></m:e></m:rad>"
    document.add_paragraph("Side: ")._p.append(parse_xml(f"<m:oMath {nsdecls('m')}>{root}</m:oMath>"))
    link = document.part.relate_to("https://example.org/tolls", RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    markup = f'<w:hyperlink {nsdecls("w", "r")} r:id="{link}"><w:r><w:t>the list</w:t></w:r></w:hyperlink>'
    document.add_paragraph("See ")._p.append(parse_xml(markup))
    for text, style in [("First", "List Number"), ("Second", "List Number"), ("Dot", "List Bullet")]:
        document.add_paragraph(text, style)
    table = document.add_table(4, 3)
    for index, text in enumerate("Port,Year,Tonnes,Kiel,2020,12,,2021,14,Emden,2021,9".split(",")):  # noqa: SIM905
        table.cell(*divmod(index, 3)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    document.sections[0].header.paragraphs[0].text = "Port authority"
    return _saved(document)


def sales():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Sales"
    million = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
    sheet.append(["Port", "Day", "Share", "Price", "Code", "Note"])
    sheet.append(["Kiel", date(2024, 3, 4), 0.12, 1234.567, 42, million])
    sheet.append(["Süderoog", date(2024, 12, 5), 0.3456, -5, 7, 30])
    sheet.append([None, datetime(2024, 12, 5, 13, 30), 0.5, 0.333, 8])
    for row in (2, 3, 4):
        for column, code in enumerate(["mm/dd/yy", "0%", '"$"#,##0.00', "00000"], 2):
            sheet.cell(row, column).number_format = code
    sheet["B4"].number_format = "dd.mm.yyyy hh:mm"
    sheet["F3"].font = Font(strike=True)
    sheet.merge_cells("A3:A4")
    sheet["A2"].comment = Comment("Checked", "Editor")
    sheet["A2"].hyperlink = "https://example.org/kiel"
    old = book.create_sheet("Old")
    old.sheet_state = "hidden"
    old.append(["a", "b"])
    old.append([1, 2])
    return _saved(book)


def slides():
    show = pptx.Presentation()
    for title in ("Ferries", "Tolls"):
        slide = show.slides.add_slide(show.slide_layouts[1])
        slide.shapes.title.text = title
        slide.placeholders[1].text = "One\n10"
        raised = slide.placeholders[1].text_frame.paragraphs[1].add_run()
        raised.text = "6"
        raised.font._rPr.set("baseline", "30000")
        slide.notes_slide.notes_text_frame.text = f"Say {title}"
    table = slide.shapes.add_table(2, 2, 0, 0, 3_000_000, 1_000_000).table
    for index, text in enumerate(["Port", "Toll", "Kiel", "4"]):
        table.cell(*divmod(index, 2)).text = text
    return _saved(show)


def converted(data, source_suffix, suffix):
    """This needs LibreOffice."""
    with TemporaryDirectory() as folder:
        source = Path(folder, f"sample.{source_suffix}")
        source.write_bytes(data)
        profile = f"-env:UserInstallation={Path(folder, 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir", folder, source]
        subprocess.run(command, check=True, capture_output=True)
        return source.with_suffix(f".{suffix}").read_bytes()


def sample(name):
    return (SAMPLES / name).read_bytes()


if __name__ == "__main__":
    for maker, source, suffixes in [(report, "docx", "odt rtf"), (sales, "xlsx", "xls ods"), (slides, "pptx", "odp")]:
        for suffix in suffixes.split():
            (SAMPLES / f"{maker.__name__}.{suffix}").write_bytes(converted(maker(), source, suffix))
