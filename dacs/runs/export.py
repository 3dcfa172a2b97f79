"""Writes motions in the format that a file's name gives."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cosim import Character, Pose
from cosim.body.skeleton import Skeleton
from cosim.errors import InputError
from cosim.formats.bvh import Bvh
from cosim.formats.sources import GLTF

Motions = Mapping[str, tuple[Bvh, Mapping[str, Any]]]
"""By name, each motion on its file's skeleton, and the extras that go with it into glTF."""


def check_target(path: Path, source: Path | None, *inputs: Path) -> Path:
    """Refuse a file that a motion from a source cannot be written to, or that is an input."""
    ending = path.suffix.lower()
    if ending not in (".bvh", ".x3d", *GLTF):
        raise InputError("the output's name must end in .bvh, .glb, .gltf or .x3d", path)
    if ending == ".vrm" and (source is None or source.suffix.lower() != ending):
        raise InputError("only a VRM input can be written as VRM; end the name in .glb", path)
    if path.resolve() in (own.resolve() for own in (source, *inputs) if own):
        raise InputError("this is the input; write to another file, so that it is kept", path)
    return path


def write_motions(path: Path, character: Character, motions: Motions) -> None:
    """Write the only motion as BVH, or all: in the character's own glTF, or on a mannequin."""
    if path.suffix.lower() == ".bvh":
        ((bvh, _),) = motions.values()
        bvh.write(path)
    elif character.gltf and path.suffix.lower() in GLTF:
        character.gltf.with_animations(motions).file.write(path)
    else:
        poses = {name: character.frames_of(bvh) for name, (bvh, _) in motions.items()}
        write_figure(path, character.rig.skeleton, motions, poses, character)


def write_figure(
    path: Path,
    skeleton: Skeleton,
    motions: Motions,
    poses: Mapping[str, Pose],
    character: Character | None = None,
) -> None:
    """Write a new glTF or X3D file: a character's mannequin, or a bare skeleton."""
    # These are slow to import.
    from cosim.formats.gltf_figure import Surface, figure_file
    from cosim.formats.gltf_motion import add_animation
    from cosim.formats.x3d_writer import write_x3d
    from dacs.viewer.figure import mannequin

    surfaces = []
    for piece in mannequin(character.rig, ()) if character else ():
        weights = np.zeros((len(piece.weights), len(skeleton.names)))
        np.add.at(weights.T, piece.joints, piece.weights.T)
        colour = np.divide(piece.colour, 255).tolist()
        surfaces.append(Surface(piece.mesh.vertices, piece.mesh.faces, colour, weights))
    rest = character.rig.stance if character else skeleton.zero_pose()
    if path.suffix.lower() == ".x3d":
        timed = {name: (poses[name], bvh.fps, extras) for name, (bvh, extras) in motions.items()}
        write_x3d(path, skeleton, rest, surfaces, timed)
        return
    file = figure_file(skeleton, rest, surfaces)
    for name, (bvh, extras) in motions.items():
        add_animation(file, name, dict(enumerate(poses[name].data.swapaxes(0, 1))), bvh.fps, extras)
    file.write(path)
