"""Feature selection as a scikit-learn selector."""

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pipelines.selection.forward import by_forward_search
from pipelines.selection.margin import by_margin
from pipelines.selection.neighbours import Indices, Rows
from pipelines.selection.published import as_published, by_fisher, by_subspaces
from streamer.errors import BadInput

METHODS: Mapping[str, Callable[[Rows, Indices, int, RandomState], Indices]] = {
    "margin": by_margin,
    "published": as_published,
    "fisher": by_fisher,
    "subspaces": by_subspaces,
    "forward": by_forward_search,
}
MOST_SAMPLES = 2000
"""The searches compare every sample with every other, so of more they take a random part."""
_RUN = 5


class IFS(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps at most `max_features` features, for a nearest-neighbour classifier.

    After `fit`, `features_` lists the kept columns, the first chosen first.
    """

    features_: Indices

    def __init__(
        self,
        max_features: int = 200,
        random_state: int | RandomState | None = 0,
        method: str = "margin",
    ) -> None:
        self.max_features = max_features
        self.random_state = random_state
        self.method = method

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:  # noqa: N803
        if self.method not in METHODS:
            raise BadInput(f"unknown method {self.method!r}: choose from {', '.join(METHODS)}")
        if not isinstance(self.max_features, Integral) or self.max_features < 1:
            raise BadInput(f"max_features must be a whole number from 1, not {self.max_features!r}")
        table, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        names, classes = np.unique(labels, return_inverse=True)
        if len(names) < 2:
            raise BadInput("there is only one class, and so nothing to tell apart")
        random = check_random_state(self.random_state)
        if len(table) > MOST_SAMPLES:
            kept = _some_of_each(classes, random)
            table, classes = table[kept], classes[kept]
        rows = _in_single_precision(table)
        self.features_ = METHODS[self.method](rows, classes, int(self.max_features), random)
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.features_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _in_single_precision(table: NDArray[np.float64]) -> Rows:
    """One scale for all, so that any units fit and no neighbour changes."""
    # By a power of two first, which is exact, or the squares of extreme values would not fit.
    table = np.ldexp(table, -np.frexp(np.abs(table).max())[1])
    table -= table.mean(axis=0)
    table /= table.std() or 1
    return np.ascontiguousarray(table, np.float32)


def _some_of_each(classes: Indices, random: RandomState) -> Indices:
    """Samples drawn in runs of one class, so that each still has neighbours of its own."""
    by_class = np.lexsort((random.random_sample(len(classes)), classes))
    run = np.arange(len(classes)) // _RUN
    return by_class[np.argsort(random.permutation(run[-1] + 1)[run], kind="stable")[:MOST_SAMPLES]]
