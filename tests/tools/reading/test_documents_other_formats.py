"""RTF, OpenDocument, EPUB and the old formats of Office read as the new formats of Office do."""

import random
import re
import shutil
from decimal import Decimal

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.binary_files import compound, sales_xlsb
from support.files import png, unzipped, zipped
from support.office_samples import REPORT, SALES, converted, report, sales, sample, slides
from webthinker.core.errors import ActionError
from webthinker.core.evidence import Link
from webthinker.tools.computing.files import unrounded
from webthinker.tools.computing.tables import choose, lines_of
from webthinker.tools.computing.typed import typed_table
from webthinker.tools.reading import libreoffice, limits
from webthinker.tools.reading.documents import read_document

ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "table", "style", "number", "draw")
)
needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")


def read(data, name="file"):
    if isinstance(data, str):
        data = data.encode()
    return read_document(data, f"https://example.org/{name}")


def flat(body, kind="text", styles="", prologue=""):
    styles = f"<office:automatic-styles>{styles}</office:automatic-styles>"
    body = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return f"{prologue}<office:document {ODF}>{styles}{body}</office:document>"


def sheet(rows, styles=""):
    return flat(f'<table:table table:name="A">{rows}</table:table>', "spreadsheet", styles)


def epub(chapters, spine, more=None):
    items = "".join(f'<item id="{name}" href="text/{name}%20x.xhtml"/>' for name in spine)
    order = "".join(f'<itemref idref="{name}"/>' for name in spine)
    about = "<metadata><title>Tides</title><date>2019-05-01</date></metadata>"
    head = '<?xml version="1.0"?><html><head><title/><link rel="stylesheet" href="../a.css"/></head>'
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="OPS/book.opf"/></container>',
            "OPS/book.opf": f"<package>{about}<manifest>{items}</manifest><spine>{order}</spine></package>",
            "OPS/a.css": ".gone { display: none }",
            **{f"OPS/text/{name} x.xhtml": f"{head}<body>{body}</body></html>" for name, body in chapters.items()},
            **(more or {}),
        }
    )


@pytest.mark.parametrize("name", ["report.odt", "report.rtf"])
def test_a_text_reads_as_it_does_in_word(name):
    page = read(sample(name))
    assert page == read(report()) and page.text == REPORT
    assert page.links == (Link("the list", "https://example.org/tolls", REPORT.index("the list")),)


@pytest.mark.parametrize("name", ["sales.xls", "sales.ods"])
def test_a_workbook_reads_as_it_does_in_excel(name):
    page = read(sample(name))
    assert page == read(sales()) and page.text == SALES


def test_slides_read_as_they_do_in_powerpoint():
    page = read(sample("slides.odp"))
    assert page == read(slides()) and page.page_at(page.text.index("| Kiel | 4")) == 2 and "- 10^6" in page.text


def test_a_binary_workbook_keeps_its_formats_and_fonts():
    assert read(sales_xlsb()).text == (
        "# Sales\n\n| Port | Day | Share | Price | Note\n| Kiel | 2024-03-04 | 12% | $1,234.57 | 10^6\n"
        "| Kiel | 2024-12-05 | 50% | -$5.00 | ~~30~~\n\n# Old (a hidden sheet)\n\n| TRUE | #DIV/0!"
    )


@pytest.mark.parametrize(("name", "total"), [("sales.xls", "1229.9"), ("sales.ods", "1229.9"), ("a.xlsb", "1229.567")])
def test_sql_gets_the_digits_that_a_cell_does_not_show(name, total):
    data = sales_xlsb() if name == "a.xlsb" else sample(name)
    page = unrounded(read(data, name), data)
    prices = typed_table(lines_of(page, choose(page, "Sales"))).columns[3]
    assert sum(map(Decimal, prices.values.split())) == Decimal(total)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"\ansicpg1251 \'cf\'e0\'f0\'ee\'ec", "Паром"),
        (r"{\fonttbl\f0\fcharset0 Arial;\f1\fcharset134 SimSun;}\'e9{\f1\'b6\'c9" + "\r\n" + r"\'c2\'d6}", "é渡轮"),
        (r"{\fonttbl{\f1\fcharset134 A;}{\f2\fcharset177 B;}}\dbch\af1 \'b6\'c9\loch\'e9\rtlch\af2\'e0", "渡éא"),
        (r"Fähre 渡轮 \'e9", "Fähre 渡轮 é"),
        (r"\uc2\u28193\'b6\'c9 x{\uc0\u-10179\u-8704}\{\\\}", "渡 x😀{\\}"),
        (r"10\super 6\nosupersub  m\up6 2\up0  \strike 30\strike0 45\v no\plain .", "10^6 m^2 ~~30~~ 45."),
        (r"a{\deleted b\par}c{\*\annotation no}{\*\unknown no}{\pict\bin3 }}}}d", "acd"),
        (r'5 {\field{\*\fldinst SYMBOL 109 \\f "Symbol"}{\fldrslt}}m {\field{\*\fldinst EQ \\f(3,4)}}', "5 μm 3/4"),
        (
            r"Toll{\super\chftn{\footnote\pard{\super\chftn} Per ton.}} rises.\par On",
            "Toll[^1] rises.\n\n[^1]: Per ton.\n\nOn",
        ),
        (r"A{\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt Boxed\par}}{\shprslt Boxed}}\par", "A\n\nBoxed"),
        (
            r"{\mmath{\*\moMath{\mnary{\mnaryPr{\mchr \u8721?}}{\msub{\mr i}}{\msup{\mr n}}{\me{\i\mr\msty2 x}}}}}",
            "∑_i^n x",
        ),
        (r"{\mmath{\*\moMath{\mm{\mmr{\me 1}{\me 2}}{\mmr{\me 3}{\me 4}}}}{\mmathPict no}}", "[1, 2; 3, 4]"),
        (
            r"\trowd\cellx10\cellx200\cellx400\intbl A\cell B\cell C\cell\row"
            r"\trowd\cellx200\cellx400\intbl Sum\cell 9\cell\row\pard After",
            "| A | B | C\n| Sum | Sum | 9\n\nAfter",
        ),
    ],
)
def test_rtf(source, text):
    assert read(rf"{{\rtf1 {source}}}").text == text


def test_what_rtf_cannot_give_is_named():
    page = read(r"{\rtf1 E = {\object{\*\objclass Equation.3}{\*\objdata 01}{\result{\pict 00}}} holds")
    assert page.text == "E = [formula] holds" and "cut short" in page.unread and "1 formula is not read" in page.unread


@pytest.mark.parametrize("brace", ["", "}"], ids=["as LibreOffice writes it", "whole"])
def test_rtf_with_pictured_formulas_is_not_cut_short(brace):
    formula = r"{\strike {\mmath {\*\shppict{\pict 00}}{\nonshppict{\pict 00}}}" + brace
    page = read(r"{\rtf1 " + (formula + "{ kept }") * 300 + "}")
    assert "cut short" not in page.unread and page.text.count(" kept") == 300 and "kept~~" not in page.text


def test_an_equation_that_rtf_holds_only_as_a_picture_is_named():
    page = read(r"{\rtf1 So {\mmath {\*\shppict{\pict 00}}} holds}")
    assert (page.text, page.unread) == ("So [formula] holds", "1 formula is not read, and marked [formula]")


def test_a_part_of_an_opendocument_cell_is_struck_by_the_lines_type_alone():
    style = (
        '<style:style style:name="T" style:family="text">'
        '<style:text-properties style:text-line-through-type="single"/></style:style>'
    )
    cell = '<table:table-cell><text:p><text:span text:style-name="T">30</text:span>45</text:p></table:table-cell>'
    assert "~~30~~ 45" in read(sheet(f"<table:table-row>{cell}</table:table-row>", style)).text


def test_a_bar_over_an_opendocument_decimal_is_kept():
    style = (
        '<style:style style:name="T" style:family="text">'
        '<style:text-properties style:text-overline-style="solid"/></style:style>'
    )
    cell = '<table:table-cell><text:p>0.<text:span text:style-name="T">3</text:span></text:p></table:table-cell>'
    assert "0.3\u0304" in read(sheet(f"<table:table-row>{cell}</table:table-row>", style)).text


def test_an_opendocument_text_inherits_styles_and_has_notes_and_numbers():
    styles = (
        '<style:style style:family="text" style:name="A"><style:text-properties style:text-position="-33% 58%"/>'
        '</style:style><style:style style:family="text" style:name="B" style:parent-style-name="A"/>'
        '<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="a" '
        'style:num-suffix=")"/></text:list-style>'
    )
    item = "<text:list-item><text:p>Item</text:p></text:list-item></text:list>"
    body = (
        '<text:p>CO<text:span text:style-name="B">2</text:span><text:s text:c="999999999"/>rose<text:note>'
        "<text:note-citation>1</text:note-citation><text:note-body><text:p>Slowly.</text:p></text:note-body>"
        "</text:note><office:annotation><text:p>No</text:p></office:annotation>.</text:p>"
        '<text:section text:display="none"><text:p>No</text:p></text:section>'
        f'<text:list text:style-name="L">{item}<text:list text:style-name="L" text:continue-numbering="true">{item}'
    )
    assert read(flat(body, styles=styles)).text == "CO₂ rose[^1].\n\n[^1]: Slowly.\n\na) Item\n\nb) Item"


def test_a_german_spreadsheets_numbers_cannot_be_mistaken_and_its_empty_rows_cost_nothing():
    styles = (
        '<number:number-style style:name="N"><number:number number:decimal-places="0" number:grouping="true"/>'
        '</number:number-style><style:style style:family="table-cell" style:name="C" style:data-style-name="N"/>'
    )
    rows = (
        '<table:table-column table:number-columns-repeated="2" table:default-cell-style-name="C"/><table:table-row>'
        '<table:table-cell table:number-columns-repeated="2" office:value-type="float" office:value="1234">'
        '<text:p>1.234</text:p></table:table-cell><table:table-cell table:formula="of:=1+1"/></table:table-row>'
        '<table:table-row table:number-rows-repeated="1048575">'
        '<table:table-cell table:number-columns-repeated="16384"/></table:table-row>'
    )
    page = read(sheet(rows, styles))
    assert page.text == "# A\n\n| 1,234 | 1,234 | =1+1 (not calculated)" and "1 formula has no stored" in page.unread


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "secret").write_text("swordfish")
    prologue = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    content = flat("<text:p>A &x; b</text:p>", prologue=prologue)
    assert read(zipped(unzipped(sample("report.odt")) | {"content.xml": content})).text.startswith("A b")


def test_a_book_is_read_in_the_order_of_its_spine():
    chapters = {
        "a": '<h1>Two</h1><p><a id="p"/>See <a href="b">one</a> and <a href="https://sea.example/">the sea</a>.</p>',
        "b": '<h1>One</h1><p>10<sup>6</sup> t<span class="gone">No</span></p><aside><a href="#n">A note.</a></aside>',
        "map": '<img src="map.png"/>',
    }
    page = read(epub(chapters, ["b", "lost", "map", "a"]))
    assert (page.title, page.date) == ("Tides", "2019-05-01")
    assert page.text == "# One\n\n10^6 t\n\nA note.\n\n# Two\n\nSee one and the sea."
    assert page.links == (Link("the sea", "https://sea.example/", page.text.index("the sea")),)
    assert page.unread == "part 2 of the book is missing or damaged; 1 page is only a picture"


def encrypting(part):
    listing = f'<encryption><CipherReference URI="{part}"/></encryption>'
    return epub({"a": "<p>Words.</p>"}, ["a"], {"META-INF/encryption.xml": listing})


def test_a_scrambled_font_is_no_drm():
    assert read(encrypting("OPS/font.otf")).text == "Words."


REPEATED = (
    '<table:table-row table:number-rows-repeated="99999"><table:table-cell table:number-columns-repeated="9999">'
    "<text:p>x</text:p></table:table-cell></table:table-row>"
)
REFUSALS = {
    "protected by DRM": lambda: encrypting("OPS/text/a%20x.xhtml"),
    "needs a password": lambda: zipped({"META-INF/manifest.xml": "<m><encryption-data/></m>", "content.xml": "x"}),
    "more than 5,000,000 filled cells": lambda: sheet(REPEATED),
    "groups are nested more than 256": lambda: "{\\rtf1" + "{" * 100_000,
    "XML is nested more than 256": lambda: flat("<text:section>" * 3000 + "</text:section>" * 3000),
    "OpenDocument file is damaged": lambda: flat("<text:p>Words")[:-20],
    "workbook is damaged": lambda: compound({"Workbook": b"\x09\x08 no workbook"}),
    "program other than Word": lambda: compound({"VisioDocument": b"x", "Pool": {"WordDocument": b"x"}}),
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_refusals(reason):
    with pytest.raises(ActionError, match=reason):
        read(REFUSALS[reason]())


@settings(max_examples=40)
@given(st.sampled_from(["report.rtf", "sales.xls", "report.odt", "sales.ods", "slides.odp", "xlsb"]), st.integers())
def test_a_damaged_file_is_read_or_refused_with_a_reason(name, seed):
    chance = random.Random(seed)

    def damaged(data):
        data = bytearray(data)
        for _ in range(4):
            data[chance.randrange(len(data))] = chance.choice(b"\0\xff9{}\\-")
        return bytes(data)

    if name == "xlsb":
        parts = unzipped(sales_xlsb())
        part = chance.choice([part for part in parts if part.endswith(".bin")])
        data = zipped(parts | {part: damaged(parts[part])})
    elif ".od" in name:
        parts = unzipped(sample(name))
        value = chance.choice(re.findall(rb'="[^"]*"', parts["content.xml"]))
        other = chance.choice([b'=""', b'="-1"', b'="x"', b'="99999999999"'])
        data = zipped(parts | {"content.xml": parts["content.xml"].replace(value, other)})
    else:
        data = damaged(sample(name))
    try:
        assert read(data).text
    except ActionError as error:
        assert "its reader failed" not in str(error)


def test_without_libreoffice_the_cure_is_named(monkeypatch):
    monkeypatch.setattr(libreoffice, "program", lambda: None)
    with pytest.raises(ActionError, match=r"install LibreOffice, or save it as \.docx"):
        read(compound({"WordDocument": b"x"}))


def test_a_converter_that_never_ends_is_stopped_with_its_children_and_sees_no_keys(tmp_path, monkeypatch):
    program = tmp_path / "soffice"
    program.write_text(f"#!/bin/sh\nenv > {tmp_path}/env\n(while :; do :; done) &\necho $! > {tmp_path}/child\nwait\n")
    program.chmod(0o755)
    monkeypatch.setenv("OPENAI_API_KEY", "swordfish")
    monkeypatch.setattr(libreoffice, "program", lambda: str(program))
    monkeypatch.setattr(limits, "MAX_CPU_SECONDS", 1)
    with pytest.raises(ActionError, match="converting it takes over 1 s"):
        libreoffice.converted(b"x", "ppt")
    assert "swordfish" not in (tmp_path / "env").read_text()
    child = int((tmp_path / "child").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE


@pytest.mark.slow
@needs_libreoffice
@pytest.mark.parametrize(
    ("make", "source", "suffix"),
    [
        (report, "docx", "doc"),
        (slides, "pptx", "ppt"),
        (report, "docx", "fodt"),
        (sales, "xlsx", "fods"),
        (slides, "pptx", "fodp"),
    ],
)
def test_what_libreoffice_saves_reads_as_its_source(make, source, suffix):
    assert read(converted(make(), source, suffix)) == read(make())


@pytest.mark.slow
@needs_libreoffice
def test_libreoffice_fetches_no_linked_picture(site):
    odf = "urn:oasis:names:tc:opendocument:xmlns"
    source = f"""<?xml version="1.0"?><office:document xmlns:office="{odf}:office:1.0" xmlns:text="{odf}:text:1.0"
      xmlns:draw="{odf}:drawing:1.0" xmlns:xlink="http://www.w3.org/1999/xlink" office:version="1.2"
      office:mimetype="application/vnd.oasis.opendocument.text"><office:body><office:text><text:p>The toll is
      4.<draw:frame text:anchor-type="as-char"><draw:image xlink:href="{site.url}/map.png" xlink:type="simple"/>
      </draw:frame></text:p></office:text></office:body></office:document>"""
    site.pages["/map.png"] = lambda request: request.send(png(), kind="image/png")
    document = converted(source.encode(), "fodt", "doc")
    site.connections = 0
    assert read(document).text == "The toll is 4." and site.connections == 0
    converted(document, "doc", "docx")  # With its usual settings, it does fetch it.
    assert site.connections > 0
