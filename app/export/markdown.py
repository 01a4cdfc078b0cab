"""The report as it is."""

from ...core.state import Result
from .safety import clean


def render(result: Result) -> bytes:
    return clean(result["report"]).encode()
