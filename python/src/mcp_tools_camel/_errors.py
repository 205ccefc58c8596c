"""The exceptions that callers see. None of them quotes a tool's arguments."""


class IntegrationError(RuntimeError):
    """CAMEL or the server cannot be used: a mistake in the set-up, not in a call."""


class ToolUsageError(TypeError):
    """The calling code misused a tool, and nothing was sent to the server."""


class ToolError(Exception):
    """Raise this in a guarded function to tell the model what went wrong, as a `tool-error`."""


class ToolFailed(RuntimeError):
    """A call ended with neither a value nor an error meant for the model.

    `kind` is the server's `tool-failed`, `tool-timeout` or `internal-error`, and None when the
    server named no kind or could not be reached.
    """

    def __init__(self, message: str, kind: str | None = None) -> None:
        super().__init__(message)
        self.kind = kind
