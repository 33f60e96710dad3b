"""Scores as the operating-point page draws them."""

from typing import Any

import numpy as np

from pipelines.evaluation.metrics import acquired
from pipelines.evaluation.scores import Kind, ScoreSet
from pipelines.evaluation.wording import ATTACKS
from pipelines.signature.modality import Signature
from streamer.errors import BadInput, Refused

STEPS = 300
BINS = 48
SYNTHETIC_WRITERS = 30
_ATTEMPTS = range(10, 18)


def curves_of(scores: ScoreSet, configured: float | None) -> list[dict[str, Any]]:
    """One for each kind of attack, with the exact errors at every stop of the slider."""
    if not len(acquired(scores.scores)):
        raise BadInput("there are no scores: every comparison failed")
    attacks = scores.attacks or [Kind.IMPOSTOR]
    return [_curve(scores.against(kind), ATTACKS[kind], configured) for kind in attacks]


def synthetic_scores(signature: Signature, writer: int) -> list[tuple[float, Kind]]:
    """What the configured matcher really makes of one synthetic writer."""
    references = (signature.synthesise(writer, n) for n in range(signature.guided_references))
    template = signature.enroll([signature.extract(each) for each in references])
    scored = []
    for attempt in _ATTEMPTS:
        for kind, probe in (
            (Kind.GENUINE, signature.synthesise(writer, attempt)),
            (Kind.FORGERY, signature.forge(writer, attempt)),
            (Kind.IMPOSTOR, signature.synthesise(writer + attempt, attempt)),
        ):
            try:
                scored.append((signature.compare(template, signature.extract(probe)), kind))
            except Refused:
                scored.append((np.nan, kind))
    return scored


def _curve(scores: ScoreSet, against: str, configured: float | None) -> dict[str, Any]:
    curve = scores.curve()
    equal = curve.equal_error().threshold
    marks = [equal] if configured is None else [equal, configured]
    low, high = min(curve.thresholds[0], *marks), max(curve.thresholds[-1], *marks)
    margin = (high - low) / BINS or 1.0
    edges = np.linspace(low - margin, high + margin, BINS + 1)
    # Evenly spaced stops alone would step over the rare errors, which matter most.
    rare = [curve.at_far(rate).threshold for rate in (1e-2, 1e-3, 1e-4, 1e-5, 0)]
    even = [float(f"{stop:.5g}") for stop in np.linspace(edges[0], edges[-1], STEPS)]
    stops = sorted({*even, *rare, *marks})
    return {
        "against": against,
        "genuine": len(scores.genuine),
        "impostor": len(scores.impostor),
        "eer": curve.eer,
        "points": [curve.at_threshold(float(stop))._asdict() for stop in stops],
        "equal_stop": stops.index(equal),
        "configured_stop": None if configured is None else stops.index(configured),
        "edges": edges.tolist(),
        "genuine_bins": np.histogram(acquired(scores.genuine), edges)[0].tolist(),
        "impostor_bins": np.histogram(acquired(scores.impostor), edges)[0].tolist(),
    }
