import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.fingerprint import Gallery, combine
from pipelines.fingerprint.gallery import compare


def test_an_empty_gallery_finds_nothing(touch):
    assert Gallery().search(touch(0)) == []
    assert len(Gallery([]).scores(touch(0))) == 0


def test_search_gives_the_scores_of_a_full_comparison(touch):
    gallery = Gallery([touch(finger) for finger in range(8)])
    scores = gallery.scores(touch(3, 1))
    assert scores.tolist() == [compare(touch(finger), touch(3, 1)) for finger in range(8)]
    best = np.argsort(-scores, kind="stable")[:3]
    assert gallery.search(touch(3, 1), top=3) == [(k, scores[k]) for k in best]
    assert best[0] == 3


def test_a_large_gallery_finds_what_is_added_and_forgets_what_is_removed(touch, limit):
    gallery = Gallery(touch(1 + k % 13) for k in range(6000))
    probe = touch(0, 1)
    assert gallery.search(probe, top=1)[0][1] < limit
    template = combine([touch(5), touch(0)])
    position = gallery.add(template)
    assert gallery.search(probe, top=1) == [(position, compare(template, probe))]
    gallery.remove(position)
    assert position not in dict(gallery.search(probe, top=900))
    assert gallery.scores(probe)[position] == -np.inf
    with pytest.raises(IndexError):
        gallery.remove(position)


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.none() | st.integers(0, 5)), max_size=12))
def test_the_index_follows_any_series_of_changes(modality, touch, changes):
    index, expected = modality.index(), {}
    for key, finger in changes:
        if finger is not None:
            index.add(key, touch(finger))
            expected[key] = touch(finger)
        elif expected.pop(key, None):
            index.remove(key)
    probe = modality.extract(modality.synthesise(2, 1))
    assert len(index) == len(expected)
    assert all(np.array_equal(index[key].words, expected[key].words) for key in expected)
    scores = {key: modality.compare(template, probe) for key, template in expected.items()}
    assert dict(index.search(probe, top=9)) == scores
