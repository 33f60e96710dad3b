"""Scores put on one scale and summed (Soviany and Puşcoci, 2013; Jain et al., 2005)."""

from collections.abc import Callable, Mapping
from typing import Self

import msgspec
import numpy as np

from pipelines.evaluation.metrics import Curve, Floats, acquired
from pipelines.fusion.logistic import fit_likelihood_ratio

_BOUNDLESS = 1e200
"""The width for a matcher whose scores never varied, so that no later score of it counts."""


class Scale(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Measures a score from `centre`, in one width below it and another above it.

    The published 1 - 1 / (1 + A exp(-B (d - θ) / C)) is the logistic function of this, with
    centre θ + C ln(A) / B and widths -C / B. A width is negative for a distance.
    """

    centre: float
    below: float
    above: float

    def __post_init__(self) -> None:
        if not np.sign(self.below) * np.sign(self.above) > 0:
            raise ValueError("a scale needs two widths of one sign")

    def __call__(self, scores: Floats) -> Floats:
        return (scores - self.centre) / np.where(scores < self.centre, self.below, self.above)

    def mirrored(self) -> "Scale":
        return Scale(-self.centre, -self.above, -self.below)


def _even(centre: float, width: float) -> Scale:
    width = float(width) or _BOUNDLESS
    return Scale(float(centre), width, width)


def _deviation(scores: Floats) -> float:
    """Of scaled scores, since the squares of probabilities such as 1e-200 would be zero."""
    largest = float(np.abs(scores).max()) or 1.0
    return largest * float((scores / largest).std())


def _min_max(genuine: Floats, impostor: Floats) -> Scale:
    scores = np.concatenate([genuine, impostor])
    return _even(scores.min(), np.ptp(scores))


def _z_score(genuine: Floats, impostor: Floats) -> Scale:
    scores = np.concatenate([genuine, impostor])
    return _even(scores.mean(), _deviation(scores))


def _sigmoid(genuine: Floats, impostor: Floats) -> Scale:
    """A and B by logistic regression, with the two classes weighted equally."""
    standard = _z_score(genuine, impostor)
    values = standard(np.concatenate([genuine, impostor]))
    is_genuine = np.arange(len(values)) < len(genuine)
    offset, slope = fit_likelihood_ratio(
        np.column_stack([np.ones(len(values)), values]),
        is_genuine.astype(np.float64),
        ~is_genuine * len(genuine) / len(impostor),
        penalty=np.diag([0, 0.5]),
        expected=np.array([0.0, 1.0]),
        lowest=np.array([-np.inf, 1e-3]),
    )
    return _even(standard.centre - offset / slope * standard.above, standard.above / slope)


def _double_sigmoid(genuine: Floats, impostor: Floats) -> Scale:
    """θ is the equal-error threshold, and C1 and C2 reach to the two ends of the overlap."""
    threshold = Curve.of(genuine, impostor).equal_error().threshold
    centre = float(threshold + impostor[impostor < threshold].max(initial=impostor.min())) / 2
    least = _deviation(impostor) or 1.0  # Where the classes do not overlap.
    reaches = (centre - genuine.min(), impostor.max() - centre)
    below, above = (float(max(reach, least)) / 2 for reach in reaches)
    return Scale(centre, below, above)


SCALES: Mapping[str, Callable[[Floats, Floats], Scale]] = {
    "sigmoid": _sigmoid,
    "double-sigmoid": _double_sigmoid,
    "min-max": _min_max,
    "z-score": _z_score,
}


class NormalisedSum(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag="sum"):
    """The weighted mean of the normalised scores that are present. It makes no use of quality."""

    scales: list[Scale]
    weights: list[float]
    squashed: bool
    without_scores: float

    def __post_init__(self) -> None:
        if len(self.scales) != len(self.weights) or min(self.weights, default=0) <= 0:
            raise ValueError("each scale needs a positive weight")

    def __len__(self) -> int:
        return len(self.scales)

    def __call__(self, scores: Floats, qualities: Floats) -> Floats:
        values = np.column_stack([scale(scores[:, n]) for n, scale in enumerate(self.scales)])
        if self.squashed:
            values = (1 + np.tanh(values / 2)) / 2
        weight = ~np.isnan(values) @ np.array(self.weights)
        fused = np.full(len(values), self.without_scores)
        np.divide(np.nan_to_num(values) @ self.weights, weight, fused, where=weight > 0)
        return fused

    @classmethod
    def fit(cls, method: str, genuine: Floats, impostor: Floats) -> Self:
        """The sigmoids weigh each matcher by the inverse of its EER; the others weigh all alike."""
        squashed = method.endswith("sigmoid")
        scales, weights, lowest = [], [], []
        for mated, others in zip(map(acquired, genuine.T), map(acquired, impostor.T), strict=True):
            sign = -1 if Curve.of(mated, others).area > 0.5 else 1
            scale = SCALES[method](sign * mated, sign * others)
            scales.append(scale if sign > 0 else scale.mirrored())
            lowest.append(float(scales[-1](others).min()))
            errors = max(Curve.of(sign * mated, sign * others).eer, 0.5 / len(mated))
            weights.append(1 / errors if squashed else 1.0)
        shares = [weight / sum(weights) for weight in weights]
        return cls(scales, shares, squashed, 0.0 if squashed else min(lowest))
