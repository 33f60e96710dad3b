from functools import cache

import pytest

from pipelines.fingerprint import extract
from pipelines.fingerprint.modality import Fingerprint
from pipelines.fingerprint.synthetic import impression


@pytest.fixture(scope="session")
def touch():
    """The template of a synthetic finger's nth impression."""
    return cache(lambda finger, attempt=0: extract(impression(finger, attempt)))


@pytest.fixture(scope="session")
def modality():
    return Fingerprint()


@pytest.fixture(scope="session")
def limit(modality):
    return modality.threshold()
