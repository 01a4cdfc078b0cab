"""The settings, library and models of an evaluation, and the folder that goes with them."""

import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..agent.agent import Agent
from ..agent.roles import Role, side_role
from ..core.actions import ANALYSIS
from ..core.errors import UsageError
from ..core.settings import Settings
from ..graphs.agents import agent_for
from ..models.backend import JUDGE_KEY_VARIABLE, Backend
from ..runs.record import stored_values
from ..tools.scope import Scope
from . import paper
from .datasets.corpus import write_corpus
from .datasets.hosts import ANSWER_HOSTS
from .datasets.items import Dataset
from .fingerprints import corpus_fingerprint, refuse_answers_in_corpus, weights_fingerprint
from .folder import digest, stored_about
from .plan import Plan
from .tape import Tape, taped

log = logging.getLogger(__name__)
NEUTRAL_SETTINGS = ("threads", "model_timeout", "cache_size", "record", "chromium", "review_plan")
"""Settings that cannot change a result."""
ADDRESSES = ("base_url", "aux_base_url", "vision_base_url", "rerank_base_url", "search_url")
"""These do not count as changed settings either, since a server may come back at another address."""


@dataclass(frozen=True)
class Setup:
    agent: Agent
    main: Backend | None
    aux: Backend | None
    judge: Backend | None
    tape: Tape | None
    about: dict[str, Any]
    """All that the results depend on, as `eval.json` stores it."""


def contents_for(plan: Plan, settings: Settings) -> str | None:
    """A fingerprint of the corpus and of local weights, if the runs depend on either. This blocks."""
    if not plan.methods:
        return None
    fingerprints = [corpus_fingerprint(settings), weights_fingerprint(settings)]
    if not any(fingerprints):
        return None
    return digest(fingerprints)


def folder_for(plan: Plan, settings: Settings, contents: str | None) -> Path:
    """The same command finds the same folder and carries on there, unless its corpus or weights have changed."""
    folder = plan.folder
    if not folder:
        name = re.sub(r"\W+", "-", plan.dataset.name)[:40]
        folder = settings.folder / "evals" / f"{name}-{digest(_about(plan, settings))[:8]}"
        if contents and stored_about(folder).get("contents", contents) != contents:
            folder = folder.with_name(f"{folder.name}-{contents[:8]}")
    answer_files = [] if plan.reporting else [plan.source]
    refuse_answers_in_corpus(settings, folder, answer_files)
    return folder


def _about(plan: Plan, settings: Settings) -> dict[str, Any]:
    questions = [item.question for item in plan.dataset.items]
    about: dict[str, Any] = {
        "data": digest([plan.dataset.mode, questions, plan.dataset.documents]),
        "profile": "paper" if plan.paper else None,
        "tape": plan.tape and str(plan.tape.absolute()),
    }
    if plan.replay:
        about["replay"] = True
    return about | {name: value for name, value in stored_values(settings).items() if name not in NEUTRAL_SETTINGS}


async def set_up(plan: Plan, given: Settings, folder: Path, contents: str | None) -> Setup:
    """Every model is connected now, so that a wrong address is an error and not a column of failures."""
    if plan.paper and given.effort:
        raise UsageError("--profile paper sets the effort. Leave out --effort.")
    settings = given
    if plan.paper:
        settings = await paper.with_its_models(given, plan.dataset.mode)
    settings = _with_sources(plan, settings)
    # Runs are kept in the folder, so that it holds the whole evaluation.
    agent = agent_without_answers(
        replace(settings, home=folder / "home", database=None, review_plan=False, run_id=None)
    )
    tape = None
    if plan.tape:
        tape = Tape(plan.tape, plan.replay)
        agent = replace(agent, library=taped(agent.library, agent.settings, tape))
    if plan.paper:
        agent.role.adjust = agent.aux_role.adjust = paper.adjusted
        agent = replace(agent, actions=[action for action in agent.actions if action not in ANALYSIS], clarifies=False)
    about = {name: value for name, value in _about(plan, given).items() if name not in ADDRESSES}
    if contents:
        about["contents"] = contents
    main = None
    aux = None
    if plan.methods:
        main = await agent.role.backend()
        aux = await agent.aux_role.backend()
        about["model"] = main.name
    judge = None
    if plan.by_model:
        judge = await judge_role(agent).backend()
    return Setup(agent, main, aux, judge, tape, about)


def _with_sources(plan: Plan, settings: Settings) -> Settings:
    settings = with_own_corpus(settings, plan.dataset, settings.folder / "evals")
    if plan.replay and (not settings.corpus or set(settings.search) - {"local"}):
        settings = replace(settings, search=("ddgs",), search_url=None)  # it needs no key, and is never asked
    return settings


def with_own_corpus(settings: Settings, dataset: Dataset, folder: Path) -> Settings:
    """A data set's paragraphs are searched, unless other sources are named."""
    if not dataset.documents:
        return settings
    if settings.corpus or settings.search not in ((), ("local",)):
        log.info("The sources that you named are searched, and not the data set's own paragraphs")
        return settings
    return replace(settings, corpus=write_corpus(dataset, folder), search_url=None)


def agent_without_answers(settings: Settings) -> Agent:
    agent = agent_for(replace(settings, exclude_domain=(*settings.exclude_domain, *ANSWER_HOSTS)))
    return replace(agent, library=replace(agent.library, scope=replace(Scope.of(settings), dropped=ANSWER_HOSTS)))


def names_a_judge(settings: Settings) -> bool:
    return bool(settings.judge_model or settings.judge_base_url)


def judge_role(agent: Agent) -> Role:
    """The judge that the user named, or else the auxiliary model."""
    settings = agent.settings
    if not names_a_judge(settings):
        return agent.aux_role
    return side_role(agent.role, settings.judge_model, settings.judge_base_url, "Judge", JUDGE_KEY_VARIABLE)
