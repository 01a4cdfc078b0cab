"""Tell from its markup whether a page may load more as it is scrolled."""

import re

from selectolax.lexbor import LexborHTMLParser

DECLARED = "[class*=infinite-scroll i], [data-infinite-scroll], [hx-trigger*=revealed], [hx-trigger*=intersect]"
WATCHES = re.compile(r"""IntersectionObserver|onscroll|["']scroll["']|\.scroll\(""")
LOADS = re.compile(r"fetch\(|XMLHttpRequest|\$\.(?:ajax|get)|insertAdjacentHTML")


def may_load_on_scroll(tree: LexborHTMLParser, url: str) -> bool:
    """It is only a hint for the model, since a script in another file goes unseen."""
    if not url.startswith("http"):
        return False
    scripts = (script.text() for script in tree.css("script:not([src], [type*=json i])"))
    return tree.css_first(DECLARED) is not None or any(WATCHES.search(code) and LOADS.search(code) for code in scripts)
