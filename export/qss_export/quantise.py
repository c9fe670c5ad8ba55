"""Eight-bit weights that need no calibration data and cannot saturate on AVX2."""

from functools import cache
from math import gcd

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import hadamard

Floats = NDArray[np.float32]


def block_for(width: int) -> int:
    """How many features are rotated together. More would cost time, and gain little."""
    return gcd(32, width)


@cache
def rotation(size: int) -> Floats:
    """An orthonormal matrix that spreads an outlier over `size` features, so that one scale fits a row."""
    signs = np.random.default_rng(0).choice([-1, 1], size)
    return np.asarray(signs[:, None] * hadamard(size) / np.sqrt(size), np.float32)


def quantise(weight: Floats, block: int) -> tuple[NDArray[np.int8], Floats]:
    """Rotate `[out, in]` weights in blocks and round them. Returns `[in, out]` integers and their scales.

    AVX2 adds the products of neighbouring inputs in 16 bits. Keeping the sum of each pair of weights
    within 128 keeps that addition from saturating.
    """
    rotated = (weight.reshape(-1, block) @ rotation(block)).reshape(weight.shape)
    even = len(rotated.T) // 2 * 2
    pairs = rotated[:, 0:even:2] + rotated[:, 1:even:2]
    scale = np.maximum(np.abs(rotated).max(1), np.abs(pairs).max(1)).clip(min=1e-12) / np.float32(127)
    rotated /= scale[:, None]
    return np.rint(rotated, out=rotated).astype(np.int8).T, scale
