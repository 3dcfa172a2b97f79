"""Makes a glTF file for a skeleton that came without one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pygltflib
from scipy.spatial.transform import Rotation

from cosim.arrays import Floats, Ints
from cosim.body.pose import Pose
from cosim.body.skeleton import Skeleton
from cosim.formats.gltf_file import GltfFile

_INFLUENCES = 4


@dataclass(frozen=True)
class Surface:
    """A part of a skin, in the rest pose.

    Attributes:
        vertices: (V, 3) in the world [m].
        faces: (T, 3) their triangles.
        colour: Red, green and blue in sRGB, from 0 to 1.
        weights: (V, J) how far each vertex follows each joint.
    """

    vertices: Floats
    faces: Ints
    colour: Sequence[float]
    weights: Floats


def figure_file(skeleton: Skeleton, rest: Pose, surfaces: Sequence[Surface]) -> GltfFile:
    """Return a file whose first nodes are the joints, in a rest pose of one row."""
    file, count = GltfFile(), len(skeleton.names)
    document, world = file.document, rest.to_world(skeleton.parents)
    for joint, name in enumerate(skeleton.names):
        node = pygltflib.Node(name=name, translation=rest.translations[0, joint].tolist())
        node.rotation = np.roll(rest.rotations[0, joint], -1).tolist()
        node.children = np.flatnonzero(skeleton.parents == joint).tolist()
        document.nodes.append(node)
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :3, :3] = Rotation.from_quat(world.rotations[0], scalar_first=True).as_matrix()
    matrices[:, :3, 3] = world.positions[0]
    binds = file.add_numbers(np.asarray(np.linalg.inv(matrices).mT.reshape(count, 16), float))
    document.skins = [pygltflib.Skin(joints=list(range(count)), inverseBindMatrices=binds)]
    document.scene, document.scenes = 0, [pygltflib.Scene(nodes=[0])]
    if surfaces:
        document.meshes = [pygltflib.Mesh(primitives=[_primitive(file, own) for own in surfaces])]
        document.nodes.append(pygltflib.Node(name="mannequin", mesh=0, skin=0))
        document.scenes[0].nodes.append(count)
    return file


def _primitive(file: GltfFile, surface: Surface) -> pygltflib.Primitive:
    vertices, faces = surface.vertices, surface.faces
    normals, corners = np.zeros_like(vertices), vertices[faces]
    facing = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    np.add.at(normals, faces, facing[:, None])
    normals[np.linalg.norm(normals, axis=1) < 1e-15] = (0.0, 1.0, 0.0)
    every = np.pad(surface.weights, ((0, 0), (0, _INFLUENCES)))
    joints = np.argsort(-every, axis=1)[:, :_INFLUENCES]
    weights = np.take_along_axis(every, joints, axis=1)
    weights *= weights > 1e-4
    attributes = pygltflib.Attributes(
        POSITION=file.add_numbers(vertices),
        NORMAL=file.add_numbers(normals / np.linalg.norm(normals, axis=1, keepdims=True)),
        JOINTS_0=file.add_numbers(joints * (weights > 0), "<u2"),
        WEIGHTS_0=file.add_numbers(weights / weights.sum(axis=1, keepdims=True)),
    )
    paint = pygltflib.PbrMetallicRoughness(
        baseColorFactor=[*np.power(surface.colour, 2.2).tolist(), 1.0], metallicFactor=0.0
    )
    material = pygltflib.Material(pbrMetallicRoughness=paint)
    if material not in file.document.materials:
        file.document.materials.append(material)
    return pygltflib.Primitive(
        attributes=attributes,
        indices=file.add_numbers(faces.reshape(-1, 1), "<u4"),
        material=file.document.materials.index(material),
    )
