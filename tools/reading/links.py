"""Addresses as we compare and follow them."""

from urllib.parse import urldefrag, urljoin, urlsplit

LINK_TEXT_CHARS = 100


def absolute(base: str, href: str) -> str | None:
    """Without its fragment. None for the page itself, and for what is no document, such as mailto:."""
    try:
        url = urldefrag(urljoin(base, href.strip())).url
        scheme = urlsplit(url).scheme
    except ValueError:
        return None
    followable = scheme in ("http", "https") or (scheme == "file" and base.startswith("file:"))
    return url if followable and url != base else None


def link_text(text: str) -> str:
    return " ".join(text.split())[:LINK_TEXT_CHARS]
