"""One touch of a finger, packed into a few kilobytes that the matcher reads in place.

A record is an array of 64-bit words: a header, a word for each minutia, their descriptors (every
first word, then every second, and so on) and a grid of 16-bit cells that describe the ridges.
Lengths are in working pixels from the grid's corner.
"""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from pipelines.fingerprint.frequency import HIGHEST, LOWEST
from pipelines.fingerprint.maps import Map
from pipelines.fingerprint.minutiae import DIRECTION, QUALITY, X, Y
from pipelines.kernel import kernel

Record = NDArray[np.uint64]
Words = NDArray[np.uint64]
Cells = NDArray[np.uint16]

CELL = 8
"""Working pixels between grid points. The first lies half of that from the corner."""
WORDS = 3
"""The length of a descriptor."""
COS, SIN = 4, 5
"""The rows that `points` adds after X, Y, DIRECTION and QUALITY."""
PITCHES = np.geomspace(LOWEST, HIGHEST, 16).astype(np.float32)
TRUST = np.array([0, 0.35, 0.75, 1], np.float32)
TURN = 256
"""Angles and phases are looked up in this many steps to a full turn."""
COSINES = np.cos(np.arange(TURN) * 2 * np.pi / TURN).astype(np.float32)
SINES = np.sin(np.arange(TURN) * 2 * np.pi / TURN).astype(np.float32)

_SCALES = np.array([8, 8, TURN / (2 * math.pi), 255], np.float32)


def pack_cells(angle: Map, phase: Map, frequency: Map, clarity: Map) -> Cells:
    """Six bits of angle, four of phase, four of frequency and two of clarity, 0 for background."""
    pitch = np.log(frequency / LOWEST) / math.log(HIGHEST / LOWEST)
    cells = (
        np.clip((angle * (64 / math.pi)).astype(np.int32), 0, 63) << 10
        | (np.rint(phase * (8 / math.pi)).astype(np.int32) & 15) << 6
        | np.clip(np.rint(pitch * 15).astype(np.int32), 0, 15) << 2
        | np.digitize(clarity, (0.1, 0.45, 0.75))
    )
    return np.asarray(cells, np.uint16)


def unpack_cells(cells: Cells) -> tuple[Map, Map, Map]:
    """Each cell's angle, frequency and clarity."""
    angle = ((cells >> 10) + 0.5) * math.pi / 64
    return angle.astype(np.float32), PITCHES[cells >> 2 & 15], TRUST[cells & 3]


def pack(minutiae: Map, descriptors: Words, cells: Cells, imported: bool) -> Record:
    """`descriptors` has a row for each minutia. An imported record has no phase or frequency."""
    left, top, width, height = cv2.boundingRect((cells & 3).astype(np.uint8))
    cells = cells[top : top + height, left : left + width]
    header = np.array([len(minutiae), *cells.shape, imported], np.uint16)
    table = np.rint((minutiae[:, :4] - (left * CELL, top * CELL, 0, 0)) * _SCALES).astype(np.int16)
    codes = np.ascontiguousarray(descriptors.T).view(np.uint16)
    padding = np.zeros(-cells.size % 4, np.uint16)
    parts = [header, table.ravel().view(np.uint16), codes.ravel(), cells.ravel(), padding]
    return np.concatenate(parts).view(np.uint64)


@kernel
def minutia_count(record: Record) -> int:
    """How many minutiae the record holds."""
    return int(np.int64(record[0]) & 0xFFFF)


@kernel
def is_imported(record: Record) -> bool:
    """Whether the record came from another product's minutiae rather than from a picture."""
    return bool(np.int64(record[0]) >> 48)


@kernel
def record_length(header: np.uint64) -> int:
    """The words up to the next record, where several follow one another."""
    cells = (np.int64(header) >> 16 & 0xFFFF) * (np.int64(header) >> 32 & 0xFFFF)
    return int(1 + (np.int64(header) & 0xFFFF) * (1 + WORDS) + (cells + 3) // 4)


@kernel
def codes(record: Record) -> Words:
    """The descriptors, with a column for each minutia."""
    count = minutia_count(record)
    return record[1 + count : 1 + count * (1 + WORDS)].reshape(WORDS, count)


@kernel
def grid(record: Record) -> Cells:
    """The cells, by row and column."""
    rows, columns = np.int64(record[0]) >> 16 & 0xFFFF, np.int64(record[0]) >> 32 & 0xFFFF
    cells = record[1 + minutia_count(record) * (1 + WORDS) :].view(np.uint16)
    return cells[: rows * columns].reshape(rows, columns)


@kernel
def points(record: Record) -> Map:
    """The minutiae, with a column for each."""
    table = np.empty((6, minutia_count(record)), np.float32)
    for i in range(table.shape[1]):
        word = np.int64(record[1 + i])
        turn = word >> 32 & TURN - 1
        table[X, i] = np.int16(word) / _SCALES[X]
        table[Y, i] = np.int16(word >> 16) / _SCALES[Y]
        table[DIRECTION, i] = turn / _SCALES[DIRECTION]
        table[QUALITY, i] = (word >> 48) / _SCALES[QUALITY]
        table[COS, i], table[SIN, i] = COSINES[turn], SINES[turn]
    return table
