"""Live and automatic captions roll: each cue shows the end of the last one again. Keep those words once."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ....core.language import HAN
from .transcript import Cue

WORD = re.compile(f"[{HAN}\u3040-\u30ff]|[^\\s{HAN}\u3040-\u30ff]+")
MAX_GAP_SECONDS = 0.25
MAX_SHOWN_WORDS = 200
MIN_WORDS_WITHIN_A_LINE = 3
MIN_ROLLING_SHARE = 0.3


def without_repeats(cues: Sequence[Cue]) -> list[Cue]:
    """People repeat themselves too, so words are dropped only from captions in which many cues roll."""
    cues = _without_copies(cues)
    repeated = [_repeated_chars(before, after) for before, after in pairwise(cues)]
    # A cue that only says the last one again is no sign of rolling.
    rolled = [chars for chars, cue in zip(repeated, cues[1:], strict=True) if 0 < chars < len(cue.text)]
    if not rolled or len(rolled) < MIN_ROLLING_SHARE * len(repeated):
        return cues
    return [cue._replace(text=cue.text[chars:]) for cue, chars in zip(cues, [0, *repeated], strict=True)]


def _without_copies(cues: Sequence[Cue]) -> list[Cue]:
    """An outline or a shadow is drawn with a second cue of the same words, at the same time."""
    shown_until: dict[str, float] = {}
    kept = []
    for cue in cues:
        if cue.start >= shown_until.get(cue.text, 0):
            kept.append(cue)
            shown_until[cue.text] = cue.end
    return kept


def _repeated_chars(before: Cue, after: Cue) -> int:
    """How much of the later cue's opening is the earlier one's end."""
    if after.start - before.end > MAX_GAP_SECONDS or before.speaker != after.speaker:
        return 0
    old = list(WORD.finditer(before.text))[-MAX_SHOWN_WORDS:]
    new = list(WORD.finditer(after.text))[:MAX_SHOWN_WORDS]
    old_words = [word[0] for word in old]
    new_words = [word[0] for word in new]
    for count in range(min(len(old), len(new)), 0, -1):
        start = old[-count].start()
        begins_a_line = start == 0 or before.text[start - 1] == "\n"
        if (begins_a_line or count >= MIN_WORDS_WITHIN_A_LINE) and old_words[-count:] == new_words[:count]:
            return new[count - 1].end()
    return 0
