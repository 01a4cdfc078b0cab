"""Why a collection or one of its files is refused. A server has a status for each."""

from ...core.errors import UsageError, WebThinkerError


class Missing(UsageError):
    pass


class NameTaken(UsageError):
    pass


class TooLarge(UsageError):
    pass


class Busy(WebThinkerError):
    pass
