"""The order in which the parameters are fitted: each stage finds the next one's examples."""

import math
from collections.abc import Sequence

import numpy as np

from pipelines.calibration import Calibration
from pipelines.evaluation.parallel import parallel_map
from pipelines.fingerprint.fingercode import fingercode, vector_similarity
from pipelines.fingerprint.maps import Map
from pipelines.fingerprint.matcher import match, unpack
from pipelines.fingerprint.model import Describer, Model
from pipelines.fingerprint.record import Record
from pipelines.fingerprint.training.describer import Moments, fit_describer, moments
from pipelines.fingerprint.training.scorer import Evidence, fit_scorers, plain_scorers, thorough
from pipelines.fingerprint.training.sets import TouchSet, trials
from pipelines.mahalanobis import Projection

_WHOLE, _SMALL, _MIXED, _IMPORTED = (0, 0), (1, 1), (0, 2), (2, 2)
"""Kinds of comparison: a probe and a reference among a set's whole, small and imported touches."""
_IMPOSTORS = 5000
"""Pairs from each set, so that every sensor counts about the same."""
_LEAST_TAIL_SCALE = 0.8
"""A few dozen scores fix the scale only loosely, and a likelihood ratio's is near 1."""


def fit_model(sets: Sequence[TouchSet]) -> Model:
    """Everything that ships."""
    matcher = fit_matcher(sets, list(parallel_map(moments, sets)))
    return Model(*matcher, *fit_vectors(sets), tuple(touches.name for touches in sets))


def fit_matcher(
    sets: Sequence[TouchSet], measured: Sequence[Moments]
) -> tuple[Describer, Map, Calibration]:
    """The default method's parameters, given each set's `moments`."""
    describer = fit_describer(measured, [len(touches.whole) ** 0.5 for touches in sets])
    records = [
        [[describer.record(touch) for touch in kind] for kind in (s.whole, s.small, s.imported)]
        for s in sets
    ]

    def gather(scorers: Map, impostors: int, probe: int, reference: int) -> Evidence:
        def weigh(k: int) -> Evidence:
            return _weigh(sets[k], records[k][probe], records[k][reference], scorers, impostors)

        return Evidence.pooled(list(parallel_map(weigh, range(len(sets)))))

    # Scorers choose among placements, so the second round sees the clues that they will meet.
    scorers = plain_scorers()
    for impostors in (_IMPOSTORS // 8, _IMPOSTORS):
        whole, small, mixed = (
            gather(thorough(scorers), impostors, *kinds) for kinds in (_WHOLE, _SMALL, _MIXED)
        )
        scorers = fit_scorers(Evidence.pooled([whole, small]), mixed)
    calibrations = [
        _tail(gather(scorers, _IMPOSTORS, *kinds)) for kinds in (_WHOLE, _SMALL, _MIXED, _IMPORTED)
    ]
    # One threshold serves every kind of capture, so the kind with the heaviest tail sets it.
    return describer, scorers, max(calibrations, key=lambda tail: tail.threshold(1e-5))


def fit_vectors(sets: Sequence[TouchSet]) -> tuple[Projection, Calibration]:
    """The parameters of the method "mahalanobis"."""
    codes = [np.array([fingercode(touch.cells) for touch in touches.whole]) for touches in sets]
    fingers = [f"{k} {finger}" for k, touches in enumerate(sets) for finger in touches.fingers]
    projection = Projection.fit(np.vstack(codes), fingers)
    genuine: list[float] = []
    impostor: list[float] = []
    for touches, vectors in zip(sets, map(projection, codes), strict=True):
        for i, j in zip(*trials(touches.fingers, _IMPOSTORS), strict=True):
            same = touches.fingers[i] == touches.fingers[j]
            (genuine if same else impostor).append(vector_similarity(vectors[i], vectors[j]))
    return projection, Calibration.fit(genuine, impostor)


def _weigh(
    touches: TouchSet, probes: list[Record], references: list[Record], scorers: Map, impostors: int
) -> Evidence:
    first, second = trials(touches.fingers, impostors)
    unpacked = [unpack(record) for record in probes]
    results = [
        match(unpacked[i], references[j], scorers) for i, j in zip(first, second, strict=True)
    ]
    scores, clues, _ = zip(*results, strict=True)
    genuine = touches.fingers[first] == touches.fingers[second]
    return Evidence(np.array(scores), np.array(clues), genuine)


def _tail(evidence: Evidence) -> Calibration:
    """Fitted on the impostors' top thousandth. The scores are likelihood ratios already."""
    impostors = np.sort(evidence.scores[~evidence.genuine])
    share = min(max(0.1, 2000 / len(impostors)), 1)
    highest = impostors[-round(share * len(impostors)) :]
    _, _, start, scale = Calibration.fit(evidence.scores[evidence.genuine], highest)
    scale = max(scale, _LEAST_TAIL_SCALE)
    return Calibration(1, 0, start + scale * math.log(share), scale)
