"""The prompts, which are Jinja templates in prompts/."""

import re
from pathlib import Path
from typing import Any

import jinja2

from ..core.actions import MAX_CALLS
from ..tools.passages import passage_times, table_header

# This matches the first character of our own tags, and of the tokens of the chat templates in common use.
CONTROL_TOKEN = re.compile(
    r"<(?=[|｜]|/?(?:think|tool_call|tool_response|tools|s|[be]os|[se]op|(?:start|end)_of_\w+|seed:\w+|SYS>|\w+\|)>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS|THINK|gMASK)\])"
)
TITLE_CHARS = 80


def _body(text: str, title: str) -> str:
    """Drops blank lines and a second copy of the title, which would only cost tokens."""
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    if len(lines) > 1 and lines[0].lstrip("# ") == title:
        del lines[0]
    return "\n".join(lines)


def _site(url: str) -> str:
    """Enough of an address to tell whose page it is."""
    if not url.startswith("http"):
        return ""
    return re.sub(r"\A\w+://(www\.|[\d.:]+/)?", "", url)[-50:]


def templates_in(*folders: Path) -> jinja2.Environment:
    """A later folder overrides an earlier. All is read now, as LangGraph's dev server refuses file access in a node."""
    files = [file for folder in folders for file in folder.glob("*.j2")]
    templates = jinja2.Environment(
        loader=jinja2.DictLoader({file.stem: file.read_text("utf-8") for file in files}),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"body": _body, "table_header": table_header, "times": passage_times, "site": _site}
    templates.globals |= {"title_chars": TITLE_CHARS, "max_calls": MAX_CALLS}
    return templates


PROMPTS = Path(__file__).with_name("prompts")
TEMPLATES = templates_in(PROMPTS)


def as_text(text: str) -> str:
    """Whatever pages and users wrote stays text: it cannot open a tag of ours or of a chat template."""
    return CONTROL_TOKEN.sub(r"\g<0> ", text.strip())


def render(template: str, **values: Any) -> str:
    return as_text(TEMPLATES.get_template(template).render(**values))
