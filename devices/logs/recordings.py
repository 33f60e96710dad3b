"""The files that `inkridge record` writes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import msgspec

from devices.logs.entries import Entry, Opened
from devices.pen.settings import PenSettings
from streamer.errors import BadInput
from streamer.frames import Capture, Frame, PoorCapture
from streamer.recording import Heading, RawBytes, read_recording


def read_own_recording(file: IO[bytes]) -> Iterator[Entry]:
    """A pen's bytes, which follow a description, and any device's frames."""
    messages = read_recording(file)
    heading = next(messages, None)
    if not isinstance(heading, Heading):
        raise BadInput("this MCAP file was not written by `inkridge record`")
    try:
        settings = msgspec.convert(heading.settings, PenSettings)
    except msgspec.ValidationError as error:
        raise BadInput(f"the recording's settings are unusable: {error}") from error
    start, is_pen = heading.started, False
    for message in messages:
        if isinstance(message, Capture | PoorCapture):
            yield replace(message, time=message.time - start, started=message.started - start)
        elif isinstance(message, Frame):
            yield replace(message, time=message.time - start)
        elif isinstance(message, RawBytes) and message.kind == "description":
            is_pen = True
            yield from (Opened(heading.driver, data, settings) for _, data in message.transfers)
        elif isinstance(message, RawBytes) and message.kind == "received" and is_pen:
            yield from [(time - start, data) for time, data in message.transfers]
