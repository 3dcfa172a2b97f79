"""Random numbers for kernels. They depend on an avatar's key alone, and not on its batch."""

import math

import numpy as np

from cosim.jit import helper


@helper
def deviate(key: int, count: int) -> float:
    """Return an approximately normal deviate, determined by key and count (SplitMix64)."""
    bits = np.uint64(key) + np.uint64(count + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits, total = bits ^ (bits >> np.uint64(31)), 0.0
    for part in range(4):
        total += int((bits >> np.uint64(16 * part)) & np.uint64(0xFFFF)) / 0xFFFF
    return (total - 2.0) * math.sqrt(3.0)
