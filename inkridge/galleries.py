"""One modality's enrolments, kept ready to compare."""

import logging
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from inkridge.pages import in_pages
from inkridge.store.directory import Directory
from inkridge.store.encoding import encode_sample
from inkridge.store.records import Enrolment, Samples
from inkridge.store.store import Store
from inkridge.templates import InTurn, StoredTemplate, Templates
from pipelines.modality import Index, Modality
from streamer.errors import Refused
from streamer.samples import Sample

MOST_IMPRINTS = 200
"""Per enrolment, beside those of its references."""
LEARNING_PAUSE_SECONDS = 12 * 3600
CANDIDATES = 8
LOADED_AT_ONCE = 100

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Match:
    enrolment: Enrolment
    score: float
    threshold: float

    @property
    def passes(self) -> bool:
        return self.score >= self.threshold


class Gallery:
    """Hold the core's lock for all but `fitted` and `load_all`."""

    def __init__(self, modality: Modality[Any, Any], store: Store, directory: Directory) -> None:
        self.modality = modality
        self.templates = Templates(modality, store)
        self._store = store
        self._directory = directory
        self._index: Index[Any, Any] = modality.index()
        self._loaded: dict[str, Enrolment] = {}
        self._unusable: set[str] = set()
        self._takes_new = False
        self._is_complete = False

    def fitted(self, enrolment: str, template: bytes | None, samples: bytes | None) -> bytes | None:
        """Another gateway's template, or one built from its encoded samples if it does not fit."""
        if not self.templates.current(template):
            encoded = msgspec.msgpack.decode(samples, type=Samples).encoded if samples else ()
            try:
                template = self.templates.build_from(encoded)
            except Refused as refusal:
                self._give_up(enrolment, refusal)
                return template
        self._unusable.discard(enrolment)
        return template

    def load_all(self, in_turn: InTurn = operator.call) -> None:
        """It can take minutes. While doors are served, give `in_turn` and do not hold the lock."""
        if self._is_complete:
            return
        self._takes_new = True
        name = self.modality.name
        own = [each for each in self._directory.all(Enrolment) if each.modality == name]
        outdated: list[Enrolment] = []
        for page in in_pages(own, LOADED_AT_ONCE):
            outdated += in_turn(partial(self._load_current, page))
        self.templates.rebuild_many([enrolment.id for enrolment in outdated], in_turn)
        for enrolment in outdated:
            in_turn(partial(self._load, enrolment))
        self._is_complete = True

    def notice(self, enrolment: Enrolment) -> None:
        """Take in a new enrolment."""
        if self._takes_new:
            self._load(enrolment)

    def drop(self, enrolment: Enrolment) -> None:
        if self._loaded.pop(enrolment.id, None):
            self._index.remove(enrolment.id)

    def template(self, enrolment: Enrolment) -> Any:
        return self._index[enrolment.id]

    def expect(self, person_id: str) -> None:
        """Get their templates ready, while they reach for the device."""
        for enrolment in self._usable(person_id):
            self.modality.expect(self.template(enrolment))

    def verify(self, person_id: str, probe: Any) -> Match | None:
        """The person's best enrolment, or None if they have none."""
        usable = self._usable(person_id)
        if not usable:
            return None
        threshold = self.modality.threshold(len(usable))
        matches = (
            Match(enrolment, self.modality.compare(self.template(enrolment), probe), threshold)
            for enrolment in usable
        )
        return max(matches, key=lambda match: match.score)

    def search(self, probe: Any) -> list[Match]:
        """The likeliest enrolments, best first."""
        self.load_all()
        if not self._loaded:
            return []
        threshold = self.modality.threshold(len(self._loaded))
        found = self._index.search(probe, CANDIDATES)
        return [Match(self._loaded[key], score, threshold) for key, score in found]

    def is_copy(self, person_id: str, probe: Any) -> bool:
        earlier = [each for owned in self._usable(person_id) for each in self._imprints_of(owned)]
        return bool(earlier) and self.modality.is_copy(probe, earlier)

    def remember(self, enrolment: Enrolment, probe: Any, name: str) -> None:
        """Keep what `is_copy` needs to know this probe again."""
        if imprint := self.modality.imprint(probe):
            self._store.belongings.put(enrolment.id, "imprint", name, imprint, MOST_IMPRINTS)

    def learn(self, enrolment: Enrolment, sample: Sample, probe: Any, now: float) -> None:
        """Let a granted probe join the template, if it is certain and none has joined lately."""
        if not self.modality.most_learnt or enrolment.id not in self._loaded:
            return
        belongings = self._store.belongings
        times = [enrolment.created_at, *map(float, belongings.names(enrolment.id, "learnt"))]
        if now < max(times) + LEARNING_PAUSE_SECONDS:
            return
        if self.modality.should_learn(self.template(enrolment), probe):
            with self._store.database.transaction():
                most = self.modality.most_learnt
                belongings.put(enrolment.id, "learnt", str(now), encode_sample(sample), most)
                self.templates.rebuild(enrolment.id)
            self.drop(enrolment)
            self._load(enrolment)

    def _usable(self, person_id: str) -> list[Enrolment]:
        owned = self._directory.enrolments_of(person_id, self.modality.name)
        return [enrolment for enrolment in owned if self._load(enrolment)]

    def _load(self, enrolment: Enrolment) -> bool:
        if self._is_untried(enrolment):
            try:
                self._add(enrolment, self.templates.read(enrolment.id))
            except Refused as refusal:
                self._give_up(enrolment.id, refusal)
        return enrolment.id in self._loaded

    def _load_current(self, enrolments: Sequence[Enrolment]) -> list[Enrolment]:
        """Returns those whose templates must be rebuilt first."""
        outdated = []
        for enrolment in filter(self._is_untried, enrolments):
            if template := self.templates.stored(enrolment.id):
                self._add(enrolment, template)
            else:
                outdated.append(enrolment)
        return outdated

    def _is_untried(self, enrolment: Enrolment) -> bool:
        was_tried = enrolment.id in self._loaded or enrolment.id in self._unusable
        return not was_tried and self._directory.get(Enrolment, enrolment.id) is not None

    def _add(self, enrolment: Enrolment, stored: StoredTemplate) -> None:
        arrays = {name: array.restore() for name, array in stored.arrays.items()}
        self._index.add(enrolment.id, self.modality.load(arrays))
        self._loaded[enrolment.id] = enrolment

    def _give_up(self, enrolment: str, refusal: Refused) -> None:
        self._unusable.add(enrolment)
        logger.error("enrolment %s must be made again: %s", enrolment, refusal)

    def _imprints_of(self, enrolment: Enrolment) -> list[bytes]:
        probes = self._store.belongings.items(enrolment.id, "imprint").values()
        return [*self.templates.read(enrolment.id).imprints, *probes]
