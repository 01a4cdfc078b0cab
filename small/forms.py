"""The forms that a small model may fill in at one step."""

from collections.abc import Sequence
from dataclasses import replace

from ..agent.templates import as_text
from ..core.actions import ANALYSIS, CHECK, COMPUTE, DRAFT, EDIT, NAVIGATE, READ, READING, SEARCH, WRITING
from ..models.protocols.base import NOT_FOUND, Outline
from ..models.protocols.forms import Line
from ..models.protocols.guided import CHANGE, CHANGES, FINISH
from .lines import (
    ANSWER,
    ARITHMETIC,
    COLUMNS,
    ENGLISH_QUERY,
    FIRST,
    FOUND,
    INSTRUCTIONS,
    MISSING,
    NOTHING,
    NOTHING_FOUND,
    QUERY,
    REWORDED,
    ROW,
    SO,
    UNCHECKED,
)
from .offer import NarrowOffer

Form = list[Line]
MAX_MISSES = 2
MAX_SUBJECTS = 6
SEARCHES_FOR_A_SECTION = 2
MAX_CHAIN_CHARS = REWORDED.max_chars
"""A longer question could not be written again with a name put in."""


def forms_for(offer: NarrowOffer) -> list[Form]:
    if offer.outline and not offer.closing:
        return [[MISSING, *form] for form in _directing(offer, offer.outline)]
    if offer.must_search:
        return (_opening(offer) or _first_search(offer)) + _users_tools(offer)
    if offer.must_look_on and _opening(offer):
        return _after_no_find(offer)
    return _after_a_find(offer) + _after_no_find(offer)


# Questions


def _after_a_find(offer: NarrowOffer) -> list[Form]:
    if not offer.citable:
        return []
    steps = []
    if not offer.closing:
        steps += _searching(offer) + _users_tools(offer)
        if COMPUTE in offer.actions and COMPUTE.name not in offer.spent:
            steps.append([ARITHMETIC])
    steps.append([COLUMNS, ROW, UNCHECKED, ANSWER])
    if not offer.wants_table:
        steps.append([SO, ANSWER])
    return [[_found(offer), *step] for step in steps]


def _after_no_find(offer: NarrowOffer) -> list[Form]:
    steps = []
    # A link may be several clicks from the answer, but further searches only cost a CPU minutes.
    if not offer.closing and (offer.chain.misses < MAX_MISSES or _opening(offer)):
        steps += _searching(offer) + _opening(offer) + _users_tools(offer)
        if READ in offer.actions and offer.parts:
            steps.append([Line(READ.label, choices=list(offer.parts))])
    # If it may give up any earlier, or in place of part of a list, a small model does.
    if not offer.citable or not (steps or offer.wants_table):
        steps.append([replace(ANSWER, choices=[NOT_FOUND])])
    return [[NOTHING_FOUND, *step] for step in steps]


def _found(offer: NarrowOffer) -> Line:
    """It must begin from a new passage, or a small model copies its last thought and never reads them."""
    return replace(FOUND, openings=[f"[{number}] " for number in offer.fresh or offer.citable])


def _can_search(offer: NarrowOffer) -> bool:
    return SEARCH in offer.actions and SEARCH.name not in offer.spent


def _first_search(offer: NarrowOffer) -> list[Form]:
    forms = [[replace(FIRST, choices=[NOTHING]), QUERY]]
    if 0 < len(offer.question) <= MAX_CHAIN_CHARS:
        forms.append([replace(FIRST, excerpt_of=offer.question)])
    if offer.bilingual:
        return [[*form, ENGLISH_QUERY] for form in forms]
    return forms


def _searching(offer: NarrowOffer) -> list[Form]:
    if _can_search(offer):
        return [[REWORDED, FIRST]]
    return []


def _opening(offer: NarrowOffer) -> list[Form]:
    if NAVIGATE in offer.actions and offer.targets:
        return [[Line(NAVIGATE.label, choices=offer.targets)]]
    return []


def _users_tools(offer: NarrowOffer) -> list[Form]:
    return [[Line(each.label, max_chars=500)] for each in offer.actions if each not in READING + ANALYSIS + WRITING]


# Reports


def _directing(offer: NarrowOffer, outline: Outline) -> list[Form]:
    allowed = _opening(offer) + _users_tools(offer)
    has_enough = offer.searches_in_a_row >= SEARCHES_FOR_A_SECTION and offer.citable and DRAFT in offer.actions
    if _can_search(offer) and not has_enough:
        allowed.insert(0, _searching_for_a_section(offer, outline))
    if offer.must_search and allowed:
        return allowed

    usable = [action for action in offer.actions if action.name not in offer.spent]
    writing = []
    if offer.citable and DRAFT in usable and outline.planned:
        writing.append([Line(DRAFT.label, choices=outline.planned)])  # Left free, it names the whole plan as one.
    elif offer.citable and DRAFT in usable and not offer.keeps_to_plan:
        writing.append([Line(DRAFT.label, max_chars=60), INSTRUCTIONS])
    if outline.written and CHECK in usable:
        writing.append([Line(CHECK.label, choices=FINISH.choices)])
    if outline.written and EDIT in usable:
        writing += _editing(outline.written, may_add=not offer.keeps_to_plan)
    if outline.may_answer and offer.citable:
        writing.append([_found(offer), ANSWER])
    elif outline.written or not offer.citable or not writing:
        writing.append([FINISH])
    return allowed + writing


def _searching_for_a_section(offer: NarrowOffer, outline: Outline) -> Form:
    """Left to itself, it searches twice for one of the things compared and never for the other.

    It also leaves out the heading, which is the word that finds the main page.
    """
    search = replace(QUERY, max_chars=120)
    subjects = outline.subjects[:MAX_SUBJECTS]
    headings = outline.planned
    form = []
    if not subjects and not offer.searches_in_a_row and outline.next_item.endswith(("?", "？")):
        # Its own queries ramble. The heading is kept, since the question may only ask "How does it work?"
        search = replace(search, choices=[as_text(outline.next_item)])
        form += [replace(search, choices=[query]) for query in _keyword_queries(offer, outline)]
    if offer.bilingual and all(map(str.isascii, subjects)):
        form.append(search)
        search = replace(ENGLISH_QUERY, max_chars=120)
        headings = [heading for heading in headings if heading.isascii()]
    endings = [f"{heading} " for heading in headings] or [""]
    for_each_subject = [replace(search, openings=[f"{name} {ending}" for ending in endings]) for name in subjects]
    return form + (for_each_subject or [search])


def _keyword_queries(offer: NarrowOffer, outline: Outline) -> list[str]:
    """A whole question finds long pages that have all its words, and misses the subject's own page."""
    if offer.bilingual or not offer.subject:
        return []
    for_the_section = f"{offer.subject} {as_text(outline.planned[0])}"
    if offer.searched:
        return [for_the_section]
    return [offer.subject, for_the_section]


def _editing(headings: Sequence[str], may_add: bool) -> list[Form]:
    def change(*operations: str) -> Line:
        return replace(CHANGE, choices=[words for words, operation in CHANGES.items() if operation in operations])

    rewrites = ["shorten", "drop", "rename"]
    if may_add:
        rewrites.append("add")
    section = Line(EDIT.label, choices=headings)
    places = ["first", "last", *(f"{side} {heading}" for side in ("before", "after") for heading in headings)]
    return [
        [section, change(*rewrites), INSTRUCTIONS],
        # The heading is free here, or a request to remove a section that is not there would take the nearest one.
        [Line(EDIT.label, max_chars=150), change("remove")],
        [section, change("move"), replace(INSTRUCTIONS, choices=places)],
    ]
