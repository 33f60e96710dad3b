import pytest

from pipelines.signature.modality import Signature


@pytest.fixture(scope="session")
def signature():
    return Signature()


@pytest.fixture(scope="session")
def references(signature):
    return [signature.extract(signature.synthesise(3, attempt)) for attempt in range(5)]


@pytest.fixture(scope="session")
def template(signature, references):
    return signature.enroll(references)
