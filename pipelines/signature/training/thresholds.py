"""Sets a method's thresholds from its scores on the training corpora."""

from collections.abc import Sequence

import numpy as np

from pipelines.calibration import Calibration
from pipelines.signature.model import Thresholds
from pipelines.signature.training.trials import Trials, pooled

_SKILLED_RATE = 0.01
"""On the hardest training corpus. The promise is 3%: the rest is margin for better forgers."""


def fit_thresholds(conditions: Sequence[Trials], is_calibrated: bool) -> Thresholds:
    """`conditions` holds similarities, for each corpus and each way of using it."""
    genuine, skilled, random = pooled(conditions)
    calibration = Calibration.fit(genuine, random)._replace(slope=1.0, offset=0.0)
    if not is_calibrated:
        line = Calibration.fit(genuine, np.concatenate((skilled, random)))
        calibration = calibration._replace(slope=line.slope, offset=line.offset)
    hardest = max(np.quantile(trials.skilled, 1 - _SKILLED_RATE) for trials in conditions)
    return Thresholds(calibration, calibration.score(float(hardest)))
