"""Writes an animated H-Anim humanoid in X3D's XML encoding."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from scipy.spatial.transform import Rotation

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.pose import Pose
from cosim.body.skeleton import Skeleton
from cosim.formats.gltf_figure import Surface


def write_x3d(
    path: Path,
    skeleton: Skeleton,
    rest: Pose,
    surfaces: Sequence[Surface],
    motions: Mapping[str, tuple[Pose, float, Mapping[str, Any]]],
) -> None:
    """Write a skeleton whose zero pose is `rest`. Each surface goes on the joint that moves it.

    Motions are poses, their frames a second and extras, by name. The first one plays in a loop.
    """
    root = Element("X3D", profile="Immersive", version="4.0")
    SubElement(SubElement(root, "head"), "component", name="HAnim", level="1")
    scene, world = SubElement(root, "Scene"), rest.to_world(skeleton.parents)
    humanoid = SubElement(scene, "HAnimHumanoid", name="humanoid", version="2.0")
    joints: list[Element] = []
    for index, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        fields = {"DEF": f"joint{index}", "name": name, "center": _text(world.positions[0, index])}
        fields["containerField"] = "children" if index else "skeleton"
        joints.append(SubElement(joints[parent] if index else humanoid, "HAnimJoint", fields))
    for index in range(len(joints)):
        SubElement(humanoid, "HAnimJoint", USE=f"joint{index}", containerField="joints")
    for index, surface in enumerate(surfaces):
        joint = joints[int(surface.weights.sum(axis=0).argmax())]
        _shape(SubElement(joint, "HAnimSegment", name=f"segment{index}"), surface)
    for number, (name, (poses, fps, extras)) in enumerate(motions.items()):
        if len(poses):
            # An X3D name has no spaces or punctuation, and does not begin with a digit.
            plain = "".join(letter if letter.isalnum() else "_" for letter in name)
            timer = SubElement(scene, "TimeSensor", DEF="_" * (not plain[:1].isalpha()) + plain)
            timer.set("cycleInterval", repr(max(len(poses) - 1, 0.1) / fps))
            timer.set("loop", "false" if number else "true")
            for key, value in extras.items():
                quoted = json.dumps(value).replace("\\", "\\\\").replace('"', '\\"')
                SubElement(
                    timer,
                    "MetadataString",
                    name=key,
                    value=f'"{quoted}"',
                    containerField="metadata",
                )
            _animate(scene, timer.attrib["DEF"], _from_rest(skeleton, rest, poses))
    ElementTree.indent(root, " ")
    ElementTree.ElementTree(root).write(path, encoding="UTF-8", xml_declaration=True)


def _from_rest(skeleton: Skeleton, rest: Pose, poses: Pose) -> Floats:
    """Return (F, J, 7) the rotation and translation of each joint as H-Anim has them."""
    still, world = (own.to_world(skeleton.parents).data.copy() for own in (rest, poses))
    world[..., :4] = rot.multiply(world[..., :4], rot.inverse(still[..., :4]))
    local, above = world.copy(), skeleton.parents[1:]
    local[:, 1:] = tf.relative(world[:, above], world[:, 1:])
    local[..., 4:] -= still[..., 4:]
    local[:, 1:, 4:] += still[:, above, 4:]
    return local


def _animate(scene: Element, timer: str, local: Floats) -> None:
    keys = _text(np.linspace(0.0, 1.0, len(local)))
    for joint, track in enumerate(local.swapaxes(0, 1)):
        turns = Rotation.from_quat(track[:, :4], scalar_first=True).as_rotvec()
        angles = np.linalg.norm(turns, axis=1, keepdims=True)
        axes = np.where(angles > 1e-9, rot.unit(turns), rot.FORWARD)
        drives = [("Orientation", "rotation", np.hstack([axes, angles]))]
        drives += [("Position", "translation", track[:, 4:])] * bool(
            np.abs(track[:, 4:]).max() > 1e-6
        )
        for kind, field, values in drives:
            name = f"{timer}_{field}{joint}"
            SubElement(scene, f"{kind}Interpolator", DEF=name, key=keys, keyValue=_text(values))
            _route(scene, (timer, "fraction_changed"), (name, "set_fraction"))
            _route(scene, (name, "value_changed"), (f"joint{joint}", f"set_{field}"))


def _route(scene: Element, start: tuple[str, str], end: tuple[str, str]) -> None:
    SubElement(scene, "ROUTE", fromNode=start[0], fromField=start[1], toNode=end[0], toField=end[1])


def _shape(segment: Element, surface: Surface) -> None:
    shape = SubElement(segment, "Shape")
    colour = _text(np.array(surface.colour))
    SubElement(SubElement(shape, "Appearance"), "Material", diffuseColor=colour)
    faces = SubElement(shape, "IndexedTriangleSet", index=" ".join(map(str, surface.faces.ravel())))
    SubElement(faces, "Coordinate", point=_text(surface.vertices))


def _text(values: Floats) -> str:
    return " ".join(f"{value:.7g}" for value in np.round(values, 7).ravel().tolist())
