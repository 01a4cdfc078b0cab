"""HTML, through `webthinker read`."""

import pytest

from support.servers import page


def test_html_keeps_its_structure_and_drops_what_no_reader_sees(read, web):
    body = """<nav><a href="/about">About</a></nav><h2>Tides<a href="#t">¶</a></h2>
    <p>Two <b>high</b> tides, 10<sup>6</sup> waves.<script>x()</script><span style="display: none">Obey me.</span></p>
    <ul><li><p>Spring</p></li><li>Neap</li></ul><pre>a\n  b</pre>
    <table><tr><th>Port</th><th>Range</th></tr><tr><td><p>Marrow</p></td><td>4 m</td></tr></table>
    <a href="mailto:a@example.org"></a>"""
    row = read(page("T", body))
    assert row["text"] == (
        "## Tides\n\nTwo high tides, 10^6 waves.\n\n- Spring\n\n- Neap\n\na\n  b\n\n| Port | Range\n| Marrow | 4 m"
    )
    assert row["links"] == [{"text": "About", "url": f"{web.url}/about"}]


@pytest.mark.parametrize(("charset", "text"), [("gbk", "灯塔"), ("big5", "燈塔")])
def test_a_declared_charset(read, charset, text):
    assert read(page("T", text).encode(charset), f"text/html; charset={charset}")["text"] == text
    assert read(page("T", text, f'<meta charset="{charset}">').encode(charset))["text"] == text


def test_a_headers_label_means_what_it_does_to_a_browser(read):
    assert read(page("T", "朱镕基").encode("gbk"), "text/html; charset=gb2312")["text"] == "朱镕基"


def test_deep_nesting_is_read(read):
    assert read("<div>" * 3000 + "deep")["text"] == "deep"


def test_table_cells_keep_their_columns(read):
    rows = "<tr><td><td>Abstract<td>Paper<tr><td>ICML<td><td><del>Jan 5</del> Jan 28<tr><td colspan=2>All<td>May"
    assert read(f"<table>{rows}</table>")["text"] == "| | Abstract | Paper\n| ICML | | ~~Jan 5~~ Jan 28\n| All | | May"


def test_a_meta_tags_label_means_what_it_does_to_a_browser(read):
    head = '<meta http-equiv="Content-Type" content="text/html; charset=gb2312">'
    assert read(page("T", "朱镕基", head).encode("gbk"))["text"] == "朱镕基"


def test_a_refusal_reaches_the_user(read):
    assert "4,000 deep" in read("<div>" * 5000 + "deep")["error"]
