"""Notebooks and source code."""

import base64
import json

import pytest

from support.files import png
from webthinker.core.errors import ActionError
from webthinker.tools.computing.tables import choose, lines_of
from webthinker.tools.engines.corpus import Corpus
from webthinker.tools.headings import headings_of
from webthinker.tools.reading.documents import read_document, read_file

PLOT = base64.b64encode(png()).decode()
SCRIPT = '# Work out the toll.\ndef toll(tons):\n\t"""Use ```toll(3)```."""\n\n    # Per ton\n    return  4 * tons\n'


def read(text, name="file", content_type=""):
    return read_document(text.encode(), f"https://example.org/{name}", content_type)


def notebook(*cells):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1)


def code(source, *outputs):
    return {"cell_type": "code", "source": source.splitlines(keepends=True), "outputs": outputs}


def shown(**forms):
    return {"output_type": "display_data", "data": {kind.replace("_", "/"): form for kind, form in forms.items()}}


def test_a_notebook_has_its_text_code_and_outputs_and_no_base64():
    table = "<table><tr><th>Port</th><th>Toll</th></tr><tr><td>Kiel</td><td>4</td></tr></table>"
    error = {
        "output_type": "error",
        "ename": "KeyError",
        "evalue": "'x'",
        "traceback": ["\x1b[31mKeyError\x1b[0m: 'x'"],
    }
    page = read(
        notebook(
            {
                "cell_type": "markdown",
                "source": f"# Tolls\nSee [it](https://a.example/). ![map](data:image/png;base64,{PLOT})",
            },
            code("# Load\nload()", {"output_type": "stream", "text": ["10%\r50%\r100%\n", "# done\n"]}),
            code("tolls", shown(text_html=[table], text_plain=["Port Toll"])),
            code("plot()", shown(image_png=PLOT, text_plain="<Figure size 640x480>"), error),
        )
    )
    assert page.text == (
        "# Tolls\nSee [it](https://a.example/). ![map]()\n\n"
        "```\n# Load\nload()\n```\n\nOutput:\n```\n100%\n# done\n```\n\n"
        "```\ntolls\n```\n\nOutput:\n\n| Port | Toll\n| Kiel | 4\n\n```\nplot()\n```\n\nError:\n```\nKeyError: 'x'\n```"
    )
    assert (page.title, page.unread) == ("Tolls", "cells 1, 4 have plots or pictures, which cannot be read")
    assert [heading.text for heading in headings_of(page)] == ["Tolls"]
    assert lines_of(page, choose(page, "")) == "| Port | Toll\n| Kiel | 4"
    assert page.text[page.links[0].offset :].startswith("it]")


def test_a_notebook_of_version_3():
    output = {"output_type": "pyout", "text": ["4"]}
    cells = [{"cell_type": "heading", "level": 1, "source": ["Tolls"]}, {"cell_type": "code", "input": ["2+2"]}]
    cells[1]["outputs"] = [output, {"output_type": "display_data", "png": PLOT}]
    page = read(json.dumps({"metadata": {}, "nbformat": 3, "worksheets": [{"cells": cells}]}))
    assert page.text == "# Tolls\n\n```\n2+2\n```\n\nOutput:\n```\n4\n```" and "cell 2 has a plot" in page.unread


def test_a_damaged_notebook_is_refused_and_other_json_is_not_taken_for_one():
    with pytest.raises(ActionError, match="notebook is damaged"):
        read(notebook(code("plot()", shown(image_png=PLOT)))[:-80])
    assert "neuron" in read('{"cells": [{"cell_type": "neuron"}]}').text


@pytest.mark.parametrize(("name", "text"), [("toll.py", SCRIPT), ("toll", f"#!/usr/bin/python\n{SCRIPT}")])
def test_code_is_kept_as_written_and_its_comments_are_no_headings(name, text):
    page = read(text.replace("\n", "\r\n"), name, "text/plain")
    assert (page.title, page.text, headings_of(page)) == (name, f"````\n{text}````", [])


def test_what_a_program_on_the_web_puts_out_is_no_code():
    assert read("a,b\n1,2\n3,4\n", "data.php", "text/plain").text.startswith("| a | b")
    assert read("<p>Words.</p>", "toll.py", "text/html").text == "Words."


@pytest.mark.parametrize(
    "line",
    [
        'password: str = "hunter2x"',
        'char password[] = "hunter2x";',
        'let api_key: &str = "hunter2x";',
        'password <- "hunter2x"',
        'const key = process.env.DB_PASSWORD || "hunter2x";',
        'os.environ["API_KEY"] = "hunter2x"',
        'if password == "hunter2x":',
        'server.login("me@example.org", "hunter2x")',
        'get(address, auth=("admin", "hunter2x"))',
        'DriverManager.getConnection(url, "root", "hunter2x");',
    ],
)
def test_a_secret_in_code_is_masked_and_the_code_around_it_is_kept(tmp_path, line):
    source = f"{line}\ntoken = next(tokens)\npassword = input(prompt)"
    (tmp_path / "tokens.py").write_text(source)
    assert read_file(tmp_path / "tokens.py").text == f"```\n{source.replace('hunter2x', '[masked]')}\n```"


async def test_a_corpus_reads_code_but_no_settings_packages_or_generated_files(corpus, home):
    kept = {"src/toll.py": f'{SCRIPT}password = "hunter2x"\n', "query.sql": "select 1", "run": "#!/bin/sh\nls -l"}
    named = {
        **dict.fromkeys(["settings.py", "wp-config.php", "settings/prod.py", "env.sh", "app.ini"], 'OTTER="swordfish"'),
        **{"a.min.js": "var a", "bundle.js": "var a=1;" * 200, "package-lock.json": '{"a": 1}'},
    }
    unseen = {".env": "OTTER=swordfish", "node_modules/a/index.js": "var a", "py/pyvenv.cfg": "", "py/a.py": "a = 1"}
    for name, text in (kept | named | unseen).items():
        (corpus / name).parent.mkdir(parents=True, exist_ok=True)
        (corpus / name).write_text(text)
    engine = Corpus(corpus, home)
    listing = await engine.listing()
    assert {each.path for each in listing.documents} == set(kept)
    assert {each.path for each in listing.skipped} == {*named, "node_modules", "py"}
    assert (await engine.open("src/toll.py")).text == f'````\n{SCRIPT}password = "[masked]"\n````'
    with pytest.raises(ActionError, match="settings"):
        await engine.open("settings.py")


def test_a_picture_in_a_notebook_takes_no_words_with_it():
    wrapped = base64.encodebytes(png() * 3).decode().strip()
    text = f"![a](data:image/png;base64,{wrapped})\ndata:image/png;base64,{PLOT}\nTolls rise."
    page = read(
        notebook(
            {"cell_type": "markdown", "source": text},
            code("score", shown(image_png=PLOT, text_plain="0.9731")),
            code("map", shown(text_html="<svg><path/></svg>")),
        )
    )
    assert page.text.startswith("![a]()\n\nTolls rise.") and "0.9731" in page.text
    assert page.unread.startswith("cells 1 to 3 have plots")


def test_a_damaged_cell_costs_only_itself():
    page = read(notebook(code("toll = 4"), {"source": "?"}, code("fare = 45")))
    assert "toll = 4" in page.text and "fare = 45" in page.text and page.unread == "cell 2 is damaged"


@pytest.mark.parametrize(("body", "kept"), [("<?php echo toll(4); ?>", "<?php echo toll(4); ?>"), ("<p>4</p>", "4")])
def test_a_php_file_is_code_unless_it_is_a_saved_page(tmp_path, body, kept):
    (tmp_path / "index.php").write_text(f"<!doctype html><html><body>{body}")
    text = read_file(tmp_path / "index.php").text
    assert kept in text and "<p>" not in text
