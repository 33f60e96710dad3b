import numpy as np
import pytest

from pipelines.codes.redundancy import weight


def test_independent_bits_weigh_one_and_repeated_planes_less():
    bits = np.random.default_rng(0).random((4, 100, 100)) < 0.5
    trusted = np.ones((100, 100), bool)
    assert weight(bits, trusted, 2) == pytest.approx(1, abs=0.01)
    assert weight(bits[[0, 0, 0, 0]], trusted, 2) == pytest.approx(4**-0.35, abs=0.01)


def test_hidden_bits_do_not_count():
    bits = np.random.default_rng(0).random((4, 100, 100)) < 0.5
    trusted = np.ones((100, 100), bool)
    bits[:, 50:], trusted[50:] = True, False
    assert weight(bits, trusted, 2) == pytest.approx(1, abs=0.02)
