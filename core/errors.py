"""Three kinds of error, told apart by who can put them right."""


class WebThinkerError(Exception):
    """Stops the run, which can be resumed. The message is one line with the cause and the cure."""


class UsageError(WebThinkerError):
    """The user's arguments or settings are wrong."""


class ActionError(Exception):
    """One search or page failed. The model is told, and may try something else."""
