"""Iris error rates on MMU2: all pairs of images, each eye an identity of its own."""

from benchmarks import codes
from benchmarks.data import corpus
from pipelines.codes.training import halves
from pipelines.iris.modality import Iris


def main() -> None:
    iris, folder = Iris(), corpus("iris/mmu2")
    entries = iris.find_corpus(folder) if folder else None
    if not entries:
        print("Skipped: iris/mmu2 is not under INKRIDGE_PRIVATE_DATA.")
        return
    unseen = halves(entries)[1]
    print(f"Eyes {unseen[0].person} to {unseen[-1].person}, which nothing was fitted on\n")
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
