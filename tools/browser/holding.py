"""Keep back what a page tries to send once one of its forms has been filled in.

The browser itself never sends such a request. If the user approves it, it is sent apart from any tab, and the page
is then opened again and handed the answer.
"""

from collections import Counter
from collections.abc import Sequence

from ...core.forms import Outgoing
from ..fetching import Refused
from ..fetching.messages import Ask, Reply
from ..forms.requests import outgoing

MAX_HELD = 5
NOT_APPROVED = "it could change something, and the user has not approved it"

Answers = Sequence[tuple[Outgoing, Reply]]


class Holding:
    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._made: Counter[tuple[str, str]] = Counter()
        self._held: dict[object, Outgoing] = {}
        self._holds_posts = False
        self._holds_all = False
        self._charset = ""
        self.answered = False

    @property
    def held(self) -> list[Outgoing]:
        """The last ones, since a page that asks at every key wants only its last answer."""
        return list(self._held.values())[-MAX_HELD:]

    def hold_posts(self) -> None:
        """It holds for as long as the tab lives, since a script may send later, or from the next page."""
        self._holds_posts = True

    def hold_all(self) -> None:
        self._holds_all = True

    def begin_form(self, charset: str) -> None:
        self.hold_posts()
        self._charset = charset
        self._held.clear()

    def holds(self, method: str) -> bool:
        return self._holds_all or (self._holds_posts and method not in ("GET", "HEAD"))

    def answer(self, ask: Ask, is_page: bool) -> Reply:
        """The answer that was got for this request. Without one, the request is noted and refused."""
        place = _place_of(ask.method, str(ask.url))
        charset = self._charset if is_page else "utf-8"  # Scripts always send UTF-8.
        request = outgoing(ask, is_page, self._made[place], charset)
        self._made[place] += 1
        for sent, reply in self._answers:
            # A token or a time in it may differ at each visit.
            is_in_its_place = _place_of(sent["method"], sent["url"]) == place and sent["place"] == request["place"]
            if is_in_its_place or _content(sent) == _content(request):
                self.answered = True
                return reply
        key = "page" if is_page else _content(request)  # Only a tab's last move counts.
        self._held.pop(key, None)
        self._held[key] = request
        raise Refused(NOT_APPROVED)


def _place_of(method: str, url: str) -> tuple[str, str]:
    return method, url.partition("?")[0]


def _content(request: Outgoing) -> tuple[str, str, str]:
    return request["method"], request["url"], request["body"]
