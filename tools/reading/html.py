"""HTML to plain text that keeps headings, lists, tables and code, with the place of each link."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ...core.errors import ActionError
from ...core.evidence import Link, Page
from .links import absolute, link_text

UNSEEN = "script, style, noscript, template, svg, iframe, select, del, s, strike, [hidden], [aria-hidden=true]"
FURNITURE = "nav, body > footer, [role=navigation], [role=banner], [role=contentinfo], [role=search]"
HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
DATES = (
    "meta[property='article:published_time'], meta[itemprop=datePublished], meta[name=date i], "
    "meta[name='dc.date' i], meta[name=citation_publication_date], meta[name=citation_date]"
)
ISO_DATE = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)")
BLOCKS = re.compile(
    "p|div|section|article|main|aside|header|footer|blockquote|pre|table|caption|ul|ol|dl|dd|figure|figcaption|"
    "form|details|summary|address|hr|h[1-6]|dt"
)
# A term of a definition list heads its definition, as an API's name heads its documentation.
MARKERS = {f"h{level}": "#" * level + " " for level in range(1, 7)} | {"dt": "###### ", "li": "- ", "tr": "| "}
POINTER = re.compile(r"[¶#§🔗]|\[\d{1,3}\]")
LONGEST_CELL = 1000
MOST_TAGS = 1_000_000


def read_html(data: bytes | str, url: str, name: str) -> Page:
    if (data.count(b"<") if isinstance(data, bytes) else data.count("<")) > MOST_TAGS:
        raise ActionError(f"it has more than {MOST_TAGS:,} tags, which is the limit")
    tree = LexborHTMLParser(data, encoding=True)
    title_node = tree.css_first("head > title") or tree.css_first("h1")
    title = " ".join(title_node.text().split()) if title_node else ""
    date = _date(tree)
    base_node = tree.css_first("base[href]")
    writer = _Writer((base_node and absolute(url, base_node.attributes["href"] or "")) or url)
    unseen = {node.mem_id for node in tree.css(UNSEEN)}
    unseen |= {node.mem_id for node in tree.css("[style]") if HIDING_STYLE.search(node.attributes["style"] or "")}
    if tree.body:
        writer.write(tree.body, unseen, {node.mem_id for node in tree.css(FURNITURE)})
    return Page(url, title or name, "".join(writer.parts), date, tuple(writer.links))


def _date(tree: LexborHTMLParser) -> str:
    def declared() -> Iterator[str]:
        yield from (node.attributes.get("content") or "" for node in tree.css(DATES))
        for script in tree.css("script[type='application/ld+json']"):
            yield from re.findall(r'"datePublished"\s*:\s*"([^"]+)', script.text())
        yield from (node.attributes["datetime"] or "" for node in tree.css("article time[datetime]"))

    return next(("-".join(found.groups()) for text in declared() if (found := ISO_DATE.search(text))), "")


class _Writer:
    def __init__(self, base: str) -> None:
        self.base = base
        self.parts: list[str] = []
        self.links: list[Link] = []
        self._length = 0
        # Owed before the next text. Empty elements therefore leave no trace.
        self._gap = ""
        self._marker = ""
        self._cells = ""
        self._open = {"pre": 0, "line": 0}

    def write(self, root: LexborNode, unseen: set[int], furniture: set[int]) -> None:
        stack: list[LexborNode | tuple[str, str]] = [root]
        while stack:
            node = stack.pop()
            if isinstance(node, tuple):
                self._leave(*node)
            elif node.is_text_node:
                self._text(node.text_content or "")
            elif node.mem_id in furniture:
                for anchor in node.css("a[href]"):
                    self._link(anchor, -1)
            elif node.is_element_node and node.mem_id not in unseen and not self._is_pointer(node):
                stack.append((node.tag or "", self._enter(node)))
                stack += reversed(list(node.iter(include_text=True)))

    @staticmethod
    def _is_pointer(node: LexborNode) -> bool:
        """A permalink, or a footnote's mark, which a model would take for a passage's number."""
        return node.tag in ("a", "sup") and bool(POINTER.fullmatch(node.text(strip=True)))

    def _enter(self, node: LexborNode) -> str:
        """Returns the mode that lasts until the element ends."""
        tag = node.tag or ""
        if tag == "a":
            self._link(node, self._length + len(self._gap + self._marker))
        elif tag == "tr":
            self._cells = ""
        elif tag in ("td", "th"):
            # An empty cell keeps its place, or the next would stand in the wrong column.
            self._gap = self._gap or " "
            self._marker += self._cells if self._open["line"] else ""
            span = node.attributes.get("colspan") or ""
            self._cells = "| " * (int(span) if re.fullmatch("[1-9][0-9]?", span) else 1)
        elif (
            tag == "sup" and not self._gap and node.text(strip=True).lstrip("-−").isdigit() and not node.css_first("a")
        ):
            self._gap = "^"  # or 10 to the 6th would read 106
        self._break(tag)
        if tag in MARKERS and not self._open["line"]:
            # A long row is a page's layout, not data.
            if tag == "tr" and any(len(cell.text()) > LONGEST_CELL for cell in node.iter()):
                return ""
            self._marker = MARKERS[tag]
            if tag != "li":
                self._open["line"] += 1
                return "line"
        if tag == "pre":
            self._open["pre"] += 1
            return "pre"
        return ""

    def _leave(self, tag: str, mode: str) -> None:
        if mode:
            self._open[mode] -= 1
        if tag in MARKERS and not self._open["line"]:
            self._marker = ""
        if tag != "br":
            self._break(tag)

    def _break(self, tag: str) -> None:
        gap = "\n\n" if BLOCKS.fullmatch(tag) else "\n" if tag in ("br", "li", "tr") else ""
        if gap and self._open["line"]:
            self._gap = self._gap or " "
        elif gap:
            self._gap = "\n\n" if self._gap == "\n\n" else gap

    def _link(self, anchor: LexborNode, offset: int) -> None:
        if url := absolute(self.base, anchor.attributes.get("href") or "#"):
            label = link_text(anchor.text()) or link_text(anchor.attributes.get("title") or "")
            self.links.append(Link(label, url, offset))

    def _text(self, raw: str) -> None:
        verbatim = self._open["pre"] and not self._open["line"]
        text = raw if verbatim else " ".join(raw.split())
        if not verbatim and raw[:1].isspace():
            self._gap = self._gap or " "
        if text:
            self.parts.append((self._gap if self.parts else "") + self._marker + text)
            self._length += len(self.parts[-1])
            self._gap, self._marker = " " if not verbatim and raw[-1].isspace() else "", ""
