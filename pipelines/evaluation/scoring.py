"""Scores trials through the same calls as a door, extracting each file once."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.evaluation.metrics import Floats
from pipelines.evaluation.parallel import parallel_map
from pipelines.evaluation.trials import Trials
from pipelines.modality import Modality
from streamer.errors import BadInput

FILES_PER_BATCH = 2000
"""Features are extracted this many files at a time, and dropped after their last trial."""
_TRIALS_PER_JOB = 500

Progress = Callable[[float], None]
"""Is told each further share of the work that is done."""


@dataclass(frozen=True, slots=True, eq=False)
class Scored:
    """A score for each trial and a quality for each file, NaN where refused, and the reasons."""

    scores: Floats
    qualities: Floats
    problems: list[str]


class _Job(NamedTuple):
    """Trials that share one template."""

    references: tuple[int, ...]
    rows: NDArray[np.intp]
    probes: NDArray[np.intp]

    @property
    def files(self) -> list[int]:
        return [*self.references, *self.probes.tolist()]


def score_trials(
    modality: Modality[Any, Any],
    trials: Trials,
    dpi: float | None = None,
    progress: Progress = lambda share: None,
) -> Scored:
    """A file that cannot be used spoils only its own trials; a template does without it."""
    scores, qualities = np.full(len(trials), np.nan), np.full(len(trials.files), np.nan)
    problems: dict[str, None] = {}
    features: dict[int, Any] = {}

    def extract(file: int) -> tuple[Any, float, str]:
        try:
            extracted = modality.extract(modality.read(trials.files[file], dpi))
            return extracted, modality.quality(extracted), ""
        except Exception as error:
            path, cause = str(trials.files[file]), _cause(error)
            return None, math.nan, cause if path in cause else f"{path}: {cause}"

    def compare(job: _Job) -> tuple[Floats, list[str]]:
        results, causes = np.full(len(job.rows), np.nan), []
        references = [features[file] for file in job.references if file in features]
        try:
            template = modality.enroll(references) if references else None
        except Exception as error:
            return results, [f"no template from {trials.files[job.references[0]]}: {_cause(error)}"]
        for position, probe in enumerate(job.probes.tolist()):
            if references and probe in features:
                try:
                    results[position] = modality.compare(template, features[probe])
                except Exception as error:
                    causes.append(f"{trials.files[probe]}: {_cause(error)}")
        return results, causes

    for new_files, jobs, finished_files in _batches(_jobs(trials), len(trials.files)):
        extractions = parallel_map(extract, new_files)
        for file, (extracted, quality, cause) in zip(new_files, extractions, strict=True):
            if cause:
                problems[cause] = None
            else:
                features[file], qualities[file] = extracted, quality
            progress(0.5 / len(trials.files))
        for job, (results, causes) in zip(jobs, parallel_map(compare, jobs), strict=True):
            scores[job.rows] = results
            problems.update(dict.fromkeys(causes))
            progress(0.5 * len(results) / len(trials))
        for file in finished_files:
            features.pop(file, None)
    return Scored(scores, qualities, list(problems))


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error) if isinstance(error, BadInput) else f"failed with {error!r}"


def _jobs(trials: Trials) -> list[_Job]:
    order = np.argsort(trials.enrolment, kind="stable")
    edges = np.searchsorted(trials.enrolment[order], np.arange(len(trials.enrolments) + 1))
    jobs = []
    for references, (first, last) in zip(trials.enrolments, pairwise(edges), strict=True):
        for start in range(first, last, _TRIALS_PER_JOB):
            rows = order[start : min(start + _TRIALS_PER_JOB, last)]
            jobs.append(_Job(references, rows, trials.probe[rows]))
    return jobs


def _batches(jobs: list[_Job], files: int) -> Iterator[tuple[list[int], list[_Job], list[int]]]:
    """Runs of jobs, each with the files that it is the first and the last to need."""
    last_use = np.full(files, -1)
    for position, job in enumerate(jobs):
        last_use[job.files] = position
    seen: set[int] = set()
    new: list[int] = []
    start = 0
    for end, job in enumerate(jobs, 1):
        new += sorted(set(job.files) - seen)
        seen.update(job.files)
        if len(new) >= FILES_PER_BATCH or end == len(jobs):
            finished = np.flatnonzero((start <= last_use) & (last_use < end))
            yield new, jobs[start:end], finished.tolist()
            new, start = [], end
