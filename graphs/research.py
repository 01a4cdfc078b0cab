"""The research graph's wiring, and the explorer's."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import BaseTool
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from ..agent.actions import TOOL_NODE, run_calls
from ..agent.agent import Agent
from ..agent.concurrency import as_node
from ..core.actions import NAVIGATE, SEARCH
from ..core.settings import Settings
from ..core.state import Input, Output, Research, State, Thinking
from ..models.backend import Chat
from ..nodes.approve import approve
from ..nodes.clarify import clarify
from ..nodes.finish import finish
from ..nodes.recheck import recheck
from ..nodes.review import review
from ..nodes.revise import revise
from ..nodes.send import navigate_and_send
from ..nodes.start import start
from ..nodes.think import think
from ..nodes.tool import use_tool
from .agents import ACTIONS, agent_for, explorer_for
from .compiled import with_our_defaults
from .edges import after_planning, after_thinking

Graph = CompiledStateGraph[Any, Any, Any, Any]


def research_graph(
    settings: Settings | None = None,
    *,
    model: Chat | None = None,
    search: BaseRetriever | None = None,
    tools: Sequence[BaseTool] = (),
    checkpointer: Checkpointer = None,
) -> Graph:
    """A compiled graph that takes `{"question": …}` or `{"messages": …}` and returns a cited answer or,
    with `"mode": "report"`, a report.

    Without `settings` it reads the settings files and the environment. `model` replaces the configured model, `search`
    replaces the web search engine, and `tools` become further actions. No model is loaded before the first run.
    """
    return graph_of(agent_for(settings or Settings.load(), model, search, tools), checkpointer)


def graph_of(agent: Agent, checkpointer: Checkpointer = None) -> Graph:
    graph = StateGraph(State, input_schema=Input, output_schema=Output)
    graph.add_node("start", as_node(partial(start, agent), "start"), input_schema=State)
    graph.add_node("clarify", as_node(partial(clarify, agent), "clarify"), input_schema=Research)
    graph.add_node("review", as_node(partial(review, agent), "review"), input_schema=State)
    graph.add_node("revise", as_node(partial(revise, agent), "revise"), input_schema=Research)
    graph.add_node("think", as_node(partial(think, agent), "think"), input_schema=Thinking)
    graph.add_node("approve", as_node(partial(approve, agent), "approve"), input_schema=Research)
    actions = _add_actions(graph, agent, _explorer_graph(agent))
    graph.add_node("recheck", as_node(partial(recheck, agent), "recheck"), input_schema=Research)
    graph.add_node("finish", as_node(partial(finish, agent), "finish"), input_schema=State)

    graph.add_edge(START, "start")
    graph.add_conditional_edges("start", after_planning, ["clarify", "review", "revise", "think", "recheck"])
    graph.add_conditional_edges("clarify", after_planning, ["clarify", "revise", "think"])
    graph.add_conditional_edges("review", after_planning, ["review", "revise", "think"])
    graph.add_conditional_edges("revise", after_planning, ["review", "think"])
    after_a_turn = ["think", "clarify", "approve", *actions, "finish"]
    graph.add_conditional_edges("think", partial(after_thinking, agent), after_a_turn)
    graph.add_conditional_edges("approve", partial(after_thinking, agent), actions)
    graph.add_edge("recheck", "finish")
    graph.add_edge("finish", END)
    return with_our_defaults(graph.compile(checkpointer, name="webthinker"))


def _explorer_graph(main: Agent) -> Graph | None:
    """The Deep Web Explorer: the same loop, with a transcript of its own."""
    agent = explorer_for(main)
    if not agent:
        return None
    graph = StateGraph(Research)
    graph.add_node("think", as_node(partial(think, agent), "think"), input_schema=Research)
    actions = _add_actions(graph, agent, None)

    graph.add_edge(START, "think")
    branches: dict[Hashable, str] = {name: name for name in ("think", *actions)}
    graph.add_conditional_edges("think", partial(after_thinking, agent), branches | {"finish": END})
    return graph.compile(name="explorer")


def _add_actions(graph: StateGraph[Any, Any, Any, Any], agent: Agent, explorer: Graph | None) -> list[str]:
    """Adds a node for each action, from which the run goes back to `think`. Returns their names."""
    performers = {action.node: perform for action, perform in ACTIONS} | {TOOL_NODE: use_tool}
    names = list(dict.fromkeys(action.node for action in agent.actions))
    for name in names:
        subgraph = explorer if name == SEARCH.node else None
        work = partial(run_calls, agent, name, performers[name])
        if name == NAVIGATE.node:
            work = partial(navigate_and_send, agent)
        graph.add_node(name, as_node(work, name, subgraph), input_schema=Research)
        graph.add_edge(name, "think")
    return names
