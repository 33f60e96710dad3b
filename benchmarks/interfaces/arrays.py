"""Work on scores and other tables of numbers. The library and the peers are given arrays."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks import peers
from benchmarks.interfaces.clients import CommandLine
from benchmarks.interfaces.feature import Feature, Peer
from benchmarks.interfaces.premises import Premises
from benchmarks.speed.metrics import FARS, error_rates
from pipelines.evaluation.metrics import Floats, eer
from pipelines.evaluation.report import html_report
from pipelines.evaluation.scores import ScoreSet
from pipelines.evaluation.summary import summarise
from pipelines.fusion import Fusion
from pipelines.selection import IFS
from pipelines.signature import dtw_distances

POINTS, TIME_FUNCTIONS, REFERENCES = 200, 12, 5
SCORES, FUSED_ROWS, MATCHERS = 50_000, 10_000, 3
SAMPLES, FEATURES, TELLING_FEATURES = 200, 50, 4
FEWEST_ROWS = 2000
ONE_GENUINE_IN = 10
SEPARATION = 3
"""In standard deviations, which makes one matcher's EER 6.7%."""
LEAST_EER, MOST_EER = 0.04, 0.1


class Labelled(NamedTuple):
    """The same numbers as arrays and as a file, and where to write a result."""

    values: Floats
    labels: np.ndarray
    file: Path
    folder: Path

    @property
    def sides(self) -> tuple[Floats, Floats]:
        return self.values[self.labels, 0], self.values[~self.labels, 0]


def _labelled(premises: Premises, values: Floats, labels: np.ndarray, **columns: Any) -> Labelled:
    (folder := premises.inputs.new_path()).mkdir()
    return Labelled(values, labels, premises.inputs.table(columns), folder)


def _scores(rows: int, names: list[str], premises: Premises) -> Labelled:
    is_genuine = np.arange(premises.inputs.size(rows, FEWEST_ROWS)) % ONE_GENUINE_IN == 0
    noise = np.random.default_rng(0).normal(size=(len(is_genuine), len(names)))
    scores = (noise + SEPARATION * is_genuine[:, None]).round(6)
    columns = dict(zip(names, scores.T, strict=True))
    kinds = np.where(is_genuine, "genuine", "impostor")
    return _labelled(premises, scores, is_genuine, kind=kinds, **columns)


def _measurements(premises: Premises) -> Labelled:
    """Each of the first few features tells one class from the rest."""
    classes = np.arange(premises.inputs.size(SAMPLES, SAMPLES)) % (TELLING_FEATURES + 1)
    values = np.random.default_rng(0).normal(size=(len(classes), FEATURES))
    values[:, :TELLING_FEATURES] += SEPARATION * (classes[:, None] == range(TELLING_FEATURES))
    columns = {f"f{n}": column for n, column in enumerate(values.T)}
    return _labelled(premises, values, classes, label=classes, **columns)


def _curves(premises: Premises) -> tuple[Floats, list[Floats]]:
    """The last reference is the probe itself."""
    shape = REFERENCES, premises.inputs.size(POINTS), TIME_FUNCTIONS
    curves = list(np.random.default_rng(0).normal(size=shape).cumsum(1))
    return curves[-1], curves


def _is_the_expected_eer(rate: float, _: Labelled) -> bool:
    return LEAST_EER < rate < MOST_EER


def _report(_: object, given: Labelled) -> float:
    summary = summarise(scores := ScoreSet.of(*given.sides))
    (given.folder / "roc.html").write_text(html_report("scores", scores, summary, "", False))
    return summary.eer_of_acquired


def _roc(run: CommandLine, given: Labelled) -> float:
    return run("roc", given.file, "-o", given.folder / "roc.html")["summary"]["eer_of_acquired"]


def _fuse(run: CommandLine, given: Labelled) -> list[float]:
    run("fuse", "fit", given.file, "-o", model := given.folder / "fusion.json")
    return [row["score"] for row in run("fuse", "apply", model, given.file)]


def _beats_one_matcher(fused: Any, given: Labelled) -> bool:
    return eer(np.array(fused)[given.labels], np.array(fused)[~given.labels]) < LEAST_EER


def _select(run: CommandLine, given: Labelled) -> list[int]:
    options = ("--method", "margin", "--max-features", TELLING_FEATURES)
    found = run("select", given.file, *options, "-o", given.folder / "accuracy.png")
    return [int(name.removeprefix("f")) for name in found["features"]]


def _peer(name: str, module: str, work: Callable[[Any], Any]) -> Peer:
    return Peer(name, module, lambda given: partial(work, given))


NUMBERS = [
    Feature(
        name="DTW against five",
        usual_size="200 points; cells grow as the square",
        given=_curves,
        is_done=lambda costs, _: min(costs[:-1]) > 1 > abs(costs[-1]),
        library=lambda _, curves: dtw_distances(*curves),
        peer=_peer("dtaidistance", "dtaidistance", lambda curves: peers.dtw_distances(*curves)),
    ),
    Feature(
        name="error rates",
        usual_size="50,000 scores",
        given=partial(_scores, SCORES, ["score"]),
        is_done=_is_the_expected_eer,
        library=lambda _, given: error_rates(*given.sides, FARS)[0],
        peer=_peer("pyeer", "pyeer.eer_stats", lambda g: peers.error_rates(*g.sides, FARS)[0]),
    ),
    Feature(
        name="roc, and the operating point",
        usual_size="50,000 scores",
        given=partial(_scores, SCORES, ["score"]),
        is_done=_is_the_expected_eer,
        library=_report,
        command=_roc,
        console=lambda console, given: console.upload("scores", [given.file])["curves"][0]["eer"],
    ),
    Feature(
        name="fuse, fit and apply",
        usual_size="10,000 rows of 3",
        given=partial(_scores, FUSED_ROWS, [f"matcher-{n}" for n in range(MATCHERS)]),
        is_done=_beats_one_matcher,
        library=lambda _, g: Fusion().fit(g.values, g.labels).decision_function(g.values),
        command=_fuse,
        peer=_peer("scikit-learn", "sklearn.linear_model", lambda g: peers.fused(*g[:2])),
    ),
    Feature(
        name="select 4 of 50 features",
        usual_size="200 samples",
        given=_measurements,
        is_done=lambda chosen, _: sorted(chosen) == list(range(TELLING_FEATURES)),
        library=lambda _, given: IFS(TELLING_FEATURES).fit(given.values, given.labels).features_,
        command=_select,
        peer=_peer(
            "scikit-learn", "sklearn.neighbors", lambda g: peers.selected(*g[:2], TELLING_FEATURES)
        ),
    ),
]
