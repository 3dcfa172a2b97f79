"""Array types, and the record arrays that hold per-row parameters and state."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Records: TypeAlias = NDArray[Any]
"""A structured array: `rows["name"]` in NumPy, `rows[i].name` in a kernel."""
Record: TypeAlias = Any
"""One element of a structured array. Writing to it writes to the array."""


@cache
def record(**fields: type | int | tuple[int, ...] | np.dtype[Any]) -> np.dtype[Any]:
    """Build a structured dtype. A field is `float`, `int`, a shape of floats or a record.

    No field leaves padding, so equal records have equal bytes.
    Equal fields return the same cached dtype object, which makes Numba's dispatch much faster.
    """
    return np.dtype(
        [
            (name, np.float64, kind) if isinstance(kind, int | tuple) else (name, kind)
            for name, kind in fields.items()
        ]
    )
