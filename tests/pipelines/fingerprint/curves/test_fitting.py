"""Soft K-segments on point sets whose curves are known."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.fingerprint.curves import principal_curve
from pipelines.fingerprint.curves.linking import link, link_shape
from pipelines.fingerprint.curves.segments import assign, insert
from streamer.errors import BadInput

T = np.linspace(0, 1, 1200)
SHAPES = {
    "arc": 30 * np.exp(4j * T),
    "spiral": (12 + 50 * np.sqrt(T)) * np.exp(12j * np.sqrt(T)),
    "wave": 150 * T + 20j * np.sin(12 * T),
    "corner": 60 * np.abs(T - 0.5) + 50j * T,
    "crossing": 40 * ((3 * T - 1.5) ** 2 + 1j * ((3 * T - 1.5) ** 3 - (3 * T - 1.5))),
}
seeds = st.integers(0, 2**32 - 1)


def table(places):
    return np.column_stack([places.real, places.imag])


def scattered(places, seed=0):
    return table(places) + np.random.default_rng(seed).standard_normal((len(places), 2))


def distances(points, starts, ends):
    step, offset = ends - starts, points[:, None] - starts
    along = ((offset * step).sum(axis=2) / ((step**2).sum(axis=1) + 1e-12)).clip(0, 1)
    return np.linalg.norm(offset - along[..., None] * step, axis=2)


def to_path(points, path):
    return distances(points, path[:-1], path[1:]).min(axis=1)


def length(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1).sum()


def test_one_segment_is_three_sigmas_of_the_first_principal_component():
    points = scattered(T * (40 + 25j))
    first, second = principal_curve(points, 1, k_max=1).vertices
    variances, axes = np.linalg.eigh(np.cov(points.T, bias=True))
    assert (first + second) / 2 == pytest.approx(points.mean(axis=0), abs=1e-3)
    assert np.abs(second - first) == pytest.approx(3 * variances[1] ** 0.5 * abs(axes[:, 1]), 1e-4)


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("seed", range(3))
def test_the_improved_algorithm_recovers_a_curve(name, seed):
    truth = table(SHAPES[name])
    path = principal_curve(scattered(SHAPES[name], seed), 1).vertices
    assert to_path(truth, path).mean() < 0.7
    assert length(path) == pytest.approx(length(truth), rel=0.12)


def test_the_original_runs_to_k_max_and_overfits_where_the_improved_stops():
    points = scattered(SHAPES["corner"])
    improved, original = principal_curve(points, 1), principal_curve(points, 1, k_max=30)
    assert len(improved.vertices) <= 12
    assert len(original.vertices) == 60
    assert improved.score < original.score
    assert length(original.vertices) > 1.2 * length(improved.vertices)


def test_the_rescue_frees_a_segment_that_the_published_steps_leave_across_a_gap():
    points = scattered(SHAPES["corner"])
    published, rescued = (principal_curve(points, 1, rescue=rescue) for rescue in (False, True))
    assert length(published.vertices) > 1.5 * length(rescued.vertices)
    assert rescued.score < published.score


def test_the_score_is_the_published_one_and_the_least_over_k():
    points = scattered(SHAPES["arc"]) * 3
    path, score = principal_curve(points, 3, rescue=False)
    expected = len(points) * math.log(length(path)) + (to_path(points, path) ** 2).sum() / 18
    assert score == pytest.approx(expected, rel=1e-5)
    others = [principal_curve(points, 3, k).score for k in range(1, len(path) // 2 + 2)]
    assert score == min(others)


def test_units_and_origin_do_not_matter():
    points = scattered(SHAPES["wave"])
    moved = principal_curve(points * 1e-3 + 5e6, 1e-3).vertices
    assert (moved - 5e6) * 1e3 == pytest.approx(principal_curve(points, 1).vertices, abs=0.2)


@given(seeds, st.integers(30, 90), st.integers(1, 4))
def test_assignment_and_insertion_agree_with_their_definitions(seed, count, k):
    random = np.random.default_rng(seed)
    points, ends = (random.uniform(0, 50, (n, 2)).astype(np.float32) for n in (count, 2 * k))
    rows = np.ascontiguousarray(points.T)
    owner, squared = np.zeros(count, np.int32), np.zeros(count, np.float32)
    assign(rows, ends, 2, owner, squared)
    each = distances(points, ends[::2], ends[1::2]) ** 2
    assert squared == pytest.approx(each.min(axis=1), abs=0.01)
    assert squared == pytest.approx(each[np.arange(count), owner], abs=0.01)

    savings = squared - ((points[:, None] - points) ** 2).sum(axis=2)
    gains = savings.clip(0).sum(axis=1) * ((savings > 0).sum(axis=1) >= 3)
    assert insert(rows, k, owner, squared) == gains.any()
    assert np.array_equal(owner == k, (savings[gains.argmax()] > 0) & gains.any())


@given(seeds, st.integers(1, 7))
def test_a_path_holds_each_segment_once_and_no_reversal_makes_it_cheaper(seed, k):
    ends = np.random.default_rng(seed).uniform(0, 30, (2 * k, 2)).astype(np.float32)
    path = link(ends, 3.0)

    def segments(rows):
        return sorted(sorted(pair) for pair in rows.reshape(-1, 2, 2).tolist())

    def cost(rows):
        return sum(np.dot(link_shape(rows, e, e + 1), (1, 3)) for e in range(1, 2 * k - 1, 2))

    assert segments(path) == segments(ends)
    for i in range(0, 2 * k, 2):
        for j in range(i + 2, 2 * k + 1, 2):
            assert cost(np.vstack([path[:i], path[i:j][::-1], path[j:]])) > cost(path) - 0.01


def test_a_link_turns_by_the_angles_at_both_its_ends():
    ends = np.array([[0, 0], [4, 0], [7, 3], [7, 9]], np.float32)
    assert link_shape(ends, 1, 2) == pytest.approx((18**0.5, math.pi / 2))


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 2), min_size=2).filter(lambda p: len(set(p)) > 1))
def test_few_repeated_or_collinear_points_still_give_a_curve(points):
    for k_max in (None, 5):
        path, score = principal_curve(points, 0.1, k_max)
        assert len(path) >= 2
        assert np.isfinite([score, *path.ravel()]).all()


@pytest.mark.parametrize(
    ("points", "options", "cause"),
    [
        ([[0, 1]], {}, "2 to 100,000"),
        (np.zeros((100_001, 2)), {}, "not 100,001"),
        ([[0, 1], [2]], {}, "table of numbers"),
        ([[0, 1, 2], [3, 4, 5]], {}, "an x and a y"),
        ([[0, 1], [2, math.nan]], {}, "finite"),
        ([[1, 1], [1, 1]], {}, "must span"),
        ([[0, 1], [2, 3]], {"noise": 0}, "noise"),
        ([[0, 1], [2, 3]], {"stiffness": math.nan}, "stiffness"),
        ([[0, 1], [2, 3]], {"k_max": 0}, "k_max"),
        ([[0, 1], [2, 3]], {"k_max": 1.5}, "k_max"),
    ],
)
def test_bad_input_is_named(points, options, cause):
    with pytest.raises(BadInput, match=cause):
        principal_curve(points, **{"noise": 1} | options)
