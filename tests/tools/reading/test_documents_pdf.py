"""PDFs, and the pictures made for a vision model."""

import textwrap
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from support.files import SCAN, pdf, pdf_of, png, saved, written
from webthinker.core.errors import ActionError, OnlyAPicture
from webthinker.core.evidence import Link
from webthinker.tools.reading.documents import read_document
from webthinker.tools.reading.pictures import picture_of

URL = "https://example.org/paper"
PROSE = " ".join(f"the tide of day {day} rose over the old pier" for day in range(24))


def read(data):
    return read_document(data, URL)


def columns(count):
    """Drawing orders for the lines of PROSE, in reading order."""
    lines = textwrap.wrap(PROSE, 78 // count)
    height = -(-len(lines) // count)
    step = (78 // count) * 6 + 12
    return [
        written(line, 60 + step * (n // height), 700 - 12 * (n % height), "Courier") for n, line in enumerate(lines)
    ]


@pytest.mark.parametrize("count", [2, 3])
@settings(max_examples=15)
@given(data=st.data())
def test_columns_are_read_in_order_however_they_were_written(count, data):
    title = written("A title that runs across all the columns of the page", 150, 740, "Courier")
    lines = data.draw(st.permutations([title, *columns(count)]))
    text = read(pdf_of("".join(lines))).text
    assert " ".join(text.split()) == f"A title that runs across all the columns of the page {PROSE}"


def test_columns_written_row_by_row():
    by_row = sorted(columns(2), key=lambda line: -int(line.split()[5]))
    assert " ".join(read(pdf_of("".join(by_row))).text.split()) == PROSE


def test_a_table_of_two_wide_columns_is_read_by_rows():
    rows = [(f"Harbour number {n} of the north", f"Closed to ferries in week {n} now") for n in range(8)]
    cells = (written(a, 60, 700 - 12 * n) + written(b, 300, 700 - 12 * n) for n, (a, b) in enumerate(rows))
    assert read(pdf_of("".join(cells))).text.split("\n") == [f"| {a} | {b}" for a, b in rows]


def test_scans_and_figures_are_listed_and_pages_keep_their_numbers():
    chart = written("Prices rose.") + written("Figure 2: Prices by year", y=400)
    page = read(pdf_of(written("First."), "", SCAN, SCAN + written("4"), SCAN, chart))
    assert page.unread == "pages 3 to 5 are scans, which only the `ocr` extra can read"
    assert [page.page_at(page.text.index(word)) for word in ("First", "Prices")] == [1, 6]
    assert page.figures[0][:2] == ("Page 3 (a scan)", f"{URL}#page=3")
    assert page.figures[3:] == (Link("Figure 2: Prices by year", f"{URL}#page=6", page.text.index("Figure")),)


def test_a_scan_with_recognised_text_is_read():
    page = read(pdf_of(SCAN + "".join(columns(1))))
    assert (" ".join(page.text.split()), page.unread) == (PROSE, "")


@pytest.mark.parametrize("data", [png(), pdf_of(SCAN), pdf_of(*[SCAN + written("Scanned with an app")] * 2)], ids=len)
def test_what_only_a_vision_model_could_read(data):
    with pytest.raises(OnlyAPicture):
        read(data)


def test_links_bookmarks_and_filled_fields():
    link = "<< /Subtype /Link /Rect [71 688 122 700] /A << /S /URI /URI (https://example.org/tides) >> >>"
    content = written("2 Methods") + written("Tide tables", y=690) + written("are here", 125, 690)
    outline = "/Outlines << /First << /Title (Methods) /Dest [5 0 R /Fit] >> >>"
    field = "<< /Subtype /Widget /FT /Tx /T (Port) /V (Marrow) /Rect [0 0 90 20] >>"
    page = read(pdf_of(content, page_entries=f"/Annots [{link} {field}]", catalog=f"{outline} /AcroForm << >>"))
    assert page.text == "# 2 Methods\nTide tables are here\n- Port: Marrow"
    assert page.links == (Link("Tide tables", "https://example.org/tides", page.text.index("Tide")),)


def test_a_password_is_named():
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >> /ID [<00> <00>]"
    with pytest.raises(ActionError, match="needs a password"):
        read(pdf_of(written("Secret"), trailer=lock))


def test_many_threads_each_get_their_own_document():
    words = [f"Document {number}" for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        assert [page.text for page in pool.map(read, map(pdf, words))] == words


def picture(data, page=None):
    return Image.open(BytesIO(picture_of(data, page)))


def test_a_page_as_a_picture():
    data = pdf_of(written("Text"), SCAN)
    assert picture(data).getpixel((600, 800)) == (255, 255, 255)
    assert (picture(data, 2).getpixel((600, 800)), picture(data, 2).height) == ((0, 0, 255), 1600)
    with pytest.raises(ActionError, match="it has 2 pages"):
        picture(data, 3)


def test_a_photograph_is_turned_upright_shrunk_and_stripped_of_its_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "A camera"
    result = picture(saved(Image.new("RGB", (4000, 2000)), "JPEG", exif=exif))
    assert (result.size, dict(result.getexif())) == ((800, 1600), {})


@pytest.mark.parametrize(
    ("image", "colour"), [(Image.new("RGBA", (9, 9)), (255,) * 3), (Image.new("I;16", (9, 9), 0x8000), (128,) * 3)]
)
def test_transparency_is_white_and_deep_grey_stays_grey(image, colour):
    assert picture(saved(image, "PNG")).getpixel((4, 4)) == colour


@pytest.mark.parametrize(
    ("data", "reason"),
    [(png((300, 300))[:-90], "damaged"), (b"Words", "neither"), (saved(Image.new("1", (9000, 9000)), "PNG"), "limit")],
    ids=["cut", "text", "huge"],
)
def test_what_cannot_be_made_a_picture(data, reason):
    with pytest.raises(ActionError, match=reason):
        picture_of(data, None)


@pytest.mark.parametrize(
    ("lines", "date"),
    [
        (["Annual report"], ""),
        (["For the year ended", "December 31, 2018"], ""),
        (["Received: 2 May 2018", "Published online: 7 February 2019"], "2019-02-07"),
        (["Published 7 February 2019", "Published 9 May 2020"], ""),
    ],
)
def test_a_pdf_is_dated_by_its_own_words_and_not_by_its_making(lines, date):
    drawn = "".join(written(line, y=720 - 40 * place) for place, line in enumerate(lines))
    data = pdf_of(drawn)
    assert b"/CreationDate (D:2023" in data
    assert read(data).date == date
