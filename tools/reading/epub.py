"""An EPUB book. Its chapters are HTML, and its spine gives their order."""

import posixpath
import re
from dataclasses import replace
from functools import partial
from urllib.parse import unquote
from zipfile import BadZipFile
from zlib import error as DamagedStream

from ...core.decoding import UnknownEncoding, decoded
from ...core.errors import ActionError
from ...core.evidence import Page
from .dates import stated_date
from .html.reader import read_html
from .office.package import Element, Package, attribute, children, find, text_of
from .parts import Parts, counted
from .style_sheets import with_style_sheets
from .titles import real_title

# XHTML may close any element at once. In HTML, <title/> would swallow the chapter.
SELF_CLOSED = re.compile(r"""<(?!br\b)([\w:.-]++)((?:"[^"<]*+"|'[^'<]*+'|[^<>"'/])*+)/>""")
MATH_PREFIX = re.compile(r"(?<=<)(/?)(?:m|mml|math):")
PICTURE = re.compile(r"<(?:img|image|svg)\b")
ENCRYPTION = "META-INF/encryption.xml"


def read_epub(package: Package, url: str, name: str) -> Page:
    listing = attribute(next(package.root("META-INF/container.xml").iter("{*}rootfile"), None), "full-path")
    book = package.root(listing)
    files = {item.get("id"): _path(listing, item.get("href", "")) for item in children(find(book, "manifest"))}
    chapters = list(dict.fromkeys(files.get(entry.get("idref"), "") for entry in children(find(book, "spine"))))
    # Fonts are often scrambled in a book that is free to read.
    if not _encrypted(package).isdisjoint(chapters):
        raise ActionError("the book is protected by DRM; get a copy without it")
    parts = Parts(url)
    pictures = 0
    for number, chapter in enumerate(chapters, 1):
        try:
            markup = _markup(package, chapter)
        except (KeyError, BadZipFile, DamagedStream, UnknownEncoding):
            parts.unread.append(f"part {number} of the book is missing or damaged")
            continue
        page = read_html(markup, url, "", is_all_content=True)
        if page.unread:
            parts.unread.append(f"in part {number} of the book, {page.unread}")
        # The first part is the cover.
        if number > 1 and not page.text and PICTURE.search(markup):
            pictures += 1
        parts.add(replace(page, links=tuple(link for link in page.links if _leaves_the_book(link.url, markup))))
    if pictures:
        parts.unread.append(counted(pictures, "page", "is only a picture", "are only pictures"))
    metadata = find(book, "metadata")
    page = parts.page(real_title(text_of(find(metadata, "title"))) or name, _published(metadata))
    if page.unread and not page.text:
        raise ActionError(page.unread)
    return page


def _path(source: str, href: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(source), unquote(href))).lstrip("/")


def _encrypted(package: Package) -> set[str]:
    if ENCRYPTION not in package:
        return set()
    return {_path("", attribute(each, "URI")) for each in package.root(ENCRYPTION).iter("{*}CipherReference")}


def _markup(package: Package, chapter: str) -> str:
    markup = with_style_sheets(decoded(package.read(chapter)), partial(_style_sheet, package, chapter))
    return MATH_PREFIX.sub(r"\1", SELF_CLOSED.sub(r"<\1\2></\1>", markup))


def _style_sheet(package: Package, chapter: str, href: str) -> str:
    path = _path(chapter, href)
    if path not in package:
        return ""
    return package.read(path).decode(errors="replace")


def _leaves_the_book(address: str, markup: str) -> bool:
    """A link to another chapter has no host of its own in the markup."""
    return address.startswith("http") and "/".join(address.split("/")[:3]) in markup


def _published(metadata: Element | None) -> str:
    dates = (each for each in children(metadata, "date") if attribute(each, "event") in ("", "publication"))
    return stated_date(text_of(next(dates, None)))
