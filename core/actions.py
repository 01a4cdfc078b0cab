"""What the model can do. An action is a record, so another set of actions is never another loop."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Action:
    name: str
    description: str
    schema: Mapping[str, Any]
    node: str
    label: str
    """Its word in the guided protocol."""
    tag: str = "tool_call"
    result_tag: str = "tool_result"
    argument: str | None = None
    """The argument that stands bare in a tag or a line. Without one, the arguments are written as JSON."""

    def missing(self, args: Mapping[str, Any]) -> list[str]:
        return [
            name for name in self.schema.get("required", []) if args.get(name) is None or not str(args[name]).strip()
        ]


def _schema(argument: str) -> dict[str, Any]:
    intent = {"type": "string", "description": "What you need to learn"}
    return {"type": "object", "properties": {argument: {"type": "string"}, "intent": intent}, "required": [argument]}


# The tags are the ones that the paper's released checkpoints were trained on.
SEARCH = Action(
    "search",
    "Search, and read the best passages of the results.",
    _schema("query"),
    node="search",
    label="Search",
    tag="search_query",
    result_tag="search_result",
    argument="query",
)
NAVIGATE = Action(
    "navigate",
    "Open a page by its address, a link's text, or the number of one of its passages.",
    _schema("target"),
    node="navigate",
    label="Open",
    tag="click_link",
    result_tag="click_result",
    argument="target",
)
