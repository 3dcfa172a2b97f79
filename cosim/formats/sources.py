"""Reads a skeleton with its motion, in the format that a file's name gives."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cosim.errors import InputError
from cosim.formats.bvh import Bvh
from cosim.formats.bvh_reader import read_bvh
from cosim.formats.x3d import read_x3d

if TYPE_CHECKING:
    from cosim.formats.gltf import Gltf

GLTF, X3D = (".glb", ".gltf", ".vrm"), (".x3d", ".x3dv", ".wrl")


class Source(NamedTuple):
    """A file's document if it is glTF, its skeleton with one motion, and all its animations."""

    gltf: "Gltf | None"
    bvh: Bvh
    animations: list[str]


def read_source(path: Path, animation: str | None = None, needed: bool = True) -> Source:
    """Read a file with one animation. Of several, one must be named if it is needed."""
    if path.suffix.lower() in GLTF:
        from cosim.formats.gltf import read_gltf  # slow to import

        gltf, bvh = read_gltf(path, animation, needed)
        return Source(gltf, bvh, gltf.animations)
    if path.suffix.lower() in X3D:
        names, bvh = read_x3d(path, animation, needed)
        return Source(None, bvh, names)
    if animation not in (None, path.stem):
        raise InputError(f"a BVH file has only the animation {path.stem!r}", path)
    bvh = read_bvh(path)
    return Source(None, bvh, [path.stem] * (len(bvh.values) > 2))
