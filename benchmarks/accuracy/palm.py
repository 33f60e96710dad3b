"""Palm error rates on Tongji: every first-visit image against every second-visit image."""

from collections.abc import Sequence

import cv2
import numpy as np

from benchmarks import codes
from benchmarks.markdown import print_table
from pipelines.codes.filters import blur, grain
from pipelines.codes.records import Pixels
from pipelines.codes.training import halves
from pipelines.modality import CorpusEntry
from pipelines.palm.modality import Palm


def between_visits(entries: Sequence[CorpusEntry]) -> codes.Plan:
    second = [n for n, entry in enumerate(entries) if entry.visit == 2]
    return [([n], second) for n, entry in enumerate(entries) if entry.visit == 1]


def lit_from_the_side(pixels: Pixels) -> Pixels:
    return codes.as_pixels(pixels * np.linspace(0.3, 1.3, pixels.shape[1]))


def behind_a_grid(pixels: Pixels) -> Pixels:
    bars = (np.indices(pixels.shape) % 20 < 2).any(axis=0)
    return codes.as_pixels(pixels * (1 - 0.15 * blur(np.asarray(bars, np.float32), 1)))


def past_the_hand(pixels: Pixels) -> Pixels:
    y, x = np.indices(pixels.shape)
    hand = blur(np.asarray((x > 8) & (x + y > 45), np.float32), 1)
    return codes.as_pixels(pixels * (0.1 + 0.9 * hand))


def smeared(spread: float) -> codes.Change:
    dirt = spread * grain(np.random.default_rng(0), (128, 128), 2)
    return lambda pixels: codes.as_pixels(pixels * (1 + dirt))


def main() -> None:
    palm = Palm()
    entries = codes.entries_of(palm, "palm/tongji")
    unseen = halves(entries)[1]
    cameras: dict[str, codes.Change] = {
        "64 pixels wide": codes.resized(0.5),
        "blurred by 1.5 pixels": codes.blurred(1.5),
        "with noise of 4 grey levels": codes.noisy(4),
        "with local contrast enhanced": lambda p: codes.as_pixels(cv2.createCLAHE(3).apply(p)),
        "dark at one side and corner": past_the_hand,
        "behind a grid 15% darker": behind_a_grid,
        "behind the same smears, of 2%": smeared(0.02),
        "behind the same smears, of 3%": smeared(0.03),
    }
    probes = {"lit from one side": lit_from_the_side, "turned by 6°": codes.turned(6)}
    rows = list(codes.conditions(palm, unseen, between_visits(unseen), cameras, probes))
    features = codes.extract_all(palm, entries)
    title = "all palms, fitted ones included"
    rows += [codes.error_rates(title, palm, entries, between_visits(entries), features, features)]
    print_table(codes.RATES, rows)


if __name__ == "__main__":
    main()
