"""Whether the main context only grows at its end between folds, by its text and by the embedded engine's own count."""

import asyncio
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, cast, get_args

from langgraph.checkpoint.memory import InMemorySaver

from ...core.settings import ProtocolName, Settings
from ...graphs import research_graph
from ...models.backend import connect
from ...models.server import ServerChatModel
from ..meter import Actor, Call, Meter
from ..script import Script
from .base import Bench, Figure, in_fresh_process
from .embedded import own_prefixes, weights
from .site import invented_web, reading_steps

STEPS = 30
SMALL_CONTEXT = 8000
# The script estimates its tokens, and the engine counts more of them in invented words.
PLAYED_CONTEXT = 4000
ENGINE_CONTEXT = 8192


class Played(NamedTuple):
    calls: list[Call]
    """The calls of the main model and of its explorers, in order."""
    folds: list[bool]
    """For each call of the main model, whether the context was folded just before it."""


def scripted(bench: Bench, steps: int = STEPS) -> Iterator[Figure]:
    for protocol in get_args(ProtocolName):
        for context in (None, SMALL_CONTEXT):
            calls, folds = play(bench.scratch, steps, protocol=protocol, small=protocol == "guided", context=context)
            prompts = [call.prompt for call in calls if call.job == "think"]
            grown = [later.startswith(earlier) for earlier, later in pairwise(prompts)]
            changes = len([same for same, fold in zip(grown, folds[1:], strict=True) if not same and not fold])
            name = f"Changes of the prefix between folds, {protocol}, context {context or 'unknown'}"
            note = f"{len(prompts)} prompts, {folds.count(True)} folds"
            yield Figure(name, changes, "", ("at most", 0), note=note)


def on_the_engine(bench: Bench, steps: int = STEPS) -> Iterator[Figure]:
    """The prompts of a scripted run with the embedded engine's settings are sent to it, the explorers' in between."""
    given = {"model": str(weights(bench)), "threads": bench.settings.threads, "home": str(bench.scratch)}
    counts, folds = in_fresh_process(replayed, own_prefixes(bench), steps=steps, **given)
    again = [max(before - cached, 0) for (before, _), (_, cached) in pairwise(counts)]
    lost = sum(tokens for tokens, fold in zip(again, folds[1:], strict=True) if not fold)
    sent = sum(total for total, _ in counts)
    read = sum(total - cached for total, cached in counts)
    note = f"it read {read:,} of the {sent:,} tokens in {len(counts)} prompts, with {folds.count(True)} folds"
    yield Figure("Read twice by the engine between folds", lost, "tokens", ("at most", 0), note=note)


def replayed(model: str, threads: int | None, home: str, steps: int) -> tuple[list[tuple[int, int]], list[bool]]:
    calls, folds = play(Path(home), steps, small=True, protocol="guided", effort="low", context=PLAYED_CONTEXT)
    return asyncio.run(_replay(Settings(model=model, context=ENGINE_CONTEXT, threads=threads), calls)), folds


def play(home: Path, steps: int, **chosen: Any) -> Played:
    meter = Meter(lambda _: [])
    with invented_web() as site:
        settings = Settings(
            rerank=False,
            home=home,
            search_url=site,
            allow_host=("127.0.0.1",),
            explorer=True,
            max_steps=9 * steps,
            **chosen,
        )
        actor = Actor(script=Script(reading_steps(site, steps), protocol=chosen["protocol"]), meter=meter)
        graph = research_graph(settings, model=actor, checkpointer=InMemorySaver())
        thread: Any = {"configurable": {"thread_id": "prefix"}}
        asyncio.run(graph.ainvoke({"question": "What do these pages have in common?"}, thread))
    turns = [entry for entry in graph.get_state(thread).values["transcript"] if entry["kind"] == "turn"]
    return Played(
        [call for call in meter.calls if call.job in ("think", "explore")], ["fold" in each for each in turns]
    )


async def _replay(settings: Settings, calls: list[Call]) -> list[tuple[int, int]]:
    """For each prompt of the main model, the engine's count of its tokens and of those that it had cached."""
    backend = await connect(settings, settings.model)
    chat = cast(ServerChatModel, backend.chat)
    begun = set()
    counts = []
    for call in calls:
        if call.job not in begun:
            await backend.keep_prefix(call.messages[:-1])  # as a run does, for each role
        begun.add(call.job)
        usage = (await chat.ainvoke(call.messages, max_tokens=1)).usage_metadata
        if call.job == "think" and usage:
            counts.append((usage["input_tokens"], usage["input_token_details"]["cache_read"]))
    return counts
