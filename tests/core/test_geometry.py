"""Kinematics and distances, each against an independent calculation."""

import fcl
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.transform import Rotation

import cosim
from cosim import wire
from cosim.body import rotations as rot


def test_forward_kinematics_agrees_with_matrices(rig):
    turns = Rotation.random(len(rig.skeleton.names), rng=1)
    pose = cosim.Pose.of(turns.as_quat(scalar_first=True)[None], rig.stance.translations)
    frames = []
    for turn, offset, parent in zip(turns, pose.translations[0], rig.skeleton.parents, strict=True):
        local = np.block([[turn.as_matrix(), offset[:, None]], [np.zeros(3), 1]])
        frames.append(local if parent < 0 else frames[parent] @ local)
    np.testing.assert_allclose(
        rig.to_world(pose).positions[0], np.array(frames)[:, :3, 3], atol=1e-12
    )


def test_the_built_in_body_is_symmetric_and_as_tall_as_asked():
    rig = cosim.hanim(1.6)
    world = rig.to_world(rig.stance)
    for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle"):
        left, right = (world.positions[0, rig.joint(f"{s}_{part}")] for s in ("left", "right"))
        np.testing.assert_allclose(left * (-1, 1, 1), right, atol=1e-9)
        assert left[0] > 0
    head = rig.joint("head")
    assert world.locate(head, rig.tips[0, head])[0, 1] == pytest.approx(1.6, abs=0.01)


@pytest.mark.parametrize(
    ("shape", "peer"),
    [
        (cosim.Box(0.3, 0.5, 0.2), fcl.Box(0.3, 0.5, 0.2)),
        (cosim.Sphere(0.2), fcl.Sphere(0.2)),
        (cosim.Capsule(0.1, 0.4), fcl.Capsule(0.1, 0.4)),
        (cosim.Cylinder(0.2, 0.1), fcl.Cylinder(0.2, 0.1)),
    ],
)
def test_distances_agree_with_fcl(shape, peer):
    random = np.random.default_rng(0)
    turn, at = rot.unit(random.normal(size=4)), random.normal(size=3)
    scene = cosim.Scene({"it": cosim.SceneObject(shape, tuple(at), tuple(turn))})
    # FCL's axis is Z.
    upright = (
        turn if isinstance(shape, cosim.Box) else rot.multiply(turn, rot.about(rot.LEFT, np.pi / 2))
    )
    solid = fcl.CollisionObject(peer, fcl.Transform(upright, at))
    for _ in range(60):
        middle = at + 0.7 * rot.unit(random.normal(size=3))
        half = 0.2 * rot.unit(random.normal(size=3))
        bone = fcl.Transform(rot.arc(rot.FORWARD, half), middle)
        expected = fcl.distance(solid, fcl.CollisionObject(fcl.Capsule(0.01, 0.4), bone)) + 0.01
        assert scene.distance("it", middle - half, middle + half)[0] == pytest.approx(
            expected, abs=2e-3
        )


def test_a_point_inside_has_a_negative_distance():
    scene = cosim.Scene({"box": cosim.SceneObject(cosim.Box(2, 2, 2))})
    assert scene.distance("box", (0.7, 0, 0.2))[0] == pytest.approx(-0.3)


PLAIN = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.text() | st.binary()


@pytest.mark.slow
@given(st.recursive(PLAIN, lambda s: st.lists(s) | st.tuples(s, s) | st.dictionaries(st.text(), s)))
def test_plain_values_survive_the_wire(value):
    assert wire.unpack(wire.pack(value)) == value


@given(arrays(st.sampled_from(["f8", "i8", "?"]), st.tuples(st.integers(0, 3), st.integers(0, 3))))
def test_arrays_come_off_the_wire_equal_and_writable(array):
    back = wire.unpack(wire.pack(array))
    np.testing.assert_array_equal(back, array, strict=True)
    assert back.flags.writeable
