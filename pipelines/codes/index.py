"""A gallery whose codes lie end to end, so that one kernel call compares them all."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.codes.records import Features, Floats, Template
from pipelines.modality import Index

if TYPE_CHECKING:
    from pipelines.codes.modality import CodeModality


class _Packed(NamedTuple):
    keys: list[str]
    everyone: Template
    starts: NDArray[np.intp]
    handicaps: Floats


class CodeIndex(Index[Features, Template]):
    """The search is exact: nobody is missed for want of a place on a shortlist."""

    _modality: "CodeModality"
    _packed: _Packed | None = None

    def add(self, key: str, template: Template) -> None:
        super().add(key, template)
        self._packed = None

    def remove(self, key: str) -> None:
        super().remove(key)
        self._packed = None

    def search(self, probe: Features, top: int) -> list[tuple[str, float]]:
        if not self._templates:
            return []
        keys, everyone, starts, handicaps = self._packed = self._packed or self._pack()
        similarities = self._modality.match(everyone.references, probe.searchable)
        best = probe.weight * np.maximum.reduceat(similarities * everyone.weights, starts)
        best += handicaps
        score = self._modality.calibration.score
        return [(keys[n], score(float(best[n]))) for n in np.argsort(-best, kind="stable")[:top]]

    def _pack(self) -> _Packed:
        templates = self._templates.values()
        everyone = Template(
            np.concatenate([template.references for template in templates]),
            np.concatenate([template.weights for template in templates]),
        )
        counts = [len(template.weights) for template in templates]
        handicaps = np.array([self._modality.calibration.best_of(0, count) for count in counts])
        return _Packed(list(self._templates), everyone, np.cumsum([0, *counts[:-1]]), handicaps)
