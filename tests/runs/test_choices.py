"""A client's choices narrow a server's settings, when a run begins and whenever it goes on."""

from dataclasses import replace

import pytest

from support.collections import collection_of
from support.servers import prompt_of, search
from webthinker.app.web.offer import offer
from webthinker.core import Settings
from webthinker.core.errors import UsageError
from webthinker.runs.choices import Choices
from webthinker.runs.hosting import hosting


def chosen(server, **choices):
    return replace(server, **Choices(**choices).settings_on(server))


def test_sites_and_dates_are_those_that_both_allow():
    server = Settings(include_domain=["gov", "docs.example.org"], since="2020", until="2024")
    own = chosen(server, sites=["www.nasa.gov", "example.org"], since="2022-03", until="2030")
    assert (own.include_domain, own.since, own.until) == (("nasa.gov", "docs.example.org"), "2022-03-01", "2024-12-31")
    assert chosen(server).include_domain == server.include_domain
    for widening in ({"sites": ["notgov"]}, {"sites": ["gov", "example.com"]}, {"since": "2025"}):
        with pytest.raises(UsageError, match="This server reads"):
            chosen(server, **widening)


def test_a_providers_model_takes_nothing_of_the_servers_own_model_along():
    local = {"base_url": "http://127.0.0.1:1/v1", "model": "tiny", "aux_model": "helper", "small": True}
    server = Settings(**local, offer_model=["anthropic:large", "sibling"], max_cost=2)
    own = chosen(server, model="anthropic:large")
    assert (own.model, own.base_url, own.aux_model, own.small, own.max_cost) == ("anthropic:large", None, None, None, 2)
    assert chosen(server, model="sibling").base_url == server.base_url
    told = [(each["name"], each["small"], each["local"]) for each in offer(server, False)["models"]]
    assert told[:2] == [("tiny", True, True), ("anthropic:large", False, False)]
    assert [each["small"] for each in offer(Settings(), False)["models"]] == [True]


async def test_another_server_carries_a_run_on_with_the_same_sources(settings, model, web, corpus, home):
    (corpus / "shared.md").write_text("The lighthouse has a shared secret.")
    mine = collection_of(home, "Mine", {"own.md": "The lighthouse is my own."})
    model.script = lambda body: "Answer: so" if body["messages"][-1]["role"] == "tool" else search("lighthouse")

    async def seen_in(live):
        assert (await (await live).result()).finished
        prompt = prompt_of(model.requests[-1])
        return [words for words in ("shared secret", "my own", "1874") if words in prompt]

    async with hosting(settings(corpus=corpus, search="searxng")) as host:
        alone = Choices(web=False, corpus=False, collections=[mine.id])
        assert await seen_in(host.begin("What?", run_id="mine", choices=alone)) == ["my own"]
        assert not web.searches
        assert await seen_in(host.begin("What?", run_id="web", choices=Choices(corpus=False))) == ["1874"]
    async with hosting(settings(corpus=corpus, search="searxng", private=False)) as host:
        assert await seen_in(host.carry_on("mine", "And?")) == ["my own"]
        assert await seen_in(host.carry_on("web", "And?")) == ["1874"]
    async with hosting(settings(search="local", search_url=None), with_collections=True) as host:
        with pytest.raises(UsageError, match="does not search the web"):
            await host.begin("What?", choices=Choices(collections=[mine.id]))
        assert await seen_in(host.begin("What?", choices=alone)) == ["my own"]
