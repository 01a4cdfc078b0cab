"""Turn bytes into text. Every reader of a user's file or of a web page decodes here.

w3lib applies a declared encoding as a browser would, and chardet ranks the candidates where none is declared.
"""

import re

import chardet
from w3lib.encoding import html_body_declared_encoding, html_to_unicode, resolve_encoding

from .errors import UsageError
from .lookalikes import may_be_katakana, only_looks_like_utf8

WEIGHTS = {"cp1252": 3.0, "cp1250": 1.5}
"""These encodings are far more common than the others that read a few accents about as well."""
NOISE = 0.01
"""A rarer alphabet can earn this much confidence by accident: a lone £ is also a Thai letter."""
MIN_LEAD = 1.45
"""chardet's confidence is low for any short text, so the lead of its best guess over another tells how sure it is."""
MIN_LEAD_OVER = {"zh": 3.0, "ja": 3.0, "ko": 3.0}
MIN_SCORE_OVER_KATAKANA = 0.09
"""Half-width katakana scores up to this much as Russian or Chinese, and real words of those mostly score more."""
MIN_SOUND_PER_DAMAGED = 2
ASCII_MATTERS = re.compile(rb"\A[\xfe\xff]{2}|\0|\x1b\$|coding[:=]")
"""UTF-16 and ISO-2022 are told by all their bytes, and a declaration in XML or Python is in ASCII."""
NON_ASCII_WORD = re.compile(rb"(?<![!-\xff])[!-\x7f]*+[\x80-\xff][!-\xff]*+")


class UnknownEncoding(UsageError):
    REASON = "is not UTF-8, and has too little text to tell which encoding it is in"

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} {self.REASON}. Save it as UTF-8.")


def decoded(data: bytes, name: str = "The file", charset: str | None = None) -> str:
    """Return the text. `name` is what an error calls the file, and `charset` is the encoding if it is known."""
    if charset and resolve_encoding(charset):
        return html_to_unicode(f"text/plain; charset={charset}", data)[1]
    return data.decode(_detected(data, name), "replace")


def decoded_html(data: bytes, charset: str | None = None) -> str:
    """Like `decoded`, but the page may declare its own encoding."""
    if resolve_encoding(charset or "") or html_body_declared_encoding(data):
        return html_to_unicode(f"text/html; charset={charset or ''}", data)[1]
    return decoded(data)


def html_encoding(data: bytes, charset: str | None = None) -> str:
    """Name the encoding in which `decoded_html` reads the page."""
    declared = resolve_encoding(charset or "") or html_body_declared_encoding(data)
    if declared or data.isascii():
        return declared or "utf-8"
    return _detected(data, "The file")


def has_wide_characters(head: bytes) -> bool:
    """Tell whether it is UTF-16 or UTF-32, whose zero bytes make text look like binary data."""
    return str(chardet.detect(head)["encoding"]).lower().startswith(("utf-16", "utf-32"))


def _detected(data: bytes, name: str) -> str:
    if only_looks_like_utf8(data):
        raise UnknownEncoding(name)
    if _is_mostly_utf8(data):
        return "utf-8-sig"
    words = [data]
    if not ASCII_MATTERS.search(data[:4096]):
        # Pages of plain English would outvote the few words that show the encoding.
        words = [word + b" " for word in dict.fromkeys(NON_ASCII_WORD.findall(data))]
    while encodings := _likely_encodings(b"".join(words) or data):
        disputed = [word for word in words if len({word.decode(each, "replace") for each in encodings}) > 1]
        if not disputed:
            return encodings[0]
        if disputed == words:
            break
        words = disputed  # The words that read alike in all of them cannot decide, so ask again without those.
    raise UnknownEncoding(name)


def _likely_encodings(sample: bytes) -> list[str]:
    """Return chardet's best guess, and after it the guesses that are about as good."""
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(sample) + 1,
        prefer_superset=True,
        compat_names=False,
    )
    guesses.sort(key=_score, reverse=True)
    best = _score(guesses[0])
    likely = [guess for guess in guesses if _score(guess) * MIN_LEAD_OVER.get(str(guess["language"]), MIN_LEAD) >= best]
    encodings = [guess["encoding"] or "utf-8" for guess in likely]
    if encodings and best < MIN_SCORE_OVER_KATAKANA and may_be_katakana(sample):
        encodings.append("cp932")
    return encodings


def _score(guess: chardet.DetectionDict) -> float:
    if guess["encoding"] in WEIGHTS or guess["language"] in MIN_LEAD_OVER:
        return guess["confidence"] * WEIGHTS.get(str(guess["encoding"]), 1)
    return guess["confidence"] - NOISE


def _is_mostly_utf8(data: bytes) -> bool:
    """chardet rules UTF-8 out for one damaged byte, and the whole text would be garbled."""
    text = data.decode("utf-8", "ignore")
    damaged = len(data) - len(text.encode())
    sound = len(text) - len(text.encode("ascii", "ignore"))
    return sound > damaged * MIN_SOUND_PER_DAMAGED
