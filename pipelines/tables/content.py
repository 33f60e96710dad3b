"""A table's bytes and lines, within the limits that keep time and memory bounded."""

import io
from collections.abc import Iterator
from pathlib import Path

from streamer.errors import BadInput
from streamer.files import open_input

MOST_MEGABYTES = 512
MOST_CELLS = 50_000_000
MOST_COLUMNS = 100_000
LONGEST_LINE = 4 << 20


def read_content(path: Path, most_megabytes: int = MOST_MEGABYTES) -> bytes:
    """In pieces, since a pipe or a device has no size and may have no end."""
    content, size = io.BytesIO(), path.stat().st_size
    with open_input(path) as file:
        while max(size, content.tell()) <= most_megabytes << 20:
            if not (piece := file.read(LONGEST_LINE + 1)):
                return content.getvalue()
            _check_lines(piece, str(path))
            content.write(piece)
    raise BadInput(f"{path} is larger than the limit of {most_megabytes} MB")


def check_limits(content: bytes, name: str) -> None:
    """What can be refused before anything is split into cells."""
    if not content or content.isspace():
        raise BadInput(f"{name} is empty")
    _check_lines(content, name)
    if len(content) > MOST_CELLS:
        # Whichever the separator is, a cell ends at each one. Commas may be decimal marks.
        separators = content.count(b"\t") or content.count(b";") or content.count(b",")
        check_cells(separators + content.count(b"\n"), name)


def check_cells(count: int, name: str) -> None:
    if count > MOST_CELLS:
        raise BadInput(f"{name} has more than the limit of {MOST_CELLS:,} cells")


def lines_of(content: bytes, name: str) -> Iterator[str]:
    try:
        yield from io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")
    except UnicodeDecodeError:
        raise BadInput(f"{name} is not UTF-8 text: save it as CSV UTF-8") from None


def _check_lines(content: bytes, name: str) -> None:
    start = 0
    while (end := start + LONGEST_LINE) < len(content):
        if not (start := 1 + max(content.rfind(ending, start, end + 1) for ending in b"\r\n")):
            raise BadInput(f"{name} has a line longer than the limit of {LONGEST_LINE >> 20} MB")
