"""The recordings that a web page plays, and their subtitles, as links."""

from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ....core.evidence import Link
from ..links import absolute, link_text

MAX_PLAYERS = 200
SPOKEN_TRACKS = ("subtitles", "captions")


def player_links(tree: LexborHTMLParser, url: str, base: str) -> tuple[Link, ...]:
    """A player's subtitles come first, since they are quick to read and exact."""
    links: dict[str, Link] = {}
    for player in tree.css("video, audio")[:MAX_PLAYERS]:
        kind = (player.tag or "").title()
        title = _value(player, "title") or _value(player, "aria-label")
        parts = list(player.iter())
        found = []
        for track in parts:
            if track.tag == "track" and (_value(track, "kind") or "subtitles").lower() in SPOKEN_TRACKS:
                language = _value(track, "label") or _value(track, "srclang")
                found.append((f"{kind} subtitles ({language})".removesuffix(" ()"), track))
        found += [(kind, each) for each in (player, *parts) if each is player or each.tag == "source"]
        for label, node in found:
            if (written := _value(node, "src").partition("#")[0]) and (target := absolute(url, written, base)):
                name = title or unquote(urlsplit(target).path).rpartition("/")[2]
                links.setdefault(target, Link(link_text(f"{label}: {name}"), target, 0))
    return tuple(links.values())


def _value(node: LexborNode, name: str) -> str:
    return (node.attributes.get(name) or "").strip()
