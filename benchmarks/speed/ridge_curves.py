"""CPU time to trace a print's ridges with each source, on one thread."""

import time
import timeit
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from benchmarks.accuracy.fingerprint import FVC, pictures
from pipelines.fingerprint.analysis import analyse
from pipelines.fingerprint.files import plausible_dpi
from pipelines.fingerprint.tracing import trace_ridges
from pipelines.images import read_image
from pipelines.registry import RIDGE_SOURCES


def main() -> None:
    cv2.setNumThreads(1)
    print(f"| median / slowest, ms | enhancement | {' | '.join(RIDGE_SOURCES)} |")
    for title, names in (("FVC", FVC), ("SD4", ["sd4"])):
        times = []
        for path in (path for name in names for path in pictures(name)[::16]):
            image = read_image(path)
            analysis = analyse(image.pixels, dpi := plausible_dpi(image.dpi))
            steps: list[Callable[[], object]] = [partial(analyse, image.pixels, dpi)]
            steps += [partial(trace_ridges, analysis, source) for source in RIDGE_SOURCES]
            times.append(
                [min(timeit.repeat(s, timer=time.process_time, repeat=3, number=1)) for s in steps]
            )
        cells = (f"{np.median(ms):.1f} / {ms.max():.1f}" for ms in 1000 * np.transpose(times))
        print(f"| {title} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
