"""A run as glTF or X3D: its avatars, its objects and their motion."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cosim import Pose
from cosim.body import transforms as tf
from cosim.body.skeleton import Skeleton
from cosim.errors import InputError
from cosim.formats.figures import Figure, Surface, Timing
from dacs.output.export import figure_of, write_figures
from dacs.output.markers import markers_of
from dacs.simulation.result import RunResult
from dacs.simulation.scenario import MAX_JOINT_FRAMES, Scenario
from dacs.viewer.colours import colour_of
from dacs.viewer.meshes import solid_mesh

MOST_AVATARS = 200


def scene_files(scenario: Scenario, format: str) -> dict[str, list[str]]:
    """Return the avatar entries by file: one file each, and a combined one if there are several."""
    if (count := sum(avatar.count for avatar in scenario.avatars.values())) > MOST_AVATARS:
        raise InputError(f"--format {format} holds at most {MOST_AVATARS} avatars, not {count:,}")
    joints = sum(a.count * len(a.character.rig.skeleton.names) for a in scenario.avatars.values())
    if scenario.frames > (most := MAX_JOINT_FRAMES // joints):
        raise InputError(f"--format {format} holds at most {most:,} frames of these avatars")
    files = {f"{id}.{format}": [id] for id in scenario.avatars}
    # An id holds no dot, so this name is no avatar's.
    return files | ({f"all.avatars.{format}": list(scenario.avatars)} if len(files) > 1 else {})


def write_scene(path: Path, result: RunResult, ids: Sequence[str]) -> None:
    """Write avatar entries and the scene. A single glTF avatar keeps its source file's content."""
    from cosim.formats.gltf import Gltf  # slow to import
    from dacs.output.faces import faces_of

    name, avatars = result.scenario.name, result.scenario.avatars
    takes = [result.takes[own] for id in ids for own in avatars[id].names(id)]
    objects = [_object(result, index, id) for index, id in enumerate(result.scenario.scene)]
    extras, first = markers_of(result), takes[0].character
    alone = len(takes) == 1 and first.size == 1
    if alone and isinstance(first.document, Gltf) and first.document.holds(path):
        motions = {name: (first.animated(takes[0].motion, takes[0].rate), extras)}
        own = replace(first.document, animation=None)
        own.write(
            path, motions, [first.beside(figure) for figure in objects], faces_of(own, motions)
        )
    else:
        bodies = [replace(figure_of(t.character, t.name), motions={name: t.motion}) for t in takes]
        write_figures(path, bodies + objects, {name: Timing(result.scenario.rate, extras)})


def _object(result: RunResult, index: int, id: str) -> Figure:
    solids, origin = result.solids[:, index], np.zeros((1, 3))
    poses, mesh = Pose(solids["transform"][:, None].copy()), solid_mesh(solids[0])
    colour = np.divide(colour_of(solids[-1], result.scenario.duration), 255)
    surface = Surface.of(tf.apply(poses.data[0, 0], mesh.vertices), mesh.faces, colour, 0)
    motions = {result.scenario.name: poses} if (poses.data != poses.data[0]).any() else {}
    return Figure(
        id, Skeleton((id,), np.array([-1]), origin, origin), poses[:1], [surface], motions
    )
