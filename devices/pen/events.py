"""What a pen codec takes and gives."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, TypeVar

import msgspec

from streamer.errors import BadInput

T = TypeVar("T")

Transfer = tuple[float, bytes]
"""Bytes from a device, and when they arrived. No bytes at all mark a loss."""

PenReport = tuple[float, int, int, int, int, int, int]
"""Time, x, y, pressure, tip, in range and eraser, uncorrected. The last three are true if nonzero.

A plain tuple, because a named one costs a fifth of the time that decoding takes.
"""


@dataclass(frozen=True, slots=True)
class Axis:
    minimum: int
    maximum: int
    millimetres: float | None = None
    """The length that the device claims, which may be false."""

    @property
    def span(self) -> int:
        return self.maximum - self.minimum


@dataclass(frozen=True, slots=True)
class PenProfile:
    """What a device declares about the reports that follow."""

    x: Axis
    y: Axis
    max_pressure: int
    """0 where the pen has no pressure."""
    has_in_range: bool = True
    may_invert_in_range: bool = False
    may_swap_pressure: bool = False
    """Whether pressure is two whole bytes whose order the device may have got wrong."""


@dataclass(frozen=True, slots=True)
class Lost:
    """At least `count` reports never arrived."""

    time: float
    count: int = 1


PenEvent = PenReport | PenProfile | Lost


class PenCodec(Protocol):
    """Bytes to events, without I/O. It never raises, and gives a profile before any report."""

    def decode(self, transfers: Iterable[Transfer]) -> list[PenEvent]: ...


def parse_description(description: bytes, kind: type[T]) -> T:
    """A description that a driver wrote as JSON, having no bytes of the device's own to keep."""
    try:
        return msgspec.json.decode(description, type=kind)
    except ValueError as error:
        raise BadInput(f"the device's description is damaged: {error}") from error
