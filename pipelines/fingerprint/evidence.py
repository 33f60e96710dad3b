"""What speaks for and against one placement of a probe on a reference."""

import math

import numpy as np

from pipelines.fingerprint.maps import Map
from pipelines.fingerprint.minutiae import QUALITY, X, Y
from pipelines.fingerprint.pairing import Distances, Pairs, likeness
from pipelines.fingerprint.record import CELL, COS, COSINES, PITCHES, SIN, SINES, TRUST, TURN, Cells
from pipelines.fingerprint.warp import Warp, fit_warp, move
from pipelines.kernel import kernel

MINUTIA_CLUES = 12
FLOW_CLUES = 5
"""With the minutiae's, all that an imported record can give."""
RIDGE_CLUES = 10
CLUES = MINUTIA_CLUES + FLOW_CLUES + RIDGE_CLUES

_F = np.float32
_STEPS = PITCHES * np.float32(TURN / (2 * math.pi))


@kernel
def _unpaired(moved: Map, points: Map, taken: Map, cells: Cells) -> float:
    """The weight of the minutiae that the other touch shows clearly to be missing."""
    total = 0.0
    for i in range(points.shape[1]):
        row, column = math.floor(moved[Y, i] / CELL - 0.5), math.floor(moved[X, i] / CELL - 0.5)
        if not taken[i] and 0 <= row < cells.shape[0] - 1 and 0 <= column < cells.shape[1] - 1:
            upper = min(cells[row, column] & 3, cells[row, column + 1] & 3)
            lower = min(cells[row + 1, column] & 3, cells[row + 1, column + 1] & 3)
            total += points[QUALITY, i] ** 2 * TRUST[min(upper, lower)]
    return total


@kernel
def weigh_minutiae(
    warp: Warp,
    pairs: Pairs,
    distances: Distances,
    points: tuple[Map, Map],
    cells: tuple[Cells, Cells],
    clues: Map,
) -> None:
    """Fill in all but the first of the minutiae's clues."""
    probe, reference = points
    moved = move(warp, probe)
    swapped = np.empty_like(pairs)
    taken, claimed = np.zeros(probe.shape[1], np.float32), np.zeros(reference.shape[1], np.float32)
    reliable = alike = very_alike = best = close = twist = 0.0
    for k in range(len(pairs)):
        i, j = pairs[k, 0], pairs[k, 1]
        swapped[k, 0], swapped[k, 1] = j, i
        taken[i] = claimed[j] = 1
        quality = math.sqrt(probe[QUALITY, i] * reference[QUALITY, j])
        like = max(likeness(distances[i, j]), 0.0)
        miss = (moved[X, i] - reference[X, j]) ** 2 + (moved[Y, i] - reference[Y, j]) ** 2
        cos = probe[COS, i] * warp.cos - probe[SIN, i] * warp.sin
        sin = probe[COS, i] * warp.sin + probe[SIN, i] * warp.cos
        twist += abs(reference[SIN, j] * cos - reference[COS, j] * sin)
        reliable, alike, very_alike = reliable + quality, alike + like, very_alike + like**4
        best, close = max(best, like), close + quality / (1 + miss / 4)
    missing = _unpaired(moved, probe, taken, cells[1])
    back = move(fit_warp(reference, probe, swapped), reference)
    extra = _unpaired(back, reference, claimed, cells[0])
    clues[1], clues[2], clues[3] = math.sqrt(len(pairs)), math.sqrt(reliable), math.sqrt(close)
    clues[4], clues[5], clues[6] = alike / (len(pairs) + 1), math.sqrt(very_alike), best
    clues[7], clues[8] = math.sqrt(missing + extra), math.sqrt(min(missing, extra))
    clues[9] = reliable / (reliable + missing + extra + 1)
    clues[10], clues[11] = math.log(warp.strain + 20), (twist + 0.15) / (len(pairs) + 1)


@kernel
def cell_places(cells: Cells) -> Map:
    """Rows of the x and y of the cells that hold ridges."""
    count = 0
    for cell in cells.flat:
        count += int(cell & 3 > 0)
    places = np.empty((2, count), np.float32)
    count = 0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            if cells[row, column] & 3:
                places[X, count], places[Y, count] = (column + 0.5) * CELL, (row + 0.5) * CELL
                count += 1
    return places


@kernel
def weigh_ridges(warp: Warp, places: Map, probe: Cells, reference: Cells, clues: Map) -> None:
    """Fill in the clues from the overlap's flow and ridges.

    Between touches of one finger the difference in phase changes slowly, even where the warp is a
    ridge out. Between strangers it slips wherever a ridge ends or the spacing differs.
    """
    moved = move(warp, places)
    rotation = round(math.atan2(warp.sin, warp.cos) * TURN / (2 * math.pi))
    # By cell, with a border of two: the difference in phase, and the probe's angle.
    width = probe.shape[1] + 2
    slips = np.zeros((probe.shape[0] + 2) * width, np.int32)
    trusts = np.zeros(len(slips), np.float32)
    area = turned = crossed = bent = spacing = spread = in_phase = near = near_in_phase = _F(0)
    links = steady = broken = long_links = long_steady = _F(0)
    for k in range(places.shape[1]):
        x, y = moved[X, k], moved[Y, k]
        if not (0 <= x < reference.shape[1] * CELL and 0 <= y < reference.shape[0] * CELL):
            continue
        row, column = np.uint32(y * _F(1 / CELL)), np.uint32(x * _F(1 / CELL))
        theirs = np.int64(reference[row, column])
        if not theirs & 3:
            continue
        own_row, own_column = np.uint32(places[Y, k]) // CELL, np.uint32(places[X, k]) // CELL
        ours = np.int64(probe[own_row, own_column])
        trust = TRUST[min(ours & 3, theirs & 3)]
        own_angle, angle = (ours >> 10) * 2 + 1, (theirs >> 10) * 2 + 1
        turn = (angle - own_angle - rotation) & TURN - 1
        error = abs(SINES[turn])
        area += trust
        turned += trust * min(error, _F(0.35))
        crossed += trust * _F(error > _F(0.4))
        step = _F((ours >> 2 & 15) - (theirs >> 2 & 15))
        spacing += trust * step
        spread += trust * min(step * step, _F(9))

        dx, dy = x - _F(column * CELL + CELL // 2), y - _F(row * CELL + CELL // 2)
        advance = (dy * COSINES[angle] - dx * SINES[angle]) * _STEPS[theirs >> 2 & 15]
        phase = (theirs >> 6 & 15) * 16 + np.int64(advance)
        slip = ((phase if COSINES[turn] > 0 else -phase) - (ours >> 6 & 15) * 16) & TURN - 1
        nearness = trust / (_F(1) + moved[2, k] * _F(1 / 150))
        in_phase += trust * COSINES[slip]
        near += nearness
        near_in_phase += nearness * COSINES[slip]

        at = (own_row + 2) * width + own_column + 2
        slips[np.uint64(at)], trusts[np.uint64(at)] = own_angle << 8 | slip, trust
        for back in (1, width):
            before, earlier = np.uint64(at - back), np.uint64(at - 2 * back)
            weight, change = min(trust, trusts[before]), _change(slip, own_angle, slips[before])
            links += weight
            steady += weight * change
            broken += weight * _F(change < 0)
            curve = min(abs(SINES[(own_angle - (slips[before] >> 8)) & TURN - 1]), _F(0.4))
            bent += weight * curve * (_F(0.25) - min(error, _F(0.5)))
            weight = min(trust, trusts[earlier])
            long_links += weight
            long_steady += weight * _change(slip, own_angle, slips[earlier])
    flow, ridges = clues[MINUTIA_CLUES:], clues[MINUTIA_CLUES + FLOW_CLUES :]
    flow[0], flow[1] = math.log(area + 10), (turned + 1.5) / (area + 10)
    flow[2], flow[3] = math.sqrt(crossed / (area + 10)), math.asinh(bent)
    flow[4] = area / (places.shape[1] + 10)
    ridges[0], ridges[1] = abs(spacing) / (area + 10), (spread + 20) / (area + 10)
    ridges[2], ridges[3] = in_phase / (area + 10), near_in_phase / (near + 5)
    ridges[4], ridges[5] = steady / (links + 20), math.sqrt((broken + 2) / (links + 20))
    ridges[6] = long_steady / (long_links + 20)
    ridges[7], ridges[8] = math.asinh(in_phase / 20), math.asinh(near_in_phase / 10)
    ridges[9] = math.asinh((long_steady - 0.4 * long_links) / 30)


@kernel
def _change(slip: np.int64, angle: np.int64, neighbour: np.int32) -> np.float32:
    """The cosine between two cells' differences in phase."""
    other = neighbour if abs((neighbour >> 8) - angle) < TURN // 4 else -neighbour
    return np.float32(COSINES[(slip - other) & TURN - 1])
