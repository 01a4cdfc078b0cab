"""An OpenDocument file, packed or flat.

The libraries for it leave styles unresolved, and those say what is raised, struck out or hidden.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from lxml import etree

from ....core.errors import ActionError
from ....core.evidence import Page
from ..dates import with_publication_date
from ..draft import Draft, numbered, one_line
from ..limits import MAX_NESTING, over_limit
from ..notation import with_unread_formulas
from ..office.package import Element, Package, attribute, children, find, tag, text_of
from ..office.word import ONLY_A_PAGE_NUMBER
from ..parts import counted
from ..titles import opening_title, real_title
from ..workbooks.sheets import Sheet, workbook_page
from .sheets import STREAMED, STYLE_HOLDERS, ods_sheets
from .styles import Styles
from .text import Embedded, Text

FURNITURE = ("page-number", "date-time", "header", "footer")
MARGIN = re.compile(r"(header|footer)(?:-left|-first)?")


def read_opendocument(package: Package, url: str, name: str, exact: bool) -> Page:
    manifest = _manifest(package)
    title = ""
    if "meta.xml" in package:
        title = _declared_title(package.root("meta.xml"))
    if any(
        "spreadsheet" in attribute(entry, "media-type") for entry in manifest if attribute(entry, "full-path") == "/"
    ):
        return workbook_page(packed_sheets(package, exact), url, title or name)
    roots = [package.root(part) for part in ("styles.xml", "content.xml") if part in package]
    with _damage_named():
        return _page(roots, partial(_embedded, package), url, title, name)


def read_flat(data: bytes, url: str, name: str, exact: bool) -> Page:
    root = _flat_root(data)
    if find(root, "body/spreadsheet") is not None:
        return workbook_page(_flat_sheets(root, exact), url, _declared_title(root) or name)
    with _damage_named():
        return _page([root], lambda _: None, url, _declared_title(root), name)


def packed_sheets(package: Package, exact: bool) -> Iterator[Sheet]:
    _manifest(package)
    styles = Styles()
    with _damage_named():
        if "styles.xml" in package:
            styles = _styles([package.root("styles.xml")])
        text = Text(styles, partial(_embedded, package))
        yield from ods_sheets(package.stream("content.xml", *STREAMED), styles, text, exact)


def flat_sheets(data: bytes, exact: bool) -> Iterator[Sheet]:
    return _flat_sheets(_flat_root(data), exact)


def _flat_sheets(root: Element, exact: bool) -> Iterator[Sheet]:
    styles = Styles()
    ends = etree.iterwalk(root, events=("end",), tag=[f"{{*}}{name}" for name in STREAMED])
    with _damage_named():
        yield from ods_sheets((element for _, element in ends), styles, Text(styles, lambda _: None), exact)


def _manifest(package: Package) -> list[Element]:
    root = package.root("META-INF/manifest.xml")
    if next(root.iter("{*}encryption-data"), None) is not None:
        raise ActionError("the file needs a password; save a copy without one")
    return children(root)


def _flat_root(data: bytes) -> Element:
    # A picture is one long text here, which the parser's own limits would refuse.
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
    with _damage_named():
        return etree.fromstring(data.removeprefix(b"\xef\xbb\xbf").lstrip(), parser)


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except (etree.XMLSyntaxError, ValueError, RecursionError) as error:
        if "depth" in str(error):
            raise over_limit(f"its XML is nested more than {MAX_NESTING} levels deep") from error
        raise ActionError("the OpenDocument file is damaged") from error


def _embedded(package: Package, address: str) -> Element | None:
    part = posixpath.normpath(f"{address}/content.xml")
    if part == "content.xml" or part not in package:
        return None
    try:
        return package.root(part)
    except etree.XMLSyntaxError:
        return None


def _declared_title(root: Element) -> str:
    return real_title(text_of(find(root, "meta/title")))


def _styles(roots: list[Element]) -> Styles:
    styles = Styles()
    for holder in (child for root in roots for child in children(root) if tag(child) in STYLE_HOLDERS):
        styles.add(holder)
    return styles


def _page(roots: list[Element], embedded: Embedded, url: str, declared_title: str, name: str) -> Page:
    bodies = children(find(roots[-1], "body"))
    if not bodies:
        raise ActionError("it is an OpenDocument file, but no text, presentation or spreadsheet; save it as PDF")
    body = bodies[0]
    styles = _styles(roots)
    text = Text(styles, embedded)
    draft = Draft(url)
    unread = []
    if slides := children(body, "page"):
        unread.append(_add_slides(draft, text, styles, slides))
    else:
        text.note_deletions(body)
        _add(draft, text, text.blocks(body))
    if not draft.offset and next(body.iter("{*}image"), None) is not None:
        raise ActionError("it holds only pictures; save it as a PDF")
    if not slides:
        _add(draft, text, _margins(roots[0], text))
    if text.unread_objects:
        unread.append(counted(text.unread_objects, "embedded object", "is not read", "are not read"))
    page = draft.page("", unread=unread)
    page = replace(page, title=text.title or declared_title or opening_title(page.text) or name)
    return with_unread_formulas(with_publication_date(page))


def _add(draft: Draft, text: Text, blocks: Iterable[str]) -> None:
    for block in blocks:
        for label, address in text.links:
            draft.link(label, address)
        text.links.clear()
        draft.add(block)


def _margins(root: Element, text: Text) -> Iterator[str]:
    """Yield each different header and footer, unless it only numbers the page."""
    met = set()
    for part in (part for master in children(find(root, "master-styles"), "master-page") for part in children(master)):
        margin = MARGIN.fullmatch(tag(part))
        if margin and attribute(part, "display") != "false":
            line = one_line(" ".join(text.blocks(part)))
            if line not in met and not ONLY_A_PAGE_NUMBER.fullmatch(line):
                met.add(line)
                yield f"Page {margin[1]}: {line}"


def _add_slides(draft: Draft, text: Text, styles: Styles, slides: list[Element]) -> str:
    """Each slide is a page. Return what is to be said of those that are only pictures."""
    pictures = []
    for number, slide in enumerate(slides, 1):
        draft.start_page()
        shapes = [shape for shape in children(slide) if attribute(shape, "class") not in FURNITURE]
        titles = [shape for shape in shapes if attribute(shape, "class") == "title"]
        title = one_line(" ".join(block.removeprefix("- ") for shape in titles for block in text.block(shape)))
        if number == 1:
            text.title = title
        blocks = ["\n".join(filter(None, text.block(shape))) for shape in shapes if shape not in titles]
        if title or any(blocks):
            heading = f"# {title or f'Slide {number}'}"
            if styles.properties("drawing-page", attribute(slide, "style-name")).get("visibility") == "hidden":
                heading += " (a hidden slide)"
            _add(draft, text, ["\n\n".join(filter(None, [heading, *blocks]))])
        elif next(slide.iter("{*}image"), None) is not None:
            pictures.append(number)
        notes = (shape for shape in children(find(slide, "notes")) if attribute(shape, "class") == "notes")
        if spoken := "\n".join(line for shape in notes for line in text.block(shape) if line):
            _add(draft, text, [f"Notes:\n{spoken}"])
    return numbered("slide", pictures, "is only a picture", "are only pictures")
