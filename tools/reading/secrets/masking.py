"""Replace the secrets of a local file's page, before anything indexes, stores or shows it."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import PurePath

from ....core.evidence import Link, Page
from .credentials import in_document, in_text, repeats
from .fields import Span
from .lists import is_list_of_secrets

MASK = "[masked]"
NOTICE = f"what looks like a password or key is shown as {MASK}"


def masked(page: Page, path: PurePath) -> Page:
    """Return the page with its secrets masked. If it had any, `unread` tells the user and the model of the masks."""
    spans = in_document(path, page.text)
    secrets = {page.text[start:end] for start, end in spans}
    masks = Masks([*spans, *repeats(page.text, secrets)])

    links = (*page.links, *page.figures)
    texts = [page.title, *page.buttons, *(link.text for link in links), *(link.url for link in links)]
    unsafe = _holding_secrets(texts, secrets)
    # A title or a label is often a piece of the text, cut off from what shows it to be secret.
    title_start = page.text.find(page.title)
    if title_start >= 0 and masks.touch(title_start, title_start + len(page.title)):
        unsafe.add(page.title)
    if is_list_of_secrets(path, page.text):
        unsafe.update(texts)
    if not masks.spans and not unsafe:
        return page

    def safe_links(links: Iterable[Link]) -> Iterable[Link]:
        for label, url, offset in links:
            if url not in unsafe:
                is_secret = label in unsafe or masks.touch(offset, offset + len(label))
                yield Link(MASK if is_secret else label, url, masks.moved(offset))

    return replace(
        page,
        title=path.stem if page.title in unsafe else page.title,
        text=masks.applied(page.text),
        links=tuple(safe_links(page.links)),
        figures=tuple(safe_links(page.figures)),
        buttons=tuple(button for button in page.buttons if button not in unsafe),
        page_starts=tuple(map(masks.moved, page.page_starts)),
        times=tuple((masks.moved(offset), second) for offset, second in page.times),
        recognised=tuple((masks.moved(start), masks.moved(end)) for start, end in page.recognised),
        unread="; ".join(filter(None, (page.unread, NOTICE))),
    )


def has_masks(page: Page) -> bool:
    return page.unread.endswith(NOTICE)


class Masks:
    """Spans of a text that MASK replaces, and where that leaves the text's other places."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.spans: list[Span] = []
        for start, end in sorted(spans):
            if self.spans and start <= self.spans[-1][1]:
                self.spans[-1] = self.spans[-1][0], max(end, self.spans[-1][1])
            elif start < end:
                self.spans.append((start, end))
        self._ends = [end for _, end in self.spans]
        self._shifts = [0, *accumulate(len(MASK) - (end - start) for start, end in self.spans)]

    def applied(self, text: str) -> str:
        starts = [start for start, _ in self.spans]
        return MASK.join(text[start:end] for start, end in zip([0, *self._ends], [*starts, len(text)], strict=True))

    def touch(self, start: int, end: int) -> bool:
        following = bisect_right(self._ends, start)
        return start >= 0 and following < len(self.spans) and self.spans[following][0] < end

    def moved(self, offset: int) -> int:
        """A place inside a secret moves to the start of its mask."""
        following = bisect_right(self._ends, offset)
        if following < len(self.spans):
            offset = min(offset, self.spans[following][0])
        return offset + self._shifts[following]


def _holding_secrets(texts: Sequence[str], known: set[str]) -> set[str]:
    """Return the texts that hold a secret. They are scanned as one, since a page may have thousands of links."""
    joined = "\n".join(texts)
    found = Masks([*in_text(joined), *repeats(joined, known)])
    starts = accumulate((len(text) + 1 for text in texts), initial=0)
    return {text for text, start in zip(texts, starts, strict=False) if found.touch(start, start + len(text))}
