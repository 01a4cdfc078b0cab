"""Rank passages for a section. A search wants the one with a fact; a section wants those that explain a matter."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from ...core.evidence import Page, Passage
from ..claims.excerpts import POINTS_BACK
from ..passages import sentences
from ..ranking import Candidate, rank_passages
from ..terms import terms

SHORTLIST = 150
ANY_PAGE = 0.15
"""What a passage keeps of its score on a page that is about something else."""
OPENING_BONUS, OPENING_CHARS = 0.7, 2500
HEADING_BONUS, SPECIAL_CASE = 0.6, 0.75
STATEMENT = re.compile(r"(?:\S+\s+){6}.*[.!][)\"”]?\Z|.{12}[。！][）”」]?\Z|\A\|.*\|", re.DOTALL)
SIGNPOST = re.compile(
    r"\b(?:th(?:is|e) (?:document|article|section|chapter|page)|see (?:also|section|below|above)|for (?:more )?details"
    r"|previous paragraph"
    r"|(?:table|figure) \d+(?:\.\d+)? (?:summari|show|list)\w+|described (?:in|below|separately)|for example)\b"
    r"|→|本[文节節章]|参见|參見|请参|請參",
    re.IGNORECASE,
)
NUMBERED_HEADING = re.compile(r"^\d+(?:\.\d+)+\.? .{0,100}$", re.MULTILINE)
LIST_OF_CHANGES = re.compile(r"\brelease (?:notes|history|\d)|change ?log|what.s new|更新日[志誌]", re.IGNORECASE)
LEANS_BACK = re.compile(rf"\A(?:{POINTS_BACK.pattern}|(?:\S+ ){{1,3}}(?:this|these|a similar)\b)")
IDENTIFIER = re.compile(r"[A-Za-z]\w*_\w+|\w\(\)")


def telling(pages: Sequence[Page], heading: str, query: str, intent: str) -> dict[Passage, float]:
    ranked = rank_passages(list(map(Candidate, pages)), query, intent)
    on_page: dict[Page, list[float]] = defaultdict(list)
    for score, passage in ranked:
        on_page[passage.page].append(score)
    # A long reference page mentions everything somewhere. A page about the matter mentions it throughout.
    about = {page: sum(score**2 for score in scores) / (len(scores) + 4) ** 0.8 for page, scores in on_page.items()}
    named = set(terms(heading))
    # Each word of a title that the section does not ask for makes the page one about a special case.
    asked = set(terms(f"{query} {intent}"))
    for page in about:
        about[page] *= SPECIAL_CASE ** min(len(set(terms(page.title.lstrip("0123456789. "))) - asked), 4)
        about[page] *= (
            0.05 if LIST_OF_CHANGES.search(page.title) and not LIST_OF_CHANGES.search(f"{query} {intent}") else 1
        )
    most = max(about.values(), default=0) or 1
    return {
        passage: math.sqrt(score)
        * (ANY_PAGE + math.sqrt(about[passage.page] / most))
        * (1 + OPENING_BONUS * math.exp(-passage.start / OPENING_CHARS))
        * (
            1
            + HEADING_BONUS * len(named.intersection(terms(f"{passage.page.title} {passage.text}"))) / (len(named) or 1)
        )
        * _substance(passage)
        for score, passage in ranked[:SHORTLIST]
    }


def _substance(passage: Passage) -> float:
    """Lower for code, lists of headings, sentences that only point elsewhere, and a "this" that a writer must guess."""
    text = NUMBERED_HEADING.sub("", passage.text)
    body = [text[start:end] for start, end in sentences(text) if text[start] != "#"]
    stated = sum(len(each.encode()) for each in body if STATEMENT.match(each) and not SIGNPOST.search(each))
    share = stated / max(sum(len(each.encode()) for each in body), 250)
    dependent = 0.5 if body and any(each.search(body[0]) for each in (LEANS_BACK, SIGNPOST)) else 1
    return (0.15 + 0.85 * share) * dependent * 0.93 ** min(len(IDENTIFIER.findall(f"{passage.heading} {text}")), 4)
