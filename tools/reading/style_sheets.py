"""A book and a saved page bring their style sheets along, and those may say what is raised, struck out or hidden."""

import html
import re
from collections.abc import Callable

from .limits import check_length

LINK = re.compile(r"<link\b[^<>]{0,2000}>", re.IGNORECASE)
HREF = re.compile(r"""\bhref\s*=\s*["']([^"']+)""", re.IGNORECASE)
OTHER_MEDIUM = re.compile(r"""media\s*=\s*["']?print|alternate""", re.IGNORECASE)


def with_style_sheets(markup: str, sheet_at: Callable[[str], str | None]) -> str:
    """Put each sheet in the place of its link."""
    length = len(markup)

    def inlined(link: re.Match[str]) -> str:
        nonlocal length
        href = HREF.search(link[0])
        if not href or "stylesheet" not in link[0].lower() or OTHER_MEDIUM.search(link[0]):
            return link[0]
        sheet = (sheet_at(html.unescape(href[1])) or "").replace("<", " ")
        length += len(sheet)
        check_length(length)
        return f"<style>{sheet}</style>"

    return LINK.sub(inlined, markup)
