"""What the model can do. An action is a record, so another set of actions is never another loop."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Action:
    name: str
    # An action is the same, however much of it a model is told.
    description: str = field(compare=False)
    schema: Mapping[str, Any] = field(compare=False)
    node: str
    label: str
    """Its word in the guided protocol."""
    tag: str = "tool_call"
    result_tag: str = "tool_result"
    argument: str | None = None
    """The argument that stands bare in a tag or a line. Without one, the arguments are written as JSON."""
    detail: str | None = None
    """The argument that follows it, from the next line on."""
    for_explorer: bool = False
    """Whether the explorer is offered it too."""

    def missing(self, args: Mapping[str, Any]) -> list[str]:
        return [
            name for name in self.schema.get("required", []) if args.get(name) is None or not str(args[name]).strip()
        ]


def _schema(required: str, **optional: str) -> dict[str, Any]:
    """Each argument is a string, and each optional one is given with its description."""
    described = {name: {"type": "string", "description": text} for name, text in optional.items()}
    return {"type": "object", "properties": {required: {"type": "string"}, **described}, "required": [required]}


MAX_CALLS = 8
"""In one turn."""
INTENT = "What you need to learn"

# The tags are the ones that the paper's released checkpoints were trained on.
SEARCH = Action(
    "search",
    'Search, and read the best passages of the results. A "quoted phrase" is matched exactly, and counted.',
    _schema("query", intent=INTENT, within="Keep to a file, folder, site or address, or to paths that contain this"),
    node="search",
    label="Search",
    tag="search_query",
    result_tag="search_result",
    argument="query",
    for_explorer=True,
)
PLAIN_NAVIGATE = Action(
    "navigate",
    "Open a page by its address, a link's text, or the number of one of its passages.",
    _schema("target", intent=INTENT),
    node="navigate",
    label="Open",
    tag="click_link",
    result_tag="click_result",
    argument="target",
    for_explorer=True,
)
"""Without forms and scrolling, as a small model has it."""
FILL_ARGUMENT = "fill"
NAVIGATE = replace(
    PLAIN_NAVIGATE,
    description=f'{PLAIN_NAVIGATE.description} The target "scroll" loads more of the page that is open.',
    schema=_schema(
        "target",
        intent=INTENT,
        fill='To send a form on the target page, such as its search box: JSON of its fields, like {"q": "tides"}',
    ),
)
READ = Action(
    "read",
    "Read a document in order, with nothing skipped. The target is a path, an address or a passage's number. "
    'A folder is read as its list of documents, and "." is the corpus.',
    _schema(
        "target",
        part='A heading, "pages 48-50", "12:00-15:00" or "outline". Without one, it goes on after what you last read',
        collect="To sum up or comb a long text: what to note. All of it is then read for you, and you get the notes",
    ),
    node="read",
    label="Read",
    for_explorer=True,
)
COMPUTE = Action(
    "compute",
    "Run Python (no pandas; nothing is kept between calls), and see what it prints and its last value. Use it for all "
    "arithmetic, and cite the result. Label what you print, and name your figures' passages in a comment: # [4]. "
    "sql('select … from \"sales.csv\"') runs DuckDB on a whole table of the corpus or of a page read, and gives a list "
    'of dicts. Other tables: "book.xlsx#Sheet1", or "[7]" for the one that passage 7 is in.',
    _schema("code"),
    node="compute",
    label="Compute",
    for_explorer=True,
)
DRAFT = Action(
    "draft",
    "Have one section written, and read it. Its writer gets the passages that you cite, and the report so far.",
    {
        "type": "object",
        "properties": {
            "section": {"type": "string", "description": "Its heading"},
            "instructions": {
                "type": "string",
                "description": "Your findings with their numbers, like [4], what you conclude, and any table or chart",
            },
        },
        "required": ["section"],
    },
    node="draft",
    label="Draft",
    tag="write_section",
    result_tag="",
    argument="section",
    detail="instructions",
)
CHECK = Action(
    "check",
    "Learn whether the report answers the question, contradicts itself or misses a side, and which claims failed.",
    {"type": "object", "properties": {}},
    node="check",
    label="Check",
    tag="check_article",
    result_tag="",
)
OPERATIONS = ("rewrite", "insert", "move", "rename", "remove", "undo")
EDIT = Action(
    "edit",
    "Change one section of the report. `undo` takes back the last follow-up's changes to all of it.",
    {
        "type": "object",
        "properties": {
            "section": {"type": "string", "description": "Its heading; for insert, the new one"},
            "instructions": {
                "type": "string",
                "description": "What to change, citing passages. To rename: the new heading. "
                "To move or insert: before or after which",
            },
            "operation": {"type": "string", "enum": list(OPERATIONS), "default": "rewrite"},
        },
        "required": ["section"],
    },
    node="edit",
    label="Edit",
    tag="edit_article",
    result_tag="",
    argument="section",
    detail="instructions",
)
CLARIFY = Action(
    "clarify",
    "Ask the user what a question or a follow-up means: once, and only as your first step. Most need no asking. Ask "
    "only if it has several likely readings that need different research, and neither a search nor a sensible default "
    "would settle which is meant. Never ask about length, format or depth.",
    {
        "type": "object",
        "properties": {
            "question": {"type": "string", "description": "One short question, in the user's language"},
            "choices": {"type": "array", "items": {"type": "string"}, "description": "Up to four likely answers"},
        },
        "required": ["question"],
    },
    node="clarify",
    label="Clarify",
)
"""It is offered only where somebody can answer."""
READING = (SEARCH, NAVIGATE)
ANALYSIS = (READ, COMPUTE)
"""Those that the paper does not have."""
WRITING = (DRAFT, CHECK, EDIT)
