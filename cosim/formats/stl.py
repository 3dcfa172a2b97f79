"""Reads the triangles of an STL file, binary or text."""

import io
from pathlib import Path

import numpy as np
import trimesh

from cosim.arrays import Floats
from cosim.errors import InputError
from cosim.files import read_bytes

MAX_BYTES, MAX_TRIANGLES = 64 * 2**20, 200_000


def read_stl(path: Path) -> Floats:
    """Return (T, 3, 3) corners in the file's own unit, of the triangles that have an area."""
    if path.suffix.lower() != ".stl":
        raise InputError("a mesh is an .stl file", path)
    data = io.BytesIO(read_bytes(path, MAX_BYTES))
    try:
        triangles = np.array(trimesh.load_mesh(data, "stl", process=False).triangles, dtype=float)
    except Exception as error:  # trimesh has no error type of its own
        raise InputError("this is not an STL file, or it is cut short", path) from error
    if len(triangles) > MAX_TRIANGLES:
        raise InputError(f"{len(triangles):,} triangles; the limit is {MAX_TRIANGLES:,}", path)
    if (wrong := np.flatnonzero(~np.isfinite(triangles).all(axis=(1, 2)))).size:
        raise InputError(f"triangle {wrong[0] + 1} has a corner that is not a finite number", path)
    areas = np.linalg.norm(np.cross(*np.diff(triangles, axis=1).swapaxes(0, 1)), axis=1)
    if not areas.any():
        raise InputError("it has no triangles; it may be cut short, or not STL", path)
    return np.asarray(triangles[areas > 0])
