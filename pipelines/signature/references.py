"""A writer's references, and the evidence that they give about a probe."""

from collections.abc import Sequence

import numpy as np

from pipelines.signature.differences import MEASURES, Vector, Views, differences
from pipelines.signature.dtw import distance
from pipelines.signature.functions import time_functions
from pipelines.signature.motion import Motion, stretched, traced
from pipelines.signature.network import Network
from pipelines.signature.orientation import turned_like

DURATIONS = ("slower", "faster")
TRAITS = ("duration", "traced", "slowed", "mirrored")
COUNTS = ("one", "two", "inverse_count", "spread_by_count")
EVIDENCE = (*MEASURES, *DURATIONS, *(f"usual_{name}" for name in MEASURES), *TRAITS, *COUNTS)


class References:
    """Motions that already lie the same way, described once for any number of probes."""

    def __init__(
        self, motions: Sequence[Motion], network: Network, habits: Vector | None = None
    ) -> None:
        self.motions = motions
        self._network = network
        self._rows = round(sum(map(len, motions)) / len(motions))
        self.views = [Views.of(motion, network, self._rows) for motion in motions]
        self.habits = np.concatenate((self._spread(), self._traits())) if habits is None else habits
        """How much the references differ from each other, then `TRAITS`. All are logarithms."""

    def describe(self, probe: Motion) -> Views:
        return Views.of(turned_like(probe, self.motions[0]), self._network, self._rows)

    def evidence(self, probe: Motion) -> Vector:
        """The values named in `EVIDENCE`. What one reference cannot tell is NaN."""
        count, slower = len(self.motions), np.log(len(probe) / self._rows)
        return np.concatenate(
            (
                differences(self.describe(probe), self.views),
                (max(slower, 0), max(-slower, 0)),
                self.habits,
                (count == 1, count == 2, 1 / count, self.habits[0] / count),
            )
        )

    def _spread(self) -> Vector:
        if len(self.views) == 1:
            return np.full(len(MEASURES), np.nan)
        each = [
            differences(own, self.views[:n] + self.views[n + 1 :])
            for n, own in enumerate(self.views)
        ]
        return np.asarray(np.mean(each, axis=0))

    def _traits(self) -> Vector:
        """How far stock imitations land from each reference: how much it has for a forger to miss."""
        gaps = []
        for motion, views in zip(self.motions, self.views, strict=True):
            mirrored = motion * np.array([1, -1, 1, 1], np.float32)
            for imitation in (
                traced(motion, 0.6),
                stretched(motion, len(motion) * 7 // 5),
                mirrored,
            ):
                series = self._network.describe(time_functions(imitation))
                gaps.append(distance(series, views.learnt) / len(views.learnt) + 0.01)
        return np.append(np.log(self._rows), np.log(gaps).reshape(-1, 3).mean(axis=0))


def laid_alike(motions: Sequence[Motion]) -> list[Motion]:
    return [motions[0], *(turned_like(motion, motions[0]) for motion in motions[1:])]
