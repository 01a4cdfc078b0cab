"""Text that is struck out, which a PDF gives only as a line that is drawn across it."""

from .drawing import is_clipped_away, is_filled_pale
from .layout import Rule
from .pieces import Baselines, Piece, Pieces
from .text_page import TextPage

# In sizes of the font, such a line lies between these heights above the baseline, and is no thicker than the last.
LOWEST = 0.14
HIGHEST = 0.52
THICKEST = 0.35


def with_strikes(lines: list[Pieces], rules: list[Rule], page: TextPage) -> list[Pieces]:
    """Mark what is struck out. Such a word falls into its characters, since the line may cover only some."""
    if not rules:
        return lines
    baselines = Baselines(lines)
    parted: dict[Piece, Pieces] = {}
    for rule in rules:
        near = baselines.between(rule.level - HIGHEST * baselines.largest, rule.level)
        crossed = [piece for piece in near if _crosses(rule, piece)]
        crossed = [piece for piece in crossed if not is_clipped_away(page.item_at(piece.index))]
        if not crossed or not _keeps_to(rule, crossed):
            continue
        if rule.is_pale and not is_filled_pale(page.item_at(crossed[0].index)):
            continue  # It is a strip of the background.
        for piece in crossed:
            if piece not in parted:
                parted[piece] = list(page.characters_of(piece))
            for char in parted[piece]:
                if rule.left < char.middle < rule.right:
                    char.is_struck = True
    if not parted:
        return lines
    return [[char for piece in line for char in parted.get(piece, [piece])] for line in lines]


def _crosses(rule: Rule, piece: Piece) -> bool:
    size = piece.size
    if not LOWEST * size < rule.level - piece.baseline < HIGHEST * size or rule.thickness > THICKEST * size:
        return False
    return min(rule.right, piece.right) - max(rule.left, piece.left) > 0.15 * size


def _keeps_to(rule: Rule, crossed: Pieces) -> bool:
    """A line of a chart's grid or of a table runs on past the text that it crosses, or has little text on it."""
    slack = crossed[0].size
    left = min(piece.left for piece in crossed)
    right = max(piece.right for piece in crossed)
    if left > rule.left + slack or right < rule.right - slack:
        return False
    return sum(piece.right - piece.left for piece in crossed) > 0.25 * (right - left)
