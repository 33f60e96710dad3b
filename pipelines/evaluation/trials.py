"""A list of comparisons to make, each of one probe file against a set of reference files."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipelines.evaluation.listed_files import ListedFiles
from pipelines.tables import Table


@dataclass(frozen=True, slots=True, eq=False)
class Trials:
    """`enrolments` and `probe` hold positions in `files`; `enrolment` positions in `enrolments`."""

    files: list[Path]
    enrolments: list[tuple[int, ...]]
    enrolment: NDArray[np.intp]
    probe: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.probe)


def trials_from_table(table: Table, folder: Path) -> Trials:
    """From the columns `references` (paths joined by |) and `probe`, relative to `folder`."""
    files: dict[Path, int] = {}
    enrolments: dict[tuple[int, ...], int] = {}
    listed = ListedFiles(folder)

    @cache
    def file(text: str) -> int:
        return files.setdefault(listed.find(text), len(files))

    @cache
    def enrolment(text: str) -> int:
        references = tuple(dict.fromkeys(file(part) for part in text.split("|") if part.strip()))
        return enrolments.setdefault(references, len(enrolments))

    enrolled = np.fromiter(map(enrolment, table.text("references", missing=False)), np.intp)
    probes = np.fromiter(map(file, table.text("probe", missing=False)), np.intp)
    return Trials(list(files), list(enrolments), enrolled, probes)
