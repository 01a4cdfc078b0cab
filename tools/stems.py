"""The stems by which a word of a language other than English is found in its other forms.

Nothing tells the language of a one-word query, and a page may mix several. So a word has the stem that each language
of its script would give it. Its own forms share most of these, and another word shares one only by chance. Stems are
indexed beside a text's terms and carry a mark, so they never match an English term.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain

import Stemmer

from ..core.language import HAN
from .spelling import MARKS, OPTIONAL_RUN, SEGMENTED_RUN, folded, segmented, with_nasal_dots
from .terms import UNSPACED, terms

STEM_MARK = "·"
LATIN = (
    "basque catalan czech danish dutch estonian finnish french german hungarian indonesian irish italian lithuanian "
    "norwegian polish portuguese romanian serbian spanish swedish turkish"
)
# Snowball's stemmers, by the first word of a letter's name in Unicode.
LANGUAGES = {
    "LATIN": LATIN.split(),
    "CYRILLIC": ["russian", "serbian"],
    "GREEK": ["greek"],
    "ARMENIAN": ["armenian"],
    "ARABIC": ["arabic", "persian"],
    "DEVANAGARI": ["hindi", "nepali"],
    "TAMIL": ["tamil"],
}
# Snowball has no stemmer for Hebrew or Korean, and leaves Arabic's "and" before the article.
HEBREW_PREFIXES = re.compile("ו?(?:כ?ש)?[בכלמ]?ה?")
HEBREW_ENDING = re.compile("(?:ים|ות|ה|ת)$")
HEBREW_FINALS = str.maketrans("ךםןףץ", "כמנפצ")
KOREAN_PARTICLES = re.compile("(?<=.)들?(?:에서|에게|으로|까지|부터|[에로와과])?[은는이가을를의도만]?$")
ARABIC_AND = re.compile("^[وف](?=[بك]?ال|لل)")
# Snowball takes some Russian nouns for verbs, and does not undo the changes within a Russian or a Finnish stem.
RUSSIAN_ENDING = re.compile("(?<=...)(?:[ое]([кц])|[аеийоыьюя])$")
FINNISH_GRADES = (("ng", "nk"), ("ks", "s"))
TURKISH_LETTER = re.compile("[İıŞşĞğ]")
GERMAN = re.compile(r"[äöüß]|\b(?:[Dd](?:er|ie|as|en|em)|[Ee]ine?|und|ist|von|mit)\b")
GERMAN_NOUN = re.compile(r"\b[A-ZÄÖÜ][a-zäöüß]{7,39}\b")
MIN_COMPOUND_PART = 4
# A lone Chinese character is a word of Japanese, between its particles.
WORD = re.compile(rf"[^\W\d_{UNSPACED}](?:[^\W\d_{UNSPACED}]|[{MARKS}])*|[가-힣]+|(?<![{HAN}])[{HAN}](?![{HAN}])")
FOREIGN_LETTER = re.compile(r"[^\W\d\x00-\xbf]")
ENGLISH_WORDS = (" the ", "The ", " of ", " and ", " with ", " that ")
CHARS_PER_ENGLISH_WORD = 250
"""English prose has one of those words in about 50 characters."""
MIN_STEM_BYTES = 3
MAX_WORD_CHARS = 40
MAX_REMEMBERED = 50_000
_stemmer_lock = threading.Lock()


def is_english(text: str) -> bool:
    return CHARS_PER_ENGLISH_WORD * sum(map(text.count, ENGLISH_WORDS)) > len(text)


def stems(text: str, is_in_english_page: bool) -> list[str]:
    """Return what to index beside the terms of a passage. English needs nothing more, and is left as it is."""
    ends: list[str] = []
    if not is_in_english_page:
        words = _words(text)
        if GERMAN.search(text):  # A table in English has long words with capitals too.
            ends = [*chain.from_iterable(map(_compound_ends, GERMAN_NOUN.findall(text)))]
    elif text.isascii():
        return []
    else:
        words = [*chain.from_iterable(map(_foreign_words, filter(FOREIGN_LETTER.search, text.splitlines())))]
    return [*dict.fromkeys(chain(*map(_indexed_stems, words), ends))]


def stems_by_term(query: str) -> dict[str, list[str]]:
    """Return the stems to look for, under the first term of the word that has them."""
    found: dict[str, list[str]] = {}
    for word in _words(query):
        if own := terms(word):
            found[own[0]] = [*dict.fromkeys([*found.get(own[0], []), *_marked(_stems_of(word))])]
    return found


def _words(text: str) -> list[str]:
    """They keep their accents, which the stemmers need."""
    if not text.isascii():
        if "I" in text and TURKISH_LETTER.search(text):  # Its small letter has no dot there, but for foreign words.
            text += " " + " ".join(word.replace("I", "ı") for word in text.split() if "I" in word)
        text = unicodedata.normalize("NFKC", text.replace("İ", "i"))
        text = segmented(with_nasal_dots(OPTIONAL_RUN.sub("", text)))
    return [word for word in dict.fromkeys(WORD.findall(text.lower())) if len(word) <= MAX_WORD_CHARS]


def _foreign_words(line: str) -> list[str]:
    if is_english(line):
        return [word for word in _words(line) if not word.isascii()]
    return _words(line)


@lru_cache(maxsize=MAX_REMEMBERED)
def _indexed_stems(word: str) -> tuple[str, ...]:
    if SEGMENTED_RUN.match(word):
        return _marked(_parts_of(word))
    return _marked(_stems_of(word))


@lru_cache(maxsize=MAX_REMEMBERED)
def _compound_ends(noun: str) -> tuple[str, ...]:
    """A German compound is a kind of its last part. With no dictionary to tell where that begins, each end counts."""
    with _stemmer_lock:
        stem = _stemmer("german").stemWord(noun.lower())
    return _marked(stem[cut:] for cut in range(MIN_COMPOUND_PART, len(stem) - MIN_COMPOUND_PART + 1))


def _marked(found: Iterator[str]) -> tuple[str, ...]:
    plain = dict.fromkeys(map(folded, dict.fromkeys(found)))
    return tuple(STEM_MARK + stem for stem in plain if len(stem.encode()) >= MIN_STEM_BYTES)


def _stems_of(word: str) -> Iterator[str]:
    yield word  # A stemmer may cut a word that is itself the stem of its other forms.
    script = unicodedata.name(word[0], "").partition(" ")[0]
    if script == "HEBREW":
        yield from _hebrew_stems(word)
    elif script == "HANGUL":
        yield KOREAN_PARTICLES.sub("", word)
    elif script == "CYRILLIC":
        yield RUSSIAN_ENDING.sub(r"\1", word)
    elif script == "ARABIC":
        word = ARABIC_AND.sub("", word)
    with _stemmer_lock:
        found = [_stemmer(language).stemWord(word) for language in LANGUAGES.get(script, [])]
    yield from found
    if script == "LATIN" and len(stem := found[LANGUAGES[script].index("finnish")]) > 5 and stem != word:
        yield from (stem.removesuffix(weak) + strong for weak, strong in FINNISH_GRADES if stem.endswith(weak))


@cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, 0)


def _hebrew_stems(word: str) -> Iterator[str]:
    """Any letter that can be a prefix can also begin a word, so each reading counts."""
    for start in range(len(word) - 1):
        if HEBREW_PREFIXES.fullmatch(word[:start]):
            rest = word[start:]
            yield rest.translate(HEBREW_FINALS)
            if len(stem := HEBREW_ENDING.sub("", rest)) > 2:
                yield stem.translate(HEBREW_FINALS)


def _parts_of(word: str) -> Iterator[str]:
    """The dictionaries keep many compounds whole, such as the Thai for "port", which ends with that for "boat"."""
    yield word
    for cut in range(3, len(word) - 2):
        if word[cut] not in MARKS:
            yield word[:cut]
            yield word[cut:]
