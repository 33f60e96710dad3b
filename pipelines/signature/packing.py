"""A writer's motions in half the memory, since a gateway holds everyone's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from pipelines.signature.motion import Motion, has_pressure


@dataclass(frozen=True, slots=True, eq=False)
class PackedMotions:
    """End to end, in 16-bit steps: about a ten-thousandth of a signature's radius."""

    rows: NDArray[np.int16]
    ends: tuple[int, ...]
    step: float
    have_pressure: bool
    """Whether every one of them has."""

    @classmethod
    def of(cls, motions: Sequence[Motion]) -> "PackedMotions":
        rows = np.concatenate(motions)
        step = float(np.abs(rows).max()) / np.iinfo(np.int16).max
        ends = tuple(accumulate(map(len, motions)))
        have_pressure = all(map(has_pressure, motions))
        return cls(np.rint(rows / step).astype(np.int16), ends, step, have_pressure)

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, n: int) -> Motion:
        rows = self.rows[self.ends[n - 1] if n else 0 : self.ends[n]]
        return np.multiply(rows, self.step, dtype=np.float32)

    def __iter__(self) -> Iterator[Motion]:
        return (self[n] for n in range(len(self)))
