"""Tell a page's main text from its boilerplate. In doubt text is kept: nothing later can bring it back."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from . import names
from .names import ACTION, BOILERPLATE_WORDS, COPYRIGHT, FURTHER_READING, MENU_ROLES, OVERLAY_ROLES, name_words
from .regions import content_regions
from .tables import TABLE_ROLES
from .tags import BLOCKS, tags
from .tree import Element

HEADINGS = tags("h1 h2 h3 h4 h5 h6")
SUSPECTS = tags("a aside button footer form header nav noscript")
DATA = tags("th td pre dl")
FIELDS = tags("input button label")
UNDIVIDED = tags("table ul ol dl p pre blockquote")
LABEL_CHARS = 30
PARAGRAPH_CHARS = 200
SHORT_TEXT_CHARS = 600
CORE_SHARE = 0.8
"""An element with this share of the prose is the page's core. Prose is the text outside links."""
STATEMENT = re.compile(r"\d|[.!?。！？](?:\s|$)")


def drop_boilerplate(elements: list[Element]) -> Element:
    """Mark the boilerplate as dropped. Return the page's main element, or the root if it declares none."""
    content = _Content(elements)
    content.drop_parts()
    content.drop_sign_ups()
    content.drop_margins()
    return content.main


def _prose(element: Element) -> int:
    return element.chars - element.linked


class _Content:
    def __init__(self, elements: list[Element]) -> None:
        self.elements = elements
        self.main, self.title, self.sequels = content_regions(elements)
        self.inside = elements[self.main.index + 1 : self.main.end]

    @cached_property
    def _twins(self) -> Counter[str | None]:
        """Count how many parts have each class."""
        return Counter([each.attributes.get("class") for each in self.inside if each.chars and not each.hidden])

    def _holds_title(self, element: Element) -> bool:
        return self.title is not None and element.holds(self.title)

    def _kept(self, region: Element) -> Iterator[Element]:
        """Walk from the outside in, passing over what is dropped meanwhile. Code is not looked into."""
        index = region.index + 1
        end = region.end
        elements = self.elements
        while index < end:
            element = elements[index]
            index = element.end
            if element.chars and not (element.hidden or element.dropped):
                yield element
                if not element.dropped and element.tag not in ("pre", "code"):
                    index = element.index + 1

    def drop_parts(self) -> None:
        for element in chain(*map(self._kept, (self.main, *self.sequels))):
            if self._is_boilerplate(element):
                element.dropped = True
            elif element.tag in HEADINGS and FURTHER_READING.match(element.label(20)):
                self._drop_teasers(element)

    def _is_boilerplate(self, element: Element) -> bool:
        tag = element.tag
        attributes = element.attributes
        role = element.role
        unspoken = attributes.get("aria-hidden") == "true" and not element.is_struck  # Shops say an old price apart.
        words = BOILERPLATE_WORDS & name_words(element) if attributes else None
        if not (words or role or unspoken or tag in SUSPECTS):
            return 0 < element.own_chars < PARAGRAPH_CHARS and tag in ("p", "div") and self._is_copyright(element)
        prose = _prose(element)
        most_of_it = prose > _prose(self.main) / 2
        if most_of_it and prose > SHORT_TEXT_CHARS:
            return False
        if tag in ("nav", "noscript") or role in MENU_ROLES:
            return not (role == "banner" and self._holds_title(element))
        if self._holds_title(element):
            return False
        if tag == "button" or role in ("button", "tab"):
            return not (_names_a_section(element) or element.in_sentence)
        if tag == "footer":
            return not _in_a_post(element)
        if unspoken and any(outer.is_cell and outer.chars == element.chars for outer in element.ancestors(3)):
            return False  # It is a tick, which is all that the cell shows.
        if unspoken and _is_said_apart(element):
            return False
        if role in OVERLAY_ROLES or role in ("toolbar", "complementary") or unspoken:
            return not most_of_it or tag not in BLOCKS
        if most_of_it and prose > element.linked:
            return False
        if words:
            return self._lives_up_to_name(element, words)
        if tag in ("header", "aside"):
            return element.linked > element.chars / 3 and not _in_a_post(element)
        if tag == "form":
            minor = element.chars < SHORT_TEXT_CHARS and prose < _prose(self.main) / 4
            return minor and _has(element, FIELDS) and not _has(element, DATA)
        is_short_link = tag == "a" and element.chars < LABEL_CHARS
        return is_short_link and bool(ACTION.fullmatch(element.label(20))) and not _in_data(element)

    def _lives_up_to_name(self, element: Element, words: frozenset[str]) -> bool:
        """A name alone proves little: there are share prices, lunch menus and manuals about cookies."""
        if words == {"toc"}:
            return _leads_within_the_page(element)  # The contents of a manual are the text of its first page.
        if element.is_cell or element.tag == "tr" or element.role == "row":
            return element.linked > _prose(element)
        if element.in_sentence:
            return False
        classes = element.get("class")
        twins = self._twins[classes] if classes else 1
        if words <= names.PLACE_WORDS and element.chars < PARAGRAPH_CHARS and self._is_of_an_item(element, twins):
            return False
        is_listing = element.chars > LABEL_CHARS and twins * element.chars > self.main.chars / 2
        if is_listing and words.isdisjoint(names.MENU_WORDS) and (twins > 2 or self.main.parent):
            return False
        if element.linked > element.chars / 3:
            return element.linked > element.chars * 2 / 3 or not _has(element, DATA)
        if _has(element, DATA):
            return False
        if element.chars < LABEL_CHARS and element.tag not in HEADINGS:
            label = element.label(20)
            if words & names.text_words(label) and not any(map(str.isdigit, label)):
                return True  # It only says what it is, as "Advertisement" does.
        if words & (names.PROMPT_WORDS | names.CONTROL_WORDS) and _has(element, FIELDS):
            return True
        is_section = words.isdisjoint(names.PLACE_WORDS) and _has(element, HEADINGS)
        return not (is_section or twins > 2 or self._is_in_content(element))

    def _is_of_an_item(self, element: Element, twins: int) -> bool:
        """Tell whether it belongs to one post or card, as its footer does, and not to the whole site."""
        siblings = [each for each in element.siblings(40) if isinstance(each, Element)]
        alike = [each for each in siblings if each.get("class") == element.get("class")]
        return (twins > 1 and len(alike) == 1) or "post" in name_words(element)

    def _is_in_content(self, element: Element) -> bool:
        if self.main.parent:
            return True
        around = [outer for outer in element.ancestors(3) if outer.tag not in ("body", "html", "")]
        beside_title = self.title is not None and self.title.parent in around[:1]
        return beside_title or any(each.tag == "article" or names.CONTENT_WORDS & name_words(each) for each in around)

    def _is_copyright(self, element: Element) -> bool:
        at_the_end = element.index > (self.main.index + self.main.end) / 2
        return at_the_end and element.chars < PARAGRAPH_CHARS and bool(COPYRIGHT.match(element.label(20)))

    def _drop_teasers(self, heading: Element) -> None:
        """Drop the teasers of other pages under this heading, unless they are what this page is for."""
        section = heading
        for outer in heading.ancestors(6):
            if section.chars < heading.chars + LABEL_CHARS:
                section = outer
        first = next((part for part in section.below(40) if isinstance(part, Element) and part.tag in HEADINGS), None)
        minor = _prose(section) < _prose(self.main) / 4 and _prose(self.main) > SHORT_TEXT_CHARS
        if first is heading and minor and not self._holds_title(section):
            section.dropped = True

    def drop_sign_ups(self) -> None:
        """Drop the few words around a field for an email address or a password."""
        for field in self.inside:
            if field.tag == "input" and not field.hidden and field.get("type") in ("email", "password"):
                for outer in field.ancestors(8):
                    if outer.chars < min(2 * PARAGRAPH_CHARS, self.main.chars / 4) and not self._holds_title(outer):
                        outer.dropped = True

    def drop_margins(self) -> None:
        """Close in on the element with nearly all the prose, and drop the scraps around it."""
        left = self._prose_left()
        core = self.main
        while inner := max(core.elements(), key=lambda child: left[child.index], default=None):
            others = [each for each in core.elements() if each is not inner and each.chars and each.shown]
            if (
                left[inner.index] < max(CORE_SHARE * left[self.main.index], SHORT_TEXT_CHARS)
                or inner.tag in UNDIVIDED
                or inner.role in TABLE_ROLES
            ):
                return
            if any(each is not self.title and _continues(each, inner) for each in others):
                return
            for other in others:
                after_title = self.title is not None and self.title.index < other.index < inner.index
                byline = after_title and other.linked < other.chars / 2
                other.dropped = not (byline or self._holds_title(other) or self._says_something(other, left))
            core = inner

    def _says_something(self, margin: Element, left: list[int]) -> bool:
        """An answer, a price or a specification can be very short. Labels and lists of links say nothing."""
        if not left[margin.index]:
            return False
        parts = [margin, *self._kept(margin)]
        if any(left[part.index] and (_is_weighty(part) or names.FACT_WORDS & name_words(part)) for part in parts):
            return True
        if margin.linked > margin.chars / 2:
            return False
        texts = (child for part in parts if left[part.index] for child in part.children if isinstance(child, str))
        return any(part.tag in ("p", "li") and left[part.index] for part in parts) or any(map(STATEMENT.search, texts))

    def _prose_left(self) -> list[int]:
        """Count the prose that each element has left, by its index, now that parts are dropped."""
        left = [0] * len(self.elements)
        for element in reversed([*self._kept(self.main)]):
            if element.linked == element.chars:
                left[element.index] = 0
            else:
                left[element.index] += element.own_chars
            if not element.parent:
                continue
            if element.tag in ("pre", "code"):
                left[element.parent.index] += _prose(element)
            else:
                left[element.parent.index] += left[element.index]
        return left


def _is_said_apart(element: Element) -> bool:
    """Tell whether a hidden neighbour says it to screen readers, as shops do with a price. One of the two must stay."""
    siblings = [part for part in element.siblings(20) if isinstance(part, Element)]
    if element.tag in BLOCKS or element not in siblings:
        return False
    place = siblings.index(element)
    spoken = [other.label(20) for other in siblings[max(place - 1, 0) : place + 2] if other.hidden]
    label = element.label(20)
    return label in spoken or (any(spoken) and any(map(str.isdigit, label)))


def _names_a_section(button: Element) -> bool:
    """Tell whether the button is also a heading, as an accordion's question or a sortable column is."""
    return button.chars > LABEL_CHARS or any(
        outer.tag in (*HEADINGS, "th", "dt") or outer.role == "columnheader" for outer in button.ancestors(2)
    )


def _in_a_post(element: Element) -> bool:
    """Inside a post, a header or a footer says who wrote it, and when."""
    posts = ("article", "blockquote", "figure", "li")
    return element.chars < PARAGRAPH_CHARS and any(outer.tag in posts for outer in element.ancestors(3))


def _leads_within_the_page(element: Element) -> bool:
    links = (part for part in element.below(40) if isinstance(part, Element) and part.tag == "a")
    return any(link.get("href").startswith("#") for link in links)


def _in_data(link: Element) -> bool:
    return link.in_sentence or any(outer.tag in HEADINGS or outer.is_cell for outer in link.ancestors(1))


def _has(element: Element, wanted: frozenset[str]) -> bool:
    parts = (part for part in element.below(60) if isinstance(part, Element))
    return any(part.tag in wanted and part.get("type") != "hidden" for part in parts)


def _is_weighty(element: Element) -> bool:
    """Tell whether it holds data or a full paragraph.

    Text is counted in bytes, since a Chinese character says as much as three letters.
    """
    if element.tag in ("table", "pre", "figcaption", "dl") or element.role == "row":
        return True
    own = (child.strip().encode() for child in element.children if isinstance(child, str))
    return element.own_chars > PARAGRAPH_CHARS / 3 and sum(map(len, own)) > PARAGRAPH_CHARS


def _continues(sibling: Element, core: Element) -> bool:
    """Tell whether the sibling is more of the same: running text, or another post or section."""
    twin = sibling.tag == core.tag and sibling.get("class") == core.get("class")
    return sibling.tag in (*HEADINGS, "p") or (twin and (core.tag != "div" or bool(core.get("class"))))
