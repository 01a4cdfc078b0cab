"""Work out what a model means by the target of `navigate`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.errors import ActionError
from ..core.evidence import Page
from .reading.documents import SUFFIXES
from .terms import terms

ADDRESS = re.compile(r"\b[a-zA-Z][\w+.-]{1,20}://\S+|\Afile:\S+")
WEB_ADDRESS = re.compile(r"https?://[!#-;=?-~]+")
BARE_HOST = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}(?::\d+)?(?=/|\Z)")
PDF_PAGE = re.compile(r"#page=(\d{1,6})\Z")
MOMENT = re.compile(r"#t=(\d{1,6}(?::\d\d){0,2}(?:\.\d+)?)s?\Z")
"""A time in a recording, as 83 or 1:23."""
ROUTE = re.compile("#[/!]")
"""A fragment by which a page's scripts choose what to show."""
FILE_SUFFIXES = (*SUFFIXES, ".png", ".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff")


class Target(NamedTuple):
    url: str
    """An address, or a path in the corpus. It ends in #page=N for that page of a PDF as a picture, or in #t=83."""
    pressed: tuple[str, ...] = ()


Named = tuple[str, Target]


class Unknown(ActionError):
    """A browser may yet find a button of that name."""


def named_on(page: Page) -> Iterator[Named]:
    """A tab comes before a menu's link of the same name."""
    yield from ((label, Target(page.url, (*page.pressed, label))) for label in page.buttons)
    yield from ((link.text, Target(link.url)) for link in (*page.links, *page.figures))


def addresses_in(text: str) -> list[str]:
    """Find web addresses as people write them in a sentence, and leave out the punctuation around them."""
    addresses = []
    for written in WEB_ADDRESS.findall(text):
        address = written.rstrip(".,;:!?'")
        if "(" not in address:
            address = address.removesuffix(")")
        addresses.append(address)
    return addresses


def passage_number(target: str, passages: int) -> int | None:
    found = re.match(r"\[(\d{1,6})\]|(?:passage |result |#)?(\d{1,6})\Z", target.strip(" \"'`"), re.IGNORECASE)
    if found and 1 <= (number := int(found[1] or found[2])) <= passages:
        return number
    return None


def resolve(target: str, groups: Sequence[Sequence[Named]]) -> Target:
    """Each group is what one action brought, the latest first."""
    target = target.strip().strip("<>\"'`“”")
    if written := ADDRESS.search(target):
        url = written[0]
        if target[: written.start()].endswith(("(", "<")):
            url = url.removesuffix(")").removesuffix(">")
        if not written.start() and MOMENT.sub("", target).lower().endswith(FILE_SUFFIXES):
            url = target  # A file's name may have spaces.
        if not (PDF_PAGE.search(url) or MOMENT.search(url) or ROUTE.search(url)):
            url = url.partition("#")[0]
        return Target(url)
    kind, label = label_of(target)
    if kind:
        groups = [[each for each in group if bool(each[1].pressed) == (kind == "button")] for group in groups]
    named = [each for group in groups for each in group]
    latest = groups[0] if groups else []
    buttons = [each for each in latest if each[1].pressed]
    found = _exactly(label, latest) or _loosely(label, buttons) or _exactly(label, named) or _as_a_path(target, named)
    if found:
        return found
    if found := next(filter(None, (_loosely(label, group) for group in groups)), None):
        return found
    raise Unknown("nothing has that name; give an address, a link's or button's text, or a passage's number")


def label_of(target: str) -> tuple[str, str]:
    """Return the kind of thing that the target names (button, link or figure), if any, and the label."""
    found = re.fullmatch(r"(?:(button|link|figure): )?(.*)", " ".join(target.strip("[]\"'`“”").split()), re.IGNORECASE)
    if not found:
        return "", ""
    return (found[1] or "").lower(), found[2]


def _exactly(label: str, named: Sequence[Named]) -> Target | None:
    wanted = label.casefold()
    return next((target for text, target in named if text.casefold().strip("[]") == wanted), None)


def _loosely(label: str, named: Sequence[Named]) -> Target | None:
    wanted = set(terms(label))
    close = [(len(words), each) for text, each in named if wanted and wanted <= (words := set(terms(text)))]
    if not close:
        return None
    return min(close, key=lambda pair: pair[0])[1]


def _as_a_path(target: str, named: Sequence[Named]) -> Target | None:
    written = target.partition("#")[0]
    page = ""
    if found := PDF_PAGE.search(target) or MOMENT.search(target):
        page = found[0]
    path = "/" + written.lstrip("./")
    if url := next((each.url for _, each in named if path != "/" and each.url.endswith(path)), ""):
        return Target(url + page)
    if (host := BARE_HOST.match(written)) and not host[0].endswith(FILE_SUFFIXES):
        return Target(f"https://{written}{page}")
    if written.lower().endswith(FILE_SUFFIXES) or written.startswith(("/", ".")):
        return Target(written + page)
    return None
