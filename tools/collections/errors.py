"""Why a collection or one of its files is refused. The page words each `code` in its own languages."""

from ...core.errors import UsageError


class Refusal(UsageError):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Missing(Refusal):
    pass


class NameTaken(Refusal):
    pass


class TooLarge(Refusal):
    pass
