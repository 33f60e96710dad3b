"""What training fits for a modality."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pipelines.calibration import Calibration
from pipelines.fitted import fitted_arrays, save_fitted
from pipelines.mahalanobis import Projection
from streamer.errors import BadInput

METHODS = ("default", "mahalanobis")


@dataclass(frozen=True, slots=True, eq=False)
class Parameters:
    """`encoding` names the modality and the version of its code, which the rest depends on."""

    encoding: str
    fitted_on: str
    projection: Projection
    calibrations: dict[str, Calibration]

    def save(self, path: Path) -> None:
        arrays = {method: np.array(numbers) for method, numbers in self.calibrations.items()}
        arrays |= self.projection.dump()
        arrays |= {"encoding": np.array(self.encoding), "fitted_on": np.array(self.fitted_on)}
        save_fitted(path, arrays)

    @classmethod
    def load(cls, path: Path, encoding: str) -> Self:
        with fitted_arrays(path) as arrays:
            parameters = cls(
                str(arrays["encoding"]),
                str(arrays["fitted_on"]),
                Projection.load(arrays),
                {method: Calibration.of(arrays[method]) for method in METHODS},
            )
        if parameters.encoding != encoding:
            raise BadInput(f"{path} was fitted for {parameters.encoding}, not {encoding}")
        return parameters
