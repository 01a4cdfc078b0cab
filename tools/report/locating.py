"""Which section, operation and place an edit means. Models do not always spell them out."""

import re
from collections.abc import Sequence

from ...core.actions import OPERATIONS
from ...core.errors import ActionError
from ...core.report import Section
from ..claims.reading import bare
from ..terms import terms
from .planning import as_heading

# The inline and guided protocols have no field for the operation. § stands for the section, however it was named.
# "Remove the last sentence" is a rewrite.
OPERATION = re.compile(
    r"(?:please |[请請])?(?:(?P<remove>remove|delete|drop|[删刪][除掉]|去掉) ?(?:§|\Z)"
    r"(?=\s*(?:[.,;。，]|\Z|because|entirely))"
    r"|(?P<rename>rename|retitle|(?:[把将將]§)?(?:改名|重命名)[为為]?) ?(?:§ ?)?(?:[:：]|to |as |(?<=[为為]))"
    r"|(?P<move>move|[把将將]§移) ?(?:§ ?)?(?=[:：到至]|before|after|above|below|first|last|to the)"
    r"|(?P<insert>insert) ?(?=[:：]|before|after|first|last))[:：]? *",
    re.IGNORECASE,
)
THE_SECTION = (
    r"(?:the |this )?(?:section )?[\"“']?{}[\"”']?(?: section|[这這]?一?[节節])?"
    r"|(?:the|this) (?:whole )?section|\bit\b|[本该該此][节節]|[这這]一[节節]"
)
NUMBERING = re.compile(r"\A(?:section )?\d{1,2}[.)、] *", re.IGNORECASE)
BEFORE, AFTER = r"\b(?:before|above)\b|之前|前面", r"\b(?:after|below)\b|之[后後]|[后後]面"
LONGEST_NAME = 6


def operation_of(given: str, instructions: str, heading: str) -> tuple[str, str]:
    """The operation, and the instructions without it."""
    name = given.lower()
    plain = re.sub(THE_SECTION.format(re.escape(heading)), "§", instructions, count=1, flags=re.IGNORECASE)
    for text in (instructions, plain):
        said = OPERATION.match(text.removesuffix("."))
        if said and name in ("", said.lastgroup):
            return str(said.lastgroup), text[said.end() :].strip()
    name = {"": "rewrite", "delete": "remove"}.get(name, name)
    if name not in OPERATIONS:
        raise ActionError(f"the operation must be one of {', '.join(OPERATIONS)}")
    return name, instructions


def named(name: str, sections: Sequence[Section]) -> int | None:
    for spelling in (name, NUMBERING.sub("", as_heading(name))):
        for index, section in enumerate(sections):
            if _key(spelling) in (_key(section["heading"]), _key(NUMBERING.sub("", section["heading"]))):
                return index
    return None


def _key(heading: str) -> str:
    """C++ and C# are two headings."""
    return bare(heading) + "".join(re.findall(r"(?<=\w)[+#]+", heading))


def meant(name: str, instructions: str, sections: Sequence[Section]) -> int:
    """The paper's checkpoints give no section line, so `name` may be the beginning of the instructions."""
    index = named(name, sections)
    if index is None and len(terms(name)) > 1:
        index = _mentioned(f"{name} {instructions}", sections)
    if index is None:
        holders = [place for place, each in enumerate(sections) if bare(name) and bare(name) in bare(each["heading"])]
        index = holders[0] if len(holders) == 1 else None
    if index is None and sections and (len(name.split()) > LONGEST_NAME or len(bare(name)) > 40):
        wanted = set(terms(f"{name} {instructions}"))
        shared = [len(wanted.intersection(terms(" ".join(p["text"] for p in each["pieces"])))) for each in sections]
        index = shared.index(max(shared)) if max(shared) > 1 else None
    if index is None:
        headings = "; ".join(section["heading"] for section in sections) or "none yet"
        raise ActionError(f"there is no section {name[:80]!r}. The sections are: {headings}")
    return index


def _mentioned(text: str, sections: Sequence[Section]) -> int | None:
    """The heading that comes first in the text, and the longest of those that begin there."""
    places = [(bare(text).find(bare(each["heading"])), -len(each["heading"]), i) for i, each in enumerate(sections)]
    return min((place for place in places if place[0] >= 0), default=(0, 0, None))[2]


def position(instructions: str, others: Sequence[Section]) -> int | None:
    """Among the other sections. The summary stays first."""
    first = int(bool(others) and bool(others[0].get("summary")))
    if side := re.search(f"(?P<before>{BEFORE})|{AFTER}", instructions, re.IGNORECASE):
        anchor = _mentioned(instructions[side.end() :] if side[0].isascii() else instructions[: side.start()], others)
        if anchor is not None:
            return max(anchor + (not side["before"]), first)
    if re.search(
        r"\A\W*first\W*\Z|\b(?:to|at) the (?:top|start|beginning|front)\b|最前|[开開][头頭]", instructions, re.I
    ):
        return first
    if re.search(r"\A\W*last\W*\Z|\b(?:to|at) the (?:end|bottom)\b|最[后後]|末尾", instructions, re.IGNORECASE):
        return len(others)
    return None
