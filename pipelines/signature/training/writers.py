"""Labelled corpora, read into memory writer by writer."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from pipelines.evaluation.parallel import parallel_map
from pipelines.modality import CorpusEntry
from pipelines.signature.files import read_trace
from streamer.errors import Refused
from streamer.samples import PenTrace

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True, slots=True)
class Writer(Generic[T]):
    genuine: list[T] = field(default_factory=list)
    """In the order written."""
    forgeries: list[T] = field(default_factory=list)

    def map(self, step: Callable[[T], U]) -> "Writer[U]":
        """Without the samples that the step refuses."""
        return Writer(_accepted(step, self.genuine), _accepted(step, self.forgeries))


def read_writers(entries: Iterable[CorpusEntry]) -> list[Writer[PenTrace]]:
    writers: dict[str, Writer[Path]] = {}
    for entry in entries:
        writer = writers.setdefault(entry.person, Writer())
        (writer.genuine if entry.kind == "genuine" else writer.forgeries).append(entry.path)
    return list(parallel_map(lambda writer: writer.map(read_trace), list(writers.values())))


def _accepted(step: Callable[[T], U], samples: list[T]) -> list[U]:
    results = []
    for sample in samples:
        with suppress(Refused):
            results.append(step(sample))
    return results
