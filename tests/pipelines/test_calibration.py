import numpy as np
import pytest

from pipelines.calibration import Calibration
from streamer.errors import BadInput

RANDOM = np.random.default_rng(0)
GENUINE, IMPOSTOR = RANDOM.normal(3, 1, 5_000), RANDOM.normal(0, 1, 50_000)


def test_scores_are_the_true_log_likelihood_ratio():
    calibration = Calibration.fit(GENUINE, IMPOSTOR)
    for similarity in (0, 1.5, 3):
        assert calibration.score(similarity) == pytest.approx(3 * similarity - 4.5, abs=0.2)


def test_the_threshold_keeps_a_rate_finer_than_the_fitting_data():
    calibration = Calibration.fit(GENUINE, IMPOSTOR[:10_000])
    fresh = np.random.default_rng(1).normal(0, 1, 2_000_000)
    assert 0 < np.mean(calibration.score(fresh) >= calibration.threshold(2e-5)) <= 2e-5
    assert calibration.threshold(2e-5, 100) == pytest.approx(calibration.threshold(2e-7))


def test_too_few_or_mislabelled_scores_are_named():
    with pytest.raises(BadInput, match="add people"):
        Calibration.fit(GENUINE, IMPOSTOR[:100])
    with pytest.raises(BadInput, match="labels"):
        Calibration.fit(-GENUINE, IMPOSTOR)
