"""What the modality makes of a sample, and of an enrolment."""

from dataclasses import dataclass

from pipelines import mahalanobis
from pipelines.fingerprint.quality import Quality
from pipelines.fingerprint.template import Template

Enrolled = Template | mahalanobis.Vector
"""A vector under the method "mahalanobis"."""


@dataclass(frozen=True, slots=True, eq=False)
class Features:
    template: Template
    quality: Quality
    vector: mahalanobis.Vector | None
