"""What every log reader yields. Times are in seconds from the start of the log."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from devices.pen.events import Transfer
from devices.pen.settings import PenSettings
from streamer.errors import BadInput
from streamer.frames import Frame

# Far shorter than any pause that ends a signature, so that batching changes no decision.
BATCH_SECONDS = 0.25
BATCH_TRANSFERS = 1024
# Reports of different interfaces are logged slightly out of order.
DISORDER_SECONDS = 0.1
LONGEST_LOG_SECONDS = 1e9
MISPLACED_EVENT = re.compile(r"[^#]*?E:\s*\d+\.\d")
"""Matches an event that does not start its line as it should, and must not pass for a remark."""


@dataclass(frozen=True, slots=True)
class Opened:
    """The transfers that follow come from a pen that this driver reads with this description."""

    driver: str
    description: bytes
    settings: PenSettings = field(default_factory=PenSettings)


Entry = Opened | Transfer | Frame


def batched(entries: Iterable[Entry]) -> Iterator[Opened | list[Transfer] | Frame]:
    """Gather transfers that are close in time, and see that time never runs backwards."""
    batch: list[Transfer] = []
    latest = batch_end = 0.0
    for entry in entries:
        if not isinstance(entry, tuple):
            if batch:
                yield batch
                batch = []
            yield entry
            continue
        time = entry[0]
        if latest <= time < LONGEST_LOG_SECONDS:
            latest = time
        elif latest - DISORDER_SECONDS <= time < latest:
            entry = (latest, entry[1])
        else:
            raise BadInput(f"the time jumps from {latest:.6f} s to {time:.6f} s")
        if latest > batch_end or len(batch) == BATCH_TRANSFERS:
            if batch:
                yield batch
            batch, batch_end = [], latest + BATCH_SECONDS
        batch.append(entry)
    if batch:
        yield batch


def check_damaged_line(number: int, line: str) -> None:
    """Refuse a line that cannot be read, unless it was cut short by interrupting the recorder."""
    if line.endswith("\n") or number == 1:
        raise BadInput(f"line {number} is damaged: {line.strip()[:60]!r}")
