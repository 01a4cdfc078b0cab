"""Fetching and reading, through `webthinker read`."""

import gzip

import pytest

from support.files import pdf
from support.servers import Web, page
from webthinker.tools.fetch import is_public


@pytest.fixture
def read(cli, web):
    def run(body, kind="text/html", **headers):
        web.unlisted["/it"] = lambda request: request.send(body, kind=kind, **headers)
        return cli("read", f"{web.url}/it", "--allow-host", "127.0.0.1", "--json").rows[0]

    return run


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


def test_a_pdf_is_known_by_its_content(read):
    row = read(pdf("Otters hold hands."), "application/octet-stream")
    assert (row["title"], row["text"], row["date"]) == ("A paper", "Otters hold hands.", "2023-04-05")


def test_deep_nesting_is_read(read):
    assert read("<div>" * 3000 + "deep")["text"] == "deep"


def test_a_download_past_the_limit_is_refused(read):
    assert "limit" in read(gzip.compress(b" " * 60_000_000, 1), **{"Content-Encoding": "gzip"})["error"]


def test_each_input_gets_a_line_in_order_and_any_failure_is_status_1(cli, web, tmp_path):
    (tmp_path / "a.md").write_text("# A\n\nText.")
    inputs = [f"{web.url}/absent", "a.md", "absent.txt", f"{web.url}/ferry"]
    ran = cli("read", *inputs, "--allow-host", "127.0.0.1", "--json")
    assert ran.status == 1
    assert [row.get("title") for row in ran.rows] == [None, "A", None, "Marrow Ferry"]
    assert "404" in ran.rows[0]["error"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_unless_allowed(cli, web, host):
    [row] = cli("read", f"http://{host}:{web.server_port}/light", "--json").rows
    assert "--allow-host" in row["error"]
    assert web.fetches == []


def test_a_redirect_is_checked_too(cli, web):
    other = Web()
    web.unlisted["/go"] = lambda request: request.send("", 302, Location=f"{other.url}/light")
    allowed = f"127.0.0.1:{web.server_port}"
    assert "private" in cli("read", f"{web.url}/go", "--allow-host", allowed, "--json").rows[0]["error"]
    assert other.fetches == []
    assert cli("read", f"{web.url}/go", "--allow-host", "127.0.0.1", "--json").rows[0]["url"] == f"{other.url}/light"
    other.close()


def test_which_addresses_count_as_public():
    """A pure function: nothing is contacted."""
    private = ["10.1.2.3", "192.168.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "fd00::1"]
    assert not any(map(is_public, [*private, "::ffff:10.0.0.1", "64:ff9b::a00:1"]))
    assert all(map(is_public, ["93.184.216.34", "2606:4700::1"]))


def test_table_cells_keep_their_columns(read):
    rows = "<tr><td><td>Abstract<td>Paper<tr><td>ICML<td><td><del>Jan 5</del> Jan 28<tr><td colspan=2>All<td>May"
    assert read(f"<table>{rows}</table>")["text"] == "| | Abstract | Paper\n| ICML | | Jan 28\n| All | | May"
