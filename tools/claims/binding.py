"""A figure can be in the source and still be another entity's, year's or unit's. Say when that is in doubt."""

import re
from collections.abc import Sequence
from itertools import pairwise

from .excerpts import Sentence
from .figures import Figure
from .reading import Item, Reading

PAIRED_LISTS = re.compile("respectively|分别|分別")


def belongs(figure: Figure, claim: Reading, chosen: Sequence[Sentence], around: Reading) -> bool:
    days = [day for month, day in pairwise(claim.items) if month == figure and getattr(day, "unit", "") == "date"]
    if figure.unit == "month" and days:
        # Its day is judged, and it need only stand beside that.
        return any(
            (figure, day) in pairwise(each.items) for day in days for each in [around, *(s.reading for s in chosen)]
        )
    holders = [each for each in chosen if each.reading.has(figure) and not _has_rival(figure, claim, each)]
    holders = [each for each in holders if not _is_contested(figure, claim, each.reading, chosen)]
    if figure.is_date:
        # It often stands apart, in a dateline. The sentence that tells the event must then give no other.
        best = chosen[0]
        others = [other for other in best.reading.figures if figure.rivals(other) and not claim.has(other)]
        others = others if figure.unit == "year" or not holders else []
        return best in holders or (not others and (bool(holders) or around.has(figure)))
    return around.has(figure) or any(_is_owned(figure, claim, each.reading, around) for each in holders)


def _in_step(claim: Sequence[Item], source: Reading, rivals: Sequence[Item]) -> bool:
    """What the two share stands in the same order, with no rival between that the claim leaves out."""
    places = [-1]
    for item in filter(source.has, claim):
        places.append(_place(item, source.items, places[-1] + 1))
        if places[-1] < 0:
            return False
    skipped = (source.items[place] for place in range(min(places[1:], default=0), places[-1]) if place not in places)
    return not any(item in rivals for item in skipped)


def _has_rival(figure: Figure, claim: Reading, sentence: Sentence) -> bool:
    source = sentence.reading
    if sentence.is_row:
        return len(source.figures) > 1
    if not (rivals := [other for other in source.figures if figure.rivals(other)]):
        return False
    place = claim.items.index(figure)
    local = claim.items if figure.is_measure else claim.items[max(place - 3, 0) : place + 3]
    # Both ends of a range, or of a score, in the same order.
    for pair in pairwise(claim.items):
        if figure in pair and all(isinstance(item, Figure) for item in pair) and pair in pairwise(source.items):
            local = pair if len(rivals) == 1 else local
    return bool(PAIRED_LISTS.search(sentence.text)) or not _in_step(local, source, rivals)


def _is_contested(figure: Figure, claim: Reading, holder: Reading, chosen: Sequence[Sentence]) -> bool:
    """Another sentence has words that lead up to the figure in the claim, and gives them another figure."""
    place = claim.items.index(figure)
    leading = {item for item in claim.items[:place] if isinstance(item, str)}
    if figure.is_date:
        leading &= set(claim.items[max(place - 2, 0) : place])
    fit = 0 if figure.is_measure else len(claim.words & holder.words)
    return any(
        (leading - holder.words) & other.words and any(figure.rivals(f) and not claim.has(f) for f in other.figures)
        for other in (sentence.reading for sentence in chosen)
        if len(claim.words & other.words) >= fit and not other.has(figure)
    )


def _is_owned(figure: Figure, claim: Reading, source: Reading, around: Reading) -> bool:
    place = claim.items.index(figure)
    sides = (claim.items[:place][::-1], claim.items[place + 1 :])
    # The words next to a figure say what it measures.
    beside = [word in source.words for side in sides for word in [i for i in side if isinstance(i, str)][:1]]
    before = source.items[: _place(figure, source.items)]
    named = [item for item in before if item in source.names or (item in source.opening and claim.opening)]
    owners = claim.names | claim.opening
    if named and named[-1] not in claim.words and (figure.is_measure or not owners & source.words):
        stranger_is_name = named[-1] in source.names or not owners & (source.words | around.words)
        if stranger_is_name and not around.has(named[-1]):
            return False
    if not figure.is_measure:
        return any(beside) or not beside or len(claim.words & source.words) >= len(claim.words) / 2
    years = [other for other in claim.figures if other.unit == "year"]
    dated = any(other.unit == "year" for other in source.figures)
    return (
        all(beside[:1] if figure.unit else beside)
        and all(source.has(year) or (around.has(year) and not dated) for year in years)
        and any(figure.equals(other) and figure.unit == other.unit for other in source.figures)
    )


def _place(item: Item, items: Sequence[Item], start: int = 0) -> int:
    for index, other in enumerate(items[start:], start):
        if item == other or (isinstance(item, Figure) and isinstance(other, Figure) and item.equals(other)):
            return index
    return -1
