"""Templates as the store keeps them: a cache of an enrolment's samples, rebuilt when need be."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from inkridge.pages import in_pages
from inkridge.store.database import StoreError
from inkridge.store.encoding import Array, decode_sample, pack_arrays
from inkridge.store.records import Samples
from inkridge.store.store import Store
from pipelines.modality import Modality
from streamer.errors import Refused

InTurn = Callable[[Callable[[], Any]], Any]
"""Runs one short step of long work under the core's lock."""

REBUILT_AT_ONCE = 20
REBUILT_BETWEEN_REPORTS = 500

logger = logging.getLogger(__name__)


class StoredTemplate(msgspec.Struct, frozen=True):
    version: str
    arrays: dict[str, Array]
    imprints: list[bytes]
    """By which a copy of a reference is known."""


_decoder = msgspec.msgpack.Decoder(StoredTemplate)


class Templates:
    """One modality's. Hold the core's lock for the methods that take one enrolment."""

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
        template = _decoder.decode(encoded)
        return template if template.version == self._modality.version else None

    def stored(self, enrolment: str) -> StoredTemplate | None:
        """None if it is missing, damaged or out of date."""
        with suppress(StoreError):
            return self.current(self._store.belongings.template(enrolment))
        return None

    def read(self, enrolment: str) -> StoredTemplate:
        """Raises `Refused` if there is none and none can be built."""
        return self.stored(enrolment) or _decoder.decode(self.rebuild(enrolment))

    def rebuild(self, enrolment: str) -> bytes:
        built = self.build_from(*self._sources(enrolment))
        self._store.belongings.put_template(enrolment, built)
        return built

    def rebuild_many(self, enrolments: Sequence[str], in_turn: InTurn) -> None:
        """On every core, as after an upgrade. Those that cannot be built are passed over."""
        name, count = self._modality.name, len(enrolments)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            for number, page in enumerate(in_pages(enrolments, REBUILT_AT_ONCE)):
                done = number * REBUILT_AT_ONCE
                if count > REBUILT_AT_ONCE and done % REBUILT_BETWEEN_REPORTS == 0:
                    logger.warning("rebuilding the %s templates, once: %d of %d", name, done, count)
                jobs = {
                    each: pool.submit(self.build_from, *in_turn(partial(self._sources, each)))
                    for each in page
                }
                wait(jobs.values())
                in_turn(partial(self._keep, jobs))

    def _keep(self, jobs: Mapping[str, Future[bytes]]) -> None:
        with self._store.database.transaction():
            for enrolment, job in jobs.items():
                # It may have been erased while it was built.
                if self._store.changes.has(Samples, enrolment):
                    with suppress(Refused):
                        self._store.belongings.put_template(enrolment, job.result())

    def _sources(self, enrolment: str) -> tuple[Sequence[bytes], Sequence[bytes]]:
        samples = self._store.changes.read(Samples, enrolment)
        learnt = self._store.belongings.items(enrolment, "learnt")
        return samples.encoded if samples else (), list(learnt.values())

    def _extract_usable(self, samples: Sequence[bytes]) -> list[Any]:
        features = []
        for sample in samples:
            # A newer algorithm may refuse a sample that the old one took.
            with suppress(Refused):
                features.append(self._modality.extract(decode_sample(sample)))
        return features
