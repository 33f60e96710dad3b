"""What the overlap's flow and ridges say for and against one placement of a probe.

Between touches of one finger the difference in phase, the slip, changes slowly, even where the
warp is a ridge out. Between strangers it jumps wherever a ridge ends or the spacing differs.

The constants beside each clue's sums are priors, which keep a small overlap from saying much.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pipelines.fingerprint.cells import (
    CELL,
    CLARITY_BITS,
    COSINES,
    FREQUENCIES,
    SINES,
    TRUST,
    TURN,
    Cells,
    read_cell,
)
from pipelines.fingerprint.maps import Map
from pipelines.fingerprint.minutiae import X, Y
from pipelines.fingerprint.warp import GAP, Warp, move
from pipelines.kernel import kernel

FLOW_CLUES = 5
"""These come first. With the minutiae's, they are all that an imported record can give."""
RIDGE_CLUES = 10

_F = np.float32
_PHASE_STEPS = FREQUENCIES * _F(TURN / (2 * math.pi))
_BORDER = 2
"""Empty cells above and to the left of the overlap, so that every cell has its neighbours."""


@kernel
def cell_places(cells: Cells) -> Map:
    """Rows of the x and y of the cells that hold ridges."""
    count = 0
    for cell in cells.flat:
        count += int(cell & CLARITY_BITS > 0)
    places = np.empty((2, count), np.float32)
    count = 0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            if cells[row, column] & CLARITY_BITS:
                places[X, count], places[Y, count] = (column + 0.5) * CELL, (row + 0.5) * CELL
                count += 1
    return places


@kernel
def weigh_ridges(warp: Warp, places: Map, probe: Cells, reference: Cells, clues: Map) -> None:
    """Fill in the flow's clues and then the ridges'. `places` are the probe's `cell_places`."""
    moved = move(warp, places)
    rotation = round(math.atan2(warp.sin, warp.cos) * TURN / (2 * math.pi))
    width = probe.shape[1] + _BORDER
    slips = np.zeros((probe.shape[0] + _BORDER) * width, np.int32)
    trusts, errors = np.zeros(len(slips), np.float32), np.zeros(len(slips), np.float32)
    area = turned = crossed = spacing = spread = in_phase = near = near_in_phase = _F(0)
    for k in range(places.shape[1]):
        x, y = moved[X, k], moved[Y, k]
        if not (0 <= x < reference.shape[1] * CELL and 0 <= y < reference.shape[0] * CELL):
            continue
        row, column = np.uint32(y * _F(1 / CELL)), np.uint32(x * _F(1 / CELL))
        angle, phase, frequency, clarity = read_cell(reference[row, column])
        if not clarity:
            continue
        own_row, own_column = np.uint32(places[Y, k]) // CELL, np.uint32(places[X, k]) // CELL
        own_angle, own_phase, own_frequency, own_clarity = read_cell(probe[own_row, own_column])
        trust = TRUST[min(own_clarity, clarity)]
        turn = (angle - own_angle - rotation) & TURN - 1
        error, step = abs(SINES[turn]), _F(own_frequency - frequency)
        area += trust
        turned += trust * min(error, _F(0.35))
        crossed += trust * _F(error > _F(0.4))
        spacing += trust * step
        spread += trust * min(step * step, _F(9))

        dx, dy = x - _F(column * CELL + CELL // 2), y - _F(row * CELL + CELL // 2)
        phase += np.int64((dy * COSINES[angle] - dx * SINES[angle]) * _PHASE_STEPS[frequency])
        slip = ((phase if COSINES[turn] > 0 else -phase) - own_phase) & TURN - 1
        nearness = trust / (_F(1) + moved[GAP, k] * _F(1 / 150))
        in_phase += trust * COSINES[slip]
        near += nearness
        near_in_phase += nearness * COSINES[slip]
        at = np.uint64((own_row + _BORDER) * width + own_column + _BORDER)
        slips[at], trusts[at], errors[at] = own_angle << 8 | slip, trust, error
    flow, ridges = clues[:FLOW_CLUES], clues[FLOW_CLUES:]
    flow[0], flow[1] = math.log(area + 10), (turned + 1.5) / (area + 10)
    flow[2], flow[4] = math.sqrt(crossed / (area + 10)), area / (places.shape[1] + 10)
    ridges[0], ridges[1] = abs(spacing) / (area + 10), (spread + 20) / (area + 10)
    ridges[2], ridges[3] = in_phase / (area + 10), near_in_phase / (near + 5)
    ridges[7], ridges[8] = math.asinh(in_phase / 20), math.asinh(near_in_phase / 10)
    flow[3], ridges[4], ridges[5], ridges[6], ridges[9] = _weigh_links(slips, trusts, errors, width)


@kernel
def _weigh_links(
    slips: NDArray[np.int32], trusts: Map, errors: Map, width: int
) -> tuple[float, float, float, float, float]:
    """The clues from each cell and those one and two before it, across and down.

    A cell's entry in `slips` has the probe's angle above its lowest byte.
    """
    links = steady = broken = bent = long_links = long_steady = _F(0)
    for at in range(len(slips)):
        trust, own = trusts[at], slips[at]
        if not trust:
            continue
        for back in (1, width):
            before, earlier = np.uint64(at - back), np.uint64(at - 2 * back)
            weight, steadiness = min(trust, trusts[before]), _steadiness(own, slips[before])
            links += weight
            steady += weight * steadiness
            broken += weight * _F(steadiness < 0)
            curve = min(abs(SINES[((own >> 8) - (slips[before] >> 8)) & TURN - 1]), _F(0.4))
            bent += weight * curve * (_F(0.25) - min(errors[at], _F(0.5)))
            weight = min(trust, trusts[earlier])
            long_links += weight
            long_steady += weight * _steadiness(own, slips[earlier])
    return (
        math.asinh(bent),
        float(steady / (links + 20)),
        math.sqrt((broken + 2) / (links + 20)),
        float(long_steady / (long_links + 20)),
        math.asinh((long_steady - 0.4 * long_links) / 30),
    )


@kernel
def _steadiness(own: np.int32, neighbour: np.int32) -> np.float32:
    """The cosine between two cells' slips. A slip changes its sign where the angle wraps round."""
    other = neighbour if abs((neighbour >> 8) - (own >> 8)) < TURN // 4 else -neighbour
    return np.float32(COSINES[(own - other) & TURN - 1])
