"""The package's exceptions. Each message names the cause and the remedy; the CLI prints it and exits with its code."""


class SessionlensError(Exception):
    """The base of every error that sessionlens raises on purpose."""

    exit_code = 1


class NoLogsError(SessionlensError):
    """Nothing readable was found."""


class UnreadableError(SessionlensError):
    """One file cannot be read. Loading names it and goes on with the rest."""


class UsageError(SessionlensError, ValueError):
    """An option, a path or a setting is wrong."""

    exit_code = 2
