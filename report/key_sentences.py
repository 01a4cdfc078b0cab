"""The sentences that best stand for a section."""

import re
from collections import Counter
from collections.abc import Sequence

from ..core.report import Piece, Section, Verdict, claims
from ..tools.ranking.sections import IDENTIFIER, POINTS_BACK
from ..tools.terms import terms

MAX_SUMMARY_POINTS = 5
SPECIAL_CASE = re.compile(
    r"\b(?:if|when|unless|version \d|another|other|also|further|this|these|default)\b|如果|当|當|若", re.IGNORECASE
)


def best_verdict(sections: Sequence[Section]) -> Verdict:
    """Across languages with no model to judge, no claim is better than uncertain."""
    if any(piece["verdict"] == "supported" for piece in claims(sections)):
        return "supported"
    return "uncertain"


def key_sentence(section: Section, verdict: Verdict) -> Piece | None:
    """A general one in the section's common words wins."""
    pieces = [each for each in section["pieces"] if each["kind"] == "sentence" and each.get("verdict") == verdict]
    counts = Counter(word for piece in pieces for word in set(terms(piece["text"])))
    heading = set(terms(section["heading"]))

    def worth(piece: Piece) -> float:
        text = piece["text"]
        words = set(terms(text))
        score = len([word for word in words if counts[word] > 1]) / (len(words) + 3)
        if words & heading:
            score += 1 / 3
        if piece.get("subject") and piece["subject"] in text:
            score += 1 / 3
        if POINTS_BACK.match(text.lstrip("“")):
            score -= 1 / 2
        return score - len(SPECIAL_CASE.findall(text) + IDENTIFIER.findall(text)) / 4

    return max(pieces, key=worth, default=None)
