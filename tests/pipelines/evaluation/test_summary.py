from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest

from pipelines.evaluation import intervals
from pipelines.evaluation.identification import identification, one_against_rest
from pipelines.evaluation.scores import Kind, ScoreSet
from pipelines.evaluation.summary import Goal, summarise


def searches(matrix, owners):
    """A row per probe, a column per person."""
    rows, people = np.shape(matrix)
    claimed, actual = np.tile(np.arange(people), rows), np.repeat(owners, people)
    names = [f"p{n}" for n in range(people)]
    probe = np.repeat(np.arange(rows), people)
    return ScoreSet(
        np.ravel(matrix) * 1.0, Kind.of(claimed == actual), names, claimed, actual, probe
    )


def population(seed, people=40, samples=12):
    """Some people always score low, so their errors come together."""
    random = np.random.default_rng(seed)
    owners = np.repeat(np.arange(people), samples)
    matrix = random.normal(0, 0.6, (len(owners), people))
    matrix[np.arange(len(owners)), owners] += random.normal(2, 0.8, people)[owners]
    return searches(matrix, owners)


def test_intervals_by_person_hold_the_true_rate_where_those_by_score_do_not(monkeypatch):
    monkeypatch.setattr(intervals, "_MOST_ROUNDS", 100)
    truth, goal = NormalDist(2, 1).cdf(1.3), Goal.at_threshold(1.3)
    by_person = by_score = 0
    for seed in range(40):
        scores = population(seed)
        frr = summarise(scores, goal).points[0].frr
        by_person += frr.low <= truth <= frr.high
        frr = summarise(ScoreSet.of(scores.genuine, scores.impostor), goal).points[0].frr
        by_score += frr.low <= truth <= frr.high
    assert by_person >= 34
    assert by_score <= 30


def test_no_errors_is_not_reported_as_certainty():
    summary = summarise(ScoreSet.of(np.arange(100.0) + 500, np.arange(300.0)), Goal.at_far(1e-3))
    assert summary.points[0].far.value == 0
    assert summary.points[0].far.high == pytest.approx(0.01, rel=0.01)
    assert "takes at least 3,000 impostor scores, and there are 300" in summary.warnings[0]
    assert not summarise(ScoreSet.of(np.ones(9), np.zeros(300)), Goal.at_far(0.01)).warnings


def test_failures_to_acquire_count_in_far_and_frr_but_not_in_fmr_and_fnmr():
    scores = ScoreSet.of(np.array([3, 3, 3, 0, np.nan]), np.array([2, 0, np.nan, np.nan]))
    summary = summarise(scores, Goal.at_threshold(1))
    point = summary.points[0]
    assert (point.far.value, point.frr.value, point.fmr, point.fnmr) == (0.25, 0.4, 0.5, 0.25)
    assert (summary.failed_genuine, summary.failed_impostor) == (1, 2)
    assert "failures to acquire" in summarise(scores, Goal.at_frr(0.1)).warnings[-1]


def test_distances_taken_for_similarities_are_noticed():
    scores = population(0)
    assert "distances" in summarise(replace(scores, scores=-scores.scores)).warnings[0]


def test_identification_by_hand():
    matrix = [[9, 1, 1], [6, 6, 1], [7, 6, 2], [np.nan] * 3, [3, 1, 1]]
    scores = searches(matrix, [0, 1, 2, 2, 0])
    found = identification(scores, threshold=5)
    assert found.cmc == [0.4, 0.6, 0.8]
    assert (found.fnir, found.fpir) == (0.8, 0.4)
    each = one_against_rest(scores, threshold=5)
    assert each.worst_far == ("p0", pytest.approx(2 / 3))
    assert each.worst_frr == ("p2", 1)
    assert each.mean_frr == 0.5


def test_there_is_no_cmc_unless_every_probe_met_everyone():
    scores = population(0)
    assert identification(scores.where(np.arange(len(scores.scores)) > 0), 1) is None
