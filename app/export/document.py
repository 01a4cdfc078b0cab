"""Read a report's Markdown into a tree, with each mark's quote attached."""

from markdown_it.common.normalize_url import normalizeLink
from markdown_it.tree import SyntaxTreeNode

from ...core.evidence import clock
from ...core.phrases import in_every_script
from ...core.state import Citation, Result, Source, SourceInput
from ...tools.marks import CHINESE
from ..quotes import quote_lines
from ..text import one_line
from .charts import with_charts
from .figures import align_figures
from .flags import highlight_flagged, with_table_notes
from .safety import clean, is_linkable
from .syntax import parse_report
from .tree import Document, Input, ListedSource, Node, Quote
from .words import WORDS, Language, Words, chinese_variant, is_chinese

SIGNS = {"supported": "", "uncertain": "?", "unsupported": "!"}
WRAPPERS = ("inline", "thead", "tbody")
NESTING = ("blockquote", "bullet_list", "ordered_list", "em", "strong")
NOTICES = ("unwritten", "answer unsupported", "answer without source")
# Deeper nesting is flattened, because a page has no width left for it and Typst limits its recursion.
MAX_DEPTH = 6


def _line(text: str) -> str:
    return one_line(clean(text))


def _listed(source: Source, words: Words) -> ListedSource:
    url = _line(source["url"])
    code = clean(source.get("code", "")).strip("\n")
    address = _line(source.get("path", "")) or url
    title = _line(source["title"]) or address
    if code:
        address = ""
        title = words.computation
    return ListedSource(
        id=source["id"],
        title=title,
        url=normalizeLink(url) if is_linkable(url) else "",
        address=address,
        date=_line(source["date"]),
        partial=_line(source["partial"]),
        code=code,
        output=clean(source.get("output", "")).strip("\n"),
        inputs=[_input(each, words) for each in source.get("inputs", [])],
    )


def _input(given: SourceInput, words: Words) -> Input:
    names = [given["title"], given["path"] or given["url"]]
    if given["page"]:
        names.append(words.page.format(given["page"]))
    return Input(_line(" · ".join(dict.fromkeys(name for name in names if name))), clean(given["text"]).strip())


def _place(citation: Citation, words: Words) -> str:
    parts = []
    if citation["page"]:
        parts.append(words.page.format(citation["page"]))
    if "time" in citation:
        parts.append(words.time.format(clock(citation["time"])))
    if citation.get("recognised"):
        parts.append(words.recognised)
    return " · ".join(parts)


class _Builder:
    def __init__(self, result: Result, words: Words) -> None:
        self.words = words
        self.citations = result["citations"]
        self.sources = {source["id"]: _listed(source, words) for source in result["sources"]}

    def children(self, parent: SyntaxTreeNode, depth: int = 0) -> list[Node]:
        nodes: list[Node] = []
        for child in parent.children:
            inner = depth
            if child.type in NESTING:
                inner += 1
            if child.type in WRAPPERS or (inner > MAX_DEPTH and child.type in (*NESTING, "list_item")):
                nodes += self.children(child, inner)
            elif _is_source_list(child, len(self.citations)):
                nodes.append(Node("sources"))
            else:
                nodes.append(self._node(child, inner))
        return nodes

    def _node(self, syntax: SyntaxTreeNode, depth: int) -> Node:
        match syntax.type:
            case "mark":
                return self._mark(syntax.meta["source"], syntax.meta["place"])
            case "flag":
                return Node("flag", text=syntax.content, verdict=syntax.meta["verdict"])
            case "softbreak":
                before = syntax.previous_sibling
                if before and CHINESE.match(before.content[-1:]):
                    return Node("text")  # Chinese has no space between words.
                return Node("text", text=" ")
            case "fence" | "code_block":
                return Node("fence", text=syntax.content.removesuffix("\n"))
        # The text is cleaned again, because an entity can stand for any character.
        node = Node(syntax.type, self.children(syntax, depth), clean(syntax.content))
        if syntax.type == "heading":
            node.number = int(syntax.tag.removeprefix("h"))
        else:
            node.number = int(syntax.attrs.get("start", 1))
        node.url = str(syntax.attrs.get("href", ""))
        node.align = str(syntax.attrs.get("style", "left")).removeprefix("text-align:")
        return node

    def _mark(self, source: int, place: int) -> Node:
        if place < len(self.citations) and self.citations[place]["source"] == source and source in self.sources:
            citation = self.citations[place]
            return Node("citation", number=source, quote=self._quote(citation), claim=_line(citation["claim"]))
        return Node("text", text=f"[{source}]")  # It is better to show no quote than another claim's.

    def _quote(self, citation: Citation) -> Quote:
        source = self.sources[citation["source"]]
        text = clean("\n".join(quote_lines(citation, keeps_lines=bool(source.code))))
        place = _place(citation, self.words)
        verdict = citation["verdict"]
        reason = _line(citation.get("reason", ""))
        formula = _line(citation.get("formula", ""))
        for quote in source.quotes:
            if (quote.text, quote.place, quote.verdict, quote.reason, quote.formula) == (
                (text, place, verdict, reason, formula)
            ):
                return quote
        number = len(source.quotes) + 1
        source.quotes.append(
            Quote(
                source.id,
                text,
                citation["page"],
                verdict,
                reason,
                formula,
                label=f"[{source.id}.{number}{SIGNS[verdict]}]",
                anchor=f"quote_{source.id}_{number}",
                time=citation.get("time"),
                recognised=citation.get("recognised", False),
                place=place,
            )
        )
        return source.quotes[-1]


def _is_source_list(block: SyntaxTreeNode, citations: int) -> bool:
    """It opens with a mark that comes after those of all the citations."""
    if block.type != "bullet_list" or not block.parent or not block.parent.is_root:
        return False
    opening = next((each for each in block.walk() if not each.children), block)
    return opening.type == "mark" and opening.meta["place"] >= citations


def _languages(syntax: SyntaxTreeNode, result: Result) -> tuple[Language, Language]:
    """Return the report's language, and the script of whatever Chinese it has."""
    texts = {block: "".join(each.content for each in block.walk() if each.type == "text") for block in syntax.children}
    headings = [text for block, text in texts.items() if block.type == "heading"]
    prose = " ".join(texts.values())
    chinese = chinese_variant("".join(headings), prose, "".join(each["quote"] for each in result["citations"]))
    # The source list's heading is in the report's language, however much the rest quotes of another.
    sample = prose
    if len(headings) > 1 and any(_is_source_list(block, len(result["citations"])) for block in texts):
        sample = headings[-1]
    if is_chinese(sample):
        return chinese, chinese
    return "en", chinese


def read_report(result: Result) -> Document:
    syntax = parse_report(result)
    language, chinese = _languages(syntax, result)
    words = WORDS[language]
    builder = _Builder(result, words)
    body = builder.children(syntax)
    notices = [each for phrase in NOTICES for each in in_every_script(phrase)]
    notices += [each for own in WORDS.values() for each in (own.unfinished, own.at_limit)]
    for block in body:
        if block.kind == "paragraph" and block.plain().startswith(tuple(notices)):
            block.kind = "notice"
        elif block.kind == "table":
            align_figures(block)
    if [block.kind for block in body[-2:]] == ["sources", "paragraph"]:
        body[-1].kind = "note"  # It counts the verdicts.
    highlight_flagged(body, result["uncited"])
    body = with_charts(with_table_notes(body), chinese)
    title = next((one_line(block.plain()) for block in body if block.kind == "heading"), "")
    sources = [source for _, source in sorted(builder.sources.items())]
    return Document(title or words.report, language, chinese, words, body, sources)
