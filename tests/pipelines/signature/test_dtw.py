import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.signature import dtw_distances
from pipelines.signature.dtw import align, distance
from pipelines.signature.fast_dtw import fast_align
from streamer.errors import BadInput


def textbook(a, b, power):
    costs = np.linalg.norm(a[:, None].astype(float) - b[None], axis=2) ** power
    above = [0.0] + [np.inf] * len(b)
    for costs_of_row in costs.tolist():
        row = [np.inf]
        for j, cost in enumerate(costs_of_row):
            row.append(cost + min(above[j], above[j + 1], row[j]))
        above = row
    return above[-1]


@st.composite
def pairs(draw):
    random, features = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(1, 13))
    return [random.normal(size=(draw(st.integers(1, 100)), features)) for _ in range(2)]


def assert_is_path_of(a, b, total, path):
    assert path[:, 0].tolist() == [0, 0]
    assert path[:, -1].tolist() == [len(a) - 1, len(b) - 1]
    assert set(map(tuple, np.diff(path).T.tolist())) <= {(0, 1), (1, 0), (1, 1)}
    assert np.linalg.norm(a[path[0]] - b[path[1]], axis=1).sum() == pytest.approx(total, rel=1e-4)


@given(pairs(), st.sampled_from([("squared", 2), ("euclidean", 1)]))
def test_distances_are_exact(pair, cost):
    a, b = pair
    expected = [textbook(a, b, cost[1]), 0]
    assert dtw_distances(a, [b, a], cost[0]) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("scale", "offset"), [(1e-25, 0), (1e25, 0), (1, 1e9), (1e-3, 1e6)])
def test_any_units(scale, offset):
    a, b = np.random.default_rng(0).normal(size=(2, 50, 2)) * scale + offset
    assert dtw_distances(a, [b])[0] == pytest.approx(textbook(a, b, 2), rel=1e-5, abs=0)


def test_nearly_equal_series_keep_their_precision():
    a, noise = np.random.default_rng(0).normal(size=(2, 80, 2))
    b = a + 1e-7 * noise
    assert dtw_distances(a, [b])[0] == pytest.approx(textbook(a, b, 2), rel=1e-5, abs=0)


def test_series_too_long_for_a_table():
    assert dtw_distances(np.zeros(40_000), [np.full(9000, 0.1)]) == pytest.approx([400], rel=1e-6)


@pytest.mark.parametrize(
    ("series", "cause"),
    [
        ([[0, 1], [2]], "rows of equal length"),
        ([["0", "1"]], "real numbers"),
        (np.full((3, 2), 1j), "real numbers"),
        (None, "real numbers"),
        (3.0, "shape"),
        ([], "shape"),
        (np.ones((4, 0)), "shape"),
        (np.ones((2, 4, 2)), "shape"),
        ([[0, 1], [np.nan, 2], [3, 3]], "NaN"),
        ([[0, 1], [np.inf, 2], [3, 3]], "infinity"),
    ],
)
def test_a_bad_series_is_named(series, cause):
    with pytest.raises(BadInput, match=f"the probe .*{cause}"):
        dtw_distances(series, [np.eye(2)])
    with pytest.raises(BadInput, match=f"reference 1 .*{cause}"):
        dtw_distances(np.eye(2), [np.eye(2), series])


@pytest.mark.parametrize(
    ("references", "cost", "cause"),
    [
        ([np.ones((4, 3))], "squared", "3 features, not 1"),
        (np.ones((4, 1)), "squared", "put a single one in a list"),
        (None, "squared", "list of series"),
        ([np.full((4, 1), 1e200)], "euclidean", "double precision"),
        ([np.ones((4, 1))], "cosine", "unknown cost"),
    ],
)
def test_a_bad_call_is_named(references, cost, cause):
    with pytest.raises(BadInput, match=cause):
        dtw_distances(np.zeros((3, 1)), references, cost)


@pytest.mark.parametrize(
    "references",
    [
        [[0, 2], [1, 1]],
        np.array([[0, 2], [1, 1]], np.uint8),
        np.array([[[0], [2]], [[1], [1]]], np.float32, order="F"),
        [np.frombuffer(np.array([0.0, 2.0]).tobytes()), [True]],
    ],
)
def test_any_container_of_numbers(references):
    assert dtw_distances([0, 1, 2], references).tolist() == [1, 2]
    assert dtw_distances(range(3), iter(references)).tolist() == [1, 2]


@given(pairs())
def test_alignment_is_the_best_path(pair):
    a, b = (series.astype(np.float32) for series in pair)
    total, path = align(a, b)
    assert total == distance(a, b) == pytest.approx(textbook(a, b, 1), rel=1e-5)
    assert_is_path_of(a, b, total, path)


@given(pairs(), st.integers(1, 6))
def test_fast_dtw_finds_a_path_no_better_than_the_best(pair, radius):
    a, b = (series.astype(np.float32) for series in pair)
    total, path = fast_align(a, b, radius)
    assert_is_path_of(a, b, total, path)
    assert total >= distance(a, b) * (1 - 1e-5)


def test_fast_dtw_is_near_exact_on_smooth_series():
    t = np.linspace(0, 1, 2000, dtype=np.float32)[:, None]
    a, b = np.sin(30 * t), np.sin(30 * t**1.3)[::3].copy()
    assert fast_align(a, b, 5)[0] == pytest.approx(distance(a, b), rel=0.02)
