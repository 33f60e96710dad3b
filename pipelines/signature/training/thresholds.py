"""Sets a method's thresholds from its results on each training corpus.

At most 3% of skilled forgeries may pass, on corpora whose forgers may be better than these.
"""

from collections.abc import Sequence

import numpy as np

from pipelines.calibration import Calibration
from pipelines.signature.model import Thresholds
from pipelines.signature.training.trials import Trials, pooled

_LEAST_ODDS = 10


def default_thresholds(conditions: Sequence[Trials]) -> Thresholds:
    """Its scores are log-likelihood ratios already, and odds travel better than a quantile does."""
    genuine, _, random = pooled(conditions)
    calibration = Calibration.fit(genuine, random)._replace(slope=1.0, offset=0.0)
    return Thresholds(calibration, max(float(np.log(_LEAST_ODDS)), _passing(conditions, 0.02)))


def published_thresholds(conditions: Sequence[Trials]) -> Thresholds:
    genuine, skilled, random = pooled(conditions)
    line = Calibration.fit(genuine, np.concatenate((skilled, random)))
    calibration = Calibration.fit(genuine, random)._replace(slope=line.slope, offset=line.offset)
    return Thresholds(calibration, calibration.score(_passing(conditions, 0.01)))


def _passing(conditions: Sequence[Trials], rate: float) -> float:
    """What that share of skilled forgeries reaches in the hardest condition."""
    return max(float(np.quantile(trials.skilled, 1 - rate)) for trials in conditions)
