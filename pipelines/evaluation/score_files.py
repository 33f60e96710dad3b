"""Score files: a labelled table, a matrix, or a genuine list with an impostor list."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.evaluation.metrics import Floats
from pipelines.evaluation.scores import Kind, ScoreSet
from pipelines.tables import MissingColumn, Table, read_list, read_table
from streamer.errors import BadInput

_TRUTH_COLUMNS = ("kind", "genuine", "is_genuine", "label")
LABEL_COLUMNS = (*_TRUTH_COLUMNS, "claimed", "actual", "probe")
_KINDS = {
    **dict.fromkeys(["genuine", "mated", "target", "1", "1.0", "true", "yes"], Kind.GENUINE),
    **dict.fromkeys(["impostor", "imposter", "nonmated", "nontarget", "random"], Kind.IMPOSTOR),
    **dict.fromkeys(["0", "0.0", "false", "no"], Kind.IMPOSTOR),
    **dict.fromkeys(["forgery", "skilled"], Kind.FORGERY),
}


class ScoreFile(NamedTuple):
    """Scores, with what their file may also say about them."""

    scores: ScoreSet
    qualities: Floats | None = None
    modality: str | None = None
    method: str | None = None


def read_lists(genuine: Path, impostor: Path) -> ScoreFile:
    return ScoreFile(ScoreSet.of(read_list(genuine), read_list(impostor)))


def read_scores(path: Path) -> ScoreFile:
    """A table that has a `score` column, or else a matrix."""
    try:
        table = read_table(path, ["score"])
    except MissingColumn:
        return ScoreFile(_matrix(path))
    qualities = table.numbers("quality", missing=True) if "quality" in table else None
    scores = label_rows(table, table.numbers("score", missing=True))
    return ScoreFile(scores, qualities, _constant(table, "modality"), _constant(table, "method"))


def score_rows(
    saved: ScoreFile, probes: Sequence[str] = ()
) -> tuple[list[str], Iterator[Sequence[object]]]:
    """The header and rows that `read_scores` reads. `probes` names the numbered probes."""
    scores = saved.scores
    columns: dict[str, Iterable[object]] = {}
    for name, codes, words in (
        ("claimed", scores.claimed, scores.people),
        ("actual", scores.actual, scores.people),
        ("probe", scores.probe, probes),
        ("kind", scores.kinds, [kind.name.lower() for kind in Kind]),
    ):
        if codes is not None:
            columns[name] = map(words.__getitem__ if words else int, codes)
    columns["score"] = map(float, scores.scores)
    if saved.qualities is not None:
        columns["quality"] = map(float, saved.qualities.round(4))
    for name, value in (("modality", saved.modality), ("method", saved.method)):
        if value:
            columns[name] = [value] * len(scores.scores)
    return list(columns), zip(*columns.values(), strict=True)


def label_rows(table: Table, scores: Floats) -> ScoreSet:
    """The scores with the truth of each row: its `kind`, or whether `claimed` is `actual`."""
    people: dict[str, int] = {}
    claimed, actual = _codes(table, "claimed", people), _codes(table, "actual", people)
    if truth := next((name for name in _TRUTH_COLUMNS if name in table), None):
        words = table.text(truth)
        meanings = {word: _KINDS.get(word.lower(), -1) for word in set(words)}
        kinds = np.fromiter(map(meanings.__getitem__, words), np.int8)
        for row in np.flatnonzero(kinds < 0)[:1]:
            choices = "genuine, impostor or forgery, or 1 or 0"
            raise table.error(row, f"{truth} is {words[row][:40]!r}: it must be {choices}")
    elif claimed is not None and actual is not None:
        kinds = Kind.of(claimed == actual)
    else:
        raise BadInput(
            f"{table.name} does not say which rows are genuine: add a column `kind` (genuine or "
            "impostor), or the columns `claimed` and `actual`"
        )
    labelled = ScoreSet(scores, kinds, probe=_codes(table, "probe", {}))
    if claimed is None:
        return labelled
    return replace(labelled, people=list(people), claimed=claimed, actual=actual)


def _codes(table: Table, column: str, known: dict[str, int]) -> NDArray[np.intp] | None:
    if column not in table:
        return None
    return _numbered(table.text(column), known)


def _numbered(names: Iterable[str], known: dict[str, int]) -> NDArray[np.intp]:
    return np.fromiter((known.setdefault(name, len(known)) for name in names), np.intp)


def _constant(table: Table, column: str) -> str | None:
    values = set(table.text(column)) if column in table else set()
    if len(values) > 1:
        raise BadInput(f"{table.name} mixes several values of {column}: give each its own file")
    return values.pop() if values else None


def _matrix(path: Path) -> ScoreSet:
    """A row per probe and a column per template, named for their people or else square."""
    wrong = BadInput(
        f"{path} has no column `score`, and is no matrix whose rows and columns name the same "
        "people. A plain list of genuine scores needs the impostor list after it."
    )
    try:
        table = read_table(path)
    except MissingColumn:
        raise wrong from None
    if is_named := any(table.header):
        rows, columns = table.text(0), table.header[1:]
    else:
        rows, columns = (
            [str(n + 1) for n in range(size)] for size in (len(table), len(table.header))
        )
    if not (set(rows) & set(columns) if is_named else rows == columns):
        raise wrong
    values = np.column_stack(
        [table.numbers(n + is_named, missing=True) for n in range(len(columns))]
    )
    people: dict[str, int] = {}
    claimed = np.tile(_numbered(columns, people), len(rows))
    actual = np.repeat(_numbered(rows, people), len(columns))
    probe = np.repeat(np.arange(len(rows)), len(columns))
    scores = ScoreSet(
        values.ravel(), Kind.of(claimed == actual), list(people), claimed, actual, probe
    )
    if (
        rows == columns
        and len(people) < len(rows)
        and np.allclose(values, values.T, equal_nan=True)
    ):
        # Every sample against every other: the diagonal compares each with itself.
        return scores.where(np.triu(np.ones(values.shape, bool), 1).ravel())
    return scores
