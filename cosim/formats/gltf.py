"""Reads a glTF character as a skeleton with a motion, and writes animations back.

The skeleton's zero pose is the file's rest pose, with the scales and rotations of all ancestor
nodes baked in. So its joint axes are the world's, as in any BVH file.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.pose import Pose
from cosim.body.skeleton import Skeleton
from cosim.errors import InputError
from cosim.formats import gltf_motion
from cosim.formats.bvh import Bvh
from cosim.formats.figures import GLTF, Figure, Limit, Motions, Surface
from cosim.formats.gltf_edits import edited
from cosim.formats.gltf_figure import add_figures
from cosim.formats.gltf_file import GltfFile, blaming
from cosim.formats.gltf_morphs import Morphs, morphed, shapes_of
from cosim.formats.gltf_nodes import Nodes, parts_of
from cosim.formats.gltf_skeleton import Joints, find_joints, vrm_roles
from cosim.formats.gltf_surfaces import read_surfaces
from cosim.formats.keyframes import MAX_JOINT_FRAMES, Curve, chosen, distinct


@dataclass(frozen=True, eq=False)
class Gltf:
    """The glTF file that a skeleton was read from.

    Attributes:
        file: The file.
        tree: Its nodes.
        joints: Those of the skeleton.
        animation: The animation that was read, if any.
        unit: The length of the format's unit [m].
    """

    file: GltfFile
    tree: Nodes
    joints: Joints
    animation: str | None
    unit: float = 1.0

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

    @property
    def names(self) -> list[str]:
        """A unique name for each joint."""
        return distinct([*map(self.tree.name, self.joints.nodes)])

    @property
    def roles(self) -> dict[str, str]:
        """The joints' names by role, if the file states them."""
        names = dict(zip(self.joints.nodes, self.names, strict=True))
        return {role: names[k] for role, k in vrm_roles(self.file.document).items() if k in names}

    @property
    def shapes(self) -> list[str]:
        """The names of its face's expressions and morph targets."""
        with blaming(self.file.path):
            return [*shapes_of(self.file.document)]

    def surfaces(self, skeleton: Skeleton) -> list[Surface]:
        """Return the meshes bound to the skeleton, in its zero pose."""
        with blaming(self.file.path):
            return read_surfaces(self.file, self._driven, lambda k: self.tree.matrix(k, {}, 1)[0])

    def holds(self, path: Path) -> bool:
        """Return whether the file can be written back to a path with this extension."""
        return path.suffix.lower() in GLTF

    def write(
        self,
        path: Path,
        motions: Motions,
        beside: Sequence[Figure] = (),
        faces: Mapping[str, Morphs] | None = None,
    ) -> None:
        """Write the file with more animations, and more figures in its own unit and axes.

        Each new animation is the one that was read, but for where its motion differs, and
        for the morph targets that `faces` moves in it.
        """
        file = self.file.copy()
        with blaming(file.path):
            others = add_figures(file, beside)
            for name, (bvh, extras) in motions.items():
                curves = self._curves(bvh) if len(bvh.values) else {}
                for node in (file.document.nodes[index] for index, _ in curves):
                    if node.matrix:  # glTF forbids a matrix on an animated node
                        parts = (part.tolist() for part in parts_of(node))
                        node.matrix, (node.translation, node.rotation, node.scale) = None, parts
                curves |= gltf_motion.baked(others.get(name, {}), bvh.fps)
                if faces and name in faces:
                    curves |= morphed(file, faces[name], self._index)
                gltf_motion.add_animation(file, name, curves, extras, self._index)
        file.write(path)

    def world(self, nodes: Sequence[int], times: Floats | None) -> tuple[Floats, Floats]:
        """Return (F, N, 7) world transforms and (F, N, 3) scales; at rest without times."""
        if times is None or self._index is None:
            return self.tree.world(nodes, {}, 1)
        tracks = {key: own.at(times) for key, own in self._channels.items()}
        return self.tree.world(nodes, tracks, len(times))

    def moves(self, bvh: Bvh) -> Floats:
        """Return (F, J, 7) the joints' nodes in the world, for a motion of the skeleton."""
        world = bvh.poses().to_world(bvh.skeleton.parents).data.copy()
        world[..., :4] = rot.multiply(
            world[..., :4], self.world(self.joints.nodes, None)[0][..., :4]
        )
        return world

    @property
    def _index(self) -> int | None:
        return None if self.animation is None else self.animations.index(self.animation)

    @cached_property
    def _driven(self) -> Mapping[int, int]:
        """The joint that moves each node."""
        return {node: k for k, node in enumerate(self.joints.nodes)} | self.joints.twins

    @cached_property
    def _channels(self) -> Mapping[tuple[int, str], Curve]:
        """The curves of the animation that was read, by node and path."""
        return {} if self._index is None else gltf_motion.curves_of(self.file, self._index)

    @cached_property
    def _fps(self) -> float | None:
        """The frame rate of the animation that was read."""
        return None if self._index is None else gltf_motion.timing(self.file, self._index)[1]

    def _curves(self, bvh: Bvh) -> dict[tuple[int, str], Curve]:
        """Return the channels that a motion of the skeleton changes."""
        size = np.linalg.norm(bvh.skeleton.offsets[1:], axis=1).max(initial=0.0)
        given, rate = self._channels, self._fps
        whole, found = rate is None or abs(bvh.fps / rate - 1) > 1e-3, {}
        for node, (change, scale) in self._changes(bvh).items():
            place, turn, _ = parts_of(self.file.document.nodes[node])
            for path, rest, values in (
                ("rotation", turn, np.roll(change[:, :4], -1, axis=1)),
                ("translation", place, change[:, 4:]),
            ):
                own = given.get((node, path), Curve(np.zeros(1), rest[None, None], "LINEAR"))
                if curve := edited(own, values, bvh.fps, size / scale, whole):
                    found[node, path] = curve
        return found

    def _changes(self, bvh: Bvh) -> dict[int, tuple[Floats, float]]:
        """Return each driven node's (F, 7) local change, and the scale of its parent."""
        nodes, count = self.tree.with_ancestors(self._driven), len(bvh.values)
        world, scales = self.world(nodes, np.arange(count) / bvh.fps)
        before = {None: tf.IDENTITY} | dict(zip(nodes, world.swapaxes(0, 1), strict=True))
        sizes = {None: np.ones(3)} | dict(zip(nodes, scales.swapaxes(0, 1), strict=True))
        moves, after, found = self.moves(bvh), dict[int | None, Floats]({None: tf.IDENTITY}), {}
        for node in nodes:
            parent = self.tree.parents.get(node)
            local = tf.relative(before[parent], before[node])
            if (joint := self._driven.get(node)) is None:
                after[node] = tf.compose(after[parent], local)
                continue
            # A twin keeps its own offset from the joint that it follows.
            offset = tf.relative(before[self.joints.nodes[joint]], before[node])
            after[node] = tf.compose(moves[:, joint], offset)
            new = tf.relative(after[parent], after[node])
            turn = rot.multiply(rot.inverse(local[:, :4]), new[:, :4])
            shift = (new[:, 4:] - local[:, 4:]) / sizes[parent]
            found[node] = tf.of(turn, shift), float(sizes[parent].mean())
        return found


def read_gltf(path: Path, animation: str | None, needed: bool = True) -> tuple[Gltf, Bvh]:
    """Read a file's skeleton and one animation. If `needed`, one of several must be named."""
    return skeleton_in(GltfFile(path), animation, needed)


def skeleton_in(file: GltfFile, animation: str | None, needed: bool) -> tuple[Gltf, Bvh]:
    """Return what `read_gltf` does, for a file that is already in memory."""
    with blaming(file.path):
        nodes, parents, _ = joints = find_joints(file.document, tree := Nodes(file.document))
        index = chosen(listed := gltf_motion.names_of(file), animation, needed)
        source = Gltf(file, tree, joints, None if index is None else listed[index])
        rest = source.world(nodes, None)[0][0]
        offsets = rest[:, 4:] - np.vstack([rest[:, 4:], np.zeros(3)])[parents]
        bvh = Bvh.blank(Skeleton(tuple(source.names), np.array(parents), offsets, 0 * offsets))
        if index is None:
            return source, replace(bvh, frame_time=1 / 30).filled(bvh.skeleton.zero_pose()[:0])
        duration, fps = gltf_motion.timing(file, index)
        if (count := round(duration * fps) + 1) * len(nodes) > MAX_JOINT_FRAMES:
            raise InputError(f"{count:,} frames; the limit is {MAX_JOINT_FRAMES // len(nodes):,}")
        world = tree.world(nodes, gltf_motion.sample(file, index, np.arange(count) / fps), count)[0]
        world[..., :4] = rot.multiply(world[..., :4], rot.inverse(rest[:, :4]))
        above = np.concatenate([world, np.tile(tf.IDENTITY, (count, 1, 1))], axis=1)[:, parents]
        return source, replace(bvh, frame_time=1 / fps).filled(Pose(tf.relative(above, world)))
