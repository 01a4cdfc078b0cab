"""Reports are exported, and the files read back."""

import base64
import csv
import ctypes
import errno
import hashlib
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import docx
import pypdfium2
import pytest
import typst
from selectolax.lexbor import LexborHTMLParser

from webthinker.app.export import check_output, export
from webthinker.app.export.fonts import can_show
from webthinker.core.errors import UsageError, WebThinkerError
from webthinker.core.state import empty_result

REPORT = r"""# Two ferries

## Summary

The Tern carries **200** people [1]. The Skua is faster [1][3] *(unverified)*. Write `a[1]`, or a\[1\] and \<b>.

| Ferry | Seats |
| --- | --: |
| Tern | 200 [1] |

3. third
   - inner

> Said aloud.

```
b[1]
```

## Sources

- [1] [Norvik ferries](http://example.org/a) (2024-05-17)
- [3] [1](file:///home/me/notes.pdf)
"""
SOURCES = [
    {"id": 1, "url": "http://example.org/a", "title": "Norvik ferries", "date": "2024-05-17"},
    {"id": 3, "url": "file:///home/me/notes.pdf", "title": "1", "date": ""},
]
CHINESE = {
    "zh-Hans": ("# 两艘渡轮\n\n燕鸥号载客二百人[1]。造价很高*（无来源）*而已。\n\n## 来源\n\n- [1] x", "有依据"),
    "zh-Hant": ("# 兩艘渡輪\n\n燕鷗號載客二百人[1]。造價很高*（無來源）*而已。\n\n## 來源\n\n- [1] x", "有依據"),
}
MARKUP = '</style><script>alert(1)</script> "a" &amp; #read("/secret.txt") $x$ @y {{ 7*7 }} ]]> </w:t>'
LAID_OUT = [".html", ".pdf", ".docx"]
needs_fonts = pytest.mark.skipif(not can_show("渡轮😀", typst.Fonts()), reason="No font has Chinese, or none has emoji")


def cite(source, quote, verdict="supported", page=None, claim="A claim."):
    return {"claim": claim, "source": source, "quote": quote, "page": page, "verdict": verdict}


CITATIONS = [
    cite(1, "It takes 200."),
    cite(1, "The Skua is quick.", "uncertain"),
    cite(3, "賊鷗號的航速是船隊中最快的", "unsupported", 4),
    cite(1, "Seats: 200"),
]


@pytest.fixture
def write(tmp_path):
    def exported(suffix, report=REPORT, citations=CITATIONS, sources=SOURCES, question="", **more):
        path = tmp_path / f"報告{suffix}"
        result = empty_result("r1", "done", []) | {"report": report, "citations": citations, "sources": sources}
        export(result | more, path, question)
        return path

    return exported


def webpage(path):
    return LexborHTMLParser(path.read_text("utf-8"))


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def pdf(path):
    return pypdfium2.PdfDocument(path.read_bytes())


def text_of(path):
    """Without white space, which each format lays out in its own way."""
    if path.suffix == ".pdf":
        text = "".join(page.get_textpage().get_text_range() for page in pdf(path))
    elif path.suffix == ".docx":
        text = "".join(docx.Document(path).element.xpath("//w:t/text()"))
    else:
        text = webpage(path).body.text()
    return squeezed(text)


def squeezed(text):
    return "".join(text.split())


def pdf_links(document):
    raw = pypdfium2.raw
    for page in document:
        place, link = ctypes.c_int(0), raw.FPDF_LINK()
        while raw.FPDFLink_Enumerate(page, place, link):
            yield link


def addresses(path):
    if path.suffix == ".html":
        return {link.attrs["href"].split("#")[0] for link in webpage(path).css("a")} - {""}
    if path.suffix == ".docx":
        return {each.target_ref for each in docx.Document(path).part.rels.values() if each.is_external}
    document, found = pdf(path), set()
    for link in pdf_links(document):
        url = ctypes.create_string_buffer(10_000)
        pypdfium2.raw.FPDFAction_GetURIPath(document, pypdfium2.raw.FPDFLink_GetAction(link), url, len(url))
        found.add(url.value.decode())
    return found - {""}


@pytest.mark.parametrize("suffix", [".md", ".MarkDown"])
def test_markdown_is_the_report(write, suffix):
    assert write(suffix).read_bytes() == REPORT.encode()


def test_each_mark_shows_its_own_quote(write):
    page = webpage(write(".HTM"))
    marks = page.css(".citation[tabindex='0']")
    assert [mark.css_first(".quote").text() for mark in marks] == [each["quote"] for each in CITATIONS]
    assert [mark.attrs["class"].split()[1] for mark in marks] == [each["verdict"] for each in CITATIONS]
    assert "Unsupported · page 4" in marks[2].text()
    assert marks[2].css("a")[-1].attrs["href"] == "file:///home/me/notes.pdf#page=4"
    assert {link.attrs["href"] for link in page.css("a[href^='#']")} == {f"#{e.id}" for e in page.css("li[id]")}
    assert page.css("li a")[-1].text() == "1"


def test_a_mark_never_shows_another_sources_quote(write):
    page = webpage(write(".html", "In [2024], one [3], two [1].", [cite(1, "first"), cite(1, "second")]))
    assert [quote.text() for quote in page.css(".card .quote")] == ["second"]
    assert page.css_first("p").text().startswith("In [2024], one [3], two")


def test_the_webpage_stands_alone(write):
    page = webpage(write(".html", "![map](http://example.org/map.png) <img src=x> [1]"))
    style = page.css_first("style").text()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = page.css_first("meta[http-equiv=Content-Security-Policy]").attrs["content"]
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
    assert not page.css("script, link, img, [src], [style]")
    assert "url(" not in style


@pytest.mark.parametrize("suffix", LAID_OUT)
@needs_fonts
def test_text_quotes_and_links_arrive(write, suffix):
    path = write(suffix)
    text = text_of(path)
    for part in ("Write a[1], or a[1] and <b>.", "b[1]", "Said aloud.", "[1.2?] Uncertain The Skua is quick."):
        assert squeezed(part) in text
    assert squeezed("[3.1!] Unsupported · page 4 賊鷗號的航速是船隊中最快的") in text
    assert addresses(path) == {source["url"] for source in SOURCES}


def test_pdf_has_an_outline_page_numbers_and_links_to_its_quotes(write):
    document = pdf(write(".pdf", "# Title\n\nClaim [1].\n\n## Long\n\n" + "Filler.\n\n" * 50, CITATIONS[:1]))
    assert [mark.get_title() for mark in document.get_toc()] == ["Title", "Long", "Quotes"]
    assert document[1].get_textpage().get_text_range().endswith("2 / 2")
    targets = [pypdfium2.raw.FPDFLink_GetDest(document, link) for link in pdf_links(document)]
    assert [pypdfium2.raw.FPDFDest_GetDestPageIndex(document, each) for each in targets if each] == [1, 0]


@needs_fonts
def test_nothing_runs_off_a_pdf_page(write):
    table = "|" + "Displacement [1]|" * 12 + "\n" + "|-" * 12 + "|\n" + ("|" + ("y" * 40 + "|") * 12 + "\n") * 20
    report = f"# {'T' * 90}\n\n{'x' * 300} {'很长的句子，' * 40}\n\n```\n{'z' * 300}\n```\n\n{table}"
    for page in pdf(write(".pdf", report, [cite(1, "W" * 300)] * 12)):
        text = page.get_textpage()
        assert max(text.get_rect(index)[2] for index in range(text.count_rects())) < page.get_width() - 50


def test_word_has_real_structure(write):
    file = docx.Document(write(".docx"))
    styles = {paragraph.text: paragraph.style.name for paragraph in file.paragraphs}
    assert [styles[text] for text in ("Two ferries", "Summary", "b[1]")] == ["Heading 1", "Heading 2", "Code Block"]
    assert [[cell.text for cell in row.cells] for row in file.tables[0].rows] == [
        ["Ferry", "Seats"],
        ["Tern", "200 [1.3]"],
    ]
    assert file.element.xpath("//w:r[w:rPr/w:b]/w:t/text()") == ["200", "Ferry", "Seats"]
    assert file.element.xpath("//w:numPr/w:ilvl/@w:val") == ["0", "1"]
    assert file.part.numbering_part.element.xpath("//w:lvl[w:start/@w:val=3]/w:numFmt/@w:val") == ["decimal"]
    anchors = file.element.xpath("//w:hyperlink/@w:anchor")
    assert len(anchors) == 8
    assert sorted(anchors) == sorted(file.element.xpath("//w:bookmarkStart/@w:name"))


@pytest.fixture
def no_system_fonts(monkeypatch):
    monkeypatch.setattr(typst, "Fonts", partial(typst.Fonts, include_system_fonts=False))


@pytest.mark.parametrize("language", CHINESE)
def test_a_chinese_pdf_is_refused_without_a_chinese_font(write, no_system_fonts, tmp_path, language):
    with pytest.raises(WebThinkerError, match=r"no Chinese font.*apt install.*dnf install.*Windows.*show r1 -o"):
        write(".pdf", CHINESE[language][0], [cite(1, "200")])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("foreign", ["賊鷗號", "สวัสดี", "🦩"])
@pytest.mark.parametrize("place", ["{}", "# {}", "`{}`", "| a |\n| - |\n| {} |", "quote"])
def test_a_pdf_with_boxes_says_so(write, no_system_fonts, caplog, foreign, place):
    quote = foreign if place == "quote" else "200"
    report = "The Tern is the larger of the two ferries [1].\n\n" + place.format(foreign)
    assert "appearasboxes" in text_of(write(".pdf", report, [cite(1, quote)]))
    assert "apt install fonts-noto-cjk" in caplog.text


def test_an_english_pdf_needs_no_system_font(write, no_system_fonts, caplog):
    text = text_of(write(".pdf", "# Ferries\n\n“Skarð” – Ω, я, 3 €\u200b [1].\n\n- `a`", [cite(1, "200")]))
    assert "“Skarð”–Ω,я,3€" in text and "boxes" not in text and not caplog.text


@needs_fonts
def test_one_rare_character_does_not_cost_a_chinese_pdf(write):
    unassigned = "\U0003fffd"
    assert "显示为方框" in text_of(write(".pdf", CHINESE["zh-Hans"][0], [cite(1, unassigned)]))


@needs_fonts
@pytest.mark.parametrize(("language", "locale"), [("zh-Hans", "zh-CN"), ("zh-Hant", "zh-TW")])
def test_chinese(write, language, locale):
    report, verdict = CHINESE[language]
    paths = {suffix: write(suffix, report, CITATIONS[:1]) for suffix in LAID_OUT}
    for path in paths.values():
        text = text_of(path)
        assert report[2:6] in text and verdict in text and "*" not in text
    assert webpage(paths[".html"]).css_first("html").attrs["lang"] == language
    assert "方框" not in text_of(paths[".pdf"])
    styles = docx.Document(paths[".docx"]).styles.element
    assert styles.xpath("w:docDefaults//w:lang/@w:eastAsia") == [locale]
    assert styles.xpath("w:docDefaults//w:rFonts/@w:eastAsia") and not styles.xpath("//@w:eastAsiaTheme")


def test_an_english_report_may_quote_much_chinese(write):
    page = webpage(write(".html", f"# 渡輪\n\n> {'這是最快的渡輪。' * 9} [3]\n\n## Sources\n\n- [3] x", CITATIONS[2:3]))
    assert page.css_first("html").attrs["lang"] == "en"
    assert page.css_first(".quote").attrs["lang"] == "zh-Hant"


@pytest.mark.parametrize("suffix", LAID_OUT)
@needs_fonts
def test_foreign_text_stays_text(write, suffix):
    odd = f"{MARKUP} \x00\x1b\ufffe\uffff😀"
    escaped = "".join(f"\\{char}" if char in "<>&*]#$" else char for char in odd)
    sources = [
        {"id": 1, "url": "javascript:alert(1)", "title": odd, "date": ""},
        {"id": 2, "url": 'http://example.org/"><b>\uffff', "title": "", "date": ""},
    ]
    report = f"# {escaped * 3}\n\nSo [1][2]. [a](javascript:alert(1)) <mailto:a@example.org> &#12;"
    path = write(suffix, report, [cite(1, odd), cite(2, "q")], sources)
    assert text_of(path).count(squeezed(MARKUP + "\ufffd\ufffd😀")) >= 5
    assert addresses(path) == {"http://example.org/%22%3E%3Cb%3E%EF%BF%BD"}


@pytest.mark.parametrize("suffix", LAID_OUT)
def test_odd_markdown_loses_nothing(write, suffix):
    nested = "".join(f"{'  ' * depth}- level{depth}\n" for depth in range(25))
    wide = "|c" * 70 + "|\n" + "|-" * 70 + "|\n"
    report = f"#\n\n-\n\n{nested}\n>\n\n---\n\n0. ```\n   ```\n\n{wide}\n[far](http://example.org/{'a' * 9000})  \nb"
    text = text_of(write(suffix, report + "\n\n[1]: end\n\n## Head [1]", [cite(1, "kept"), cite(1, "")]))
    assert all(part in text for part in ("level24", "farb", ":end", "kept"))


def test_csv_has_a_row_for_each_claim(write):
    path = write(".csv", uncited=["It cost 3 million."])
    table = rows(path)
    assert path.read_bytes().startswith(
        b"\xef\xbb\xbfclaim,quote,source,page,verdict,number,title,partial,reason,formula,path,time,recognised\r\n"
    )
    assert len(table) == 6
    assert table[1][:7] == ["A claim.", "It takes 200.", "http://example.org/a", "", "supported", "1", "Norvik ferries"]
    assert table[3][1:5] == [CITATIONS[2]["quote"], "file:///home/me/notes.pdf", "4", "unsupported"]
    assert table[5] == ["It cost 3 million.", "", "", "", "unsupported", "", "", "", "no source", "", "", "", ""]


def test_no_cell_is_a_formula(write):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "＝1"]
    table = rows(write(".csv", citations=[], uncited=[*formulas, "a;=1", "\x00=1\uffff", "x" * 40_000]))
    assert [row[0] for row in table[1:-1]] == [*(f"'{each}" for each in formulas), "a;'=1", "' =1\ufffd"]
    assert len(table[-1][0]) < 32_767


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("report.txt", "end the name with"),
        ("missing/report.pdf", "folder does not exist"),
        ("old.md/report.pdf", "folder does not exist"),
        ("folder.pdf", "is a folder"),
        ("x" * 300 + ".pdf", "refuses this name"),
        ("a\n\0.pdf", "refuses this name"),
    ],
)
def test_a_bad_output_is_refused(tmp_path, name, cause):
    (tmp_path / "folder.pdf").mkdir()
    (tmp_path / "old.md").touch()
    with pytest.raises(UsageError, match=cause) as refusal:
        check_output(tmp_path / name)
    assert "\n" not in str(refusal.value)
    assert {path.name for path in tmp_path.iterdir()} == {"folder.pdf", "old.md"}


@pytest.mark.parametrize("refused", ["open", "touch"], ids=["file", "folder"])
def test_a_protected_output_is_refused(tmp_path, monkeypatch, refused):
    """Simulated, since modes do not bind root."""

    def deny(*args, **kwargs):
        raise PermissionError(errno.EACCES, "Permission denied")

    (tmp_path / "old.md").touch()
    with monkeypatch.context() as patch, pytest.raises(UsageError, match="permission is denied"):
        patch.setattr(Path, refused, deny)
        check_output(tmp_path / "old.md")


def test_checking_changes_nothing(write, tmp_path):
    old = write(".md")
    changed = old.stat().st_mtime_ns
    check_output(old)
    check_output(tmp_path / "new.PDF")
    assert list(tmp_path.iterdir()) == [old]
    assert (old.read_text("utf-8"), old.stat().st_mtime_ns) == (REPORT, changed)


def test_a_failure_leaves_the_old_file(write, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    old = write(".md")
    with pytest.raises(UsageError, match="no report"):
        write(".md", "")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(WebThinkerError, match="disk is full"):
        write(".md", "New")
    assert list(tmp_path.iterdir()) == [old]
    assert old.read_text("utf-8") == REPORT


def test_a_link_and_a_mode_survive(write, tmp_path):
    real = tmp_path / "real.md"
    real.touch(0o600)
    mode = real.stat().st_mode
    (tmp_path / "報告.md").symlink_to(real)
    assert write(".md").is_symlink()
    assert (real.read_text("utf-8"), real.stat().st_mode) == (REPORT, mode)


def test_heavy_libraries_load_only_when_needed():
    code = "import sys, webthinker.app.export; sys.exit(bool({'typst', 'docx', 'vl_convert'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("suffix", [*LAID_OUT, ".csv"])
def test_a_source_that_was_not_read_in_full_says_so_beside_its_quotes(write, suffix):
    path = write(suffix, sources=[SOURCES[0], SOURCES[1] | {"partial": "pages 3 to 5 are scans"}])
    if suffix == ".csv":
        assert [row[7] for row in rows(path)] == ["partial", "", "", "pages 3 to 5 are scans", ""]
    else:
        assert squeezed("Not read in full: pages 3 to 5 are scans") in text_of(path)


@pytest.mark.parametrize("suffix", LAID_OUT)
def test_products_and_prices_are_not_markup(write, suffix):
    kept = ["2*3*4", "(a+b)*(c+d)*(e+f)", "2**3**2"]
    text = text_of(write(suffix, f"# T\n\n{', '.join(kept)} and \\[2019\\] cost $5 [1] or $6.", CITATIONS[:1]))
    for each in [*kept, "and [2019] cost $5", "or $6.", "It takes 200."]:
        assert squeezed(each) in text
