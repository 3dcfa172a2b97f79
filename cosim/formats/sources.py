"""Reads a skeleton with its motion, in the format that a file's name gives."""

from pathlib import Path
from typing import TYPE_CHECKING

from cosim.errors import InputError
from cosim.formats.bvh import Bvh
from cosim.formats.bvh_reader import read_bvh

if TYPE_CHECKING:
    from cosim.formats.gltf import Gltf

GLTF = (".glb", ".gltf", ".vrm")


def read_source(
    path: Path, animation: str | None = None, needed: bool = True
) -> tuple["Gltf | None", Bvh]:
    """Return the glTF that it is, if any, and its content. See `read_gltf`."""
    if path.suffix.lower() in GLTF:
        from cosim.formats.gltf import read_gltf  # slow to import

        return read_gltf(path, animation, needed)
    if animation not in (None, path.stem):
        raise InputError(f"a BVH file has only the animation {path.stem!r}", path)
    return None, read_bvh(path)
