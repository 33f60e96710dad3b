"""Fingerprint error rates, with each set left out of everything that is fitted for it."""

import sys
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.data import corpus
from pipelines.calibration import Calibration
from pipelines.evaluation.metrics import eer, fnmr_at_fmr
from pipelines.fingerprint.analysis import analyse
from pipelines.fingerprint.corpora import find_corpus
from pipelines.fingerprint.fingercode import fingercode
from pipelines.fingerprint.gallery import score_entries
from pipelines.fingerprint.interchange import decode_record
from pipelines.fingerprint.maps import STANDARD_DPI, Map
from pipelines.fingerprint.minutiae import DIRECTION, X, Y
from pipelines.fingerprint.model import Describer, threshold
from pipelines.fingerprint.quality import assess
from pipelines.fingerprint.record import Record
from pipelines.fingerprint.touch import Touch, touch_from_minutiae, touch_from_ridges
from pipelines.fingerprint.training.describer import moments
from pipelines.fingerprint.training.fitting import fit_matcher
from pipelines.fingerprint.training.sets import TouchSet, load_set, small_capture
from pipelines.images import read_image
from pipelines.mahalanobis import Projection, distance
from streamer.errors import Refused

FVC = [f"fvc{year}_db{number}_b" for year in (2002, 2004) for number in (1, 2, 3, 4)]
SETS = [*FVC, "crossmatch", "sd4"]
GALLERY_SIZES = (1, 100, 10_000, 100_000)
IMPRESSIONS = 8

Scores = tuple[Map, Map]
"""Genuine, then impostor."""


def folder(name: str) -> Path:
    return corpus(f"fingerprint/{name}") or sys.exit(f"fingerprint/{name} is not in INKRIDGE_DATA")


def pictures(name: str) -> list[Path]:
    return [entry.path for entry in find_corpus(folder(name)) or []]


@dataclass(frozen=True)
class Fold:
    """A set, and the parameters that the other sets gave."""

    touches: TouchSet
    describer: Describer
    scorers: Map
    calibration: Calibration

    def records(self, touches: list[Touch]) -> list[Record]:
        return [self.describer.record(touch) for touch in touches]

    def pairs(self, probes: list[Touch], references: list[Touch]) -> Scores:
        """Every pair of different impressions once."""
        words, starts = _end_to_end(self.records(references))
        fingers = self.touches.fingers
        scores = [
            score_entries(probe, words, starts, np.arange(k + 1, len(fingers)), self.scorers)
            for k, probe in enumerate(self.records(probes))
        ]
        first, second = np.triu_indices(len(fingers), 1)
        return _split(np.concatenate(scores), fingers[first] == fingers[second])

    def enrolled(self, touches: list[Touch | None], count: int) -> Scores:
        """Each touch against templates of the `count` impressions after its own, in a ring.

        None stands for a refused touch, which enrols nothing and is never accepted.
        """
        nothing = np.empty(0, np.uint64)
        records = [self.describer.record(touch) if touch else nothing for touch in touches]
        fingers = np.arange(len(records) // IMPRESSIONS)
        scores = np.full((len(records), len(fingers)), -np.inf, np.float32)
        for own in range(IMPRESSIONS):
            ring = (own + 1 + np.arange(count)) % IMPRESSIONS
            templates = [[records[k] for k in finger * IMPRESSIONS + ring] for finger in fingers]
            gallery = _end_to_end([np.concatenate(template) for template in templates])
            for k in fingers * IMPRESSIONS + own:
                if touches[k]:
                    scores[k] = score_entries(records[k], *gallery, fingers, self.scorers)
        same = np.arange(len(records))[:, None] // IMPRESSIONS == fingers
        genuine, impostor = _split(scores, same)
        return genuine.clip(-100), impostor[np.isfinite(impostor)]


def _end_to_end(records: list[Record]) -> tuple[Record, NDArray[np.int64]]:
    return np.concatenate(records), np.cumsum([0, *map(len, records)])


def _split(scores: Map, same: NDArray[np.bool_]) -> Scores:
    return scores[same], scores[~same]


def rates(scores: Scores) -> NDArray[np.float64]:
    return 100 * np.array([eer(*scores), fnmr_at_fmr(*scores, 1e-3)])


def print_decisions(title: str, results: list[tuple[Fold, Scores]]) -> None:
    """False accepts at the default threshold, and false rejects at each gallery's."""
    accepted = sum((s[1] >= threshold(fold.calibration)).sum() for fold, s in results)
    impostors = np.concatenate([s[1] for _, s in results])
    rejected = [
        np.concatenate([s[0] < threshold(fold.calibration, None, size) for fold, s in results])
        for size in GALLERY_SIZES
    ]
    shares = " | ".join(f"{100 * each.mean():.1f}" for each in rejected)
    print(f"| {title} | {accepted} in {len(impostors):,} | {impostors.max():.1f} | {shares} |")


def small_captures(offset: float) -> list[Touch | None]:
    random = np.random.default_rng(1)
    touches: list[Touch | None] = []
    for path in pictures("crossmatch"):
        pixels = read_image(path).pixels
        crop = small_capture(pixels, STANDARD_DPI, analyse(pixels, STANDARD_DPI), random, offset)
        analysis = analyse(crop, STANDARD_DPI)
        try:
            assess(analysis)
            touches.append(touch_from_ridges(analysis))
        except Refused:
            touches.append(None)
    return touches


def secugen(name: str) -> list[Touch]:
    """These records were made from pictures stretched to 300 by 400, which is undone here."""
    touches = []
    for path in pictures(name):
        file = folder("formats/iso_secugen/valid") / name[:7] / name[8:].upper() / path.name
        record, image = decode_record(file.with_suffix(".iso").read_bytes()), read_image(path)
        stretch = np.divide(image.pixels.shape[::-1], (record.width, record.height))
        record.minutiae[:, [X, Y]] *= stretch * STANDARD_DPI / (image.dpi or STANDARD_DPI)
        turn = record.minutiae[:, DIRECTION]
        turn[:] = np.arctan2(stretch[1] * np.sin(turn), stretch[0] * np.cos(turn))
        touches.append(touch_from_minutiae(record))
    return touches


def vector_eers(sets: list[TouchSet]) -> list[float]:
    codes = {s.name: np.array([fingercode(touch.cells) for touch in s.whole]) for s in sets}
    results = []
    for touches in sets:
        others = [s for s in sets if s is not touches]
        fingers = [f"{s.name} {finger}" for s in others for finger in s.fingers]
        projection = Projection.fit(np.vstack([codes[s.name] for s in others]), fingers)
        vectors = projection(codes[touches.name])
        first, second = np.triu_indices(len(vectors), 1)
        same = touches.fingers[first] == touches.fingers[second]
        results.append(100 * eer(*_split(-distance(vectors[first], vectors[second]), same)))
    return results


def main() -> None:
    cv2.setNumThreads(1)
    sets = [load_set(folder(name)) for name in SETS]
    measured = [moments(touches) for touches in sets]
    folds = [
        Fold(touches, *fit_matcher(sets[:k] + sets[k + 1 :], measured[:k] + measured[k + 1 :]))
        for k, touches in enumerate(sets)
    ]
    fvc, flat, crossmatch = folds[: len(FVC)], folds[:-1], folds[SETS.index("crossmatch")]
    whole = [(fold, fold.pairs(fold.touches.whole, fold.touches.whole)) for fold in folds]
    vectors = vector_eers(sets)
    print("| set | refused | EER | FNMR at FMR 0.1% | threshold | EER, mahalanobis |")
    for (fold, scores), vector in zip(whole, vectors, strict=True):
        name, (equal, missed) = fold.touches.name, rates(scores)
        refused = len(pictures(name)) - len(fold.touches.whole)
        limit = threshold(fold.calibration)
        print(f"| {name} | {refused} | {equal:.2f} | {missed:.2f} | {limit:.1f} | {vector:.1f} |")
    equal, missed = np.mean([rates(scores) for _, scores in whole[: len(FVC)]], axis=0)
    print(f"| FVC mean | | {equal:.2f} | {missed:.2f} | | {np.mean(vectors[: len(FVC)]):.1f} |")

    print(f"\n| comparison | false accepts | highest impostor | FRR at {GALLERY_SIZES} |")
    print_decisions("one touch", whole)
    print_decisions("six touches", [(f, f.enrolled([*f.touches.whole], 6)) for f in flat])
    small = [(f, f.pairs(f.touches.small, f.touches.small)) for f in flat]
    print_decisions("one small touch", small)
    print_decisions("six small touches", [(f, f.enrolled([*f.touches.small], 6)) for f in flat])
    foreign = [(fold, secugen(fold.touches.name)) for fold in fvc]
    mixed = [(fold, fold.pairs(fold.touches.whole, records)) for fold, records in foreign]
    both = [(fold, fold.pairs(records, records)) for fold, records in foreign]
    print_decisions("picture against an import", mixed)
    print_decisions("import against an import", both)
    for title, results in (("picture against an import", mixed), ("two imports", both)):
        print(f"EER by FVC set, {title}:", np.round([rates(s)[0] for _, s in results], 1))

    print("\n| CrossMatch crops, six touches | refused | FNMR at FMR 0.01% | FRR by default |")
    for offset in (64, 96, 160):
        crops = small_captures(offset)
        genuine, impostor = crossmatch.enrolled(crops, 6)
        missed = 100 * fnmr_at_fmr(genuine, impostor, 1e-4)
        rejected = 100 * np.mean(genuine < threshold(crossmatch.calibration))
        print(f"| within {offset} px | {crops.count(None)} | {missed:.1f} | {rejected:.1f} |")


if __name__ == "__main__":
    main()
