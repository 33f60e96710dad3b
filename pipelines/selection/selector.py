"""Feature selection as a scikit-learn selector."""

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

from pipelines.selection.choosing import choose
from pipelines.selection.neighbours import Indices
from streamer.errors import BadInput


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
        if not isinstance(self.max_features, Integral) or self.max_features < 1:
            raise BadInput(f"max_features must be a whole number from 1, not {self.max_features!r}")
        table, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        random = check_random_state(self.random_state)
        self.features_ = choose(table, labels, int(self.max_features), self.method, random)
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.features_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
