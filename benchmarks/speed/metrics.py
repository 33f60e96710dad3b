"""Error rates of a million scores beside pyeer, on one thread."""

from functools import partial
from time import process_time
from timeit import repeat

import numpy as np
from pyeer import eer_stats

from pipelines.evaluation.metrics import Curve, Floats

GENUINE, IMPOSTOR = 10_000, 990_000
FMRS = (0, 0.001, 0.01, 0.05, 0.1)


def ours(genuine: Floats, impostor: Floats) -> list[float]:
    curve = Curve.of(genuine, impostor)
    at_rates = [curve.nearest_far(rate).frr for rate in FMRS]
    return [curve.eer, 1 - curve.area, curve.at_frr(0).far, *at_rates]


def peer(genuine: Floats, impostor: Floats) -> list[float]:
    _, fmr, fnmr = eer_stats.calculate_roc(genuine, impostor)
    return [
        eer_stats.get_eer_values(fmr, fnmr)[3],
        eer_stats.calculate_roc_auc(fmr, fnmr),
        eer_stats.get_fnmr_op(fmr, fnmr, 0)[1],
        *(eer_stats.get_fmr_op(fmr, fnmr, rate)[1] for rate in FMRS),
    ]


def main() -> None:
    random = np.random.default_rng(0)
    distinct = random.normal(3, 1, GENUINE), random.normal(0, 1, IMPOSTOR)
    cases = {"all distinct": distinct, "many ties": [side.round(1) for side in distinct]}
    print("| a million scores | ms | pyeer | times as fast | greatest difference |")
    print("|---|---|---|---|---|")
    for name, sides in cases.items():
        difference = np.abs(np.subtract(ours(*sides), peer(*sides))).max()
        quick, slow = (
            1e3 * min(repeat(partial(work, *sides), timer=process_time, number=1, repeat=rounds))
            for work, rounds in ((ours, 9), (peer, 3))
        )
        print(f"| {name} | {quick:.0f} | {slow:.0f} | {slow / quick:.0f} | {difference:.0e} |")


if __name__ == "__main__":
    main()
