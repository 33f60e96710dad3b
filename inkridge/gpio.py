"""Reaches GPIO pins through gpiozero, which is an extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from inkridge.extras import needs_extra
from streamer.errors import BadInput


@contextmanager
def gpio(purpose: str) -> Iterator[Any]:
    """Lends the `gpiozero` module, and says what was being set up if that fails."""
    try:
        import gpiozero
    except ImportError as error:
        raise BadInput(f"{purpose}: GPIO {needs_extra('gpio')}") from error
    try:
        yield gpiozero
    except Exception as error:
        # Each of its pin libraries has error classes of its own.
        remedy = "it needs a free pin on a Raspberry Pi, and a user in the group gpio"
        raise BadInput(f"{purpose}: cannot use the pin ({error}): {remedy}") from error
