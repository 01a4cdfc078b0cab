"""A PDF is read as a person sees it: scripts, formulas, signs, struck words, and text that runs another way."""

import re
from io import BytesIO

import pypdfium2
import pytest
import typst
from hypothesis import given, settings
from hypothesis import strategies as st

from support.browser import chromium
from support.files import pdf_of, written
from webthinker.tools.reading.documents import read_document

PORTS = "<tr><td>Kiel<td>12<td>340<tr><td>Oslo<td>7<td>120<tr><td>Riga<td>8<td>125</table>"
PORT_ROWS = "| Kiel | 12 | 340 | Oslo | 7 | 120 | Riga | 8 | 125"
ARABIC = "افتتح الميناء في عام 1987 (تقريبا) بنسبة 12.5% لنظام Windows 11 بين 10-20 سفينة، لا غير."
HEBREW = "הנמל נפתח בשנת 1987 (בערך), ב-15% יותר מ-Haifa Port."
DAYS = " ".join(f"ביום {day} עלה הים מעל המזח הישן" for day in range(1, 25))
MATRIX = (
    "<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr>"
    "<mtr><mtd><mn>3</mn></mtd><mtd><mn>4</mn></mtd></mtr></mtable>"
)
COLUMN = "新港口於一九八七年啟用，每月接待三百五十艘船。"
ENGLISH = "This sentence is here so that most of the letters on the page are Latin ones. " * 3
BAR = "<span style='text-decoration: overline'>{}</span>".format
# A web page, and the text of the PDF that Chromium prints of it.
PRINTED = {
    "scripts": (
        "It holds 10<sup>6</sup> l of H<sub>2</sub>O at 2<sup>n+1</sup> V<sub>max</sub> on the 3<sup>rd</sup> day.",
        "It holds 10^6 l of H₂O at 2^(n+1) V_max on the 3rd day.",
    ),
    "notes": (
        "<p>Sales were 1,250<sup>3</sup> and rose.<sup>12</sup> 45 shops opened.<p><sup>3</sup>1,400 before.",
        "Sales were 1,250^3 and rose.^12 45 shops opened. ^3 1,400 before.",
    ),
    "slashed fraction": ("Add 1<sup>3</sup>/<sub>4</sub> cups.", "Add 1 3/4 cups."),
    "stacked fraction": (
        "It is <math><mfrac><mn>3</mn><mn>4</mn></mfrac></math> full "
        "at <math><mroot><mi>V</mi><mn>3</mn></mroot></math>.",
        "It is 3/4 full at ∛V.",
    ),
    "strikes": (
        "The toll is <s>30</s>45, <del>free on Sundays</del>, <u>paid</u> at <a href='#x'>the gate</a>.",
        "The toll is ~~30~~ 45, ~~free on Sundays~~, paid at the gate.",
    ),
    "rules of a table": (
        "<table border=1><tr><th>Item<th>Old<th>New<tr><td rowspan=2>Car<td><s>30</s><td>45<tr><td>10<td>12</table>",
        "| Item | Old | New | Car | ~~30~~ | 45 | | 10 | 12",
    ),
    "arabic": (f"<p dir=rtl>{ARABIC}", ARABIC),
    "brackets in arabic": (
        "<p dir=rtl>انخفض السعر (بنسبة 15%) في الربع ( الأول ) فقط",
        "انخفض السعر (بنسبة 15%) في الربع ( الأول ) فقط",
    ),
    "matrix without brackets": (f"<math display=block><mi>B</mi><mo>=</mo>{MATRIX}</math>", "B = [1, 2; 3, 4]"),
    "determinant": (f"<math display=block><mo>∣</mo>{MATRIX}<mo>∣</mo></math>", "∣[1, 2; 3, 4]∣"),
    "accent in a formula": ("Say <math><mover><mi>x</mi><mo>‾</mo></mover></math> now.", "Say x\u0304 now."),
    "hebrew": (f"<p dir=rtl>{HEBREW}", HEBREW),
    "persian": ("<p dir=rtl>در سال ۱۴۰۲ «گزارش» پژوهش رسید.", "در سال ۱۴۰۲ «گزارش» پژوهش رسید."),
    "vowel points": ("<p dir=rtl>ذَهَبَ الوَلَدُ إِلَى المَدْرَسَةِ", "ذَهَبَ الوَلَدُ إِلَى المَدْرَسَةِ"),
    "presentation forms": ("<p dir=rtl>ﺍﻟﺴﻼﻡ ﻋﻠﻴﻜﻢ", "السلام عليكم"),
    "quoted hebrew": (f"<p dir=rtl>{HEBREW}<p>Say שלום עולם to me.", f"{HEBREW} Say שלום עולם to me."),
    "table from the right": (
        "<table border=1 dir=rtl><tr><th>المدينة<th>السكان<th>السنة<tr><td>دبي<td>3,300<td>2021"
        "<tr><td>عمان<td>-4.5<td>2022<tr><td>مسقط<td>9<td>2020</table>",
        "| المدينة | السكان | السنة | دبي | 3,300 | 2021 | عمان | -4.5 | 2022 | مسقط | 9 | 2020",
    ),
    "table from the right on an english page": (
        f"<p>{ENGLISH}<table dir=rtl cellpadding=6><tr><th><th>2022<th>2023<tr><td>הכנסות<td>1,200<td>1,350"
        "<tr><td>רווח נקי<td>45<td>70</table>",
        f"{ENGLISH}| | 2022 | 2023 | הכנסות | 1,200 | 1,350 | רווח נקי | 45 | 70",
    ),
    "the same with cells of two lines": (
        f"<p>{ENGLISH}<table dir=rtl border=1><tr><th>المدينة<th>عدد<br>السكان<th>السنة"
        "<tr><td>مدينة<br>دبي<td>3,300<td>2021<tr><td>عمان<td>45<td>2022</table>",
        f"{ENGLISH}| المدينة | عدد السكان | السنة | مدينة دبي | 3,300 | 2021 | عمان | 45 | 2022",
    ),
    "glossary": (
        f"<p>{ENGLISH}<table border=1><tr><th>Word<th>عربي<tr><td>book<td>كتاب<tr><td>door<td>باب</table>",
        f"{ENGLISH}| Word | عربي | book | كتاب | door | باب",
    ),
    "english table on a hebrew page": (
        f"<p dir=rtl>{DAYS}<table border=1><tr><th>Port<th>Ships<th>Tons{PORTS}",
        f"{DAYS} | Port | Ships | Tons {PORT_ROWS}",
    ),
    "ruby": (
        "私は<ruby>東京<rt>とうきょう</rt></ruby>で<ruby>承<rt>うけたまわ</rt></ruby>る。<p>我爱<ruby>装<rt>zhuāng</rt></ruby>修。",
        "私は東京で承る。 我爱装修。 とうきょう うけたまわ zhuāng",
    ),
    "bars": (
        f"So 1.2{BAR(34)}, {BAR('AB')}, {BAR('fancy')} and √{BAR('x+1')}+2.<p><u>12.50</u><br>14.25",
        "So 1.23\u03044\u0304, (AB)\u0304, fancy and √(x+1)+2. 12.50 14.25",
    ),
    "watermark": (
        "<div style='position: absolute; top: 20px; left: 0; rotate: -45deg'>Preliminary</div>"
        f"<table cellpadding=8 style='position: relative'><tr><th>Port<th>Ships<th>Tons{PORTS}",
        f"Preliminary | Port | Ships | Tons {PORT_ROWS}",
    ),
    "mirrored": ("<p style='scale: -1 1; width: 20em'>Mirrored text 123", "Mirrored text 123"),
    "columns from the right": (f"<div dir=rtl style='columns: 2; text-align: justify'>{DAYS}", DAYS),
    "turned headers": (
        "<table border=1><tr><th>Port<th style='writing-mode: vertical-rl; rotate: 180deg'>Ships a day"
        f"<th><div style='rotate: -45deg; margin: 30px 0'>Cargo tons</div>{PORTS}",
        f"| Port | Ships a day | Cargo tons {PORT_ROWS}",
    ),
    "upside down": (
        "<p>How many litres does the tank hold?<p style='rotate: 180deg; width: 9em'>It holds 10<sup>6</sup> litres, "
        "or so.",
        "How many litres does the tank hold? It holds 10^6 litres, or so.",
    ),
    "downward": (
        f"<p style='writing-mode: vertical-rl; height: 14.5em'>{COLUMN}JR線",
        "新港口於一九八七年啟用，每月接待三百五十艘船。JR線",
    ),
}
TYPESET = {
    "Sales were 1,250#footnote[1,400 before.] or #strike[30]45 #underline[euros].": (
        "Sales were 1,250^1 or ~~30~~ 45 euros. ^1 1,400 before."
    ),
    "It is 10#super[6] l of H#sub[2]O, or $3 times 10^(-4)$.": "It is 10^6 l of H₂O, or 3 × 10^−4.",
    "$ S = sum_(i=1)^n x_i^2 $": "S = ∑_(i=1)^n x_i^2",
    "$ x = (-b + sqrt(b^2 - 4a c))/(2a) $": "x = (−b + √(b^2 − 4ac))/(2a)",
    "$ integral_0^oo e^(-x) dif x = 1 $": "∫₀^∞ e^(−x) dx = 1",
    "$ M = mat(1, 2; 3, 4) $": "M = [1, 2; 3, 4]",
    '$ f = cases(1 "if" x > 0, 0 "else") $': "f = [1 if x > 0; 0 else]",
    "So $hat(y)$ and $arrow(v)$ and $dot(x)$ at $90^compose$ end.": "So ŷ and v\u20d7 and ẋ at 90° end.",
    "Of $attach(U, tl: 235, bl: 92)$ and $a_1^2 B$ here.": "Of ₉₂^235 U and a₁^2 B here.",
    "So $0.overline(36)$ and $overline(x + y)$ here.": "So 0.3\u03046\u0304 and (x + y)\u0304 here.",
    "$ 22/7 $": "22/7",
    "So $2 1/2$ and $binom(n, k)$ and $overline(y)$ here.": "So 2 1/2 and (n choose k) and ȳ here.",
}


def page_of(data):
    return read_document(data, "https://example.org/paper")


def text_of(data):
    return " ".join(page_of(data).text.split())


@pytest.fixture(scope="module")
def printed():
    files = {}
    with chromium() as browser:
        tab = browser.new_page()
        for name, (body, _) in PRINTED.items():
            tab.set_content(f"<!doctype html><meta charset=utf-8>{body}")
            files[name] = tab.pdf()
    return files


def test_pages_that_chromium_printed(printed):
    texts = {name: text_of(data) for name, data in printed.items()}
    texts["downward"] = texts["downward"].replace(" ", "")  # Where gaps fall depends on the system's Chinese font.
    assert texts == {name: expected for name, (_, expected) in PRINTED.items()}


def test_a_rotated_page_reads_the_same(printed):
    for degrees, name in [(90, "arabic"), (180, "scripts"), (270, "rules of a table"), (90, "turned headers")]:
        document = pypdfium2.PdfDocument(printed[name])
        document[0].set_rotation(degrees)
        document.save(saved := BytesIO())
        assert text_of(saved.getvalue()) == PRINTED[name][1]


@pytest.mark.parametrize("source", TYPESET)
def test_pages_that_typst_set(source):
    assert text_of(typst.compile(source.encode(), ignore_system_fonts=True)) == TYPESET[source]


def in_font(name, codes, entries=""):
    """A page with some characters in a font of its own, between two words."""
    font = f"/Own << /Type /Font /Subtype /Type1 /BaseFont /{name} {entries} >>"
    fonts = f"/Resources << /Font << {font} /Helvetica << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    content = f"BT /Helvetica 10 Tf 72 720 Td (Dose ) Tj /Own 10 Tf ({codes}) Tj /Helvetica 10 Tf ( daily) Tj ET"
    return pdf_of(content, page_entries=fonts)


def named(code, glyphs):
    return f"/Encoding << /Differences [{code} {glyphs}] >> /FirstChar {code} /LastChar {code + 1} /Widths [600 600]"


@pytest.mark.parametrize(
    ("font", "codes", "entries", "expected"),
    [
        ("Symbol", "m\\263", "", "μ≥"),
        ("Wingdings", "x", named(120, "/x"), "☒"),
        ("SymbolMT", "mn", named(109, "/uniF06D /plus"), "μ+"),
        ("CMEX10", "XY", named(88, "/summationdisplay /bracketleft"), "∑["),
    ],
)
def test_signs_in_special_fonts(font, codes, entries, expected):
    assert text_of(in_font(font, codes, entries)).replace("µ", "μ") == f"Dose {expected} daily"


def test_a_sign_that_no_font_names_is_marked_and_named_as_unread():
    page = page_of(in_font("Odd", "\\003\\004", named(3, "/g3 /five")))
    assert page.text == "Dose [symbol]5 daily"
    assert page.unread == "page 1 has signs that no font names, marked [symbol]"


def test_an_accent_that_is_drawn_over_its_letter_joins_it():
    assert text_of(pdf_of("BT /Helvetica 10 Tf 72 720 Td [(F) -110 (\\310) 445 (ahre)] TJ ET")) == "Fähre"


def test_a_cluster_that_is_drawn_as_several_glyphs_is_read_once():
    def glyph(x):
        return written("o", x)

    def stated(text, *places):
        return f"/Span << /ActualText <FEFF{text.encode('utf-16-be').hex()}> >> BDC {''.join(map(glyph, places))} EMC "

    assert text_of(pdf_of(stated("कि", 72, 77) + stated("ता", 83, 88) + stated("है", 100))) == "किता है"


@pytest.mark.parametrize(
    ("drawing", "entries", "expected"),
    [
        ("72 723 12 0.5 re f", "", "~~30~~"),
        (
            "",
            "/Annots [<< /Subtype /StrikeOut /Rect [72 718 84 728] /QuadPoints [72 728 84 728 72 718 84 718] >>]",
            "~~30~~",
        ),
        ("72 718.5 12 0.5 re f", "", "30"),
        ("20 723 500 0.5 re f", "", "30"),
    ],
    ids=["line", "annotation", "underline", "grid"],
)
def test_which_lines_strike_text_out(drawing, entries, expected):
    assert text_of(pdf_of(f"{drawing} {written('30')}", page_entries=entries)) == expected


def test_a_line_strikes_no_text_that_is_clipped_from_view():
    assert "~~" not in text_of(pdf_of(f"72 723 12 0.5 re f q 72 750 100 1 re W n {written('30')} Q"))
    assert "~~" in text_of(pdf_of(f"72 723 12 0.5 re f q 72 700 100 50 re W n {written('30')} Q"))


def test_a_matrix_between_brackets_in_a_large_narrow_font():
    def bracket(sign, x):
        return f"BT /Helvetica 26 Tf 0.4 0 0 1 {x} 714 Tm (\\{sign}) Tj ET "

    cells = written("1", 94, 726) + written("2", 110, 726) + written("3", 94, 713) + written("4", 110, 713)
    assert text_of(pdf_of(written("A =") + bracket("(", 90) + cells + bracket(")", 117))) == "A = [1, 2; 3, 4]"


def test_a_letter_that_is_drawn_late_fills_its_gap_but_a_close_cell_stays_apart():
    late = written("Vi") + written("t", 87) + written("Next", y=700) + written("e", 81, font="Courier")
    assert text_of(pdf_of(late)) == "Viet Next"
    cells = written("Cash") + written("held", y=708) + written("Net", 96.2) + written("sum", 96.2, 708)
    assert "CashNet" not in text_of(pdf_of(cells))


def test_a_cell_with_a_script_that_is_drawn_after_its_sheet_returns_to_its_row():
    rows = [("Item", "Area", "Price"), ("Flat", "", "300"), ("Shed", "5", "12"), ("Barn", "7", "19")]
    sheet = "".join(
        written(cell, 72 + 60 * column, 720 - 14 * row)
        for row, cells in enumerate(rows)
        for column, cell in enumerate(cells)
    )
    late = written("10", 132, 706) + "BT /Helvetica 6 Tf 143.2 710 Td (2) Tj ET"
    assert "| Flat | 10^2 | 300 |" in text_of(pdf_of(sheet + late))


def test_a_sum_under_a_rule_is_no_fraction():
    rows = written("Fees") + written("120", 300) + written("Total", y=706) + written("450", 300, 706)
    assert "/" not in text_of(pdf_of(f"{rows} 300 716.5 17 0.5 re f"))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(0, 60), st.integers(0, 30), st.sampled_from([5, 7, 10]), st.integers(0, 3)), max_size=9
    ),
    st.lists(st.tuples(st.integers(0, 60), st.integers(0, 30), st.integers(2, 30)), max_size=3),
)
def test_no_letter_is_lost_or_doubled_wherever_it_stands(glyphs, rules):
    turns = ["1 0 0 1", "0 1 -1 0", "-1 0 0 -1", "0.7 0.7 -0.7 0.7"]
    letters = "ABCDEFGHK"[: len(glyphs)]
    content = written("start", y=100)
    for letter, (x, y, size, turn) in zip(letters, glyphs, strict=True):
        content += f"BT /Helvetica {size} Tf {turns[turn]} {100 + x} {500 + y} Tm ({letter}) Tj ET\n"
    content += "".join(f"{100 + x} {500 + y} {width} 0.5 re f\n" for x, y, width in rules)
    assert sorted(re.findall("[A-Z]", text_of(pdf_of(content)))) == list(letters)
