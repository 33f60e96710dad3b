"""Fitting every fingerprint parameter from labelled corpora."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pipelines.calibration import Calibration
from pipelines.fingerprint.fingercode import fingercode, vector_similarity
from pipelines.fingerprint.maps import Map
from pipelines.fingerprint.model import SHIPPED, Describer, Model
from pipelines.fingerprint.training.describer import fit_describer, moments
from pipelines.fingerprint.training.scorer import PLAIN_MATCH, fit_scorer, plain_scorers
from pipelines.fingerprint.training.sets import TouchSet, load_set, run_trials, trials
from pipelines.mahalanobis import Projection

_IMPOSTORS = 3000


def train(folders: list[Path], output: Path | None) -> str:
    """Fit on one corpus a folder, and write the parameters."""
    sets = [load_set(folder) for folder in folders]
    model = fit(sets)
    model.save(output or SHIPPED)
    return f"Fitted on {sum(len(s.whole) for s in sets):,} pictures"


def fit(sets: Sequence[TouchSet]) -> Model:
    weights = [len(s.whole) ** 0.5 for s in sets]
    describer = fit_describer([moments(s, plain_scorers(), PLAIN_MATCH) for s in sets], weights)
    scorers = plain_scorers()
    for _ in range(2):
        own, imported = [], []
        for s in sets:
            whole, small, foreign = (
                [describer.record(t) for t in kind] for kind in (s.whole, s.small, s.imported)
            )
            pairs = trials(s.fingers, _IMPOSTORS)
            genuine = s.fingers[pairs[0]] == s.fingers[pairs[1]]
            own += [(*run_trials(a, a, pairs, scorers), genuine) for a in (whole, small)]
            imported += [(*run_trials(whole, foreign, pairs, scorers), genuine)]
        o, i = ([np.concatenate(p) for p in zip(*k)] for k in (own, imported))
        scorers = np.stack([fit_scorer(o[1], o[2], False), fit_scorer(i[1], i[2], True)])
    calibration = Calibration.fit(o[0][o[2]], o[0][~o[2]])._replace(slope=1, offset=0)
    return Model(describer, scorers, calibration, *_fit_vectors(sets), tuple(s.name for s in sets))


def _fit_vectors(sets: Sequence[TouchSet]) -> tuple[Projection, Calibration]:
    codes = [np.array([fingercode(touch.cells) for touch in s.whole]) for s in sets]
    fingers = [f"{k} {finger}" for k, s in enumerate(sets) for finger in s.fingers]
    projection = Projection.fit(np.vstack(codes), fingers)
    genuine, impostor = [], []
    for touches, vectors in zip(sets, map(projection, codes), strict=True):
        for i, j in zip(*trials(touches.fingers, _IMPOSTORS), strict=True):
            same = touches.fingers[i] == touches.fingers[j]
            (genuine if same else impostor).append(vector_similarity(vectors[i], vectors[j]))
    return projection, Calibration.fit(genuine, impostor)
