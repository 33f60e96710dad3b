"""Many templates, to compare a probe with all of them or to search."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.fingerprint.maps import Map
from pipelines.fingerprint.matcher import match_touches, unpack
from pipelines.fingerprint.model import shipped_model
from pipelines.fingerprint.record import Record, Words
from pipelines.fingerprint.screening import backing, screen
from pipelines.fingerprint.template import Template
from pipelines.kernel import kernel
from streamer.errors import BadInput

Integers = NDArray[np.int64]

_SHELF = 128
"""Positions to a shelf: few enough to copy at each change, enough to keep Python out of a scan."""
_LONG_LIST = 5000
_SHORT_LIST = 800
"""How many entries get a search's second look, and how many are then compared in full."""


class _Shelf(NamedTuple):
    """Templates end to end. A position that was vacated has no words."""

    words: Words
    starts: Integers

    def with_entry(self, slot: int, words: Words) -> "_Shelf":
        start, end = self.starts[slot : slot + 2]
        starts = self.starts.copy()
        starts[slot + 1 :] += len(words) - (end - start)
        if start == len(self.words) and slot < _SHELF - 1:
            return _Shelf(self._extended(words), starts)
        return _Shelf(np.concatenate([self.words[:start], words, self.words[end:]]), starts)

    def _extended(self, words: Words) -> Words:
        """Into room to spare, so that filling a shelf does not copy it for each entry."""
        start, room = len(self.words), self.words.base
        end = start + len(words)
        if room is None or len(room) < end:
            room = np.empty(2 * end, np.uint64)
            room[:start] = self.words
        room[start:end] = words
        return room[:end]


_EMPTY = _Shelf(np.empty(0, np.uint64), np.zeros(_SHELF + 1, np.int64))


class Gallery:
    """Templates by position. A position stays the same when others are added or removed.

    Scores are natural log-likelihood ratios.
    """

    def __init__(self, templates: Iterable[Template] = ()) -> None:
        self._scorers = shipped_model().scorers
        self._shelves: list[_Shelf] = []
        self._end = 0
        self._vacant: list[int] = []
        for template in templates:
            self.add(template)

    def __len__(self) -> int:
        return self._end - len(self._vacant)

    def __getitem__(self, position: int) -> Template:
        if 0 <= position < self._end:
            shelf, slot = self._shelves[position // _SHELF], position % _SHELF
            if len(words := shelf.words[shelf.starts[slot] : shelf.starts[slot + 1]]):
                return Template(words.copy())
        raise IndexError(f"the gallery has no template at position {position}")

    def add(self, template: Template) -> int:
        """Returns the template's position, which is a vacated one if there is any."""
        position = self._vacant.pop() if self._vacant else self._end
        if position == len(self._shelves) * _SHELF:
            self._shelves.append(_EMPTY)
        self._put(position, template.words)
        self._end = max(self._end, position + 1)
        return position

    def remove(self, position: int) -> Template:
        """Take a template out, leaving nothing of it."""
        template = self[position]
        self._put(position, _EMPTY.words)
        self._vacant.append(position)
        return template

    def scores(self, probe: Template) -> Map:
        """A full comparison at every position. A vacated one scores minus infinity."""
        return self._apply(score_entries, probe, np.arange(self._end), self._scorers)

    def search(self, probe: Template, top: int = 5) -> list[tuple[int, float]]:
        """The best positions, best first, with the scores that `scores` gives them."""
        positions = np.arange(self._end)
        if len(positions) > (wanted := max(_LONG_LIST, top)):
            votes = np.concatenate([screen(probe.words, *shelf) for shelf in self._shelves])
            positions = _highest(positions, votes[: self._end], wanted)
        if len(positions) > (wanted := max(_SHORT_LIST, top)):
            positions = _highest(positions, self._apply(backing, probe, positions), wanted)
        scores = self._apply(score_entries, probe, positions, self._scorers)
        best = np.argsort(-scores, kind="stable")[: max(top, 0)]
        return [(int(positions[k]), float(scores[k])) for k in best if scores[k] > -np.inf]

    def _put(self, position: int, words: Words) -> None:
        number, slot = divmod(position, _SHELF)
        self._shelves[number] = self._shelves[number].with_entry(slot, words)

    def _apply(
        self, scorer: Callable[..., Map], probe: Template, positions: Integers, *more: Map
    ) -> Map:
        """Run a kernel on ascending positions, shelf by shelf."""
        if len(list(probe.records())) > 1:
            raise BadInput("a probe must be one touch: compare each touch by itself")
        cuts = np.searchsorted(positions, np.arange(len(self._shelves) + 1) * _SHELF).tolist()
        slots = positions % _SHELF
        scores = np.empty(len(positions), np.float32)
        for shelf, start, end in zip(self._shelves, cuts, cuts[1:], strict=False):
            if start < end:
                scores[start:end] = scorer(probe.words, *shelf, slots[start:end], *more)
        return scores


def _highest(positions: Integers, scores: Map, count: int) -> Integers:
    return np.sort(positions[np.argpartition(-scores, count)[:count]])


@kernel
def score_entries(
    record: Record, words: Words, starts: Integers, slots: Integers, scorers: Map
) -> Map:
    """One record's scores against the chosen entries of `words`."""
    probe = unpack(record)
    scores = np.empty(len(slots), np.float32)
    for k in range(len(slots)):
        entry = words[starts[slots[k]] : starts[slots[k] + 1]]
        scores[k] = match_touches(probe, entry, scorers) if len(entry) else -np.inf
    return scores


def compare(template: Template, probe: Template) -> float:
    """The score of one probe against one template."""
    starts, slots = np.array([0, len(template.words)]), np.array([0])
    return float(
        score_entries(probe.words, template.words, starts, slots, shipped_model().scorers)[0]
    )
