"""Work out what a model means by the target of `navigate`."""

import re
from collections.abc import Sequence

from ..core.errors import ActionError
from ..core.evidence import Page
from .reading.documents import SUFFIXES
from .terms import terms

ADDRESS = re.compile(r"\b[a-zA-Z][\w+.-]{1,20}://\S+|\Afile:\S+")
BARE_HOST = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}(?::\d+)?(?=/|\Z)")


def resolve(target: str, numbered: Sequence[Page], links: Sequence[tuple[str, str]], pages: Sequence[Page]) -> str:
    """An address, or a path in the corpus.

    `numbered` is the page of each passage. `links` are the (text, address) that the model was shown and `pages` are all
    that were read, both likeliest first.
    """
    target = target.strip().strip("<>\"'`“”")
    if written := ADDRESS.search(target):
        enclosed = target[written.start() - 1 : written.start()] in ("(", "<")
        return (written[0].removesuffix(")").removesuffix(">") if enclosed else written[0]).partition("#")[0]
    named = [
        *links,
        *((page.title, page.url) for page in numbered),
        *((link.text, link.url) for page in pages for link in page.links),
    ]
    named += [(page.title, page.url) for page in pages]
    number = re.match(r"\[(\d{1,6})\]|(?:passage |result |#)?(\d{1,6})\Z", target, re.IGNORECASE)
    if number and 1 <= (index := int(number[1] or number[2])) <= len(numbered):
        return numbered[index - 1].url
    label, path = " ".join(target.strip("[]").casefold().split()), "/" + target.partition("#")[0].lstrip("./")
    if url := next((url for text, url in named if text.casefold() == label), None):
        return url
    if url := next((url for _, url in named if path != "/" and url.endswith(path)), None):
        return url
    if (host := BARE_HOST.match(target)) and not host[0].endswith(SUFFIXES):
        return f"https://{target}"
    if target.lower().endswith(SUFFIXES) or target.startswith(("/", ".")):
        return target
    wanted = set(terms(target))
    near = [(len(words), url) for text, url in named if wanted and wanted <= (words := set(terms(text)))]
    if not near:
        raise ActionError("no link or page has that name; give an address, a link's text or a passage's number")
    return min(near, key=lambda pair: pair[0])[1]
