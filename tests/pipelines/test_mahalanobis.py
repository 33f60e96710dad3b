import numpy as np
import pytest

from pipelines.mahalanobis import MOST_MEASUREMENTS, Projection, centre, distance
from streamer.errors import BadInput


def population(seed, people=60, samples=6):
    """People differ a little in five measurements; captures vary a lot in five others."""
    random = np.random.default_rng(seed)
    identity = random.normal(size=(people, 1, 10)) * np.repeat([1, 0], 5)
    capture = random.normal(size=(people, samples, 10)) * np.repeat([0.1, 3], 5)
    return (identity + capture).reshape(-1, 10), np.repeat(np.arange(people), samples)


def test_the_distance_is_the_textbook_one():
    rows, people = population(0)
    residuals = rows - rows.reshape(60, 6, 10).mean(axis=1)[people]
    precision = np.linalg.inv(residuals.T @ residuals / (360 - 60))
    project = Projection.fit(rows, people, length=10, shrinkage=0)
    gap = rows[0] - rows[100]
    expected = np.sqrt(gap @ precision @ gap)
    assert distance(project(rows[0]), project(rows[100])) == pytest.approx(expected, rel=1e-4)


def test_a_stored_projection_identifies_people_it_was_not_fitted_on():
    project = Projection.load(Projection.fit(*population(0), length=5, shrinkage=0.01).dump())
    vectors = project(population(1)[0]).reshape(60, 6, 5)
    templates = np.array([centre(person[:5]) for person in vectors])
    nearest = distance(templates, vectors[:, 5:]).argmin(axis=1)
    assert np.mean(nearest == np.arange(60)) > 0.95


def test_of_many_measurements_the_telling_ones_are_selected():
    rows, people = population(0)
    noise = np.random.default_rng(1).normal(0, 0.2, (len(rows), 2 * MOST_MEASUREMENTS))
    is_used = Projection.fit(np.hstack([noise, rows[:, :5]]), people).axes.any(axis=1)
    assert is_used[-5:].all()
    assert is_used.sum() <= MOST_MEASUREMENTS


@pytest.mark.parametrize(
    ("people", "cause"),
    [([0] * 6, "two people"), (range(6), "two samples"), ([0, 0, 0, 1, 1, 1], "copies")],
)
def test_too_little_data_is_named(people, cause):
    with pytest.raises(BadInput, match=cause):
        Projection.fit(np.repeat(np.eye(2), 3, axis=0), people)
