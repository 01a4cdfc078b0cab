"""Read an HTML page: its main text, its title and date, and where a reader can go from it."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from ....core.evidence import Link, Page
from ..links import absolute
from ..notation import with_unread_formulas
from ..recordings.players import player_links
from ..titles import opening_title, real_title
from .bot_checks import BotCheck, bot_check_in
from .content import drop_boilerplate
from .dates import published
from .forms import forms_in
from .limits import check_limits
from .looks import apply_looks
from .phrases import marked_text
from .scripts import awaits_content
from .scrolling import may_load_on_scroll
from .styles import blocks_of
from .targets import buttons, figures, links
from .text import write
from .tree import Element, elements_of
from .visual_order import in_reading_order

SCRIPTS = "script:not([type*=json i], [type*=template i])"


def read_html(markup: str, url: str, name: str, is_all_content: bool = False) -> Page:
    """A mail or a book's chapter `is_all_content`: it has no menus or banners to be left out."""
    check_limits(markup)
    if not is_all_content and (kind := bot_check_in(markup)):
        raise BotCheck(f"it is a site's bot check ({kind}), and not the document")
    # With its events on, the parser takes quadratic time over a long <select>.
    tree = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
    blocks = blocks_of(node.text() for node in tree.css("style:not([media=print], noscript style)"))
    with _collector_paused(), elements_of(tree, blocks) as elements:
        apply_looks(elements, blocks, tree)
        page = _page(tree, elements, url, name, is_all_content)
    return with_unread_formulas(in_reading_order(page, markup))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The garbage collector would search the elements again and again, and none is garbage until all are."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _page(tree: LexborHTMLParser, elements: list[Element], url: str, name: str, is_all_content: bool) -> Page:
    main = elements[0]
    if not is_all_content:
        main = drop_boilerplate(elements)
    text, offsets = write(elements[0])
    declared_base = tree.css_first("base[href]")
    base = (declared_base and absolute(url, declared_base.attributes["href"] or "")) or url
    found = links(elements, offsets, url, base)
    needs_scripts = tree.css_first(SCRIPTS) is not None and awaits_content(text, elements, main)
    date = published(tree, elements, text, offsets)
    if not text:
        text, found = _as_list(found, links([each for each in elements if not each.hidden], offsets, url, base))
    found += player_links(tree, url, base)
    return Page(
        url,
        _title(tree, elements) or opening_title(text) or name,
        text,
        date,
        found,
        figures=figures(offsets, url, base),
        buttons=buttons(elements, main),
        needs_scripts=needs_scripts,
        forms=forms_in(tree, url, base),
        scrolls=may_load_on_scroll(tree, url),
    )


def _title(tree: LexborHTMLParser, elements: list[Element]) -> str:
    own = tree.css_first("head > title, body > title")
    shared = tree.css_first("meta[property='og:title']")
    declared = (own.text() if own else "", (shared and shared.attributes.get("content")) or "")
    heading = (marked_text(each) for each in elements if each.tag == "h1" and each.chars and not each.hidden)
    return next(filter(None, map(real_title, declared)), "") or next(heading, "")


def _as_list(found: Sequence[Link], visible: Sequence[Link]) -> tuple[str, tuple[Link, ...]]:
    """A page with nothing but menus, frames or a redirection reads as the list of them."""
    lines = []
    placed = {}
    offset = 2
    for link in visible:
        lines.append(f"- {link.text}")
        placed[link] = link._replace(offset=offset)
        offset += len(lines[-1]) + 1
    return "\n".join(lines), tuple(placed.get(link, link) for link in found)
