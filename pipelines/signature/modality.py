"""The signature modality."""

from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import msgspec
import numpy as np

from pipelines.modality import Arrays, CorpusEntry, Modality, ModalitySettings
from pipelines.signature import corpora, files, synthesis
from pipelines.signature.dtw import Series, distance
from pipelines.signature.functions import time_functions
from pipelines.signature.motion import ResampleTime
from pipelines.signature.strokes import Retime, strokes_of
from streamer.errors import Refused
from streamer.samples import PenTrace, Sample

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from streamer.segmenting import Segmenter

Template = tuple[list[Series], float]


class SignatureSettings(ModalitySettings, frozen=True, kw_only=True):
    idle_seconds: Annotated[float, msgspec.Meta(ge=0.1, le=10)] = 2.0
    """How long the pen stays up before the signature counts as ended."""


class Signature(Modality[Series, Template]):
    name = "signature"
    Settings = SignatureSettings
    settings: SignatureSettings
    suffixes = files.SUFFIXES
    fewest_references = 3
    guided_references = 5
    identifies = False

    @property
    def version(self) -> str:
        return "0"

    def read(self, path: Path, dpi: float | None = None) -> PenTrace:
        return files.read_trace(path)

    def extract(self, sample: Sample) -> Series:
        if not isinstance(sample, PenTrace):
            raise Refused("wrong_kind", "a signature must be a pen trace")
        return time_functions(ResampleTime()(Retime()(strokes_of(sample))))[::2].copy()

    def quality(self, features: Series) -> float:
        return min(len(features) / 100, 1.0)

    def enroll(self, references: Sequence[Series], learnt: Sequence[Series] = ()) -> Template:
        series = [*references, *learnt]
        spreads = [distance(a, b) / len(b) for a, b in permutations(series, 2)]
        return series, float(np.mean([2.2, *spreads]))

    def compare(self, template: Template, probe: Series) -> float:
        series, spread = template
        distances = [distance(probe, reference) / len(reference) for reference in series]
        return -15 * float(np.log((min(distances) + np.mean(distances)) / 2 / spread**0.6 / 1.4))

    def calibrated_threshold(self, false_accept_rate: float | None, gallery_size: int) -> float:
        return 0.5 * float(np.log(gallery_size * 0.001 / (false_accept_rate or 0.001)))

    def dump(self, template: Template) -> Arrays:
        return {"spread": np.array([template[1]])} | {str(n): s for n, s in enumerate(template[0])}

    def load(self, arrays: Arrays) -> Template:
        return [arrays[str(n)].copy() for n in range(len(arrays) - 1)], float(arrays["spread"][0])

    def synthesise(self, person: int, attempt: int) -> PenTrace:
        return synthesis.genuine(person, attempt)

    def forge(self, person: int, attempt: int) -> PenTrace:
        """A skilled forgery of a synthetic writer."""
        return synthesis.forgery(person, attempt)

    def draw(self, figure: "Figure", sample: Sample, template: Template | None = None) -> None:
        figure.subplots().plot(*self.extract(sample)[:, :2].T)

    def segmenter(self, has_ok_button: bool) -> "Segmenter":
        from pipelines.signature.segmentation import PenSegmenter

        return PenSegmenter(cast(SignatureSettings, self.settings).idle_seconds, has_ok_button)

    def find_corpus(self, folder: Path) -> list[CorpusEntry] | None:
        return corpora.find_corpus(folder)
