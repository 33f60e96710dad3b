"""Fits the descriptor by gradient descent, holding each alignment fixed while it differentiates."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pipelines.kernel import kernel
from pipelines.signature.differences import Vector, shares
from pipelines.signature.dtw import Path, Series, align
from pipelines.signature.functions import NAMES, time_functions
from pipelines.signature.motion import Motion
from pipelines.signature.network import WINDOW, Network, Weights, windows
from pipelines.signature.training.episodes import GENUINE_PROBES, REFERENCES, episode
from pipelines.signature.training.writers import Writer

HIDDEN_UNITS = 64
DESCRIPTOR_LENGTH = 20
_LEARNING_RATE = 2e-3
_WARM_UP_STEPS, _RATE_DECLINE = 100, 0.95
_WEIGHT_DECAY = 0.1
_MEAN_GAIN, _SQUARE_GAIN = 0.1, 0.001  # Adam's 1 - beta.
_AVERAGING_GAIN = 0.003  # The result is a running mean of the weights, which is steadier.
_SHARPNESS = 15.0  # Log odds per unit of log distance.
_SPREAD_POWER = 0.5
_SLOWNESS_POWER = 0.2


def fit_network(corpora: Sequence[Sequence[Writer[Motion]]], episodes: int) -> Network:
    """Adam, one episode a step. Each writer's motions must already lie the same way."""
    random = np.random.default_rng(0)
    network, offset = _initial(random), np.full(1, -0.1, np.float32)
    parameters = [*network, offset]
    means, squares = ([np.zeros_like(weights) for weights in parameters] for _ in range(2))
    average = Network(*(weights.copy() for weights in network))
    for step in range(1, episodes + 1):
        corpus = corpora[int(random.integers(len(corpora)))]
        own, other = random.choice(len(corpus), 2, replace=False)
        motions = episode(corpus[own], corpus[other].genuine[0], random)
        gradients = loss_gradients(network, float(offset[0]), motions)[1]
        size = np.sqrt(sum(float(np.vdot(gradient, gradient)) for gradient in gradients))
        rate = (
            _LEARNING_RATE * min(step / _WARM_UP_STEPS, 1) * (1 - _RATE_DECLINE * step / episodes)
        )
        for weights, gradient, mean, square in zip(
            parameters, gradients, means, squares, strict=True
        ):
            gradient /= max(size, 1)
            mean += _MEAN_GAIN * (gradient - mean)
            square += max(_SQUARE_GAIN, 1 / step) * (gradient**2 - square)
            weights -= rate * (mean / (np.sqrt(square) + 1e-8) + _WEIGHT_DECAY * weights)
        for kept, weights in zip(average, network, strict=True):
            kept += max(_AVERAGING_GAIN, 10 / (step + 10)) * (weights - kept)
    return average


def _initial(random: Generator) -> Network:
    def drawn(rows: int, columns: int, size: float) -> Weights:
        return random.normal(0, size / np.sqrt(rows), (rows, columns)).astype(np.float32)

    inputs = WINDOW * len(NAMES)
    return Network(
        hidden=drawn(inputs, HIDDEN_UNITS, 0.6),
        bias=np.zeros(HIDDEN_UNITS, np.float32),
        output=drawn(HIDDEN_UNITS, DESCRIPTOR_LENGTH, 0.6),
        direct=drawn(inputs, DESCRIPTOR_LENGTH, 0.7),
    )


def loss_gradients(
    network: Network, offset: float, motions: list[Motion]
) -> tuple[float, list[Weights]]:
    """An episode's loss, and its gradient for each of the network's arrays, then for the offset."""
    pieces = [windows(time_functions(motion)) for motion in motions]
    inputs, sizes = np.concatenate(pieces), np.array([len(piece) for piece in pieces])
    descriptors, lengths, units = network.layers(inputs)
    pull = np.zeros_like(descriptors)
    series, pulls = (np.split(rows, np.cumsum(sizes)[:-1]) for rows in (descriptors, pull))
    pairs = [
        *combinations(range(REFERENCES), 2),
        *product(range(REFERENCES, len(motions)), range(REFERENCES)),
    ]
    paths = [align(series[a], series[b])[1] for a, b in pairs]
    costs = [
        _weighted_cost(series[a], series[b], path, 0.0, pulls[a], pulls[b])
        for (a, b), path in zip(pairs, paths, strict=True)
    ]
    loss, by_cost, by_offset = _loss(np.array(costs), sizes, offset)
    for (a, b), path, slope in zip(pairs, paths, by_cost, strict=True):
        _weighted_cost(series[a], series[b], path, slope, pulls[a], pulls[b])
    raw = (pull - descriptors * np.einsum("ij,ij->i", pull, descriptors)[:, None]) / lengths
    inner = (raw @ network.output.T) * (units > 0)
    gradients = [inputs.T @ inner, inner.sum(axis=0), units.T @ raw, inputs.T @ raw]
    return loss, [*gradients, np.full(1, by_offset, np.float32)]


def _loss(costs: Vector, sizes: NDArray[np.int64], offset: float) -> tuple[float, Vector, float]:
    """Logistic loss, with a margin, at one threshold for every writer and corpus."""
    among = REFERENCES * (REFERENCES - 1) // 2
    spread, table = costs[:among].mean(), costs[among:].reshape(-1, REFERENCES)
    pooling = (1 / REFERENCES + (table == table.min(axis=1, keepdims=True))) / 2
    pooled = (pooling * table).sum(axis=1)
    slowness = _SLOWNESS_POWER * np.log(sizes[REFERENCES:] / sizes[:REFERENCES].mean())
    slowness[-1] = 0  # A stranger must be told by the ink.
    score = _SHARPNESS * (offset + _SPREAD_POWER * np.log(spread) - np.log(pooled) - slowness)
    is_genuine = np.arange(len(table)) < GENUINE_PROBES
    sign = np.where(is_genuine, 1.0, -1.0)
    weight = np.where(is_genuine, 1 / GENUINE_PROBES, 1 / (len(table) - GENUINE_PROBES - 1))
    weight[-1], shortfall = 0.5, 1 - sign * score
    shortfall[-1] += 2
    slope = -_SHARPNESS * sign * weight / (1 + np.exp(-shortfall))
    by_spread = np.full(among, slope.sum() * _SPREAD_POWER / spread / among)
    by_cost = np.append(by_spread, -(slope / pooled)[:, None] * pooling)
    return float(weight @ np.logaddexp(0, shortfall)), by_cost, float(slope.sum())


@kernel
def _weighted_cost(
    first: Series, second: Series, path: Path, slope: float, pull_first: Series, pull_second: Series
) -> float:
    """The path's cost, half per step and half per point of `second`.

    `slope` times its gradient is added to the pulls.
    """
    weights, total = shares(path[1]), 0.0
    for k in range(path.shape[1]):
        i, j, square = path[0, k], path[1, k], np.float32(1e-7)
        for f in range(first.shape[1]):
            square += (first[i, f] - second[j, f]) ** 2
        weight = weights[k] / 2 + 1 / (len(first) + len(second))
        total += weight * np.sqrt(square)
        if slope:
            gain = np.float32(slope * weight / np.sqrt(square))
            for f in range(first.shape[1]):
                pull_first[i, f] += gain * (first[i, f] - second[j, f])
                pull_second[j, f] -= gain * (first[i, f] - second[j, f])
    return total
