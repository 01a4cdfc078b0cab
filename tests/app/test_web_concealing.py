"""No client learns where the server keeps a document."""

import json
import zipfile
from io import BytesIO

import httpx
import pytest

from support.collections import collection_of
from support.evidence import answered, opened, view_at_rest
from support.reports import SEATS, TOPIC, cited
from support.servers import Reply, draft, navigate, search
from webthinker.app.web.concealing import Folders, stands_for, with_stand_ins
from webthinker.core.settings import Settings


def unpacked(reply):
    assert reply.status_code == 200, reply.text
    if reply.content.startswith(b"PK"):
        with zipfile.ZipFile(BytesIO(reply.content)) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    return reply.content


@pytest.mark.parametrize("is_upload", [True, False])
def test_no_reply_or_export_names_a_folder_of_the_server(serve, model, home, corpus, tmp_path, is_upload):
    if is_upload:
        file = collection_of(home, "Boats", {"2024/tern (new).md": SEATS}).files / "2024/tern (new).md"
        server = serve("--collection", "Boats")
    else:
        file = corpus / "2024/tern (new).md"
        file.parent.mkdir()
        file.write_text(SEATS)
        server = serve("--corpus", corpus)
    model.aux = {
        "plan": lambda _: "# Ferries\n1. Capacity: how many",
        "section": cited(f"{SEATS[:-1]} {{200}}."),
        "summary": cited("The Tern carries 200 passengers {200}."),
    }
    answer = cited(f"Answer: 200\n{SEATS[:-1]} {{200}}.")
    computing = Reply(calls=[("compute", {"code": "200 * 2"})])
    asked = answered(server, model, navigate(file.as_uri()), computing, cited("Answer: 400\nTwo carry 400 {400}."))
    script = [search("tern"), draft("Capacity"), "Done."]
    report = answered(server, model, *script, question=TOPIC, mode="report", review_plan=False)

    with httpx.Client(base_url=server.url, timeout=120) as client:
        paths = [f"/page/runs/{report}/versions/1", f"/page/runs/{report}/section?heading=Capacity"]
        for run in (asked, report):
            paths += [f"/page/runs/{run}/changes", *(f"{each}/about" for each in opened(client, run))]
            paths += [f"/page/runs/{run}/export/{suffix}" for suffix in ("md", "html", "docx", "csv")]
        replies = {path: unpacked(client.get(path)) for path in [*paths, f"/page/runs/{report}/export/pdf"]}
        if is_upload:
            model.script = [search("tern"), answer]
            replies["api"] = unpacked(client.post("/research/invoke", json={"input": {"question": "How many?"}}))
            assert json.loads(replies["api"])["output"]["sources"][0]["path"] == "Boats/2024/tern (new).md"
        [computation] = view_at_rest(client, asked)["exchanges"][0]["answer"]["sources"]

    assert computation["inputs"][0]["path"].endswith("2024/tern (new).md")
    assert b"2024/tern (new).md" in replies[f"/page/runs/{report}/export/md"]
    assert [path for path, sent in replies.items() if tmp_path.name.encode() in sent or b"file:/" in sent] == []


def test_files_of_one_name_stay_apart_and_an_old_runs_file_keeps_its_folder():
    urls = ["file:///srv/2023/q1/budget.pdf", "file:///srv/2024/q1/budget.pdf"]
    first, second = [each["url"] for each in with_stand_ins([{"url": url} for url in urls])]
    assert first.endswith("/q1/budget.pdf") and "srv" not in first
    assert stands_for(first, urls[0]) and not stands_for(second, urls[0])


def test_a_message_keeps_only_a_folders_last_name(tmp_path):
    folders = Folders(Settings(home=tmp_path / "home"), "/srv/docs")
    said = ["Indexing in /srv/docs", f"{tmp_path}/home/runs/a is damaged", "https://a.example/srv/docs and /srv/docs2"]
    assert folders.shortened(said) == ["Indexing in docs", "home/runs/a is damaged", said[2]]
