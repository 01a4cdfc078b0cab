"""Read the notation back, for the steps that compare texts or compute with them."""

import re
import unicodedata

from .notation import STRIKE

STRUCK = re.compile(r"~~(~?[^\s~](?:[^~\n]|~(?!~))*+)(?<!\s)~~")
# A very long sentence is cut into passages, and each then has only one of its marks.
STRUCK_START = re.compile(r"\A[^~\n]*+(?<=[^\s~])~~(?=\s|\Z)")
STRUCK_END = re.compile(r"(?<!\S)~~[^\s~][^~\n]*+\Z")
NOTE_MARK = re.compile(r"\[\^[^\[\]\n]{1,20}\]")
RAISED_DIGITS = re.compile("[⁺⁻]?[⁰¹²³⁴-⁹]+")
LOWERED_AFTER_DIGIT = re.compile(r"(?<=\d)(?=[₀-₉])")
FRACTION_AFTER_DIGIT = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
RAISED_FRACTION = re.compile("([⁰¹²³⁴-⁹]{1,4})[/⁄]([₀-₉]+)")
BRACED_EXPONENT = re.compile(r"\^[({]([-−–]?\d+)[)}]")
EXPONENT_MINUS = re.compile(r"\^[−–]")


def without_struck(text: str) -> str:
    """Return what still stands of the text."""
    if STRIKE not in text:
        return text
    return STRUCK_END.sub("", STRUCK_START.sub("", STRUCK.sub("", text)))


def without_note_marks(text: str) -> str:
    return NOTE_MARK.sub("", text)


def in_one_spelling(text: str) -> str:
    """Normalise to NFKC, which alone would make 106 of 10⁶, and 13/4 of 1¾."""
    if not text.isascii():
        text = RAISED_FRACTION.sub(r" \1/\2", text)
        text = RAISED_DIGITS.sub(r"^\g<0>", text)
        text = FRACTION_AFTER_DIGIT.sub(" ", LOWERED_AFTER_DIGIT.sub("_", text))
        text = unicodedata.normalize("NFKC", text).replace("⁄", "/")
    if "^" not in text:
        return text
    return EXPONENT_MINUS.sub("^-", BRACED_EXPONENT.sub(r"^\1", without_note_marks(text)))
