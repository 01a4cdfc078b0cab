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
MT_EXTRA = {0x20: " ", 0x49: "∩", 0x4B: "…⋯⋮⋰⋱", 0x55: "∪", 0x68: "ℏ", 0x6C: "ℓ∓", 0x6F: "∘"}
# TeX's large signs, each in the size for a line of text and in that for a displayed formula.
TEX_EXTENSION = {
    0x00: "()[]⌊⌋⌈⌉{}⟨⟩|‖/\\()()[]⌊⌋⌈⌉{}⟨⟩/\\()[]⌊⌋⌈⌉{}⟨⟩/\\/\\⎛⎞⎡⎤⎣⎦⎢⎥⎧⎫⎩⎭⎨⎬⎪|",
    0x40: "⎝⎠⎜⎟⟨⟩⨆⨆∮∮⨀⨀⨁⨁⨂⨂∑∏∫⋃⋂⨄⋀⋁∑∏∫⋃⋂⨄⋀⋁∐∐ˆˆˆ˜˜˜[]⌊⌋⌈⌉{}√√√√√",
}
BRACE_TIPS = dict.fromkeys(range(0x7A, 0x7E), "")
# PDFium gives a letter or a digit for those of TeX's smaller signs that it has no name for.
TEX_SYMBOLS = {0x30: "′∞∈∋△▽\u0338↦∀∃¬∅ℜℑ⊤⊥", 0x60: "⊢⊣⌊⌋⌈⌉{}⟨⟩|‖↕⇕\\≀√⨿∇∫⊔⊓⊑⊒"}
TEX_ITALIC = {0x22: "εϑϖϱςφ↼↽⇀⇁↪↩▷◁", 0x3F: "⋆", 0x5B: "♭♮♯⌣⌢ℓ", 0x7D: "℘"}
AMS_SYMBOLS_A = {0x03: "□■", 0x2C: "≜", 0x2E: "≲", 0x26: "≳", 0x36: "⩽", 0x3E: "⩾", 0x58: "✓", 0x5D: "∡∢"}
AMS_SYMBOLS_B = {0x28: "⊊⊋⊈⊉", 0x2D: "∤", 0x3F: "∅∄", 0x6E: "⋉⋊", 0x7E: "ℏ"}
BRACKET_PARTS = dict(enumerate("⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪⎮⎞⎟⎠⎤⎥⎦⎫⎬⎭", 0xF8EB))
"""Adobe's private codes for them."""
NEGATED = re.compile("(\u0338) ?(.)")


def _by_place(rows: dict[int, str]) -> dict[int, str]:
    return {first + step: sign for first, signs in rows.items() for step, sign in enumerate(signs)}


FONTS = {
    "symbol": _by_place(SYMBOL),
    "wingdings": _by_place(WINGDINGS),
    "wingdings2": _by_place(WINGDINGS_2),
    "mtextra": _by_place(MT_EXTRA),
    "wingdings3": {0x20: " "},
    "webdings": {0x20: " ", 0x61: "✓", 0x72: "✗"},
}
FONT_NAME = re.compile(r"\W*(symbol|wingdings ?[23]?|webdings|mt extra)(?:mt|-regular)?\W*(?:,.*)?", re.IGNORECASE)
LARGE_TEX_FONT = re.compile(r"CMEX\d|LMMathExtension", re.IGNORECASE)
TEX_FONTS = {
    LARGE_TEX_FONT: _by_place(TEX_EXTENSION) | BRACE_TIPS,
    re.compile(r"CMB?SY\d|LMMathSymbols", re.IGNORECASE): _by_place(TEX_SYMBOLS),
    re.compile(r"CMMIB?\d|LMMathItalic", re.IGNORECASE): _by_place(TEX_ITALIC),
    re.compile(r"MSAM\d", re.IGNORECASE): _by_place(AMS_SYMBOLS_A),
    re.compile(r"MSBM\d", re.IGNORECASE): _by_place(AMS_SYMBOLS_B),
}
# LibreOffice draws both Symbol and Wingdings with this font where it lacks them, and keeps their codes.
STAND_IN = "OpenSymbol"
WIDEST_IN_SYMBOL = 0.82
"""In sizes of the font. The stand-in's signs for Wingdings are wider than that, save for those listed next."""
NARROW_WINGDINGS = {0x6E: 0.7, 0x78: 0.55, 0xA7: 0, 0xD8: 0.7, 0xFB: 0.5}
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


def draws_signs_in_pdf(font: str) -> bool:
    return is_symbol_font(font) or font == STAND_IN or bool(tex_signs(font))


@lru_cache(maxsize=256)
def tex_signs(font: str) -> dict[int, str]:
    """Return the signs of one of TeX's fonts by their places, and none for any other font."""
    return next((signs for name, signs in TEX_FONTS.items() if name.match(font)), {})


def as_drawn_in_pdf(char: str, font: str, width: float) -> str:
    """Return the sign that a PDF shows for the character, whose width is given in sizes of the font."""
    is_place = PRIVATE.match(char) or (char.isascii() and char.isalpha())
    if not is_place and "symbol" in font.lower():
        return char  # PDFium has found the sign already.
    if font == STAND_IN:
        font = "Symbol"
        if width > NARROW_WINGDINGS.get(ord(char[0]) & 0xFF, WIDEST_IN_SYMBOL):
            font = "Wingdings"
    return as_drawn(char, font)


def with_signs_joined(text: str) -> str:
    """TeX draws ≠ as a slash and then =, and builds some other signs of two."""
    text = NEGATED.sub(lambda pair: unicodedata.normalize("NFC", pair[2] + pair[1]), text)
    return text.replace("↦→", "↦").replace("∼=", "≅").replace("∈/", "∉").replace("/∈", "∉")
