"""What is kept of one signature, and of one enrolled writer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.modality import Arrays
from pipelines.signature.dtw import Series
from pipelines.signature.model import Model
from pipelines.signature.motion import Motion
from pipelines.signature.published.verifier import Enrolment
from pipelines.signature.verifier import Verifier


@dataclass(frozen=True, slots=True, eq=False)
class Features:
    motion: Motion
    series: Series
    """What the method's chain ends with: for the default method, the motion again."""


@dataclass(frozen=True, slots=True, eq=False)
class Template:
    verifier: Verifier
    published: Enrolment | None

    def dump(self) -> Arrays:
        arrays = {
            **_joined("motions", self.verifier.motions),
            "originals": np.array([self.verifier.originals]),
            "habits": self.verifier.habits,
        }
        if self.published:
            arrays |= _joined("series", self.published.series)
            arrays |= {"central": np.array([self.published.central]), "means": self.published.means}
        return arrays

    @classmethod
    def load(cls, arrays: Arrays, model: Model) -> "Template":
        motions, originals = _parted("motions", arrays), int(arrays["originals"][0])
        verifier = Verifier(motions, originals, model, arrays["habits"])
        if "series" not in arrays:
            return cls(verifier, None)
        series = tuple(_parted("series", arrays))
        return cls(verifier, Enrolment(series, int(arrays["central"][0]), arrays["means"]))


def _joined(name: str, parts: Sequence[Series]) -> dict[str, NDArray[Any]]:
    return {name: np.concatenate(parts), f"{name}_ends": np.cumsum([len(part) for part in parts])}


def _parted(name: str, arrays: Arrays) -> list[Series]:
    # Copied, because a kernel would be compiled again for a read-only array.
    return np.split(arrays[name].copy(), arrays[f"{name}_ends"][:-1])
