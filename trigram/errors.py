"""What the engine raises."""


class PatternError(Exception):
    """A pattern is invalid or too large. `position` is a character offset into it."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message, position)
        self.message = message
        self.position = position

    def __str__(self) -> str:
        return self.message


class CorruptIndex(Exception):
    """An index file is damaged or in another format. The message names the file."""


class TooSlow(Exception):
    """The work does not fit a brief `Stop`."""
