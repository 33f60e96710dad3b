"""Scores one capture. Doors, `verify` and `identify` all come through here."""

import math

from inkridge.contract.reasons import Reason
from inkridge.core import Core
from inkridge.deciding.attempt import Denied, Evidence
from inkridge.store.records import Enrolment
from pipelines.fusion.rules import Factor
from streamer.samples import Sample

MODULE_SCORE = math.log(50_000)
"""A module gives no score that we can calibrate. Its vendor claims 1 in 100,000 or better."""


def score_sample(core: Core, modality: str, sample: Sample, person_id: str | None) -> Evidence:
    """Against one person or, with none, against everyone. Raises `Refused` or `Denied`."""
    gallery = core.gallery(modality)
    probe = gallery.modality.extract(sample)
    with core.lock:
        if person_id is not None:
            best = gallery.verify(person_id, probe)
            if best is None:
                raise Denied(Reason.NOT_ENROLLED)
        else:
            matches = gallery.search(probe)
            if not matches:
                raise Denied(Reason.NO_MATCH)
            if len({m.enrolment.person for m in matches if m.passes}) > 1:
                raise Denied(Reason.AMBIGUOUS)
            best = matches[0]
    factor = Factor(modality, float(best.score), float(best.threshold))
    return Evidence(factor, best.enrolment, sample, probe)


def score_module_match(
    core: Core, modality: str, enrolment_id: str | None, person_id: str | None
) -> Evidence:
    """A slot that outlived its enrolment names nobody."""
    enrolment = core.directory.get(Enrolment, enrolment_id or "")
    if enrolment is None or person_id not in (None, enrolment.person):
        raise Denied(Reason.NO_MATCH)
    # A site that asks for more than a module can promise gets no grants from it.
    rate = core.modality(modality).settings.false_accept_rate
    threshold = MODULE_SCORE if rate is None else math.log(round(1 / rate))
    return Evidence(Factor(modality, MODULE_SCORE, threshold), enrolment)
