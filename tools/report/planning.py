"""A plan as text, which a model writes and a user may edit, and how far a report has followed it."""

import re
from collections.abc import Sequence

from ...core.entries import Plan
from ...core.report import Section
from ..citations import without_marks, without_unread_addresses
from ..claims.reading import bare
from ..terms import terms

MOST_SECTIONS = 40
HEADING_CHARS = 150
TITLE = re.compile(r"(?:# +|\**(?:title|[标標][题題])\**[:：]\**)(.+)", re.IGNORECASE)
COMPARED = re.compile(r"\**compared\**[:：](.+)", re.IGNORECASE)
ITEM = re.compile(r"(?:[-*+•] +|\d{1,2}(?:[.)] +|[、．])|#{2,3} +|section(?: \d+)?: *)(.+)", re.IGNORECASE)
WISH = re.compile(
    r"(?:please|also|add|make|remove|drop|delete|include|focus|keep|skip|merge|split|don't|do not|more|less|i)\b"
    r"|[请請加删刪把不再]|增加|添加|去掉",
    re.IGNORECASE,
)


def as_heading(text: str) -> str:
    """One line, with no mark or address."""
    text = without_unread_addresses(without_marks(" ".join(text.split()), 999), (), ())
    return text.replace("**", "").strip('#*"“” ')[:HEADING_CHARS]


def heading_of(item: str) -> str:
    return as_heading(re.split(r": |：| [–—-] ", item)[0])


def is_source_list(heading: str) -> bool:
    return bare(heading) in ("sources", "references", "bibliography", "参考文献", "参考资料", "来源")


def is_summary(heading: str) -> bool:
    return bare(heading) in ("summary", "executivesummary", "abstract", "摘要")


def read_plan(text: str, topic: str, earlier: Plan | None) -> Plan:
    """What the text does not give stays as it was."""
    lines = [line.strip() for line in text.splitlines() if not line.startswith(("  ", "\t"))] or text.splitlines()

    def given(pattern: re.Pattern[str]) -> list[str]:
        return [found[1].strip() for line in lines if (found := pattern.match(line.strip())) and found[1].strip()]

    items = {heading_of(item): item.replace("**", "")[:400] for item in given(ITEM)}
    sections = [
        item for heading, item in items.items() if heading and not (is_summary(heading) or is_source_list(heading))
    ]
    names = [name.strip(" *.。") for line in given(COMPARED) for name in re.split(r"[|,，、]| and | vs\.? ", line)]
    subjects = [name for name in dict.fromkeys(names) if bare(name) and bare(name) in bare(topic)]
    plan: Plan = earlier or {
        "kind": "plan",
        "title": as_heading(topic),
        "sections": [],
        "subjects": [],
        "comments": [],
        "accepted": False,
    }
    return {
        "kind": "plan",
        "title": next(filter(None, map(as_heading, given(TITLE))), plan["title"]),
        "sections": sections[:MOST_SECTIONS] or plan["sections"],
        "subjects": subjects if len(subjects) > 1 else plan["subjects"],
        "comments": plan["comments"],
        "accepted": False,
    }


def is_plan(text: str) -> bool:
    """An edited plan, and not a comment on one."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    items = sum(bool(item and not WISH.match(item[1])) for item in map(ITEM.match, lines))
    return bool(lines and TITLE.match(lines[0]) and (items or lines[0][0] == "#")) or items == len(lines) > 1


def plan_text(plan: Plan) -> str:
    return "\n".join([f"# {plan['title']}", *(f"- {item}" for item in plan["sections"])])


def unwritten(plan: Plan | None, sections: Sequence[Section]) -> list[str]:
    """The plan's items that no heading matches."""
    ignored = set(terms(" ".join(plan["subjects"]))) if plan else set()
    headings = [set(terms(section["heading"])) - ignored for section in sections if not section.get("summary")]
    left = {item: set(terms(heading_of(item))) - ignored for item in (plan["sections"] if plan else [])}
    for heading in headings:
        # One heading answers for one item, or "Read limits" would also stand for "Write limits".
        shares = {item: len(words & heading) / (min(len(words), len(heading)) or 1) for item, words in left.items()}
        best = max(shares, key=lambda item: (left[item] == heading, shares[item]), default=None)
        if best is not None and (shares[best] > 0.5 or left[best] == heading):
            del left[best]
    return list(left)
