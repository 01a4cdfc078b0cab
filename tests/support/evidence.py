"""Runs whose evidence the tests open."""

import json

import httpx

from .files import pdf_of, written


def budget(amount):
    """A PDF of three pages, with the amount low on the second."""
    sentence = written(f"The harbour budget is {amount} crowns.", y=120)
    return pdf_of(written("Minutes of the council."), written("Roads were mended.") + sentence, written("The end."))


def view_at_rest(client, run_id):
    view = {}
    for line in client.get(f"/page/runs/{run_id}/changes").text.splitlines():
        if line.startswith("data:"):
            view |= json.loads(line[5:])["parts"]
    return view


def answered(server, model, *script, headers=None, **asked):
    """Returns the id of a run that has followed the script to its end."""
    model.script = list(script)
    with httpx.Client(base_url=server.url, timeout=120, headers=headers) as client:
        run_id = client.post("/page/runs", json={"question": "How much?", "mode": "ask"} | asked).json()["id"]
        view = view_at_rest(client, run_id)
        assert view["state"] == "done", view["error"]
    return run_id


def opened(client, run_id):
    """The path of the routes of each citation that the page would show, in the report and then in the answers."""

    def marks(nodes):
        for node in nodes:
            yield from ((node["number"], quote) for quote in node.get("quotes", []))
            yield from marks(node["children"])

    view = view_at_rest(client, run_id)
    paths = []
    for text in filter(None, [view["report"], *(exchange.get("answer") for exchange in view["exchanges"])]):
        urls = {source["id"]: source["url"] for source in text["sources"]}
        for number, quote in marks(text["body"]):
            shown = {"url": urls[number]} | {name: quote[name] for name in ("claim", "quote", "page")}
            key = client.post(f"/page/runs/{run_id}/evidence", json=shown).raise_for_status().json()["key"]
            paths.append(f"/page/runs/{run_id}/evidence/{key}")
    return paths
