"""Put pages together into a document, with an account of those that gave no text or only part of it."""

import re
from collections import defaultdict
from dataclasses import replace

from ....core.errors import ActionError
from ....core.evidence import Link, Page
from ..dates import with_publication_date
from ..draft import Draft, numbered
from ..links import link_text
from ..recognition import NOT_YET
from ..scans.strips import UNKNOWN, Scans
from ..symbols import UNKNOWN as UNKNOWN_SIGN
from .headings import letters_of
from .sheets import Kind, Sheet, cleaned

PICTURE_SHARE = 0.05
NEEDS_EXTRA = "which only the `ocr` extra can read"
UNKNOWN_SIGNS = f"signs that no font names, marked {UNKNOWN_SIGN}"
NO_TEXT = "in which no text was recognised"
MIN_ILLEGIBLE_SHAPE = 3
"""A strip that was not made out counts as a line if it is this many times as wide as high, and else as a speck."""
CAPTION = re.compile(
    r"^(?:(?:Fig(?:ure|ura)?|Chart|Exhibit|Abb(?:ildung)?)\.? ?[A-Z]?\d+(?:[-.]\d+)*(?:[:.]| [-–—|A-Z])\D"
    r"|FIG(?:URE)?\.? ?\d|[图圖図] ?\d+(?:[-.]\d+)*[ :：]).*",
    re.MULTILINE,
)


class Assembly:
    def __init__(self, url: str, scans: Scans) -> None:
        self._url = url
        self._scans = scans
        self._draft = Draft(url)
        self._figures: list[Link] = []
        self._recognised: list[tuple[int, int]] = []
        self._stamps: set[str] = set()
        self._with_unknown_signs: list[int] = []
        self._has_text = False
        self.pages: dict[Kind, list[int]] = defaultdict(list)
        """The numbers of the pages of each kind."""

    @property
    def has_prose(self) -> bool:
        """Slides have little text on a large picture, as scans do, but it differs from page to page."""
        return self._has_text or len(self._stamps) > 1

    def add(self, number: int, sheet: Sheet, written: str) -> None:
        self._draft.start_page()
        start = self._draft.offset
        text, _ = cleaned("\n".join([written, *sheet.fields]), UNKNOWN_SIGN)
        if UNKNOWN_SIGN in text:
            self._with_unknown_signs.append(number)
        labels = [(link_text(caption[0]), caption.start()) for caption in CAPTION.finditer(text)]
        kind = sheet.kind
        if kind == "scan" and (labels or (text and self._was_searched_in_vain(number))):
            kind = "text"
        self.pages[kind].append(number)
        if kind == "scan":
            self._stamps.update(filter(None, [letters_of(text)]))
        elif text:
            self._has_text = True
        if kind == "recognised":
            self._recognised.append((start, start + len(text)))
        if not labels and (remark := _remark(kind, sheet.covered)):
            labels = [(f"Page {number} ({remark})", 0)]
        self._figures += [Link(label, f"{self._url}#page={number}", start + at) for label, at in labels]
        if text:
            for label, address in sheet.links:
                self._draft.link(label, address)
            self._draft.add(text)

    def page(self, title: str, *also_unread: str) -> Page:
        illegible = [number for number in self.pages["recognised"] if self._has_illegible_text(number)]
        unread = [
            *self._by_cause(self.pages["scan"], "is a scan", "are scans"),
            *self._by_cause(self.pages["unreadable fonts"], "has unreadable fonts", "have unreadable fonts"),
            numbered("page", illegible, "has text that was not made out", "have text that was not made out"),
            numbered("page", self._with_unknown_signs, f"has {UNKNOWN_SIGNS}", f"have {UNKNOWN_SIGNS}"),
            numbered("page", self.pages["damaged"], "is damaged", "are damaged"),
            *also_unread,
        ]
        page = self._draft.page(title, "", unread, self._figures)
        return with_publication_date(replace(page, recognised=tuple(self._recognised)))

    def why_no_text(self) -> str:
        causes = [self._cause(number) for number in self.pages["scan"] + self.pages["unreadable fonts"]]
        return next((cause for cause in causes if cause != NO_TEXT), NO_TEXT)

    def _by_cause(self, numbers: list[int], singular: str, plural: str) -> list[str]:
        alike: dict[str, list[int]] = defaultdict(list)
        for number in numbers:
            alike[self._cause(number)].append(number)
        return [f"{numbered('page', own, singular, plural)}, {cause}" for cause, own in alike.items()]

    def _cause(self, number: int) -> str:
        if number not in self._scans:
            return NEEDS_EXTRA
        if (scan := self._scans[number]) is None:
            return NOT_YET
        if isinstance(scan, ActionError):
            return f"which could not be recognised ({scan})"
        return NO_TEXT

    def _was_searched_in_vain(self, number: int) -> bool:
        return isinstance(self._scans.get(number), list) and not self._has_illegible_text(number)

    def _has_illegible_text(self, number: int) -> bool:
        if not isinstance(strips := self._scans.get(number), list):
            return False
        if any(UNKNOWN in strip.text for strip in strips):
            return True
        boxes = (strip.box for strip in strips if not strip.text)
        return any(right - left > MIN_ILLEGIBLE_SHAPE * (bottom - top) for left, top, right, bottom in boxes)


def _remark(kind: Kind, covered: float) -> str:
    if kind in ("scan", "recognised"):
        return "a scan"
    if kind == "unreadable fonts":
        return kind
    if covered > PICTURE_SHARE:
        return "with a picture"
    return ""
