"""What every format does to text and addresses that came from a page or a model."""

import re

CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]")
UNENCODABLE = re.compile("[\ud800-\udfff\ufffe\uffff]")
LINKABLE = re.compile(r"https?://|file:/", re.IGNORECASE)


def clean(text: str) -> str:
    """Fit for UTF-8 and XML. A control character leaves a space, as its neighbours could otherwise join into markup."""
    return UNENCODABLE.sub("\ufffd", CONTROLS.sub(" ", re.sub("\r\n?", "\n", text)))


def is_linkable(url: str) -> bool:
    return bool(LINKABLE.match(url))
