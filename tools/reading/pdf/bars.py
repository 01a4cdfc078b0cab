"""A bar over a part of a word: a letter, the period of a decimal, or what a typed root sign covers."""

import re

from ....core.text import well_formed
from .. import notation
from .layout import Rule
from .pieces import Baselines, Piece, Pieces
from .text_page import TextPage

# In sizes of the font, a bar lies between these heights above the baseline.
LOWEST = 0.55
HIGHEST = 1.15
MAX_LENGTH = 150
MAX_NEIGHBOURS = 60
BAR = notation.ACCENTS["¯"]
BEFORE_PERIOD = re.compile(r"\d[.,][\d\u0304]*$")


def with_bars(lines: list[Pieces], rules: list[Rule], page: TextPage) -> list[Pieces]:
    short = [rule for rule in rules if rule.right - rule.left < MAX_LENGTH and not rule.is_pale]
    if not short:
        return lines
    baselines = Baselines(lines)
    parted: dict[Piece, Pieces] = {}
    for rule in short:
        reach = HIGHEST * baselines.largest
        near = baselines.few_between(rule.level - reach, rule.level)
        near = [each for each in near if each.left < rule.right and rule.left - 3 * each.size < each.right]
        below = [each for each in near if LOWEST < (rule.level - each.baseline) / each.size < HIGHEST]
        if len(below) > MAX_NEIGHBOURS or not any(_is_cut(each, rule) for each in below):
            continue
        if any(_is_underlined(each, rule) for each in baselines.few_between(rule.level - 1, rule.level + reach / 2)):
            continue
        below.sort(key=lambda each: each.left)
        chars = {piece: parted.get(piece) or list(page.characters_of(piece)) for piece in below}
        if _mark(rule, [char for own in chars.values() for char in own]):
            parted |= chars
    if not parted:
        return lines
    return [[char for piece in line for char in parted.get(piece, [piece])] for line in lines]


def _is_cut(piece: Piece, rule: Rule) -> bool:
    """Tell whether the bar begins or ends within the word. One over whole words is left to the reader of formulas."""
    slack = 0.15 * piece.size + rule.thickness / 2
    ends = (rule.left - slack, rule.right + slack)
    return piece.text != "√" and any(piece.left < end < piece.right for end in ends)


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
    text = _text(covered)
    if before.endswith(("√", "∛", "∜")):
        _bracket(covered)
        return True
    if text.isalpha() and len(text) <= 2 and rule.level - first.baseline < first.size:
        if any(_goes_on(char, first, last) for char in chars if char not in covered):
            return False  # It is a piece of a table's rule.
        _bracket(covered)
        last.text += BAR
        return True
    after = "".join(char.text for char in chars if char.middle >= rule.right)
    if not (text.isdecimal() and BEFORE_PERIOD.search(before)) or after[:1].isdecimal():
        return False
    for char in covered:
        char.text += BAR
    return True


def _goes_on(char: Piece, first: Piece, last: Piece) -> bool:
    return char.text.isalpha() and max(first.left - char.right, char.left - last.right) < 0.1 * char.size


def _text(chars: Pieces) -> str:
    return well_formed("".join(char.text for char in chars))


def _bracket(chars: Pieces) -> None:
    text = _text(chars)
    if notation.grouped(text) != text:
        chars[0].text = "(" + chars[0].text
        chars[-1].text += ")"
