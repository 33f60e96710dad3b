"""The learnt local descriptor: a small network that looks at 100 ms of movement at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.kernel import kernel
from pipelines.signature.dtw import Series

STRIDE = 2
WINDOW = 10

Weights = NDArray[np.float32]


class Network(NamedTuple):
    """One hidden layer beside a linear path. Its output is scaled to unit length."""

    hidden: Weights
    bias: Weights
    output: Weights
    direct: Weights

    def describe(self, functions: Series) -> Series:
        """One descriptor for every `STRIDE` rows of time functions."""
        return self.layers(windows(functions))[0]

    def layers(self, inputs: Series) -> tuple[Series, Series, Series]:
        """The descriptors, their lengths before scaling, and the hidden units."""
        units = np.maximum(inputs @ self.hidden + self.bias, 0)
        raw = units @ self.output + inputs @ self.direct
        lengths = np.sqrt(np.einsum("ij,ij->i", raw, raw) + np.float32(1e-9))[:, None]
        return raw / lengths, lengths, units


@kernel
def windows(functions: Series) -> Series:
    rows, width = functions.shape
    out = np.empty(((rows + STRIDE - 1) // STRIDE, WINDOW * width), np.float32)
    for n in range(len(out)):
        for k in range(WINDOW):
            row = min(max(n * STRIDE + k - (WINDOW - STRIDE) // 2, 0), rows - 1)
            for f in range(width):
                out[n, k * width + f] = functions[row, f]
    return out
