"""A question to the user and the user's remarks keep to each provider's rules on the order of messages."""

import json

import pytest

from support.providers import BY_NAME
from support.servers import search
from support.steering import clarify, kept


@pytest.mark.parametrize("kind", BY_NAME)
async def test_an_answer_and_two_remarks(start, settings, kind):
    provider = start(kind)
    async with kept(settings, **{"base_url": None} | provider.settings, checker="lexical") as run:
        steps = [
            lambda _: clarify(),
            run.during(search("lighthouse"), "Be brief"),
            run.during("Answer: 1874", "The rock"),
            lambda _: "Answer: granite",
        ]
        provider.script = lambda body: steps.pop(0)(body)
        await run.begin("When was it lit?")
        assert (await run.go_on("Kestrel Point")).result["answer"] == "granite"
    last = json.dumps(provider.requests[-1])
    places = [last.index(text) for text in ("answers: Kestrel", "granite ledge", "Be brief", "The rock")]
    assert places == sorted(places)
    assert provider.rejected == []
