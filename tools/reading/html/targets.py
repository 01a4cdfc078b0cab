"""Where a reader can go from a page: its links, its figures and its buttons."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from urllib.parse import unquote, urlsplit

from ....core.evidence import Link
from ..links import absolute, link_text
from .labels import numbered
from .names import BOILERPLATE_WORDS, CONTROL_WORDS, MENU_ROLES, MENU_WORDS, OVERLAY_ROLES, SITE_WORDS, name_words
from .phrases import marked_text
from .tags import tags
from .tree import Element

MAX_FIGURES = 100
MAX_BUTTONS = 30
MAX_NAMESAKES = 3
CAPTION_CHARS = 300
BUTTON_CHARS = 80
MAX_ICON_PIXELS = 80

REFRESH = re.compile(r"""[\d.\s]*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
DECORATION = re.compile(r"(?<![a-z])(?:(?:fav)?icon|logo|avatar|gravatar|emoji|smil(?:ey|ie)|sprite|badge|spacer)s?\b")
SCRIPT_ONLY = re.compile(r"\s*(?:#(?:[!/].*|0)?\s*\Z|javascript:)", re.IGNORECASE)
LINKING = tags("a area frame iframe meta")
PRESSABLE = tags("a button input summary form")
TEXT = ("p", "table", "article", "h2")
CONTENT_CONTROLS = CONTROL_WORDS | {"tabs", "tab", "pills"}


def links(elements: list[Element], offsets: Mapping[Element, int], url: str, base: str) -> tuple[Link, ...]:
    targets: dict[str, str | None] = {"": None}
    found: dict[Link, None] = {}
    for element in [each for each in elements if each.tag in LINKING]:
        if (written := _address(element)) not in targets:
            targets[written] = absolute(url, written, base)
        if target := targets[written]:
            label = _label(element)
            if _has_marks(element):
                label = marked_text(element)
            if not label and element.tag != "a":
                label = element.get("name")
            found[Link(link_text(label or _file_name(target)), target, offsets.get(element, -1))] = None
    return tuple(found)


def _address(element: Element) -> str:
    if element.tag in ("a", "area"):
        return (element.attributes.get("href") or "").partition("#")[0]
    if element.tag in ("frame", "iframe"):
        unseen = element.hidden or _is_small(element) or any(each.tag == "noscript" for each in element.ancestors(1))
        if unseen:
            return ""
        return element.get("src")
    if element.get("http-equiv").lower() == "refresh" and (refresh := REFRESH.match(element.get("content"))):
        return refresh[1]
    return ""


def _label(element: Element) -> str:
    """Return its words, or else the attribute that stands for them, or else its sign, such as an arrow."""
    text = element.label()
    if text[:1].isalnum() or any(map(str.isalnum, text)):
        return text
    parts = [element, *(part for part in element.below(20) if isinstance(part, Element))]
    named = (part.get(name).strip() for part in parts for name in ("aria-label", "alt", "title"))
    return next(filter(None, named), text)


def _has_marks(element: Element) -> bool:
    inside = (part for part in element.below(20) if isinstance(part, Element))
    return any(part.chars and (part.shift or part.is_struck) for part in (element, *inside))


def _file_name(url: str) -> str:
    address = urlsplit(url)
    return unquote(address.path.rstrip("/").rpartition("/")[2]) or address.netloc


def figures(offsets: Mapping[Element, int], url: str, base: str) -> tuple[Link, ...]:
    found: dict[str, Link] = {}
    for image, offset in offsets.items():
        if image.tag != "img" or image.children or _is_small(image) or len(found) == MAX_FIGURES:
            continue
        # An image that is loaded on scrolling has a placeholder for its source.
        written = image.get("data-src") or image.get("src") or image.get("srcset").strip().partition(" ")[0]
        caption = _caption(image)
        if not (written and (caption or image.get("alt")) and (target := absolute(url, written, base))):
            continue
        file_name = target.partition("?")[0].rpartition("/")[2]
        names = f"{image.get('class')} {image.get('alt')} {file_name}".lower().replace("_", " ")
        text = caption
        if not caption and not DECORATION.search(names):
            text = " ".join(image.get("alt").split())
        if text:
            found.setdefault(target, Link(text[:CAPTION_CHARS], target, offset))
    return tuple(found.values())


def _caption(image: Element) -> str:
    figure = next((outer for outer in image.ancestors(4) if outer.tag == "figure"), None)
    if not figure:
        return ""
    ends = [*figure.children[:3], *figure.children[-3:]]
    return next((marked_text(part) for part in ends if isinstance(part, Element) and part.tag == "figcaption"), "")


def _is_small(element: Element) -> bool:
    sizes = (element.get(name).removesuffix("px")[:6] for name in ("width", "height"))
    return any(size.isdecimal() and int(size) <= MAX_ICON_PIXELS for size in sizes)


def buttons(elements: list[Element], main: Element) -> tuple[str, ...]:
    """Where there are too many, those of the main element come first, from its two ends: "Next" is at the bottom."""
    # The browser counts the namesakes in menus too.
    found = [(button, label, shows) for button, shows in _all_buttons(elements) if (label := _button_label(button))]
    furniture: dict[Element, bool] = {}
    seen: Counter[str] = Counter()
    offered = []
    for (button, label, shows), name in zip(found, numbered(label for _, label, _ in found), strict=True):
        is_tab = shows is not None and main.holds(shows) and BOILERPLATE_WORDS.isdisjoint(name_words(shows))
        if button.tag != "summary" and (is_tab or not _in_furniture(button, main, furniture)):
            seen[label] += 1
            offered.append((name, main.holds(button), seen[label]))
    if len(offered) > MAX_BUTTONS:
        offered = [(name, in_main, count) for name, in_main, count in offered if count <= MAX_NAMESAKES]
    chosen = [name for name, in_main, _ in offered if in_main or len(offered) <= MAX_BUTTONS]
    if len(chosen) > MAX_BUTTONS:
        del chosen[MAX_BUTTONS // 2 : -MAX_BUTTONS // 2]
    return tuple(chosen)


def _button_label(button: Element) -> str:
    label = button.get("value") if button.tag == "input" else _label(button)
    return " ".join(label.split())[:BUTTON_CHARS].strip()


def _all_buttons(elements: list[Element]) -> Iterator[tuple[Element, Element | None]]:
    """Yield each button with the hidden panel that it links to, if there is one."""
    panels = {"#" + each.get("id"): each for each in elements if each.hidden and "id" in each.attributes}
    end = form_end = 0
    for element in [each for each in elements if each.tag in PRESSABLE or each.role or "onclick" in each.attributes]:
        href = element.attributes.get("href") or ""
        if element.hidden or element.index < end or href.startswith(("/", "http")):
            continue
        if element.tag == "form":
            form_end = max(form_end, element.end)
            continue
        panel = panels.get(href)
        if panel or element.tag == "summary" or _is_button(element, in_form=element.index < form_end):
            yield element, panel
            end = element.end


def _in_furniture(button: Element, main: Element, known: dict[Element, bool]) -> bool:
    path: list[Element] = []
    outer: Element | None = button
    while outer and outer not in known:
        path.append(outer)
        outer = outer.parent
    inside = bool(outer and known[outer])
    for part in reversed(path):
        if not inside and (part.dropped or not main.holds(part)):
            inside = _is_site_furniture(part, main)
        known[part] = inside
    return inside


def _is_site_furniture(element: Element, main: Element) -> bool:
    if element.holds(main):
        return False
    words = name_words(element)
    role = element.get("role")
    if role in OVERLAY_ROLES or element.get("aria-hidden") == "true" or not SITE_WORDS.isdisjoint(words):
        return True
    if role == "tablist" or not CONTENT_CONTROLS.isdisjoint(words) or "pag" in element.get("aria-label").lower():
        return False
    is_menu = element.tag in ("nav", "header", "footer", "aside") or role in MENU_ROLES or bool(MENU_WORDS & words)
    # Within the content, or after it, an unnamed menu with buttons turns its pages.
    if main.parent:
        turns_pages = element.tag == "nav" and element.index > main.index
    else:
        turns_pages = element.tag == "nav" and _follows_text(element)
    return is_menu and not turns_pages and not _is_button(element, in_form=False)


def _follows_text(element: Element) -> bool:
    if not element.parent:
        return False
    before = element.parent.below(200)
    return any(isinstance(part, Element) and part.index < element.index and part.tag in TEXT for part in before)


def _is_button(element: Element, in_form: bool) -> bool:
    tag = element.tag
    attributes = element.attributes
    if tag not in ("a", "button", "input") and "role" not in attributes and "onclick" not in attributes:
        return False
    if "disabled" in attributes or attributes.get("aria-disabled") == "true":
        return False
    if tag in ("button", "input"):
        return element.get("type").lower() == "button" or (tag == "button" and not (in_form or "form" in attributes))
    pressable = attributes.get("role") in ("button", "tab") or "onclick" in attributes
    if tag != "a":
        return pressable and ("role" in attributes or element.chars <= BUTTON_CHARS)
    href = element.get("href")
    toggles = pressable or "data-toggle" in attributes or "data-bs-toggle" in attributes
    return bool(SCRIPT_ONLY.match(href)) or (toggles and href[:1] in ("", "#"))
