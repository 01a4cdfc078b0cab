"""Fonts that draw signs in the places of letters, as Symbol draws μ for m."""

import re
import unicodedata
from functools import lru_cache

PRIVATE_USE = 0xF000
"""Windows also gives each sign of such a font the code of its place plus this."""
PRIVATE = re.compile("[\uf020-\uf0ff]")
SYMBOL = {
    0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪",
    0xF1: "⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
}
WINGDINGS = {
    0x20: " ",
    0x28: "☎",
    0x2A: "✉",
    0x4A: "☺😐☹",
    0x6C: "●❍■□☐❑❒⬧⧫◆❖⬥☒",
    0x9E: "·•▪○",
    0xA7: "▪☐",
    0xAB: "★",
    0xD8: "➢",
    0xDF: "←→↑↓",
    0xE7: "←→↑↓",
    0xEF: "⇦⇨⇧⇩",
    0xFB: "✗✓☒☑",
}
WINGDINGS_2 = {0x20: " ", 0x4F: "✗✓☒☑☒☒", 0x97: "•", 0xA3: "☐"}
# TeX's large signs, each in the size for a line of text and in that for a displayed formula.
TEX_EXTENSION = {0x00: "()[]⌊⌋⌈⌉{}⟨⟩|‖/\\()()[]⌊⌋⌈⌉{}⟨⟩/\\", 0x48: "∮∮", 0x50: "∑∏∫⋃⋂⨄⋀⋁∑∏∫⋃⋂⨄⋀⋁", 0x70: "√√√√√"}
# PDFium gives a letter or a digit for those of TeX's smaller signs that it has no name for.
TEX_SYMBOLS = {0x30: "′∞∈∋△▽\u0338↦∀∃¬∅ℜℑ⊤⊥", 0x60: "⊢⊣⌊⌋⌈⌉{}⟨⟩|‖↕⇕\\≀√⨿∇∫⊔⊓⊑⊒"}
NEGATED = re.compile("(\u0338) ?(.)")


def _by_place(rows: dict[int, str]) -> dict[int, str]:
    return {first + step: sign for first, signs in rows.items() for step, sign in enumerate(signs)}


FONTS = {
    "symbol": _by_place(SYMBOL),
    "wingdings": _by_place(WINGDINGS),
    "wingdings2": _by_place(WINGDINGS_2),
    "wingdings3": {0x20: " "},
    "webdings": {0x20: " ", 0x61: "✓", 0x72: "✗"},
}
LARGE_TEX_SIGNS = _by_place(TEX_EXTENSION)
SMALL_TEX_SIGNS = _by_place(TEX_SYMBOLS)
FONT_NAME = re.compile(r"\W*(symbol|wingdings ?[23]?|webdings)(?:mt|-regular)?\W*(?:,.*)?", re.IGNORECASE)
LARGE_TEX_FONT = re.compile(r"CMEX\d|LMMathExtension", re.IGNORECASE)
SMALL_TEX_FONT = re.compile(r"CMB?SY\d|LMMathSymbols", re.IGNORECASE)
UNKNOWN = "[symbol]"


def is_symbol_font(font: str) -> bool:
    return bool(FONT_NAME.fullmatch(font))


def as_drawn(text: str, font: str) -> str:
    """Return the signs that the font draws for the text."""
    if not (name := FONT_NAME.fullmatch(font)):
        return text
    signs = FONTS[name[1].lower().replace(" ", "")]
    return "".join(_sign(char, signs) for char in text)


def _sign(char: str, signs: dict[int, str]) -> str:
    place = ord(char)
    if PRIVATE.match(char):
        place -= PRIVATE_USE
    if place > 0xFF or (char.isspace() and place == ord(char)):
        return char
    return signs.get(place, UNKNOWN)


@lru_cache(maxsize=256)
def draws_signs_in_pdf(font: str) -> bool:
    return is_symbol_font(font) or bool(LARGE_TEX_FONT.match(font) or SMALL_TEX_FONT.match(font))


def as_drawn_in_pdf(text: str, font: str) -> str:
    """PDFium has already turned the places in Symbol into signs, unless the file gives private codes for them."""
    if LARGE_TEX_FONT.match(font):
        return text.translate(LARGE_TEX_SIGNS)
    if SMALL_TEX_FONT.match(font):
        return text.translate(SMALL_TEX_SIGNS)
    if font.lower().startswith("symbol"):
        return PRIVATE.sub(lambda code: as_drawn(code[0], font), text)
    return as_drawn(text, font)


def with_signs_joined(text: str) -> str:
    """TeX draws ≠ as a slash and then =, and ↦ as a bar and then an arrow."""
    return NEGATED.sub(lambda pair: unicodedata.normalize("NFC", pair[2] + pair[1]), text).replace("↦→", "↦")
