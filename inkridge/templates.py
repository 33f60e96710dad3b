"""Templates as the store keeps them: a cache of an enrolment's samples, rebuilt when need be."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from inkridge.store.database import StoreError
from inkridge.store.encoding import Array, decode_sample, pack_arrays
from inkridge.store.records import Samples
from inkridge.store.store import Store
from pipelines.modality import Modality
from streamer.errors import Refused


class StoredTemplate(msgspec.Struct, frozen=True):
    version: str
    arrays: dict[str, Array]
    imprints: list[bytes]
    """By which a copy of a reference is known."""


class Templates:
    """One modality's. Hold the core's lock for `read` and `rebuild`, which use the store."""

    def __init__(self, modality: Modality[Any, Any], store: Store) -> None:
        self._modality = modality
        self._store = store

    def build(self, references: Sequence[Any], learnt: Sequence[Any] = ()) -> bytes:
        modality = self._modality
        arrays = pack_arrays(modality.dump(modality.enroll(references, learnt)))
        imprints = [imprint for each in references if (imprint := modality.imprint(each))]
        return msgspec.msgpack.encode(StoredTemplate(modality.version, arrays, imprints))

    def build_from(self, samples: Sequence[bytes], learnt: Sequence[bytes] = ()) -> bytes:
        """From encoded samples. Raises `Refused` if none is usable."""
        references = self._extract_usable(samples)
        if not references:
            raise Refused("no_samples", "it has no samples that this gateway can match")
        return self.build(references, self._extract_usable(learnt))

    def current(self, encoded: bytes | None) -> StoredTemplate | None:
        """The template, unless another algorithm built it."""
        if not encoded:
            return None
        template = msgspec.msgpack.decode(encoded, type=StoredTemplate)
        return template if template.version == self._modality.version else None

    def read(self, enrolment: str) -> StoredTemplate:
        """One that is missing, damaged or out of date is rebuilt."""
        with suppress(StoreError):
            if template := self.current(self._store.belongings.get(enrolment, "template", "")):
                return template
        return msgspec.msgpack.decode(self.rebuild(enrolment), type=StoredTemplate)

    def rebuild(self, enrolment: str) -> bytes:
        belongings = self._store.belongings
        samples = self._store.changes.read(Samples, enrolment)
        learnt = belongings.items(enrolment, "learnt").values()
        built = self.build_from(samples.encoded if samples else (), list(learnt))
        belongings.put(enrolment, "template", "", built)
        return built

    def _extract_usable(self, samples: Sequence[bytes]) -> list[Any]:
        features = []
        for sample in samples:
            # A newer algorithm may refuse a sample that the old one took.
            with suppress(Refused):
                features.append(self._modality.extract(decode_sample(sample)))
        return features
