"""The failures that callers tell apart."""

from ...core.errors import ActionError


class Refused(ActionError):
    """Our own rule stopped the request, so the user may want to know."""


class HeldBack(Refused):
    """The site has asked for a longer pause than the download can wait."""


class LargeRecording(ActionError):
    """It is over the limit of its request, which whoever opens it may raise."""


class TooManyRedirects(ActionError):
    pass
