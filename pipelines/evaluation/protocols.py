"""Which files of a corpus are enrolled, and which are tried against them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.evaluation.scores import Kind, ScoreSet
from pipelines.evaluation.trials import Trials
from pipelines.modality import CorpusEntry, Modality
from streamer.errors import BadInput

MOST_TRIALS = 50_000_000
USUAL_REFERENCES = 5

Positions = NDArray[np.intp]
Plan = Iterator[tuple[Positions, Positions]]
"""Each template's references, with its probes."""


@dataclass(frozen=True, slots=True, eq=False)
class Corpus:
    """A corpus's entries, with their labels as arrays."""

    entries: Sequence[CorpusEntry]
    people: list[str]
    person: Positions
    visit: Positions
    forged: NDArray[np.bool_]

    @classmethod
    def of(cls, entries: Sequence[CorpusEntry]) -> "Corpus":
        people: dict[str, int] = {}
        person = np.array([people.setdefault(entry.person, len(people)) for entry in entries])
        visit = np.array([entry.visit for entry in entries])
        forged = np.array([entry.kind == "forgery" for entry in entries], bool)
        return cls(entries, list(people), person, visit, forged)

    def genuine_by_person(self) -> list[Positions]:
        """Each person's genuine files, earliest visit first."""
        order = np.lexsort((self.visit, self.person))
        order = order[~self.forged[order]]
        groups = np.split(order, np.flatnonzero(np.diff(self.person[order])) + 1)
        return [group for group in groups if len(group)]

    def forgeries_of(self, file: np.intp) -> Positions:
        return np.flatnonzero(self.forged & (self.person == self.person[file]))

    def label(self, trials: Trials, scores: NDArray[np.float64]) -> ScoreSet:
        """The scores of trials that `plan_trials` made, with who was compared with whom."""
        claimed = self.person[[files[0] for files in trials.enrolments]][trials.enrolment]
        actual = self.person[trials.probe]
        kinds = Kind.of(claimed == actual)
        kinds[self.forged[trials.probe]] = Kind.FORGERY
        return ScoreSet(scores, kinds, self.people, claimed, actual, trials.probe)


def _first(corpus: Corpus, references: int) -> Plan:
    groups = corpus.genuine_by_person()
    firsts = np.array([own[0] for own in groups])
    for own in groups:
        if len(own) >= references:
            yield own[:references], np.concatenate([own[references:], firsts[firsts != own[0]]])


def _gallery(corpus: Corpus, references: int) -> Plan:
    groups = [own for own in corpus.genuine_by_person() if len(own) >= references]
    for own in groups:
        yield own[:references], np.concatenate([other[references:] for other in groups])


def _all_pairs(corpus: Corpus, _: int) -> Plan:
    genuine = np.flatnonzero(~corpus.forged)
    for position in range(len(genuine)):
        yield genuine[position : position + 1], genuine[position + 1 :]


def _visits(corpus: Corpus, _: int) -> Plan:
    later = np.zeros(len(corpus.entries), bool)
    for own in corpus.genuine_by_person():
        later[own] = corpus.visit[own] > corpus.visit[own[0]]
    probes = np.flatnonzero(later)
    for file in np.flatnonzero(~later & ~corpus.forged):
        yield np.array([file]), probes


PROTOCOLS: dict[str, Callable[[Corpus, int], Plan]] = {
    "first": _first,
    "gallery": _gallery,
    "all-pairs": _all_pairs,
    "visits": _visits,
}


def usual_protocol(corpus: Corpus, modality: Modality[Any, Any]) -> str:
    """Several references where the modality needs them, and separate visits where there are any."""
    if modality.fewest_references > 1 or corpus.forged.any():
        return "first"
    returned = any(np.ptp(corpus.visit[own]) for own in corpus.genuine_by_person())
    return "visits" if returned else "all-pairs"


def plan_trials(corpus: Corpus, protocol: str, references: int = USUAL_REFERENCES) -> Trials:
    """The protocol's trials, and every forgery against the templates of whom it imitates."""
    enrolments, probes, total = [], [], 0
    for enrolled, tried in PROTOCOLS[protocol](corpus, references):
        enrolments.append(tuple(enrolled.tolist()))
        probes.append(np.concatenate([tried, corpus.forgeries_of(enrolled[0])]))
        total += len(probes[-1])
        if total > MOST_TRIALS:
            raise BadInput(f"protocol {protocol} makes more than {MOST_TRIALS:,} trials here")
    files = [entry.path for entry in corpus.entries]
    enrolment = np.repeat(np.arange(len(probes)), [len(tried) for tried in probes])
    trials = Trials(files, enrolments, enrolment, np.concatenate([np.empty(0, np.intp), *probes]))
    kinds = corpus.label(trials, np.empty(total)).kinds if total else np.empty(0)
    if not np.any(kinds == Kind.GENUINE):
        needs = {"all-pairs": "two samples", "visits": "samples from two visits"}
        wanted = needs.get(protocol, f"more than {references} genuine samples")
        raise BadInput(f"protocol {protocol} needs people with {wanted}, and there are none")
    if np.all(kinds == Kind.GENUINE):
        raise BadInput("there are no impostors: the corpus needs a second person, or forgeries")
    return trials
