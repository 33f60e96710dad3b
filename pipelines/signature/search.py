"""1:N search: a cheap alignment with every writer, then the full comparison with the best few."""

import numpy as np
from numpy.typing import NDArray

from pipelines.kernel import kernel
from pipelines.modality import Index, Modality
from pipelines.signature.dtw import Series, distance
from pipelines.signature.features import Features, Template
from pipelines.signature.motion import Motion, stretched, turned
from pipelines.signature.orientation import outline

SHORTLIST = 12
_SKETCH_ROWS = 256  # Their outline has 64 points: two strips of the DTW kernel.
_TURNS = (0.0, -0.3, 0.3)
_SECOND_LOOK = 100


class SketchIndex(Index[Features, Template]):
    """Each template is screened by its first signature, and then by all of them.

    Sketches are made at the first search, since most doors only confirm a claim and never search.
    """

    def __init__(self, modality: Modality[Features, Template]) -> None:
        super().__init__(modality)
        self._sketches: dict[str, NDArray[np.float32]] = {}

    def add(self, key: str, template: Template) -> None:
        self._sketches.pop(key, None)
        super().add(key, template)

    def remove(self, key: str) -> None:
        self._sketches.pop(key, None)
        super().remove(key)

    def search(self, probe: Features, top: int) -> list[tuple[str, float]]:
        wanted, sketches = max(top, SHORTLIST), self._sketches
        for key, template in self._templates.items():
            if key not in sketches:
                sketches[key] = np.stack([_sketch(motion) for motion in template.verifier.motions])
        probes = np.stack([_sketch(turned(probe.motion, angle)) for angle in _TURNS])
        keys = sorted(sketches, key=lambda key: _nearest(probes, sketches[key][:1]))
        keys = sorted(
            keys[: max(wanted, _SECOND_LOOK)], key=lambda k: _nearest(probes, sketches[k])
        )
        scores = [(key, self._modality.compare(self[key], probe)) for key in keys[:wanted]]
        return sorted(scores, key=lambda entry: -entry[1])[:top]


def _sketch(motion: Motion) -> Series:
    return outline(stretched(motion, _SKETCH_ROWS))


@kernel
def _nearest(probes: NDArray[np.float32], sketches: NDArray[np.float32]) -> float:
    least = np.inf
    for p in range(len(probes)):
        for s in range(len(sketches)):
            least = min(least, distance(probes[p], sketches[s]))
    return least
