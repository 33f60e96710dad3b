"""Signature files: plain CSV, and the formats of SVC2004, SUSIG and MCYT, told by content."""

import io
import re
from codecs import BOM_UTF8
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipelines.signature.strokes import MOST_POINTS, strokes_of
from pipelines.tables import Table, parse_table
from streamer.errors import BadInput, Refused
from streamer.files import read_at_most
from streamer.samples import PenTrace

SUFFIXES = (".csv", ".tsv", ".txt", ".sig")
_MOST_MEGABYTES = 16
_MOST_LINES = 1_000_000

Rows = NDArray[np.float64]

_SUSIG_HEADER = re.compile(rb"[^\n]*\n\s*DataSize:\s*(\d{1,9})\s*\n", re.IGNORECASE)
_SVC_HEADER = re.compile(rb"(\d{1,9})\s*\n(?=(?:[-\d.]+[ \t]+){3}[-\d.])")
_MCYT_ROW = re.compile(rb"(?:[-\d.]+[ \t]+){6}[-\d.]+\s*\n")


def read_trace(path: Path) -> PenTrace:
    """Raises `Refused`, naming the file, unless it holds a whole signature."""
    content = read_at_most(path, _MOST_MEGABYTES << 20)
    try:
        trace = PenTrace(_parse(content, str(path)))
        strokes_of(trace)
    except Refused as refusal:
        raise Refused(refusal.code, f"{path}: {refusal}") from None
    except BadInput as error:
        raise Refused("unreadable", str(error)) from None
    return trace


def _parse(content: bytes, name: str) -> Rows:
    if len(content) > _MOST_MEGABYTES << 20:
        raise Refused("too_large", f"the file is larger than the limit of {_MOST_MEGABYTES} MB")
    if max(map(content.count, b"\r\n")) > _MOST_LINES:
        raise Refused("too_large", f"the file has more than the limit of {_MOST_LINES:,} lines")
    text = content.removeprefix(BOM_UTF8).lstrip().replace(b"\r", b"\n")
    if header := _SUSIG_HEADER.match(text):
        x, y, t, pressure, ends = _rows(text[header.end() :], (5,), int(header[1])).T
        return _with_lifts(t / 1000, x, y, pressure, starts=np.roll(ends, 1) == 1)
    if header := _SVC_HEADER.match(text):
        x, y, t, button, *rest = _rows(text[header.end() :], (4, 7), int(header[1])).T
        return _with_lifts(t / 1000, x, y, rest[-1] if rest else 0 * x, starts=button == 0)
    if _MCYT_ROW.match(text):
        rows = _rows(text, (7,), None)
        return np.column_stack((rows[:, :4], rows[:, 3] > 0))
    return _plain(parse_table(content, name, required=("t", "x", "y")))


def _rows(text: bytes, widths: tuple[int, ...], announced: int | None) -> Rows:
    lines = islice(filter(bytes.strip, io.BytesIO(text)), MOST_POINTS + 1)
    rows = [line.split(maxsplit=max(widths)) for line in lines]
    if len(rows) > MOST_POINTS:
        raise Refused("too_long", f"the file has more than {MOST_POINTS} points")
    if not rows or len(rows[-1]) < len(rows[0]) or len(rows) < (announced or 0):
        raise Refused("truncated", f"the file is truncated: it ends at point {len(rows)}")
    if announced is not None and len(rows) > announced:
        raise Refused("unreadable", f"{len(rows)} points follow a header that counts {announced}")
    width = len(rows[0]) if len(rows[0]) in widths else widths[-1]
    for number, cells in enumerate(rows, 1):
        if len(cells) != width:
            raise Refused("unreadable", f"point {number} does not have {width} values")
    try:
        return np.array(rows, dtype=np.float64)
    except ValueError as error:
        raise Refused("not_a_number", f"a value is not a number: {str(error)[:80]}") from None


def _with_lifts(t: Rows, x: Rows, y: Rows, pressure: Rows, starts: NDArray[np.bool_]) -> Rows:
    """These formats keep pen-down points only, so a hovering point is put between strokes."""
    points = np.column_stack((t - t[0], x, y, pressure, np.ones(len(t))))
    firsts = np.flatnonzero(starts[1:]) + 1
    hovering = (points[firsts - 1] + points[firsts]) / 2
    hovering[:, 3:] = 0
    return np.insert(points, firsts, hovering, axis=0)


def _plain(table: Table) -> Rows:
    t, x, y = (table.numbers(column) for column in "txy")
    pressure = table.numbers("pressure") if _filled(table, "pressure") else np.zeros(len(table))
    tip = _tip(table) if _filled(table, "tip") else (pressure != 0) | (not pressure.any())
    return np.column_stack((t, x, y, pressure, tip))


def _tip(table: Table) -> NDArray[np.bool_]:
    words = [cell.lower() for cell in table.text("tip")]
    return np.equal(words, "true") if set(words) <= {"true", "false"} else table.numbers("tip") != 0


def _filled(table: Table, column: str) -> bool:
    return column in table and any(table.text(column))
