"""Bringing documents to the page, and choosing what a question searches and how."""

import json
import re
import socket

import pytest
from playwright.sync_api import expect

from support.browser import CHROMIUM, PHONE, scrolls_sideways, tab_to
from support.collections import collection_of
from support.files import pdf
from support.page import ask, button, drop, files_holding, follow_up, pick, reaches, staged
from support.processes import eventually
from support.servers import prompt_of, search

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
MODELS = ["--model", "scripted", "--offer-model", "Larger/Model", "--offer-model", "/srv/private/big.gguf"]
LIMITS = ["--effort", "medium", "--exclude-domain", "never.example", "--since", "2000"]


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    collection_of(home, "Earlier", {"left.md": "It was uploaded just before the last server was killed."})
    with staged(home, "--no-explorer", *MODELS, *LIMITS) as shared:
        yield shared


def new_collection(stage, name, files):
    path = f"/page/collections/{stage.client.post('/page/collections', json={'name': name}).json()['id']}"
    for file, content in files.items():
        assert stage.client.put(f"{path}/files", params={"name": file}, content=content).status_code == 200
    return path


def summary_of(stage, name):
    return next(each for each in stage.client.get("/page/collections").json() if each["name"] == name)


def settings_of(stage, tab):
    return json.loads((stage.home / "runs" / tab.url.partition("run=")[2] / "run.json").read_text())["settings"]


def test_indexing_goes_on_when_a_server_starts(stage):
    eventually(lambda: summary_of(stage, "Earlier")["read"] == 1)


def test_from_a_folder_to_an_answer_and_to_deletion_for_good(stage, tmp_path):
    files = {
        "2023/budget.pdf": pdf("The otter budget is 100 crowns."),
        "2024/budget.pdf": pdf("The heron budget is 200 crowns."),
        "diary.md": b"Today a quokka came to the council.",
        "broken.pdf": b"%PDF-1.4 and no more",
        ".git/config": b"[core]",
    }
    for name, content in files.items():
        (tmp_path / "Town Hall" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "Town Hall" / name).write_bytes(content)
    stage.model.script = [search("otter"), "Answer: 100 crowns\nThe otter budget is 100 crowns [1]."]
    searches = len(stage.web.searches)
    with stage.tab() as tab:
        expect(tab.get_by_text("You can also drop documents")).to_be_visible()
        drop(tab, tmp_path / "Town Hall")
        expect(tab.get_by_role("checkbox", name="Town Hall")).to_be_checked()
        expect(tab.get_by_role("checkbox", name="The web")).not_to_be_checked()
        expect(tab.locator(".upload-notes")).to_contain_text(re.compile("1 file not added.*git.*never read"))
        expect(tab.locator(".chosen-collection > p")).to_contain_text(re.compile("4 files.*1 not read"))
        ask(tab, "What is the otter budget?")
        reaches(tab, "Done")
        expect(tab.locator(".sources")).to_contain_text(re.compile("Town Hall/2023/budget.pdf.*p. 1"))
        expect(tab.locator("#run-sources")).to_contain_text("Town Hall")
        assert len(stage.web.searches) == searches and "left.md" not in prompt_of(stage.model.requests[-1])

        tab.get_by_role("link", name="Collections", exact=True).click()
        tab.get_by_role("link", name="Town Hall").click()
        rows = tab.get_by_role("list", name="Files").get_by_role("listitem")
        expect(rows).to_have_text(
            [re.compile(each) for each in ("broken.*PDF.*Not read", "2023.*1 page", "2024", "di")]
        )
        button(tab, "diary.md").click()
        expect(tab.locator("#evidence")).to_contain_text("a quokka came")
        assert len(files_holding(stage.home, "quokka")) == 2
        button(tab, "Delete diary.md").click()
        expect(tab.get_by_text("No past run keeps its text.")).to_be_visible()
        button(tab, "Delete for good").click()
        expect(rows).to_have_count(3)
        assert not files_holding(stage.home, "quokka")

        button(tab, "Delete 2023/budget.pdf").click()
        expect(tab.get_by_role("dialog")).to_contain_text(
            re.compile("1 past run will keep.*the otter budget", re.DOTALL)
        )
        button(tab, "Keep it").click()
        button(tab, "Delete the collection").click()
        tab.get_by_label("Delete this run too").check()
        button(tab, "Delete for good").click()
        expect(tab.get_by_role("heading", name="Collections")).to_be_focused()
        expect(tab.get_by_role("link", name=re.compile("Town Hall|otter"))).to_have_count(0)
        assert not files_holding(stage.home, "otter") and not files_holding(stage.home, "Town Hall")


def test_by_keyboard_on_a_phone_every_file_is_accounted_for_and_stays_text(stage):
    hostile = "<img src=x onerror=alert(1)> & " + "w" * 60
    with stage.tab("/?collections", **PHONE) as tab:
        tab_to(tab, button(tab, "New collection"))
        tab.keyboard.press("Enter")
        tab.keyboard.type("earlier\n")
        expect(tab.get_by_text("There is already a collection earlier.")).to_be_visible()
        tab.get_by_role("textbox", name="Name").fill(hostile[:70])
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("heading", name=hostile[:70])).to_be_focused()
        expect(tab.get_by_text("Up to 2 GB a file, and 20,000 files a collection.").last).to_be_visible()

        pick(tab, {"a.md": "first", "b.md": "first", "c.md": "first"})
        expect(tab.locator("#files li")).to_have_count(3)
        pick(tab, {"A.md": "second", "b.md": "second", "c.md": "first", f"{hostile}.md": "text", "Thumbs.db": "x"})
        notes = tab.locator(".upload-notes li")
        said = [
            "A.md.*different",
            "b.md.*different",
            "Thumbs.*never read",
            "<img.*under the name “_img",
            "already there",
        ]
        expect(notes).to_have_text([re.compile(each) for each in said])
        assert not scrolls_sideways(tab) and tab.locator("img").count() == 1
        button(notes.first, "Replace").tap()
        button(notes.filter(has_text="b.md"), "Keep both").tap()
        expect(tab.locator("#files [data-reading=read]")).to_have_count(5)
        held = {path.name: path.read_text() for path in stage.home.glob("collections/*/files/[abc]*.md")}
        assert held == {"a.md": "second", "b.md": "first", "b (2).md": "second", "c.md": "first"}

        button(tab, "Rename").tap()
        expect(tab.get_by_role("textbox", name="Name")).to_be_focused()
        tab.keyboard.type("Notes\n")
        expect(tab.get_by_role("heading", name="Notes")).to_be_visible()
        button(tab, "Ask this collection").tap()
        expect(tab.get_by_role("checkbox", checked=True)).to_have_accessible_name("Notes")
        tab.get_by_text("Options", exact=True).tap()
        assert not scrolls_sideways(tab)


def test_a_question_chooses_its_sources_model_and_effort_and_a_follow_up_keeps_them(stage):
    new_collection(stage, "Vault", {"vault.md": "The vault code is zebra7741."})
    stage.model.script = ["Nothing.", search("vault"), "Answer: zebra7741 [1]", search("zebra7741"), "Answer: no"]
    with stage.tab() as tab:
        tab.get_by_role("checkbox", name="The web").uncheck()
        ask(tab, "Code?")
        expect(tab.get_by_role("alert").filter(has_text="Choose the web or a collection")).to_be_visible()
        for source in ("The web", "Vault"):
            tab.get_by_role("checkbox", name=source).check()
        tab.get_by_text("Options", exact=True).click()
        expect(tab.get_by_role("combobox", name="Model")).to_have_text("scriptedLarger/Modelbig.gguf")
        expect(tab.get_by_role("combobox", name="Effort")).to_have_text("LowMedium")
        expect(tab.locator("#small-model")).to_be_hidden()
        tab.get_by_role("combobox", name="Model").select_option("Larger/Model")
        tab.get_by_role("combobox", name="Effort").select_option("Low")
        tab.get_by_label("Never these sites").fill("https://www.Gossip.example/today")
        tab.get_by_label("Dated from").fill("1990")
        tab.get_by_label("Dated until").fill("2030-02")
        tab.reload()
        button(tab, "Start").click()
        reaches(tab, "Done")
        follow_up(tab, "Does the web know it?")
        reaches(tab, "Waiting for you")
        expect(tab.locator("#run-sources")).to_contain_text(re.compile("The web.*Vault.*Larger/Model.*Low effort"))
        assert {body["model"] for body in stage.model.requests[-4:]} == {"Larger/Model"}
        assert "zebra7741" not in stage.web.searches
        narrowed = {"exclude_domain": ["never.example", "gossip.example"], "since": "2000-01-01", "until": "2030-02-28"}
        assert settings_of(stage, tab).items() >= (narrowed | {"effort": "low"}).items()


def test_no_client_names_a_path_or_widens_what_the_server_allows(stage):
    client = stage.client
    path = new_collection(stage, "Walls", {"inside.md": "text"})
    before = set(stage.home.parent.rglob("*.md"))
    for name in ("../../outside.md", str(stage.home / "outside.md"), "..\\outside.md", ".hidden.md", ""):
        assert client.put(f"{path}/files", params={"name": name}, content="x").status_code == 422
        assert client.post(f"{path}/erase", json={"paths": [name]}).status_code == 404
    assert client.post(f"{path}/erase", json={"paths": ["../collection.json"]}).status_code == 404
    assert client.put("/page/collections/%2E%2E/files?name=outside.md", content="x").status_code == 404
    assert set(stage.home.parent.rglob("*.md")) == before

    runs = client.get("/page/runs").json()
    refused = [{"model": "/srv/private/big.gguf"}, {"effort": "high"}, {"until": "1999"}, {"base_url": stage.web.url}]
    refused += [{"corpus": "/etc"}, {"collections": ["../runs"]}, {"collections": ["Walls"]}, {"web": False}]
    for choice in refused:
        asked = {"question": "Why?", "mode": "ask", "choices": {"web": True, **choice}}
        assert client.post("/page/runs", json=asked).status_code in (404, 422), choice
    assert client.get("/page/runs").json() == runs
    told = client.get("/page/offer").text + client.get("/page/collections").text
    assert "big.gguf" in told and not re.search("/srv|127.0.0.1|" + re.escape(stage.home.name), told)


def test_an_upload_is_streamed_past_the_limit_of_other_requests_and_never_half_stored(stage):
    path = new_collection(stage, "Large", {"large.bin": (b"\0" * 1_000_000 for _ in range(6))})
    incoming = stage.home / "collections" / path.rpartition("/")[2] / "incoming"

    def begun(length):
        connection = socket.create_connection(("127.0.0.1", stage.server.port))
        head = f"PUT {path}/files?name=cut.md HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
        connection.sendall(head.encode() + b"The first half")
        return connection

    with begun(3_000_000_000) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    with begun(1000):
        eventually(lambda: any(incoming.iterdir()))
    eventually(lambda: not any(incoming.iterdir()))
    assert [(each["path"], each["bytes"]) for each in stage.client.get(f"{path}/files").json()] == [("large.bin", 6e6)]
