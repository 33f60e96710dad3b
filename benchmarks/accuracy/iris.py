"""Iris error rates on MMU2: all pairs of images, each eye an identity of its own."""

import numpy as np

from benchmarks import codes
from benchmarks.markdown import print_table
from pipelines.codes.records import Pixels
from pipelines.codes.training import halves
from pipelines.iris.modality import Iris


def banded(pixels: Pixels) -> Pixels:
    return codes.as_pixels(pixels + 4 * np.sin(np.arange(len(pixels)) / 1.3)[:, None])


def main() -> None:
    iris = Iris()
    entries = codes.entries_of(iris, "iris/mmu2")
    unseen = halves(entries)[1]
    pairs = [([n], list(range(n + 1, len(unseen)))) for n in range(len(unseen) - 1)]
    cameras: dict[str, codes.Change] = {
        "shrunk to a radius near 45": codes.resized(0.8),
        "enlarged to a radius near 125": codes.resized(2.2),
        "blurred by 1.3 pixels": codes.blurred(1.3),
        "with noise of 3 grey levels": codes.noisy(3),
        "in bands of 4 grey levels": banded,
        "hazy, at half the contrast": lambda pixels: codes.as_pixels(pixels / 2 + 80),
    }
    probes = {"tilted by 15°": codes.turned(15)}
    print_table(codes.RATES, codes.conditions(iris, unseen, pairs, cameras, probes))


if __name__ == "__main__":
    main()
