"""Fixed-length feature vectors compared by Mahalanobis distance (Soviany and Puşcoci, 2013)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipelines.modality import Arrays
from streamer.errors import BadInput

Vector = NDArray[np.float32]

MOST_MEASUREMENTS = 400
FEWEST_TO_CHOOSE_FROM = 100


@dataclass(frozen=True, slots=True, eq=False)
class Projection:
    """Maps measurements to a short vector whose within-person covariance is the identity.

    The Mahalanobis distance is then a plain Euclidean one, and no template needs a matrix.
    """

    mean: Vector
    axes: NDArray[np.float32]

    @classmethod
    def fit(
        cls, measurements: ArrayLike, people: ArrayLike, length: int = 64, shrinkage: float = 0.2
    ) -> Self:
        """Selected measurements, their principal components, then the `length` best directions.

        `measurements` has a row per sample. The within-person covariance is pooled over people,
        as nobody enrols enough samples for their own, and shrunk towards a sphere.
        """
        rows = np.asarray(measurements, np.float64)
        names, person = np.unique(people, return_inverse=True)
        if len(names) < 2 or len(rows) == len(names):
            raise BadInput("fitting needs at least two people, and two samples of some of them")
        mean = rows.mean(axis=0)
        # Far fewer components than samples, so that none can be rebuilt from the shipped axes.
        kept = max(1, min(2 * length, len(rows) // 3))
        chosen = _choose_measurements(rows, person)
        principal = np.linalg.svd((rows - mean)[:, chosen], full_matrices=False)[2][:kept].T
        components = np.zeros((len(mean), principal.shape[1]))
        components[chosen] = principal
        reduced = (rows - mean) @ components
        centres = np.array([reduced[person == n].mean(axis=0) for n in range(len(names))])
        residuals = reduced - centres[person]
        variances, directions = np.linalg.eigh(residuals.T @ residuals / (len(rows) - len(names)))
        if variances.mean() < 1e-9 * reduced.var():
            raise BadInput("each person's samples are copies of one another")
        whitening = directions / np.sqrt((1 - shrinkage) * variances + shrinkage * variances.mean())
        telling = np.linalg.svd(reduced @ whitening, full_matrices=False)[2][:length].T
        return cls(mean.astype(np.float32), (components @ whitening @ telling).astype(np.float32))

    def __call__(self, measurements: ArrayLike) -> Vector:
        """The feature vector of one sample, or of each row."""
        return (np.asarray(measurements, np.float32) - self.mean) @ self.axes

    def dump(self) -> dict[str, NDArray[Any]]:
        """Arrays for an npz file. The axes are halved in size, at unit scale to keep precision."""
        scale = np.abs(self.axes).max()
        axes = (self.axes / scale).astype(np.float16)
        return {"vector_mean": self.mean, "vector_axes": axes, "vector_scale": np.array(scale)}

    @classmethod
    def load(cls, arrays: Arrays) -> Self:
        axes = arrays["vector_axes"].astype(np.float32) * arrays["vector_scale"]
        return cls(arrays["vector_mean"], axes)


def _choose_measurements(rows: NDArray[np.float64], person: NDArray[np.intp]) -> NDArray[np.intp]:
    if rows.shape[1] <= FEWEST_TO_CHOOSE_FROM:
        return np.arange(rows.shape[1])
    # Imported late: it loads scikit-learn, which only training needs.
    from pipelines.selection import IFS

    most = min(MOST_MEASUREMENTS, 3 * rows.shape[1] // 4)
    return np.asarray(IFS(most, random_state=0).fit(rows, person).features_, np.intp)


def centre(references: Sequence[Vector]) -> Vector:
    """A person's template: the mean of their vectors."""
    return np.asarray(np.mean(references, axis=0), np.float32)


def distance(template: Vector, probe: Vector) -> NDArray[np.float32]:
    """The Mahalanobis distance between projected vectors. Leading axes broadcast."""
    return np.asarray(np.linalg.norm(template - probe, axis=-1))
