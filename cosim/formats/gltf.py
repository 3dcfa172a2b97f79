"""Reads a glTF character as a skeleton with a motion, and writes animations back.

The skeleton's zero pose is the file's rest pose, with the scales and rotations of all ancestor
nodes baked in. So its joint axes are the world's, as in any BVH file.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.pose import Pose
from cosim.body.skeleton import Skeleton
from cosim.errors import InputError
from cosim.formats import gltf_motion
from cosim.formats.bvh import Bvh
from cosim.formats.figures import GLTF, Figure, Limit, Motions, Surface
from cosim.formats.gltf_figure import add_figures
from cosim.formats.gltf_file import GltfFile, blaming, item
from cosim.formats.gltf_surfaces import read_surfaces
from cosim.formats.keyframes import MAX_JOINT_FRAMES, MAX_JOINTS, chosen, distinct

_REST = {"translation": (0.0, 0.0, 0.0), "rotation": (0.0, 0.0, 0.0, 1.0), "scale": (1.0, 1.0, 1.0)}
_Tracks = Mapping[tuple[int, str], Floats]


@dataclass(frozen=True, eq=False)
class Gltf:
    """The glTF file that a skeleton was read from.

    Attributes:
        file: The file.
        above: The nodes from the scene's root down to the skeleton's parent.
        joints: The node of each joint.
        animation: The animation that was read, if any.
    """

    file: GltfFile
    above: list[int]
    joints: list[int]
    animation: str | None

    @property
    def animations(self) -> list[str]:
        """The names of all animations in the file."""
        return gltf_motion.names_of(self.file)

    @property
    def limits(self) -> dict[int, Limit]:
        """Always empty: glTF has no joint limits."""
        return {}

    @property
    def landmarks(self) -> dict[str, tuple[int, Floats]]:
        """Always empty: glTF has no landmarks."""
        return {}

    def surfaces(self, skeleton: Skeleton) -> list[Surface]:
        """Return the meshes bound to the skeleton, in its zero pose."""
        with blaming(self.file.path):
            return read_surfaces(self.file, self.joints, lambda node: self._matrix(node, {}, 1)[0])

    def holds(self, path: Path) -> bool:
        """Return whether the file can be written back to a path with this extension."""
        return path.suffix.lower() in GLTF

    def write(self, path: Path, motions: Motions, beside: Sequence[Figure] = ()) -> None:
        """Write the file with more animations, and more figures in its own unit and axes.

        In each new animation, nodes outside the skeleton move as in the one that was read.
        """
        file = self.file.copy()
        with blaming(file.path):
            others = add_figures(file, beside)
            for name, (bvh, extras) in motions.items():
                tracks = self._tracks(bvh) if len(bvh.values) else {}
                for node in (file.document.nodes[index] for index in tracks):
                    if node.matrix:  # glTF forbids a matrix on an animated node
                        parts = (part.tolist() for part in _parts(node))
                        node.matrix, (node.translation, node.rotation, node.scale) = None, parts
                tracks |= others.get(name, {})
                gltf_motion.add_animation(file, name, tracks, bvh.fps, extras, self._index)
        file.write(path)

    @property
    def _index(self) -> int | None:
        return None if self.animation is None else self.animations.index(self.animation)

    def _tracks(self, bvh: Bvh) -> dict[int, Floats]:
        """Return each node's (F, 7) local transforms for a motion of the skeleton."""
        skeleton, times = bvh.skeleton, np.arange(len(bvh.values)) / bvh.fps
        (given, scales), rest = self.world(skeleton, times), self.world(skeleton, None)[0]
        world = bvh.poses().to_world(skeleton.parents).data.copy()
        world[..., :4] = rot.multiply(world[..., :4], rest[:, :-1, :4])
        world = np.concatenate([world, given[:, -1:]], axis=1)
        local = tf.relative(world[:, skeleton.parents], world[:, :-1])
        local[..., 4:] /= scales[:, skeleton.parents]
        return dict(zip(self.joints, local.swapaxes(0, 1), strict=True))

    def world(self, skeleton: Skeleton, times: Floats | None) -> tuple[Floats, Floats]:
        """Return (F, J + 1, 7) world transforms and (F, J + 1, 3) scales; at rest without times.

        The last row is the skeleton's parent, so that a parent of -1 finds it.
        """
        tracks: _Tracks = {}
        if times is not None and (index := self._index) is not None:
            tracks = gltf_motion.sample(self.file, index, times)
        count = 1 if times is None else len(times)
        matrices = np.tile(np.eye(4), (count, len(self.joints) + 1, 1, 1))
        for node in self.above:
            matrices[:, -1] = matrices[:, -1] @ self._matrix(node, tracks, count)
        for joint, node in enumerate(self.joints):
            parent = matrices[:, skeleton.parents[joint]]
            matrices[:, joint] = parent @ self._matrix(node, tracks, count)
        axes = matrices[..., :3, :3]
        if not (np.linalg.det(axes) > 0).all():
            raise InputError(
                "a joint is mirrored or flattened by a scale; apply it and export again"
            )
        scales = np.linalg.norm(axes, axis=-2)
        turns = Rotation.from_matrix((axes / scales[..., None, :]).reshape(-1, 3, 3))
        quaternions = turns.as_quat(scalar_first=True).reshape(count, -1, 4)
        return tf.of(quaternions, matrices[..., :3, 3]), scales

    def _matrix(self, node: int, tracks: _Tracks, count: int) -> Floats:
        rest = zip(_REST, _parts(self.file.document.nodes[node]), strict=True)
        place, turn, scale = (tracks.get((node, path), own[None]) for path, own in rest)
        matrices = np.tile(np.eye(4), (count, 1, 1))
        matrices[:, :3, :3] = Rotation.from_quat(turn).as_matrix() * scale[:, None]
        matrices[:, :3, 3] = place
        return matrices


def read_gltf(path: Path, animation: str | None, needed: bool = True) -> tuple[Gltf, Bvh]:
    """Read a file's skeleton and one animation. If `needed`, one of several must be named."""
    file = GltfFile(path)
    with blaming(path):
        above, joints, parents = _skeleton_nodes(file.document)
        index = chosen(listed := gltf_motion.names_of(file), animation, needed)
        source = Gltf(file, above, joints, None if index is None else listed[index])
        names = [" ".join((file.document.nodes[k].name or f"node{k}").split()) for k in joints]
        none = np.zeros((len(joints), 3))
        skeleton = Skeleton(tuple(distinct(names)), np.array(parents), none, none)
        rest = source.world(skeleton, None)[0][0]
        offsets = rest[:-1, 4:] - np.vstack([rest[:-1, 4:], np.zeros(3)])[parents]
        bvh = Bvh.blank(replace(skeleton, offsets=offsets))
        if index is None:
            return source, replace(bvh, frame_time=1 / 30).filled(bvh.skeleton.zero_pose()[:0])
        duration, fps = gltf_motion.timing(file, index)
        if (count := round(duration * fps) + 1) * len(joints) > MAX_JOINT_FRAMES:
            raise InputError(f"{count:,} frames; the limit is {MAX_JOINT_FRAMES // len(joints):,}")
        world = source.world(skeleton, np.arange(count) / fps)[0]
        world[..., :4] = rot.multiply(world[..., :4], rot.inverse(rest[:, :4]))
        world[:, -1] = tf.of(rot.IDENTITY, np.zeros(3))
        poses = Pose(tf.relative(world[:, parents], world[:, :-1]))
        return source, replace(bvh, frame_time=1 / fps).filled(poses)


def _skeleton_nodes(document: Any) -> tuple[list[int], list[int], list[int]]:
    """Return the nodes above the skeleton, its nodes depth first, and their parents among them."""
    nodes = document.nodes
    parents: dict[int, int] = {}
    for index, node in enumerate(nodes):
        for child in node.children or ():
            item(nodes, child, "node")
            if parents.setdefault(child, index) != index:
                raise InputError(f"node {child} has two parents")
    wanted = {joint for skin in document.skins for joint in skin.joints}
    wanted = wanted or {k for k, node in enumerate(nodes) if node.mesh is None and k in parents}
    if not 0 < len(wanted) <= MAX_JOINTS:
        raise InputError(f"it has {len(wanted):,} joints; a skeleton has 1 to {MAX_JOINTS:,}")
    lines = []
    for joint in sorted(wanted):
        item(nodes, joint, "node")
        line = [joint]
        while line[-1] in parents:
            line.append(parents[line[-1]])
            if len(line) > MAX_JOINTS:
                raise InputError(f"node {joint} hangs below itself, or too deep")
        lines.append(line[::-1])
    top = Counter(line[0] for line in lines).most_common(1)[0][0]
    lines = [line for line in lines if line[0] == top]
    shared = sum(len(set(level)) == 1 for level in zip(*lines, strict=False))
    kept = {node for line in lines for node in line[shared - 1 :]}
    joints: list[int] = []
    own, stack = [], [(lines[0][shared - 1], -1)]
    while stack:
        node, parent = stack.pop()
        children = dict.fromkeys(nodes[node].children or ())
        stack += [(child, len(joints)) for child in reversed(children) if child in kept]
        joints.append(node)
        own.append(parent)
    return lines[0][: shared - 1], joints, own


def _parts(node: Any) -> Sequence[Floats]:
    """Return a node's translation, xyzw rotation and scale at rest."""
    if not node.matrix:
        return [np.array(getattr(node, path) or own, dtype=float) for path, own in _REST.items()]
    matrix = np.array(node.matrix, dtype=float).reshape(4, 4).T
    scale = np.linalg.norm(matrix[:3, :3], axis=0) * np.sign(np.linalg.det(matrix))
    return matrix[:3, 3], Rotation.from_matrix(matrix[:3, :3] / scale).as_quat(), scale
