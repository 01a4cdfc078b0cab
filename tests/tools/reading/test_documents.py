"""Telling formats apart; text, CSV and JSON; refusals and limits."""

import csv
import gzip
import json
import os
import random
import subprocess
import sys
from io import StringIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.binary_files import compound
from support.files import paragraph, pdf, pdf_of, word, zipped
from webthinker.core.errors import ActionError
from webthinker.tools.reading import limits
from webthinker.tools.reading.documents import read_document, read_file
from webthinker.tools.reading.isolation import isolated

CSV = 'Port,Fee,Note\nMálaga,4.50,"Calm, deep"\nMarrow,,Fog\nTarnau,7,Ice\n'
TABLE = "| Port | Fee | Note\n| Málaga | 4.50 | Calm, deep\n| Marrow | | Fog\n| Tarnau | 7 | Ice"


def read(data, name="file", content_type=""):
    return read_document(data.encode() if isinstance(data, str) else data, f"https://example.org/{name}", content_type)


@pytest.mark.parametrize(
    ("name", "content_type"),
    [("a", ""), ("a.pdf", "application/pdf"), ("a.html", "text/html"), ("a.csv", "text/csv"), ("a.png", "image/png")],
)
@pytest.mark.parametrize(
    ("data", "text"),
    [
        (pdf("Otters."), "Otters."),
        (word(paragraph("Otters.")), "Otters."),
        ("\ufeff<!-- saved -->\n<!DOCTYPE html><p>Otters.", "Otters."),
        ('{"html": "<b>Otters</b>"}', "- html: <b>Otters</b>"),
        (CSV, TABLE),
        ("BMW and MZ make motorcycles.\nA PDF begins with %PDF-1.4 as a rule.", None),
    ],
    ids=["pdf", "word", "html", "json", "csv", "text"],
)
def test_content_beats_name_and_type(data, text, name, content_type):
    assert read(data, name, content_type).text == (text or data)


@given(st.text(st.characters(categories=["L", "N", "S"]), min_size=1, max_size=30))
def test_valid_utf8_is_never_taken_for_another_encoding(text):
    assert read(f"A {text}").text == f"A {text}"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("The café’s crème brûlée costs €4.", "cp1252"),
        ("灯塔建于一八七四年，是港口最古老的建筑。", "gbk"),
        ("Otters.", "utf-16"),
    ],
)
def test_other_encodings(text, encoding):
    assert read(text.encode(encoding)).text == text


@pytest.mark.parametrize(
    "text",
    [
        "Dear Ann,\nHello, again\nYes, we came\nNo, they left\nBye, now",
        "| Port | Fee |\n|---|---|\n| A | 1 |\n| B | 2 |\n| C | 3 |",
        "int a;\nint b;\nint c;\nint d;",
        "[1] Valk, Tides\n[2] Kolt, Ice",
        '{"cut": [1, 2',
    ],
)
def test_text_that_is_no_table_or_json_stays_as_written(text):
    assert read(text).text == text


@given(
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    above=st.sampled_from([[], [["Fees in 2024"]], [["Fees", "", ""], [], ["In crowns", "", ""]]]),
    gap=st.sampled_from([[], [[]], [["", "", ""]]]),
    margin=st.sampled_from([[], [""]]),
    declared=st.booleans(),
    name=st.sampled_from(["a.csv", "a"]),
)
def test_a_table_however_it_was_saved(separator, quoting, line_end, encoding, above, gap, margin, declared, name):
    header, *rows = ([*margin, *row, *margin] for row in csv.reader(StringIO(CSV)))
    file = StringIO()
    file.write(f"sep={separator}{line_end}" * declared)
    writer = csv.writer(file, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([*above, header, *gap, *rows, *gap])
    page = read(file.getvalue().encode(encoding), name)
    assert page.text == TABLE
    assert all(row[0] in page.title for row in above if row)


def test_decimal_commas_line_breaks_and_bars_stay_in_their_cells():
    assert read("a;b\n1,5;2,5\n3,5;4,5\n", "a.csv").text == "| a | b\n| 1,5 | 2,5\n| 3,5 | 4,5"
    assert read(',b\n"x\ny",p|\n', "a.csv").text == "| | b\n| x y | p\\|"


def test_a_stray_nul_does_not_make_a_text_binary():
    assert read("Otters\0 swim.").text == "Otters swim."


def test_a_stray_quote_swallows_no_rows():
    assert read('a,b\n1,2\n"3,4\n5,6\n7,"8"', "a.csv").text == '| a | b\n| 1 | 2\n| "3 | 4\n| 5 | 6\n| 7 | 8'


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    ("written", "cell"),
    [
        ('"Old" Harbour', '"Old" Harbour'),
        ('"Calm, ""deep""" ', 'Calm, "deep"'),
        ('"Calm, deep" bay', '"Calm, deep" bay'),
        ('"' + "fog\n" * 60_000 + '"', " ".join(["fog"] * 60_000)),
    ],
    ids=["quoted word", "space after", "words after", "long"],
)
def test_an_odd_cell_costs_nothing_else(separator, written, cell):
    text = f'Note@Fee\n{written}@4\n"Two\nlines"@5\nIce@6\n'.replace("@", separator)
    assert read(text, "a.csv").text == f"| Note | Fee\n| {cell} | 4\n| Two lines | 5\n| Ice | 6"


def test_a_separator_inside_quotes_is_not_the_tables():
    assert read('"a","b;c"\n"d","e;f"\n', "a.csv").text == "| a | b;c\n| d | e;f"


@pytest.mark.parametrize(
    ("text", "title", "date", "kept"),
    [
        (
            "---\ntitle: 'Plan'\ndate: 2024-03-03\nowner: Odile\n---\nBuild.",
            "Plan",
            "2024-03-03",
            "owner: Odile\n\nBuild.",
        ),
        ("---\ndate: March 3, 2024\n---\n# Pier", "Pier", "2024-03-03", "date: March 3, 2024\n\n# Pier"),
        ("---\ntitle: >\n  Long plan\n---\nBuild.", "file", "", "title: >\n  Long plan\n\nBuild."),
        ("---\nIt costs 4 million.\n\ndate: 2020\n---\nAppendix.", "file", "", None),
    ],
)
def test_front_matter_loses_nothing(text, title, date, kept):
    page = read(text)
    assert (page.title, page.date, page.text) == (title, date, kept or text)


@pytest.mark.parametrize(
    ("written", "date"),
    [
        ("2024-03-03T09:00:00+01:00", "2024-03-03"),
        ("May 2024", "2024-05"),
        ("2024年3月4日", "2024-03-04"),
        ("25.12.2024", "2024-12-25"),
        ("03/04/2024", "2024"),
        ("2024-13-45", ""),
        ("3 March", ""),
        ("yesterday", ""),
        ("{{ date }}", ""),
    ],
)
def test_a_date_is_iso_or_empty(written, date):
    assert read(f"---\ndate: {written}\n---\nBuild.").date == date


def test_json_keeps_keys_and_numbers_as_written():
    text = '{"port": {"fee": 1.10, "fee": 1e400, "open": null, "tags": ["a", "b, c"], "n": "\\ud800"}, "boats": [%s]}'
    records = ['{"id": 12345678901234567890, "size": {"m": 4}}', '{"size": {"m": 5.0}, "id": 2}']
    table = "| id | size.m\n| 12345678901234567890 | 4\n| 2 | 5.0"
    assert read(text % ", ".join(records)).text.split("\n\n") == [
        '- port.fee: 1.10\n- port.fee: 1e400\n- port.open: null\n- port.tags: [a, "b, c"]\n- port.n: \ufffd',
        "boats:",
        table,
    ]
    assert read("\r\n".join(records) + "\r\n\r\n").text == table


def leaves(value):
    if isinstance(value, dict | list):
        yield from value if isinstance(value, dict) else ()
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value if isinstance(value, str) else json.dumps(value)


keys = st.text("abcxyz灯", min_size=1, max_size=4)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | keys,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=4),
)


@settings(max_examples=50)
@given(st.lists(st.dictionaries(keys, values, min_size=1), min_size=1, max_size=3))
def test_json_loses_no_key_or_value(value):
    text = read(json.dumps(value)).text
    assert '":' not in text
    assert all(leaf in text for leaf in leaves(value))


REFUSALS = {
    "is empty": lambda: b"",
    "has no text": lambda: " \n",
    "PDF is damaged": lambda: pdf("Otters.")[:200],
    "the file is damaged": lambda: word(paragraph("Otters."))[:-30],
    "needs a password": lambda: compound({"EncryptedPackage": b"x"}),
    "ZIP archive; unpack it": lambda: zipped({"a.txt": "Otters."}),
    "gz archive; unpack it": lambda: gzip.compress(CSV.encode(), mtime=0),
    "binary data": lambda: random.Random(1).randbytes(4000),
    "JSON is nested more than 200": lambda: "[" * 300 + "]" * 300,
    "nested more than 200 levels": lambda: '{"a":' * 100_000,
    "more than 5,000,000 values": lambda: "[" + "0," * 5_000_000 + "0]",
    "longer than 50,000,000": lambda: json.dumps({"k" * 100_000: dict.fromkeys(range(1000), 0)}),
    "XML is nested": lambda: word("<w:sdt>" * 3000 + "</w:sdt>" * 3000),
    "more than 50,000 parts": lambda: zipped(dict.fromkeys(map(str, range(50_001)), "")),
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_refusals(reason):
    with pytest.raises(ActionError, match=reason):
        read(REFUSALS[reason]())


def test_a_zip_bomb_is_refused_by_its_declared_size_and_cannot_lie_about_it():
    data = word(paragraph("Otters." * 1000))
    size_at = data.rindex(b"word/document.xml", 0, data.rindex(b"word/_rels")) - 22
    for size, reason in [(2**31, "unpacks to more than 400 MB"), (100, "damaged")]:
        with pytest.raises(ActionError, match=reason):
            read(data[:size_at] + size.to_bytes(4, "little") + data[size_at + 4 :])


def test_an_oversized_file(tmp_path):
    with (tmp_path / "big.pdf").open("wb") as file:
        file.write(b"%PDF-1.4\n")
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(ActionError, match="larger than 200 MB"):
        read_file(tmp_path / "big.pdf")


def test_a_small_pdf_that_needs_much_memory_is_stopped_and_the_next_is_read(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMORY_BYTES", 250_000_000)
    with pytest.raises(ActionError, match="250 MB of memory"):
        read(pdf_of("0 0 9 9 re f\n" * 3_000_000))
    assert read(pdf("Otters.")).text == "Otters."


def test_a_reader_that_crashes_or_never_ends_costs_one_document(monkeypatch):
    with pytest.raises(ActionError, match="crash"):
        isolated(os._exit, 1)
    monkeypatch.setattr(limits, "MAX_CPU_SECONDS", 0.5)
    with pytest.raises(ActionError, match=r"over 0\.5 s"):
        isolated(sum, range(10**15))


def test_reading_text_loads_no_heavy_library():
    code = "import sys; from webthinker.tools.reading.documents import *; read_document(b'a', ''); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pypdfium2", "openpyxl", "lxml", "PIL"}.intersection(loaded)
