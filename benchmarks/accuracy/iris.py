"""Iris error rates on MMU2: all pairs of images, each eye an identity of its own."""

from benchmarks import codes
from pipelines.codes.training import halves
from pipelines.iris.modality import Iris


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
        "hazy, at half the contrast": lambda pixels: codes.as_pixels(pixels / 2 + 80),
    }
    codes.print_table(iris, unseen, pairs, cameras, {"tilted by 15°": codes.turned(15)})


if __name__ == "__main__":
    main()
