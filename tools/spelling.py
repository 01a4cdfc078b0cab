"""One spelling for words that differ only in case, accents or the way they are encoded, and where words end."""

import re
import unicodedata

from icu4py.breakers import WordBreaker

from ..core.language import simplified

# Thai, Lao, Burmese and Khmer have no spaces between words.
SEGMENTED = "\u0e01-\u0e4e\u0e81-\u0ecd\u0edc-\u0edf\u1000-\u103f\u1780-\u17d3"
SEGMENTED_RUN = re.compile(f"[{SEGMENTED}]{{1,2000}}")
MARKS = "".join(char for char in map(chr, range(0x300, 0x1B00)) if unicodedata.category(char).startswith("M"))
"""They are parts of words, as the vowels of Hindi are, though `\\w` does not match them."""
# Writers may leave these out: accents, the vowel points of Hebrew and Arabic, and what only stretches or joins a word.
OPTIONAL = "\xad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0640\u064b-\u065f\u0670\u093c\u200d"
OPTIONAL_RUN = re.compile(f"[{OPTIONAL}]+")
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺"
# Unicode's normal form would run these into what precedes them, and make 106 of 10⁶.
SET_APART = re.compile(f"[{SUPERSCRIPTS}]+|[¼-¾⅐-⅞™]")
VARIANTS = {
    **dict(zip("ıłøđىیک", "ilodييك", strict=True)),
    **{chr(zero + digit): str(digit) for zero in (0x660, 0x6F0, 0x966, 0x9E6, 0xE50) for digit in range(10)},
}
VARIANT = re.compile(f"[{''.join(VARIANTS)}]")


# Hindi writes a nasal before a consonant as a letter or as a dot, and often a dot for the moon sign too.
NASAL = re.compile("ङ्(?=[क-घ])|ञ्(?=[च-झ])|ण्(?=[ट-ढ])|न्(?=[त-ध])|म्(?=[प-भ])|\u0901")


def with_nasal_dots(text: str) -> str:
    if "\u094d" in text or "\u0901" in text:
        return NASAL.sub("\u0902", text)
    return text


def folded(text: str) -> str:
    """Return the text in lower case, without accents, and with Chinese in its simplified form."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", SET_APART.sub(r" \g<0> ", text))
    text = unicodedata.normalize("NFC", OPTIONAL_RUN.sub("", text)).casefold()
    return simplified(VARIANT.sub(lambda char: VARIANTS[char[0]], with_nasal_dots(text)))


def segmented(text: str) -> str:
    """Put spaces around the words of Thai and its neighbours, which ICU finds with its dictionaries."""
    return SEGMENTED_RUN.sub(_with_spaces, text)


def _with_spaces(run: re.Match[str]) -> str:
    # The dictionaries spell the vowel AM as one character, which Unicode's normal form and many PDFs give as two.
    text = run[0].replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
    text = text.replace("\u0eab\u0e99", "\u0edc").replace("\u0eab\u0ea1", "\u0edd")  # So it is with two Lao letters.
    return f" {' '.join(WordBreaker(text, 'th'))} "
