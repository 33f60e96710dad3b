"""A modality whose samples state their own score, for testing what comes after a matcher."""

import numpy as np

from pipelines.modality import Modality
from streamer.errors import Refused
from streamer.samples import PenTrace

THRESHOLD = 10.0
STRONG, DOUBTFUL, WEAK = 20.0, 9.0, 0.0
POOR, BROKEN = -1.0, -2.0


def reading(person, score=STRONG):
    """A sample that scores `score` against `person`, and far less against anyone else."""
    return PenTrace(np.array([[person, score, 0, 0, 0]], dtype=float))


class Dial(Modality):
    name = "dial"
    suffixes = ()
    guided_references = 2
    version = "1"

    def read(self, path, dpi=None):
        return reading(*map(float, path.read_text().split()))

    def extract(self, sample):
        person, score = sample.points[0, :2]
        if score == POOR:
            raise Refused("smudged", "try again")
        if score == BROKEN:
            raise ZeroDivisionError
        return person, score

    def quality(self, features):
        return 1.0

    def enroll(self, references, learnt=()):
        return references[0][0]

    def compare(self, template, probe):
        return probe[1] if probe[0] == template else -50.0

    def calibrated_threshold(self, false_accept_rate, gallery_size):
        return THRESHOLD

    def dump(self, template):
        return {"person": np.array(template)}

    def load(self, arrays):
        return float(arrays["person"])

    def synthesise(self, person, attempt):
        return reading(person)

    def draw(self, figure, sample, template=None):
        raise NotImplementedError


class Knob(Dial):
    """A second one, which like a signature only confirms."""

    name = "knob"
    identifies = False


def register(monkeypatch):
    from pipelines.registry import MODALITIES

    monkeypatch.setitem(MODALITIES._built_in, "dial", "tests.dial:Dial")
    monkeypatch.setitem(MODALITIES._built_in, "knob", "tests.dial:Knob")
