"""The direction in which ridges run.

A flow map has two channels, the cosine and sine of twice the ridges' angle, so that opposite
directions agree. Its length is how much they agree, up to 1. Angles turn from x towards y, which
points down.
"""

import cv2
import numpy as np

from pipelines.fingerprint.maps import Map, block_means, blur


def ridge_flow(ridges: Map, weight: Map) -> Map:
    """The flow by block. Where ridges are broken it is taken from a wider neighbourhood."""
    dx = np.asarray(cv2.Scharr(ridges, cv2.CV_32F, 1, 0), np.float32)
    dy = np.asarray(cv2.Scharr(ridges, cv2.CV_32F, 0, 1), np.float32)
    xx, yy, xy = block_means(dx * dx), block_means(dy * dy), block_means(dx * dy)
    energy = blur(xx + yy, 0.8) + np.float32(20)
    raw = np.dstack([yy - xx, -2 * xy]) * (weight / energy)[..., None]
    near = blur(raw, 1.1)
    trust = coherence(near)[..., None]
    middle = blur(near * trust, 2.0)
    wide = blur(near * trust, 4.5)
    # Clear ridges speak for themselves, which keeps the sharp turns at cores and deltas.
    sure = np.clip((blur(trust, 1.5)[..., None] - 0.35) / 0.35, 0, 1)
    return np.asarray(near * sure * trust + (1 - 0.8 * sure) * (middle + (1 - sure) * wide))


def coherence(flow: Map) -> Map:
    """The length of each vector."""
    return np.sqrt(flow[..., 0] ** 2 + flow[..., 1] ** 2)


def angles(flow: Map) -> Map:
    """The ridges' angle, from 0 up to pi."""
    half = np.float32(0.5) * np.arctan2(-flow[..., 1], -flow[..., 0])
    return np.asarray(half + np.float32(np.pi / 2))
