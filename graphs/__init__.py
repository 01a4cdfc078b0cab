"""The research graph."""

from .research import research_graph

__all__ = ["research_graph"]
