"""What the caller of the graph says about a run, under `configurable` in LangGraph's config."""

import uuid
from typing import Any

from langgraph.config import get_config

from ..tools.store.base import run_user, thread_user

KEPT_RUN = "__webthinker_run"
"""The thread is a run of ours, and not one in somebody else's checkpointer."""
AFTER_A_STOP = "__webthinker_after_a_stop"
"""The unfinished question before this input was stopped by the user, and did not fail."""
ASK_USER = "ask_user"
"""Somebody is there to answer an interrupt that asks for approval."""
ASK_TO_CLARIFY = "ask_to_clarify"
"""Somebody is there to answer an interrupt that asks what the request means."""
REMARKS = "__webthinker_remarks"
"""A function that returns the remarks which the user has sent to this run."""


def configured(key: str) -> Any:
    return get_config().get("configurable", {}).get(key)


def run_id() -> str:
    return str(configured("thread_id") or uuid.uuid4())


def page_user() -> str:
    """The name under which the store keeps this run's pages."""
    if configured(KEPT_RUN):
        return run_user(configured("thread_id"))
    return thread_user(configured("thread_id"))
