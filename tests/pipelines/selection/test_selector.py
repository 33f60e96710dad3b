import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from pipelines.selection import IFS, choosing
from pipelines.selection.comparison import training_half
from pipelines.selection.neighbours import hits_along
from pipelines.selection.published import fisher_scores
from streamer.errors import BadInput

TELLING = [3, 17, 22, 30, 38]


def samples(seed, each=12):
    """Ten classes that differ in five of forty features."""
    classes = np.repeat(np.arange(10), each)
    values = np.random.default_rng(seed).normal(size=(len(classes), 40))
    values[:, TELLING] = (
        values[:, TELLING] / 3 + np.random.default_rng(9).normal(size=(10, 5))[classes]
    )
    return values, classes


@parametrize_with_checks([IFS(max_features=3), IFS(max_features=3, method="published")])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", choosing.METHODS)
def test_each_method_helps_a_classifier_in_a_pipeline(method):
    alone = KNeighborsClassifier(1).fit(*samples(0)).score(*samples(1))
    pipeline = make_pipeline(IFS(5, method=method), KNeighborsClassifier(1)).fit(*samples(0))
    assert pipeline.score(*samples(1)) > alone + 0.15
    assert pipeline[0].get_support().sum() <= 5


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-200, 0), (1e200, 0), (1, 1e9)])
def test_the_margin_finds_the_telling_features_in_any_units(scale, offset):
    values, classes = samples(0)
    chosen = IFS().fit(values * scale + offset, classes).features_
    assert sorted(chosen[:5]) == TELLING
    assert len(chosen) < 20


def test_the_margin_prefers_a_new_feature_to_a_copy_of_a_good_one():
    values, classes = samples(0)
    values[:, :3] = values[:, [3]]
    assert set(IFS(5).fit(values, classes).features_) >= set(TELLING[1:])


def test_constant_features_are_left_out():
    values, classes = samples(0)
    constant_and_telling = np.column_stack([np.ones(len(values)), values[:, 3]])
    assert IFS().fit(constant_and_telling, classes).features_.tolist() == [1]


@pytest.mark.parametrize("method", ["published", "forward"])
def test_each_feature_that_a_search_by_accuracy_keeps_raises_it(method):
    values, classes = samples(0)
    chosen = IFS(method=method).fit(values, classes).features_
    reached = list(hits_along(values, classes, chosen))
    assert len(reached) > 2
    assert np.all(np.diff(reached) > 0)


def test_fisher_score_by_hand():
    rows = np.array([[0, 1], [2, 3], [4, 1], [6, 3]], np.float32)
    np.testing.assert_allclose(fisher_scores(rows, np.array([0, 0, 1, 1])), [4, 0])


def test_a_large_set_is_searched_in_part(monkeypatch):
    monkeypatch.setattr(choosing, "MOST_SAMPLES", 150)
    assert sorted(IFS(5).fit(*samples(0, each=2000)).features_) == TELLING


def test_halves_split_every_class_evenly():
    classes = np.repeat(np.arange(6), 11)
    half = training_half(classes, 0)
    assert sorted(np.bincount(classes[half])) == [5, 5, 5, 6, 6, 6]
    assert not np.array_equal(half, training_half(classes, 1))


@pytest.mark.parametrize("settings", [{"max_features": 0}, {"max_features": 0.5}, {"method": "x"}])
def test_wrong_settings_are_named(settings):
    with pytest.raises(BadInput, match=next(iter(settings))):
        IFS(**settings).fit(*samples(0))
