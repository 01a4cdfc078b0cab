"""Where a quote is marked. In the PDFs, the quote alone is printed in red, so the drawn page shows who is right."""

import re
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from support.files import pdf_of, written
from webthinker.app.web.evidence import shown
from webthinker.app.web.evidence.highlights import Box, highlight
from webthinker.app.web.evidence.live_link import live_link
from webthinker.app.web.evidence.sameness import says_the_same
from webthinker.app.web.evidence.windows import MAX_CHARS, MAX_LINE_CHARS, window
from webthinker.core.evidence import Page, Passage
from webthinker.tools.reading.documents import read_file
from webthinker.tools.reading.recognition import UNSTORED

FARE = "The fare is 4 crowns."
TIDES = "The tide turns twice in every day here."


def red(*content):
    return f"1 0 0 rg {''.join(content)} 0 g\n"


def lines(x, *texts, top=700):
    return "".join(written(text, x, top - 12 * place) for place, text in enumerate(texts))


def table_by_columns(rows, quoted):
    cells = []
    for column in range(len(rows[0])):
        for place, row in enumerate(rows):
            cell = written(row[column], 72 + 120 * column, 700 - 14 * place)
            cells.append(red(cell) if place == quoted else cell)
    return "".join(cells)


REPEATED = lines(72, FARE, TIDES) + red(lines(72, FARE, top=676)) + lines(72, TIDES, FARE, top=664)
FLEET = [("Ferry", "Seats", "Crew"), ("Tern", "2012", "12"), ("Skua", "12", "12"), ("Auk", "12", "2012")]
SIDEWAYS = "q 0 1 -1 0 792 0 cm\n" + lines(72, TIDES, top=500) + red(lines(72, FARE, top=488)) + "Q"
CASES = {
    "the second of three": (pdf_of(REPEATED), FARE, 1),
    **{f"turned by {turn}": (pdf_of(REPEATED, page_entries=f"/Rotate {turn}"), FARE, 1) for turn in (90, 180, 270)},
    "cropped and turned": (pdf_of(REPEATED, page_entries="/CropBox [50 400 400 750] /Rotate 90"), FARE, 1),
    "printed sideways": (pdf_of(SIDEWAYS, page_entries="/Rotate 90"), FARE, 0),
    "over a hyphen": (
        pdf_of(lines(72, TIDES) + red(lines(72, "The keeper of the old light-", "house is paid well.", top=688))),
        "The keeper.*well.",
        0,
    ),
    "from page to page": (
        pdf_of(
            lines(72, TIDES) + red(written("A ferry sails on every morning from", y=80)),
            red(lines(72, "the mouth of the river.")) + lines(72, TIDES, top=688),
        ),
        "A ferry.*river.",
        0,
    ),
    "a power": (
        pdf_of(
            lines(72, TIDES)
            + red("BT /Helvetica 10 Tf 72 688 Td (It holds 10) Tj /Helvetica 7 Tf 4 Ts (6) Tj ")
            + red("/Helvetica 10 Tf 0 Ts ( litres.) Tj ET")
        ),
        r"It holds 10\^6 litres.",
        0,
    ),
    "struck words": (
        pdf_of(lines(72, TIDES) + red(lines(72, "The fare is nine four crowns.", top=688), "122 690.7 19.5 0.6 re f")),
        "The fare is ~~nine~~ four crowns.",
        0,
    ),
}


@pytest.mark.parametrize(("data", "pattern", "occurrence"), CASES.values(), ids=CASES)
def test_the_quote_and_nothing_else_is_marked(tmp_path, data, pattern, occurrence):
    file = tmp_path / "it.pdf"
    file.write_bytes(data)
    page = read_file(file)
    quote = Passage(page, *list(re.finditer(pattern, page.text, re.DOTALL))[occurrence].span())
    assert_only_red_is_marked(quote, file)


BACKWARDS = (
    red(written("house is lit.", y=676)) + lines(72, "A lighthouse is tall.") + red(written("The old light-", y=688))
)
COLUMNS = (
    red(lines(320, "the river."))
    + lines(320, "A ferry sails from the quay.", top=688)
    + lines(72, "It is far to the river.")
    + red(lines(72, "A ferry sails from", top=688))
)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (BACKWARDS, "A lighthouse is tall.\n«The old lighthouse is lit.»"),
        (COLUMNS, "It is far to the river.\n«A ferry sails from the river.»\nA ferry sails from the quay."),
        (
            table_by_columns(FLEET, 2),
            "| Ferry | Seats | Crew\n| Tern | 2012 | 12\n«| Skua | 12 | 12»\n| Auk | 12 | 2012",
        ),
    ],
    ids=[
        "a hyphen between lines that are drawn backwards",
        "from column to column",
        "a table that is drawn column by column",
    ],
)
def test_text_that_was_read_in_another_order_than_it_is_drawn(tmp_path, content, text):
    (tmp_path / "it.pdf").write_bytes(pdf_of(content))
    assert_only_red_is_marked(quote_in(text, page_starts=(0,)), tmp_path / "it.pdf")


def quote_in(text, **fields):
    page = Page("https://example.org/a", "", text.replace("«", "").replace("»", ""), **fields)
    return Passage(page, text.index("«"), text.index("»") - 1)


def assert_only_red_is_marked(quote, file):
    highlights = shown.original(quote, file, UNSTORED)["highlights"]
    assert len(highlights) == len(quote.page.page_starts)
    for number, outlines in highlights.items():
        image = Image.open(BytesIO(shown.page_image(file, number, 1200))).convert("RGB")
        mask = Image.new("1", image.size)
        for outline in outlines:
            ImageDraw.Draw(mask).polygon([(x * image.width, y * image.height) for x, y in outline], fill=1)
        reds, greens, _ = np.asarray(image, int).transpose(2, 0, 1)
        is_marked = np.asarray(mask)
        assert is_marked[reds - greens > 120].mean() > 0.99
        assert not is_marked[reds < 60].any()


def test_a_filled_field_is_marked_in_its_box(tmp_path):
    field = "<< /Type /Annot /Subtype /Widget /FT /Tx /T (Keeper) /V (Odile Brandt) /Rect [153 198 306 396] >>"
    file = tmp_path / "form.pdf"
    file.write_bytes(pdf_of(written(TIDES), page_entries=f"/Annots [{field}]", catalog="/AcroForm << /Fields [] >>"))
    page = read_file(file)
    quote = Passage(page, page.text.index("Keeper: Odile"), len(page.text))
    assert shown.original(quote, file, UNSTORED)["highlights"] == {
        1: [[(0.25, 0.5), (0.5, 0.5), (0.5, 0.75), (0.25, 0.75)]]
    }


def drawn(text, line=0):
    return [Box(character, place, line, place + 1, line + 1) for place, character in enumerate(text)]


def test_words_that_are_not_on_the_page_are_not_marked():
    assert highlight(FARE, 0, len(FARE), drawn(TIDES)) == ([], False)


def test_a_header_that_the_reader_repeats_is_marked_once():
    row = "| Year ended June 2022 | Year ended June 2023 | Year ended June 2024"
    boxes, is_whole = highlight(row, 0, len(row), drawn("Year ended June ") + drawn("2022 2023 2024", 1))
    assert is_whole and "".join(box.text for box in boxes) == "YearendedJune202220232024"


@given(st.lists(st.sampled_from(["tide", "12", "2012", "潮", "ﬁsh", "é", "a"]), min_size=1, max_size=40), st.data())
def test_in_a_page_of_repeats_each_word_is_marked_in_its_own_place(words, data):
    text = " ".join(words)
    chosen = data.draw(st.integers(0, len(words) - 1))
    start = sum(len(word) + 1 for word in words[:chosen])
    [box], _ = highlight(text, start, start + len(words[chosen]), drawn(text))
    assert (box.left, box.text) == (start, words[chosen])


@given(st.text("ab |\\\n#-😀", max_size=60), st.data())
def test_a_window_marks_the_quotes_letters_and_no_others(text, data):
    start = data.draw(st.integers(0, len(text)))
    quote = Passage(Page("", "", text), start, data.draw(st.integers(start, len(text))))
    parts = []
    for block in window(quote, None, None)["blocks"]:
        rows = [*block.get("header", []), *(row["cells"] for row in block.get("rows", []))]
        parts += [block.get("parts", ["", "", ""]), *(cell for row in rows for cell in row)]
    assert re.findall("[ab😀]", "".join(part[1] for part in parts)) == re.findall("[ab😀]", quote.text)


@pytest.mark.parametrize("text", ["word " * 100_000, "A line.\n" * 100_000], ids=["one line", "many lines"])
def test_no_request_gets_a_long_text_whole(text):
    blocks = window(Passage(Page("", "", text), 0, 4), -5, 10**9)["blocks"]
    assert MAX_CHARS / 2 < sum(len("".join(block["parts"])) for block in blocks) <= MAX_CHARS + 2 * MAX_LINE_CHARS


@pytest.mark.parametrize(
    ("text", "directive"),
    [
        ("«A well-lit pier, & a quay.»", "A%20well%2Dlit%20pier%2C%20%26%20a%20quay."),
        ("«It holds 10^6 litres.»", "It%20holds,litres."),
        ("| Ferry | Seats\n«| Tern | fast | 200»", "Tern,200"),
        ("It is free. On Sundays: «It is free.»", "It%20is%20free.%20On%20Sundays%3A-,It%20is%20free."),
    ],
)
def test_the_live_link_names_words_that_a_browser_can_find(text, directive):
    assert live_link(quote_in(text)) == f"https://example.org/a#:~:text={directive}"


READ = "The bud- get is 106 crowns.\nYear ended\n2023 2024\nTern 12 30\nSkua 30 12\nIt is not late."
AS_READ_TODAY = (
    "The budget is 10^6 crowns.\n\n| | Year ended 2023 | Year ended 2024\n| Tern | 12 | 30\n| Skua | 30 | 12\n\n"
    "It is not late."
)


def test_a_newer_reader_does_not_make_a_file_count_as_changed():
    assert says_the_same(Page("", "", READ), Page("", "", AS_READ_TODAY))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Tern | 12", "Tern | 21"),
        ("12 | 30", "30 | 12"),
        ("budget is", "budget is not"),
        ("not ", ""),
        ("Tern", "Rent"),
        ("| Skua", "| Tern | 12 | 30\n| Skua"),
    ],
)
def test_an_edit_does(old, new):
    assert not says_the_same(Page("", "", AS_READ_TODAY), Page("", "", AS_READ_TODAY.replace(old, new)))
