"""Other open programs that do some of the same jobs. Each is imported when it is called."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from pipelines.evaluation.metrics import Floats

NBIS_THRESHOLD = 40
"""The score that NIST suggests for a match."""


def dtw_distances(probe: Floats, references: Sequence[Floats]) -> list[float]:
    """By dtaidistance's C code."""
    from dtaidistance import dtw_ndim

    return [dtw_ndim.distance_fast(probe, other, use_pruning=False) ** 2 for other in references]


def nbis_extractor() -> Any:
    """With its checks of quality off, which is its fastest."""
    import nbis

    settings = nbis.NbisExtractorSettings(
        min_quality=0.0, get_center=False, check_fingerprint=False, compute_nfiq2=False, ppi=None
    )
    return nbis.new_nbis_extractor(settings)


def error_rates(genuine: Floats, impostor: Floats, fars: Sequence[float]) -> list[float]:
    """By pyeer: the EER, the area under the ROC, the FAR at no FRR, and the FRR at each FAR."""
    from pyeer import eer_stats

    _, fmr, fnmr = eer_stats.calculate_roc(genuine, impostor)
    return [
        eer_stats.get_eer_values(fmr, fnmr)[3],
        eer_stats.calculate_roc_auc(fmr, fnmr),
        eer_stats.get_fnmr_op(fmr, fnmr, 0)[1],
        *(eer_stats.get_fmr_op(fmr, fnmr, rate)[1] for rate in fars),
    ]


def fused(scores: Floats, is_genuine: ArrayLike) -> Floats:
    """By scikit-learn's logistic regression, fitted on these rows."""
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression().fit(scores, is_genuine).decision_function(scores)


def selected(values: Floats, classes: ArrayLike, count: int) -> list[int]:
    """By scikit-learn's forward search for the nearest neighbour, with its fewest folds."""
    from sklearn.feature_selection import SequentialFeatureSelector
    from sklearn.neighbors import KNeighborsClassifier

    search = SequentialFeatureSelector(KNeighborsClassifier(1), n_features_to_select=count, cv=2)
    return search.fit(values, classes).get_support(indices=True).tolist()
