"""Skilled EER when the probes come from another tablet than the references did."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.accuracy import signature_folds as folds
from benchmarks.accuracy.signature import writers
from pipelines.signature import tablets
from streamer.samples import PenTrace

Change = Callable[[PenTrace], PenTrace]

random = np.random.default_rng(0)
CHANGES: dict[str, Change] = {
    "the same tablet": lambda trace: trace,
    "60 Hz": lambda trace: tablets.at_rate(trace, 60, random.random()),
    "133 Hz": lambda trace: tablets.at_rate(trace, 133, random.random()),
    "200 Hz": lambda trace: tablets.at_rate(trace, 200, random.random()),
    "times up to 8 ms late": lambda trace: tablets.jittered(trace, random),
    "other units and pressure range": tablets.in_other_units,
    "no pressure": tablets.without_pressure,
    "no hovering points": tablets.without_hovering,
    "turned by 20°": lambda trace: tablets.turned(trace, random.choice([-20, 20])),
}


def equal_error(change: Change, name: str) -> list[float]:
    signature = folds.held_out(name)
    probes = [w.map(lambda trace: signature.extract(change(trace))) for w in folds.corpora()[name]]
    return folds.equal_errors(folds.scores(signature, writers(name), strangers=0, probes=probes))


def main() -> None:
    folds.header()
    for label, change in CHANGES.items():
        folds.row(label, partial(equal_error, change))


if __name__ == "__main__":
    main()
