"""Text whose direction is forced, and which is therefore stored in another order than the one it is read in."""

import re

from .direction import in_logical_order, runs_leftward

FORCE_LEFT_TO_RIGHT = "\u202d"
FORCE_RIGHT_TO_LEFT = "\u202e"
END_OF_OVERRIDE = "\u202c"
OVERRIDE = re.compile("([\u202d\u202e])([^\u202c-\u202e\n]*)\u202c?")
WITH_ACCENTS = re.compile(".[\u0300-\u036f]*", re.DOTALL)
MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")


def as_forced(text: str, is_right_to_left: bool) -> str:
    """Return what a person reads where all the characters are laid out in one direction."""
    seen = text
    if is_right_to_left:
        seen = "".join(reversed(WITH_ACCENTS.findall(text))).translate(MIRRORED)
    words = seen.strip()
    return text.replace(text.strip(), in_logical_order(words, runs_leftward(words)), 1)


def without_overrides(text: str) -> str:
    """Apply the control characters that force a direction, and drop them."""
    return OVERRIDE.sub(lambda forced: as_forced(forced[2], forced[1] == FORCE_RIGHT_TO_LEFT), text)
