"""A summary in words and rows, for the terminal and the HTML report alike."""

import json
from collections.abc import Sequence

from pipelines.evaluation.scores import Kind
from pipelines.evaluation.summary import Rate, Summary

Rows = list[list[str]]

ATTACKS = {Kind.FORGERY: "skilled forgeries", Kind.IMPOSTOR: "other people"}


def percent(fraction: float) -> str:
    return f"{fraction * 100:.3g}%" if not 0 < fraction < 1e-6 else f"{fraction * 100:.7f}%"


def figures(summary: Summary) -> Rows:
    """Names and values."""
    drawn = (
        f"{summary.people:,} people" if summary.people else "scores, which assumes them independent"
    )
    rows = [
        ["comparisons", f"{summary.genuine:,} genuine, {summary.impostor:,} impostor"],
        ["intervals", f"95%, by resampling {drawn}"],
        ["EER", _with_interval(summary.eer)],
    ]
    if summary.failed_genuine or summary.failed_impostor:
        failed = f"{summary.failed_genuine:,} genuine, {summary.failed_impostor:,} impostor"
        rows += [
            ["failed to acquire", failed],
            ["EER without them", percent(summary.eer_of_acquired)],
        ]
    rows += [
        ["area under errors", f"{summary.area:.3g}"],
        ["Cllr", f"{summary.cllr:.3g}, if the scores are log-likelihood ratios"],
    ]
    at = f"at {summary.points[0].name}"
    if each := summary.one_against_rest:
        means = f"mean FAR {percent(each.mean_far)}, mean FRR {percent(each.mean_frr)}"
        worst = zip(("FAR", "FRR"), (each.worst_far, each.worst_frr), strict=True)
        people = [f"{name} {percent(rate)} ({person})" for name, (person, rate) in worst if rate]
        rows.append(["one against the rest", f"{means}, {at}"])
        rows += [["worst person", ", ".join(people)]] if people else []
    if search := summary.identification:
        ranks = [rank for rank in (1, 5, 10) if rank <= len(search.cmc)]
        found = ", ".join(f"rank {rank} {search.cmc[rank - 1]:.2%}" for rank in ranks)
        errors = f"FNIR {percent(search.fnir)}, FPIR {percent(search.fpir)}, {at}"
        rows += [[f"CMC among {search.people:,}", found], ["identification", errors]]
    return rows


def operating_points(summary: Summary) -> Rows:
    """A header, then a row for each point. FMR and FNMR appear where they differ."""
    rows = [["operating point", "threshold", "FAR", "FRR", "FMR", "FNMR"]]
    for point in summary.points:
        rates = [_with_interval(point.far), _with_interval(point.frr)]
        rows.append(
            [point.name, f"{point.threshold:.5g}", *rates, percent(point.fmr), percent(point.fnmr)]
        )
    return rows if summary.failed_genuine or summary.failed_impostor else [row[:4] for row in rows]


def settings_lines(summary: Summary, modality: str | None, method: str | None) -> str:
    """TOML that sets the chosen threshold, which holds only for the method that was measured."""
    point = summary.points[0]
    lines = [f"[{modality}]"] if modality else []
    if modality and method:
        lines.append(f"method = {json.dumps(method)}")
    measured = f"FAR {percent(point.far.value)}, FRR {percent(point.frr.value)}"
    doubt = ", but see the warning" if summary.warnings else ""
    return "\n".join([*lines, f"threshold = {point.threshold!r}  # {measured}{doubt}"])


def as_text(summary: Summary) -> str:
    return f"{aligned(figures(summary))}\n\n{aligned(operating_points(summary))}"


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows as columns of plain text, without the control characters that a name could carry."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "\n".join("".join(filter(str.isprintable, line)) for line in lines)


def _with_interval(rate: Rate) -> str:
    return f"{percent(rate.value)} ({percent(rate.low)[:-1]} to {percent(rate.high)[:-1]})"
