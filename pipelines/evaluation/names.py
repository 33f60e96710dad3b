"""People's names as typed in tables."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pipelines.tables import Table
from streamer.names import folded


class Names:
    """Numbers people as they appear, by their folded names."""

    def __init__(self) -> None:
        self.spelt: list[str] = []
        self._numbers: dict[str, int] = {}

    def number(self, names: Sequence[str]) -> NDArray[np.intp]:
        numbers = {name: self._number(name) for name in dict.fromkeys(names)}
        return np.fromiter(map(numbers.__getitem__, names), np.intp)

    def number_column(self, table: Table, column: str) -> NDArray[np.intp]:
        return self.number(table.text(column, missing=False))

    def _number(self, name: str) -> int:
        key = folded(name)
        if key not in self._numbers:
            self._numbers[key] = len(self.spelt)
            self.spelt.append(name)
        return self._numbers[key]
