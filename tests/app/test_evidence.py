"""What the routes that open evidence serve, and what they refuse."""

import json
import shutil
from io import BytesIO
from pathlib import Path

import httpx
import pytest
from PIL import Image

from support.collections import collection_of
from support.evidence import answered, budget, opened
from support.files import pdf, pdf_of, written
from support.reports import SEATS, TOPIC, cited
from support.servers import Reply, draft, navigate, page, search

BUDGET = cited("Answer: 410\nThe harbour budget is 410 crowns {410}.")
PASSWORD = "kT9#mQ2vLx8!pR4w"


@pytest.fixture
def connect(request):
    def client_of(server, **options):
        client = httpx.Client(base_url=server.url, timeout=120, **options)
        request.addfinalizer(client.close)
        return client

    return client_of


def refusal(client, path):
    """Why the original is not shown. None of its routes may then give any of it away."""
    reason = client.get(f"{path}/original").json()["refused"]["reason"]
    for rest in ("file", "pages/1"):
        reply = client.get(f"{path}/{rest}")
        assert (reply.status_code, reply.json()["refused"]["reason"]) == (410, reason)
    return reason


def marked_in(client, path):
    return [
        block["parts"] for block in client.get(f"{path}/text").json()["blocks"] if block.get("parts", "  ")[1].strip()
    ]


def test_only_what_a_run_cites_is_served_and_only_with_the_token(serve, connect, model, corpus, monkeypatch, tmp_path):
    monkeypatch.setenv("WEBTHINKER_TOKEN", "open sesame")
    token = {"Authorization": "Bearer open sesame"}
    (corpus / "budget.pdf").write_bytes(budget(410))
    (corpus / "other.pdf").write_bytes(pdf("The harbour has a budget for herons."))
    markup = page("Ferry", "<p>The ferry carries 212 passengers.</p><script>alert(1)</script>")
    (corpus / "ferry.html").write_text(markup)
    server = serve("--corpus", corpus)
    client = connect(server, headers=token)
    first = answered(server, model, search("harbour budget"), BUDGET, headers=token)
    ferry = cited("Answer: 212\nThe ferry carries 212 passengers {212}.")
    second = answered(server, model, search("ferry"), ferry, headers=token)
    [path], [html] = opened(client, first), opened(client, second)

    for rest in ("about", "text", "original", "pages/2", "file"):
        assert client.get(f"{path}/{rest}").status_code == 200
        assert connect(server).get(f"{path}/{rest}").status_code == 401
        assert client.get(f"{path.replace(first, second)}/{rest}").status_code == 404
    for key in ("other.pdf", "..%2Fother.pdf", f"{path.rpartition('/')[2]}.0", "."):
        assert client.get(f"/page/runs/{first}/evidence/{key}/file").status_code == 404
    uncited = {"url": (corpus / "other.pdf").as_uri(), "claim": "", "quote": "The harbour has a budget for herons."}
    assert client.post(f"/page/runs/{first}/evidence", json=uncited | {"page": 1}).status_code == 404
    assert Image.open(BytesIO(client.get(f"{path}/pages/1?width=400").content)).width == 400
    assert [client.get(f"{path}/pages/{rest}").status_code for rest in ("0", "1?width=9999", "4")] == [422, 422, 410]

    download = client.get(f"{html}/file")
    assert (download.text, download.headers["content-type"]) == (markup, "application/octet-stream")
    assert download.headers["content-disposition"] == 'attachment; filename="ferry.html"'
    assert "sandbox" in download.headers["content-security-policy"]
    assert client.get(f"{html}/file", headers={"Range": "bytes=2-8"}).text == "doctype"

    # The same bytes, written again, are no change. A link out of the corpus is not followed, whatever it leads to.
    (corpus / "budget.pdf").write_bytes(budget(410))
    assert client.get(f"{path}/original").json()["count"] == 3
    (corpus / "budget.pdf").rename(tmp_path / "outside.pdf")
    (corpus / "budget.pdf").symlink_to(tmp_path / "outside.pdf")
    assert refusal(client, path) == "gone"
    client.delete(f"/page/runs/{second}")
    assert client.get(f"{html}/file").status_code == client.get(f"{html}/text").status_code == 404


def test_a_file_with_a_secret_shows_only_its_masked_text(serve, connect, model, corpus):
    (corpus / "budget.pdf").write_bytes(
        pdf_of(written("The harbour budget is 410 crowns."), written(f"password: {PASSWORD}"))
    )
    server = serve("--corpus", corpus)
    client = connect(server)
    [path] = opened(client, answered(server, model, search("harbour budget"), BUDGET))
    assert refusal(client, path) == "masked"
    text = client.get(f"{path}/text").text
    assert "[masked]" in text and PASSWORD not in text


def test_a_search_result_cannot_name_a_local_file(serve, connect, model, web, tmp_path):
    (tmp_path / "budget.pdf").write_bytes(budget(410))
    result = {"url": (tmp_path / "budget.pdf").as_uri(), "title": "", "content": "The harbour budget is 410 crowns."}
    web.before_search = lambda _, request: request.send({"results": [result]}) or True
    server = serve()
    client = connect(server)
    paths = opened(client, answered(server, model, search("harbour budget"), BUDGET))
    assert [client.get(f"{path}/file").status_code for path in paths] in ([], [404])


def test_a_pdf_on_the_web_is_fetched_through_the_guards(serve, connect, model, web, flags):
    served = [budget(410)]
    web.unlisted["/budget.pdf"] = lambda request: request.send(served[0], kind="application/pdf")
    server = serve()
    client = connect(server)
    [path] = opened(client, answered(server, model, navigate(f"{web.url}/budget.pdf", intent="budget"), BUDGET))
    assert client.get(f"{path}/about").json()["live"] == f"{web.url}/budget.pdf#page=2"
    assert len(client.get(f"{path}/original").json()["highlights"]["2"]) == 1
    assert client.get(f"{path}/file").content == served[0]
    assert web.fetches == ["/budget.pdf"]  # It was still in the cache.

    served[0] = budget(140)
    assert refusal(connect(serve("--cache-size", 0)), path) == "changed"
    web.fetches.clear()
    del flags[flags.index("--allow-host") :]
    guarded = connect(serve())
    assert refusal(guarded, path) == "unreachable" and not web.fetches
    assert marked_in(guarded, path)[0][1] == "The harbour budget is 410 crowns."


def test_of_a_repeated_sentence_the_cited_one_opens(serve, connect, model, corpus):
    same = "The fare is 4 crowns."
    sections = [f"## {name}\n\n{same} {f'The {name} sails daily. ' * 30}" for name in ("Tern", "Skua", "Auk")]
    (corpus / "fares.md").write_text("\n\n".join(sections))
    server = serve("--corpus", corpus)
    client = connect(server)
    read = Reply(calls=[("read", {"target": "fares.md"})])
    [path] = opened(client, answered(server, model, read, cited(f"Answer: 4\n{same[:-1]} {{Skua sails}}.")))
    [[_, quote, after]] = marked_in(client, path)
    assert quote == same and after.startswith(" The Skua")


def test_a_report_and_its_follow_up_open(serve, connect, ferries):
    server = serve()
    client = connect(server)
    script = [search("ferry"), draft("Capacity"), "Done."]
    run_id = answered(server, ferries, *script, question=TOPIC, mode="report", review_plan=False)
    ferries.script = [cited("Answer: 30\nThe Skua reaches 30 knots {knots}.")]
    client.post(f"/page/runs/{run_id}/follow-up", json={"question": "How fast is the Skua?"})
    quotes = [marked_in(client, path)[0][1] for path in opened(client, run_id)]
    assert quotes == [SEATS, SEATS, "The Skua reaches 30 knots in calm water."]


def test_every_citation_that_the_first_version_stored_opens(serve, connect, home):
    shutil.unpack_archive(Path(__file__).parents[1] / "runs/stored-by-0.1.0.zip", home)
    stored = json.loads((home / "shown.json").read_text())
    client = connect(serve())
    for name in ("answered", "reported"):
        quotes = [marked_in(client, path)[0][1] for path in opened(client, name)]
        assert quotes and quotes == [citation["quote"] for citation in stored[name]["citations"]]


def test_a_collection_serves_the_files_that_it_lists(serve, connect, model, home):
    files = {"2024/budget.pdf": budget(410), "keys.txt": f"The harbour's login.\npassword: {PASSWORD}"}
    collection = collection_of(home, "Harbour", files)
    server = serve("--collection", "Harbour")
    client = connect(server)

    def listed(path):
        routes = f"/page/collections/{collection.id}/evidence"
        return f"{routes}/{client.post(routes, json={'path': path}).json()['key']}"

    [cited_path] = opened(client, answered(server, model, search("harbour budget"), BUDGET))
    for path in (cited_path, listed("2024/budget.pdf")):
        assert client.get(f"{path}/original").json()["count"] == 3
        assert client.get(f"{path}/file").content == budget(410)
    assert refusal(client, listed("keys.txt")) == "masked"
    assert client.get(f"{listed('../collection.json')}/file").status_code == 404
    (collection.files / "2024/budget.pdf").unlink()
    assert refusal(client, cited_path) == "gone"
