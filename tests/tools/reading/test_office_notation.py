"""Scripts, equations, symbols and struck-out text in Word, PowerPoint and Excel."""

import openpyxl
import pptx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Font

from support.files import paragraph, run, saved, unzipped, word, zipped
from webthinker.tools.reading.binaries import read_binary
from webthinker.tools.reading.office.number_formats import shown

RAISED = '<w:vertAlign w:val="superscript"/>'
LOWERED = '<w:vertAlign w:val="subscript"/>'
SPACES = 'xmlns:m="urn:math" xmlns:a14="urn:drawing" xmlns:a="urn:main" xmlns:mc="urn:compatibility"'


def read(data):
    return read_binary("zip", data, "https://example.org/file", "file")


def line(*pieces, **parts):
    return read(word(paragraph(*pieces), **parts)).text


def math(name, settings=(), **parts):
    """A part is XML, or the text of a run. A list of them repeats the part."""
    inside = "".join(f'<m:{setting} m:val="{value}"/>' for setting, value in dict(settings).items())
    inside = f"<m:{name}Pr>{inside}</m:{name}Pr>"
    for part, values in parts.items():
        for value in [values] if isinstance(values, str) else values:
            inside += f"<m:{part}>{value if value.startswith('<') else letters(value)}</m:{part}>"
    return f"<m:{name}>{inside}</m:{name}>"


def letters(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


def field(code):
    begin, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "end"))
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{end}"


ROWS = "".join(f"<m:mr><m:e>{letters(a)}</m:e><m:e>{letters(b)}</m:e></m:mr>" for a, b in ("12", "34"))


@pytest.mark.parametrize(
    ("equation", "expected"),
    [
        (math("nary", {"chr": "∑"}, sub="i=1", sup="n", e="w"), "∑_(i=1)^n w"),
        (math("nary", {"supHide": "1"}, sub="C", sup="0", e="f"), "∫_C f"),
        (math("rad", deg="3", e="V") + math("rad", {"degHide": "on"}, deg="3", e="a+b"), "∛V√(a+b)"),
        (math("d", {"begChr": "[", "endChr": "]"}, e=f"<m:m>{ROWS}</m:m>"), "[1, 2; 3, 4]"),
        (math("d", {"begChr": "|", "endChr": "|"}, e="a-b") + math("d", e=["a", "b"]), "|a-b|(a|b)"),
        (letters("1") + math("f", num="3", den="4"), "1 3/4"),
        (math("d", e=math("f", {"type": "noBar"}, num="n", den="k")), "(n choose k)"),
        (math("sSup", e="3×10", sup="8") + math("sSubSup", e="x", sub="1", sup="2"), "3×10^8 x₁^2"),
        (math("sPre", sub="6", sup="14", e="C"), "₆^14 C"),
        (math("func", fName=math("limLow", e="lim", lim="x→0"), e=math("func", fName="sin", e="x")), "lim_(x→0) sin x"),
        (math("limLow", e=math("limLow", e="1+2", lim="⏟"), lim="n"), "(1+2)_n"),
        (math("acc", e="x") + math("bar", {"pos": "top"}, e="y"), "x\u0302y\u0304"),
        (math("eqArr", e=["x+y&amp;=3", "x&amp;=1"]), "[x+y =3; x =1]"),
        (letters("A") + math("groupChr", {"chr": "→"}, e="heat") + letters("B"), "A→^heat B"),
        (math("borderBox", {"strikeH": "1"}, e="3") + math("phant", {"show": "0"}, e="9"), "~~3~~"),
        (f"<w:del>{letters('1')}</w:del><w:ins>{letters('2')}</w:ins>", "2"),
    ],
    ids=lambda value: value[:12],
)
def test_an_equation_in_word_keeps_its_meaning(equation, expected):
    assert line(f"<m:oMath>{equation}</m:oMath>") == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (r"EQ 1\f(3,4)", "1 3/4"),
        (r"eq \f(1,5;2)", "1,5/2"),
        (r"EQ \r(3,V)+\i \su(i=1,n,w)", "∛V+∑_(i=1)^n w"),
        (r"EQ \b \bc\[ (\a \al \co2(1,2,3,4))", "[1, 2; 3, 4]"),
        (r"EQ 10\s\up8(6)", "10^6"),
        (r'EQ \* jc2 \* "Font:Mincho" \o\ad(\s\up 9(みなと),港)', "港"),
        (r'SYMBOL 109 \f "Symbol" \s 12', "μ"),
        (r"SYMBOL 179 \f Symbol \s 12", "≥"),
        (r'SYMBOL 104 \f "MT Extra"', "ℏ"),
        (r"EQ \f(1,2,3)", "[formula]"),
    ],
)
def test_fields_that_word_draws_itself(code, expected):
    assert line("Is ", field(code)) == f"Is {expected}"


@given(st.lists(st.sampled_from([*"(),;\\ 1x", *(rf"\{name}(" for name in "abdfilorsxz"), r"\a\co0("])))
def test_no_equation_field_costs_the_document(tokens):
    assert line("Before ", field("EQ " + "".join(tokens)), " after").endswith(" after")


def test_words_scripts_keep_their_value():
    styles = f'<w:style w:styleId="Up"><w:rPr>{RAISED}</w:rPr></w:style>'
    assert line("10", run("−", RAISED), run("3", '<w:rStyle w:val="Up"/>'), styles=styles) == "10^−3"
    assert line("H", run("2", LOWERED), "O on the 3", run("rd", RAISED)) == "H₂O on the 3rd"
    assert line("1", run("3", RAISED), "/", run("4", LOWERED)) == "1 3/4"
    assert line("1", f"<m:oMath>{math('f', num='3', den='4')}</m:oMath>", "5") == "1 3/4 5"
    assert line("CO", run("2", '<w:position w:val="-2"/>'), run(" in 1990", '<w:position w:val="2"/>')) == "CO₂ in 1990"


def test_words_symbols_are_read_as_they_are_drawn():
    sign = '<w:r><w:sym w:font="Symbol" w:char="F0B3"/><w:sym w:font="Unheard" w:char="F041"/></w:r>'
    assert line(sign, run("m", '<w:rFonts w:ascii="Symbol"/>'), run("ü", '<w:rFonts w:ascii="Wingdings"/>')) == (
        "≥[symbol]μ✓"
    )


def test_an_object_of_the_old_equation_editor_is_named_as_unread():
    objects = (f'<w:r><w:object><w:OLEObject ProgID="{name}"/></w:object></w:r>' for name in ("Equation.3", "Visio"))
    page = read(word(paragraph("So ", *objects)))
    assert (page.text, page.unread) == ("So [formula]", "1 formula is not read, and marked [formula]")


def test_words_struck_text_is_kept_and_marked():
    assert line(run("3", "<w:strike/>"), run("0", "<w:dstrike/>"), run("45", '<w:strike w:val="0"/>')) == "~~30~~ 45"
    styles = '<w:style w:styleId="Void"><w:rPr><w:strike/></w:rPr></w:style>'
    styles += '<w:style w:styleId="Old"><w:basedOn w:val="Void"/></w:style>'
    assert line(run("30", '<w:rStyle w:val="Old"/>'), " 45", styles=styles) == "~~30~~ 45"
    body = paragraph("Void ", run("kept", '<w:strike w:val="false"/>'), properties='<w:pStyle w:val="Old"/>')
    assert read(word(body, styles=styles)).text == "~~Void~~ kept"


def test_words_direction():
    assert line("Pay ", f'<w:bdo w:val="rtl">{run("54")}</w:bdo>', " ", run("שקלים", "<w:rtl/>")) == "Pay 45 שקלים"


def test_a_slides_scripts_equations_and_struck_text():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Loads"
    text = slide.placeholders[1].text_frame.paragraphs[0]
    styles = {"6": {"baseline": "30000"}, "2": {"baseline": "-25000"}, "30": {"strike": "sngStrike"}}
    for words in ("10", "6", " of CO", "2", " at ", "30", "45 "):
        added = text.add_run()
        added.text = words
        added.font._rPr.attrib.update(styles.get(words, {}))
    text._p.append(etree.fromstring(f"<a14:m {SPACES}><m:oMath>{math('rad', deg='3', e='𝑉')}</m:oMath></a14:m>"))
    assert read(saved(deck)).text == "# Loads\n\n10^6 of CO₂ at ~~30~~ 45 ∛V"


def test_a_sheets_scripts_symbols_and_struck_cells():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.sheet_view.rightToLeft = True
    gas = CellRichText("CO", TextBlock(InlineFont(vertAlign="subscript"), "2"))
    sheet.append([gas, "Toll", "Paid"])
    sheet.append(["a", 30, "ü"])
    sheet.append(["b", CellRichText(TextBlock(InlineFont(strike=True), "30"), " 45")])
    sheet["B2"].font, sheet["C2"].font = Font(strike=True), Font(name="Wingdings")
    page = read(saved(book))
    assert (page.text, page.unread) == ("# Sheet\n\n| CO₂ | Toll | Paid\n| a | ~~30~~ | ✓\n| b | ~~30~~ 45", "")
    sheet.conditional_formatting.add("A2:A3", FormulaRule(["B2>1"], font=Font(strike=True)))
    assert "conditional format strikes" in read(saved(book)).unread


def test_an_equation_in_a_sheets_text_box_is_read_once():
    book = openpyxl.Workbook()
    book.active["A1"] = "Side"
    parts = unzipped(saved(book))
    box = "<a:txBody><a:p>{}</a:p></a:txBody>".format
    equation = box(f"<a14:m><m:oMath>{math('rad', deg='3', e='V')}</m:oMath></a14:m>")
    fallback = box("<a:r><a:t>∛V</a:t></a:r>")
    parts["xl/box.xml"] = (
        f"<a:wsDr {SPACES}><mc:Choice>{equation}</mc:Choice><mc:Fallback>{fallback}</mc:Fallback></a:wsDr>"
    )
    parts["xl/worksheets/_rels/sheet1.xml.rels"] = '<all><one Id="1" Type="a/drawing" Target="../box.xml"/></all>'
    assert read(zipped(parts)).text == "# Sheet\n\n| Side\n\n∛V"


@pytest.mark.parametrize(
    ("stored", "code", "expected"),
    [
        ("1.75", "# ?/?", "1 3/4"),
        ("1.75", "?/?", "7/4"),
        ("-0.5", '# ?/8" in"', "-4/8 in"),
        ("2", "# ??/??", "2"),
        ("0.3125", "#\\ ??/16", "5/16"),
    ],
)
def test_a_fraction_format_is_shown_and_computed_by_its_value(stored, code, expected):
    assert (shown(stored, code), shown(stored, code, exact=True)) == (expected, stored)
