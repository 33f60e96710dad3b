"""Gives back their own times to reports that were read together."""

from collections.abc import Sequence

from devices.pen.events import Transfer

SLOWEST_PERIOD_SECONDS = 0.012


def spread(pieces: Sequence[bytes], previous: float, now: float) -> list[Transfer]:
    """Space reports evenly up to `now`. They queued while the host was busy, after `previous`."""
    step = min((now - previous) / len(pieces), SLOWEST_PERIOD_SECONDS)
    return [(now - step * age, piece) for age, piece in enumerate(pieces[::-1])][::-1]
