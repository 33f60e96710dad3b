"""The report's plots, as SVG."""

import io
from statistics import NormalDist

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from pipelines.evaluation.metrics import Curve, Floats, acquired
from pipelines.evaluation.summary import OperatingPoint

_GENUINE, _IMPOSTOR, _CHOSEN = "#0072b2", "#d55e00", "#111111"
_DET_TICKS = np.array([1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8])
_MOST_POINTS = 1500
_BINS = 80


def roc(curve: Curve, point: OperatingPoint, impostors: int) -> str:
    axes = _axes("False accepts", "Genuine accepts")
    far, frr = _thinned(curve)
    floor = 0.5 / impostors
    axes.semilogx(np.maximum(far, floor), 1 - frr, color=_GENUINE)
    _mark(axes, max(point.far.value, floor), 1 - point.frr.value, point.name)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda rate, _: _percent(rate)))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
    return _svg(axes)


def det(curve: Curve, point: OperatingPoint, impostors: int, genuine: int) -> str:
    """Both axes are normal deviates, on which normal scores give a straight line."""
    axes = _axes("False accepts", "False rejects")
    far, frr = _thinned(curve)
    axes.plot(_deviates(far, impostors), _deviates(frr, genuine), color=_GENUINE)
    chosen = _deviates(point.far.value, impostors), _deviates(point.frr.value, genuine)
    _mark(axes, *chosen, point.name)
    for axis, count in ((axes.xaxis, impostors), (axes.yaxis, genuine)):
        ticks = _DET_TICKS[0.5 / count <= _DET_TICKS]
        axis.set_ticks(_deviates(ticks, count), map(_percent, ticks), fontsize=8)
    low = [float(_deviates(0, count)) - 0.15 for count in (impostors, genuine)]
    high = [max(0.9, float(value) + 0.2) for value in chosen]
    axes.plot([max(low), min(high)], [max(low), min(high)], ":", color="grey", label="FAR = FRR")
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.legend(loc="upper right")
    return _svg(axes)


def histograms(genuine: Floats, impostor: Floats, threshold: float) -> str:
    """On a log scale, since the errors are in the tails."""
    axes = _axes("Score", "Share of scores")
    sides = [(acquired(genuine), "genuine", _GENUINE), (acquired(impostor), "impostor", _IMPOSTOR)]
    scores = np.concatenate([side[0] for side in sides])
    # Scores that differ only in their last digits would leave no room between the edges.
    margin = 1e-9 * np.abs(scores).max()
    edges = np.histogram_bin_edges(scores, _BINS, (scores.min() - margin, scores.max() + margin))
    for values, label, colour in sides:
        shares = np.histogram(values, edges)[0] / len(values)
        axes.stairs(shares, edges, fill=True, alpha=0.55, color=colour, label=label)
    axes.axvline(threshold, color=_CHOSEN, linestyle="--", label="threshold")
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: _percent(share)))
    axes.tick_params(which="minor", labelleft=False)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    return _svg(axes)


def cmc(found: list[float]) -> str:
    axes = _axes("Rank", "Searches with the mate found")
    axes.plot(range(1, len(found) + 1), found, marker=".", color=_GENUINE)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _svg(axes)


def _axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(5.4, 4), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _mark(axes: Axes, x: ArrayLike, y: ArrayLike, label: str) -> None:
    axes.plot(x, y, "o", color=_CHOSEN, label=label)


def _percent(rate: float) -> str:
    return f"{np.format_float_positional(rate * 100, precision=8, trim='-')}%"


def _thinned(curve: Curve) -> tuple[Floats, Floats]:
    """The points at which either rate has moved visibly on a log scale."""
    moved = np.log(np.maximum(curve.frr, 1e-8)) - np.log(np.maximum(curve.far, 1e-8))
    _, kept = np.unique((moved * _MOST_POINTS / 20).round(), return_index=True)
    return curve.far[kept], curve.frr[kept]


def _deviates(rates: ArrayLike, count: int) -> Floats:
    """No errors are drawn as half an error."""
    inside = np.clip(rates, 0.5 / count, 1 - 0.5 / count)
    return np.asarray(np.vectorize(NormalDist().inv_cdf, [float])(inside))


def _svg(axes: Axes) -> str:
    stream = io.StringIO()
    figure = axes.get_figure(root=True)
    assert figure is not None
    with rc_context({"svg.hashsalt": "inkridge"}):
        figure.savefig(stream, format="svg", metadata={"Date": None, "Creator": None})
    return stream.getvalue()
