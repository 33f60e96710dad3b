"""Raw similarities as log-likelihood ratios, and the threshold for a false-accept rate."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from streamer.errors import BadInput

PROMISED_FALSE_ACCEPT_RATE = 1 / 50_000
"""Per attempt, for the traits that can name a person on their own."""

_TAIL_SHARE = 0.01
_FEWEST_IN_TAIL = 10


class Calibration(NamedTuple):
    """Four numbers: store them as a list or array, and restore them with `Calibration.of`.

    One impostor in a hundred exceeds `tail_start`, and past it they thin out exponentially. Real
    tails usually fall faster, so rates below what the fitting data could show err on the safe side.
    """

    slope: float
    offset: float
    tail_start: float
    tail_scale: float

    @classmethod
    def of(cls, numbers: ArrayLike) -> Self:
        return cls(*np.asarray(numbers, float).tolist())

    @classmethod
    def fit(cls, genuine: ArrayLike, impostor: ArrayLike) -> Self:
        """Class-balanced logistic regression on finite similarities (higher is more alike)."""
        from sklearn.linear_model import LogisticRegression

        same, others = np.ravel(genuine).astype(float), np.ravel(impostor).astype(float)
        fewest = round(_FEWEST_IN_TAIL / _TAIL_SHARE)
        if len(same) < 2 or len(others) < fewest:
            raise BadInput(
                f"calibration needs 2 genuine and {fewest:,} impostor comparisons, and these "
                f"samples give {len(same):,} and {len(others):,}: add people or samples"
            )
        if same.mean() <= others.mean() or others.std() == 0:
            raise BadInput("one person's samples are no more alike than others': check the labels")
        centre, spread = others.mean(), others.std()
        standard = (np.concatenate([same, others]) - centre) / spread
        is_genuine = np.arange(len(standard)) < len(same)
        model = LogisticRegression(class_weight="balanced").fit(standard[:, None], is_genuine)
        slope = model.coef_[0, 0] / spread
        start = np.quantile(others, 1 - _TAIL_SHARE)
        scale = (others[others >= start] - start).mean()
        return cls.of([slope, model.intercept_[0] - slope * centre, start, scale])

    def score(self, similarity: float) -> float:
        return self.slope * similarity + self.offset

    def best_of(self, similarity: float, tries: int) -> float:
        """The best of several similarities, less what an impostor gains from having that many."""
        return similarity - self.tail_scale * math.log(tries)

    def threshold(self, false_accept_rate: float, gallery_size: int = 1) -> float:
        """The score that impostors reach at that rate against any of `gallery_size` templates."""
        rarity = math.log(_TAIL_SHARE * max(gallery_size, 1) / false_accept_rate)
        return self.score(self.tail_start + self.tail_scale * rarity)
