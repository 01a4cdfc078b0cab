"""The graph that langgraph.json names."""

from .research import research_graph

graph = research_graph()
