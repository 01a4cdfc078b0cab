"""A bar over a part of a word: the period of a decimal, or what a typed root sign covers."""

import re

from .. import notation
from .layout import Rule
from .pieces import Baselines, Piece, Pieces
from .text_page import TextPage

# In sizes of the font, a bar lies between these heights above the baseline.
LOWEST = 0.55
HIGHEST = 1.15
MAX_LENGTH = 150
MAX_NEIGHBOURS = 60
MAY_HAVE_BAR = re.compile(r"\d[.,]\d|[√∛∜].")
BEFORE_PERIOD = re.compile(r"\d[.,][\d\u0304]*$")


def with_bars(lines: list[Pieces], rules: list[Rule], page: TextPage) -> list[Pieces]:
    short = [rule for rule in rules if rule.right - rule.left < MAX_LENGTH and not rule.is_pale]
    if not short or not MAY_HAVE_BAR.search(page.characters):
        return lines
    baselines = Baselines(lines)
    parted: dict[Piece, Pieces] = {}
    for rule in short:
        reach = HIGHEST * baselines.largest
        near = baselines.between(rule.level - reach, rule.level + reach / 2)
        near = [each for each in near if rule.left - 3 * each.size < each.right and each.left < rule.right]
        below = [each for each in near if LOWEST < (rule.level - each.baseline) / each.size < HIGHEST]
        below.sort(key=lambda each: each.left)
        if len(near) > MAX_NEIGHBOURS or not MAY_HAVE_BAR.search("".join(each.text for each in below)):
            continue
        if not _begins_within_word(rule, below) or any(_is_underlined(each, rule) for each in near):
            continue
        chars = {piece: parted.get(piece) or list(page.characters_of(piece)) for piece in below}
        if _mark(rule, [char for own in chars.values() for char in own]):
            parted |= chars
    if not parted:
        return lines
    return [[char for piece in line for char in parted.get(piece, [piece])] for line in lines]


def _begins_within_word(rule: Rule, below: Pieces) -> bool:
    """A root sign that stands by itself is part of a typeset formula, which is read later."""
    return any(each.left < rule.left - 0.3 * each.size < each.right and each.text != "√" for each in below)


def _is_underlined(piece: Piece, rule: Rule) -> bool:
    is_over = min(piece.right, rule.right) - max(piece.left, rule.left) > 0.3 * piece.size
    return is_over and -0.05 < (piece.baseline - rule.level) / piece.size < 0.2


def _mark(rule: Rule, chars: Pieces) -> bool:
    """Write the bar into the characters that it covers, and return whether it was one."""
    if not (covered := [char for char in chars if rule.left < char.middle < rule.right]):
        return False
    first, last = covered[0], covered[-1]
    if max(abs(first.left - rule.left), abs(last.right - rule.right)) > 0.2 * first.size + rule.thickness / 2:
        return False
    before = "".join(char.text for char in chars if char.middle <= rule.left)
    text = "".join(char.text for char in covered)
    if before.endswith(("√", "∛", "∜")):
        if notation.grouped(text) != text:
            first.text = "(" + first.text
            last.text += ")"
        return True
    after = "".join(char.text for char in chars if char.middle >= rule.right)
    if not (text.isdecimal() and BEFORE_PERIOD.search(before)) or after[:1].isdecimal():
        return False
    for char in covered:
        char.text = notation.accented(char.text, "¯")
    return True
