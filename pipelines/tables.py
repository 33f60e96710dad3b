"""Reads tables as people and spreadsheets save them, and writes tables that are safe to open."""

import csv
import io
import math
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from streamer.errors import BadInput

MOST_MEGABYTES = 512
MOST_CELLS = 50_000_000
MOST_COLUMNS = 100_000
LONGEST_LINE = 4 << 20

_TITLE_ROWS = 40
_CELLS_PER_CHUNK = 1 << 18
_TEXT = np.dtypes.StringDType()
_SEPARATORS = "\t;,"  # The comma is last because it may be a decimal mark.
_NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_WORDLESS = re.compile(r"[\We]*\d[\W\de]*|[+-]?inf(inity)?|#[a-z/0]+[!?]", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


class MissingColumn(BadInput):
    """No row near the top names the columns that were asked for."""


class Table:
    """Cells under a header. A column is asked for by position, or by name in any letter case."""

    def __init__(
        self, name: str, header: list[str], cells: NDArray[Any], lines: Sequence[int], sep: str
    ) -> None:
        self.name = name
        self.header = header
        self.lines = lines
        self._positions: dict[str, list[int]] = {}
        for position, column in enumerate(header):
            self._positions.setdefault(column.casefold(), []).append(position)
        self._cells = cells
        self._separator = sep
        self._decimal_mark = ""

    def __len__(self) -> int:
        return len(self._cells)

    def __contains__(self, column: str) -> bool:
        return column.casefold() in self._positions

    def error(self, row: int | np.integer, cause: str) -> BadInput:
        """An error that names the file and the line of a row."""
        return BadInput(f"{self.name}, line {self.lines[int(row)]}: {cause}")

    def text(self, column: str | int, *, missing: bool = True) -> list[str]:
        """A column without the spaces around its cells, or the guard that `write_table` adds."""
        position = self._position(column)
        if not missing:
            for row in np.flatnonzero(self._cells[:, position] == ""):
                raise self.error(row, f"{self.header[position] or 'the name'} is empty")
        return [
            cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell
            for cell in self._cells[:, position].tolist()
        ]

    def numbers(self, column: str | int, *, missing: bool = False) -> NDArray[np.float64]:
        """A column of finite numbers. With `missing`, an empty cell, NaN or n/a gives NaN."""
        position = self._position(column)
        cells = self._with_decimal_points(self._cells[:, position])
        try:
            values: NDArray[np.float64] = cells.astype(np.float64)
        except ValueError:
            values = np.array([_number_or_nan(cell) for cell in cells.tolist()])
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            cell = self._cells[row, position]
            if not (missing and cell.lower() in _NO_VALUE):
                found = f"{cell[:40]!r}, which is not a finite number" if cell else "empty"
                raise self.error(row, f"{self.header[position] or 'the value'} is {found}")
        return values

    def with_columns(
        self, **added: Iterable[object]
    ) -> tuple[list[str], Iterator[Sequence[object]]]:
        """The header and rows, with these columns last, in place of any that have their names."""
        kept = [n for n, name in enumerate(self.header) if name.casefold() not in added]
        rows = zip(self._cells, *added.values(), strict=True)
        header = [*(self.header[position] for position in kept), *added]
        return header, ([*(cells[n] for n in kept), *more] for cells, *more in rows)

    def _position(self, column: str | int) -> int:
        if isinstance(column, int):
            return column
        positions = self._positions.get(column.casefold(), [])
        if len(positions) != 1:
            raise BadInput(f"{self.name} has {len(positions) or 'no'} columns named {column!r}")
        return positions[0]

    def _with_decimal_points(self, cells: NDArray[Any]) -> NDArray[Any]:
        """A table keeps to one decimal mark: the other can only be grouping thousands."""
        for mark in ".,":
            rows = np.flatnonzero(np.strings.find(cells, mark) >= 0)
            if not len(rows):
                continue
            doubtful = (
                mark == ","
                and not self._decimal_mark
                and self._separator != ";"
                and all(_MAYBE_THOUSANDS.fullmatch(cells[row]) for row in rows)
            )
            if doubtful or self._decimal_mark not in ("", mark):
                cause = "save the numbers with one decimal mark and no thousands separators"
                raise self.error(rows[0], f"{cells[rows[0]][:40]!r} is ambiguous: {cause}")
            self._decimal_mark = mark
        return np.strings.replace(cells, ",", ".") if self._decimal_mark == "," else cells


def read_table(
    path: Path, required: Sequence[str] = (), *, most_megabytes: int = MOST_MEGABYTES
) -> Table:
    """The table under the first row that names every `required` column.

    With none required, the header is the first row that spans the data; if that row holds only
    numbers, it is data, and the columns have empty names.
    """
    return parse_table(_read(path, most_megabytes), str(path), required)


def parse_table(content: bytes, name: str, required: Sequence[str] = ()) -> Table:
    """As `read_table`, for content that is already in memory. `name` is for error messages."""
    _check_text(content, name)
    found = _named_header(content, name, required) if required else _widest_header(content, name)
    separator, line, header = found
    return _collect(content, name, separator, line, header)


def read_list(path: Path) -> NDArray[np.float64]:
    """One number a line, below any title. NaN or n/a gives NaN."""
    content, name = _read(path, MOST_MEGABYTES), str(path)
    _check_text(content, name)
    for line, row in _head(content, ";"):
        # A garbled first number must be reported, not passed over as a title.
        if len(row) == 1 and (is_value(row[0]) or _WORDLESS.fullmatch(row[0])):
            separator = "," if row[0].endswith(",") else ";"
            return _collect(content, name, separator, line - 1, [""]).numbers(0, missing=True)
    raise BadInput(f"{name} is not a list with one number on each line")


def write_table(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV. None and NaN are empty, and text that a spreadsheet would run gets a leading '."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)


def is_value(cell: str) -> bool:
    """Whether a cell is a number, or a word for a missing one."""
    return bool(_NUMBER.fullmatch(cell)) or (cell != "" and cell.lower() in _NO_VALUE)


def _inert(cell: object) -> object:
    if isinstance(cell, str):
        cell = cell.replace("\r", "\n")  # csv would leave a lone CR unquoted, ending the row.
        runs = cell.lstrip().startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(cell)
        return f"'{cell}" if runs else cell
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _number_or_nan(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def _read(path: Path, most_megabytes: int) -> bytes:
    if path.stat().st_size <= most_megabytes << 20:
        with path.open("rb") as file:  # In pieces, since a pipe has no size.
            pieces = list(islice(iter(lambda: file.read(1 << 20), b""), most_megabytes + 1))
        if len(pieces) <= most_megabytes:
            return b"".join(pieces)
    raise BadInput(f"{path} is larger than the limit of {most_megabytes} MB")


def _check_text(content: bytes, name: str) -> None:
    try:
        content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{name}, line {line}: not UTF-8 text: save it as CSV UTF-8") from None
    if not content.strip():
        raise BadInput(f"{name} is empty")
    if sum(map(content.count, b"\n\t;,")) > 2 * MOST_CELLS:
        raise BadInput(f"{name} has more than {MOST_CELLS:,} cells")
    start = 0
    while (end := start + LONGEST_LINE) < len(content):
        if not (start := 1 + max(content.rfind(ending, start, end + 1) for ending in b"\r\n")):
            raise BadInput(f"{name} has a line longer than the limit of {LONGEST_LINE >> 20} MB")


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")


def _head(content: bytes, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The first rows that hold anything, with their line numbers and no empty cells at the end."""
    filled = (entry for entry in enumerate(_lines(content), 1) if entry[1].strip())
    for line, text in islice(filled, _TITLE_ROWS):
        try:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        except csv.Error:  # A cell too long for csv: this is not the separator.
            continue
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield line, [cell.strip() for cell in cells]


def _named_header(content: bytes, name: str, required: Sequence[str]) -> tuple[str, int, list[str]]:
    fewest_absent = list(required)
    for separator in _SEPARATORS:
        for line, row in _head(content, separator):
            names = {cell.casefold() for cell in row}
            absent = [column for column in required if column.casefold() not in names]
            if not absent:
                return separator, line, row
            fewest_absent = min(fewest_absent, absent, key=len)
    wanted = f"its header must name {', '.join(required)}"
    raise MissingColumn(f"{name} has no column {fewest_absent[0]!r}: {wanted}")


def _widest_header(content: bytes, name: str) -> tuple[str, int, list[str]]:
    for separator in _SEPARATORS:
        rows = list(_head(content, separator))
        width = median_high(len(row) for _, row in rows) if rows else 0
        if width > 1:
            line, row = next(entry for entry in rows if len(entry[1]) >= width)
            if all(map(is_value, row)):
                return separator, line - 1, [""] * len(row)
            return separator, line, row
    raise MissingColumn(f"{name} has no columns separated by commas, semicolons or tabs")


def _collect(content: bytes, name: str, separator: str, above: int, header: list[str]) -> Table:
    """The rows below line `above`, packed in chunks: Python strings would take four times more."""
    width = len(header)
    if width > MOST_COLUMNS:
        raise BadInput(f"{name} has more than {MOST_COLUMNS:,} columns")
    body = islice(_lines(content), above, None)
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    chunks, lines = [], array("q")
    pending: list[str] = []
    try:
        for row in reader:
            if not "".join(row).strip():
                continue
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise csv.Error(f"{len(row)} cells where {width} are expected")
                row = (row + [""] * width)[:width]
            pending += row
            lines.append(above + reader.line_num)
            if len(pending) >= _CELLS_PER_CHUNK:
                if len(lines) * width > MOST_CELLS:
                    raise BadInput(f"{name} has more than {MOST_CELLS:,} cells")
                # Filling out short rows would make a small file take any amount of memory.
                if len(lines) * width > len(content) + 4 * _CELLS_PER_CHUNK:
                    raise csv.Error(f"the rows lack most of the header's {width:,} cells")
                chunks.append(np.strings.strip(np.array(pending, _TEXT)))
                pending.clear()
    except csv.Error as error:
        cause = str(error).replace("unexpected end of data", "a quotation mark is never closed")
        raise BadInput(f"{name}, line {above + reader.line_num}: {cause}") from None
    chunks.append(np.strings.strip(np.array(pending, _TEXT)))
    return Table(name, header, np.concatenate(chunks).reshape(-1, width), lines, separator)
