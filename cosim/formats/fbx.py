"""Reads and writes FBX through an installed Blender."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from cosim.body import transforms as tf
from cosim.errors import InputError
from cosim.files import read_bytes
from cosim.formats.bvh import Bvh
from cosim.formats.figures import FBX, Figure, Motions
from cosim.formats.gltf import Gltf, skeleton_in
from cosim.formats.gltf_file import MAX_BYTES, GltfFile
from cosim.formats.gltf_morphs import Morphs

SETTING = "DACS_BLENDER"
"""The environment variable that names Blender's program, if that is not on PATH."""
_SCRIPT, _PATIENCE = Path(__file__).with_name("fbx_in_blender.py"), 1800  # [s]
_MAGIC = b"Kaydara FBX Binary"


@dataclass(frozen=True, eq=False)
class Fbx(Gltf):
    """An FBX file, as the glTF that Blender makes of it. `file.path` is the FBX file's."""

    def holds(self, path: Path) -> bool:
        """Return whether the file can be written back to a path with this extension."""
        return path.suffix.lower() == FBX or super().holds(path)

    def write(
        self,
        path: Path,
        motions: Motions,
        beside: Sequence[Figure] = (),
        faces: Mapping[str, Morphs] | None = None,
    ) -> None:
        """Write the file with more takes, which are keyed on its own bones, without faces."""
        if path.suffix.lower() != FBX:
            return super().write(path, motions, beside, faces)
        nodes, takes = self.joints.nodes, [own for own, _ in motions.values()]
        back = tf.relative(self.world(nodes, None)[0], tf.IDENTITY)
        with TemporaryDirectory() as folder:
            np.savez(
                saved := Path(folder, "takes.npz"),
                *(tf.compose(self.moves(bvh), back) for bvh in takes),
                names=np.array([*motions], str),
                rates=[bvh.fps for bvh in takes],
                bones=[self.file.document.nodes[node].name or "" for node in nodes],
            )
            return _blender("add_takes", self.file.path, path, saved)


def read_fbx(path: Path, animation: str | None, needed: bool = True) -> tuple[Fbx, Bvh]:
    """Read a file's skeleton and one take. If `needed`, one of several must be named."""
    if not read_bytes(path, MAX_BYTES).startswith(_MAGIC):
        raise InputError("this is not binary FBX, the only kind that Blender reads", path)
    with TemporaryDirectory() as folder:
        _blender("to_gltf", path, converted := Path(folder, "converted.glb"))
        file = GltfFile(converted)
    file.path = path
    source, bvh = skeleton_in(file, animation, needed)
    return Fbx(*(getattr(source, own.name) for own in fields(source))), bvh


def write_fbx(glb: Path, path: Path, fps: float) -> None:
    """Convert a GLB file, whose animations become takes."""
    _blender("from_gltf", glb, path, fps)


def find_blender(path: Path) -> str:
    """Return Blender's program, or raise an InputError about the FBX file that needs it."""
    if (program := shutil.which(os.environ.get(SETTING) or "blender")) is None:
        cause = f"FBX needs Blender 3.4 or later. Install it, and put it on PATH or in {SETTING}"
        raise InputError(cause, path)
    return program


def _blender(job: str, source: Path, target: Path, *more: object) -> None:
    blamed = source if source.suffix.lower() == FBX else target
    options = ["--background", "--factory-startup", "--python-exit-code", "1", "--python", _SCRIPT]
    command = [
        find_blender(blamed),
        *options,
        "--",
        job,
        source.absolute(),
        target.absolute(),
        *more,
    ]
    try:
        outcome = subprocess.run(
            [*map(str, command)],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PATIENCE,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"Blender did not run: {error}", blamed) from error
    if outcome.returncode:
        said = [line for line in (outcome.stdout + outcome.stderr).splitlines() if "Error" in line]
        raise InputError(f"Blender cannot convert it: {(said or ['it failed'])[0][:300]}", blamed)
