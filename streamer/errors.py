"""The errors that every layer shares. Their messages are written for the user."""


class BadInput(ValueError):
    """A file, setting or request cannot be used. The message names the cause."""


class Refused(BadInput):
    """A sample cannot be judged, which is neither a match nor a mismatch.

    `code` is a stable snake_case word such as `too_dry`; the message says what to do about it.
    """

    def __init__(self, code: str, advice: str) -> None:
        super().__init__(code, advice)
        self.code = code
        self.advice = advice

    def __str__(self) -> str:
        return self.advice
