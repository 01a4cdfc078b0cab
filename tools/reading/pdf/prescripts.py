"""Two numbers above each other before a letter, as an isotope has them."""

from .. import notation
from .pieces import Baselines, Piece, Pieces


def take_prescripts(suspects: Pieces, pieces: Pieces) -> None:
    """Write each pair into the letter that follows it. Distances are in sizes of that letter's font."""
    numbers = [piece for piece in suspects if len(piece.text) <= 3 and piece.text.isdecimal()]
    small = Baselines([numbers])
    baselines = None
    for upper in numbers:
        level = small.few_between(upper.baseline - 1.5 * upper.size, upper.baseline - 0.6 * upper.size)
        lower = next((each for each in level if each.left < upper.right and upper.left < each.right), None)
        if not (lower and lower.text and upper.text and lower.size == upper.size):
            continue
        baselines = baselines or Baselines([pieces])
        line = [
            each for each in baselines.few_between(lower.baseline, upper.baseline) if _is_between(each, lower, upper)
        ]
        left, right = min(lower.left, upper.left), max(lower.right, upper.right)
        if any(each.left < left and left - each.right < 0.12 * each.size for each in line):
            continue  # They are the scripts of what precedes them.
        base = next((each for each in line if -0.1 < (each.left - right) / each.size < 0.45), None)
        if base and base.text[0].isupper():
            text = notation.joined([notation.scripted("", lower.text, upper.text), base.text])
            base.become(text, left, base.right)
            lower.text = upper.text = ""


def _is_between(piece: Piece, lower: Piece, upper: Piece) -> bool:
    return bool(piece.text) and upper.size < 0.9 * piece.size and lower.baseline < piece.baseline < upper.baseline
