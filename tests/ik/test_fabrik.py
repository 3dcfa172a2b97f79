"""FABRIK on chains of joints."""

import numpy as np
import pytest
from ik.posing import apart, at, degrees, largest_turn, many, random_postures, t_posed, through

import cosim
from cosim.body import rotations as rot

ARM = ("left_shoulder", "left_elbow", "left_wrist")


def flexion(rig, pose, roles=ARM):
    root, middle, end = (at(rig, pose, role) for role in roles)
    return np.degrees(
        np.arccos(np.vecdot(rot.unit(middle - root), rot.unit(end - middle)).clip(-1, 1))
    )


def around(rig, role, radius, seed=0):
    ways = rot.unit(np.random.default_rng(seed).normal(size=(len(rig), 3)))
    return at(rig, rig.stance, role) + np.reshape(radius, (-1, 1)) * ways


@pytest.mark.slow
@pytest.mark.parametrize("limits", [True, False])
def test_two_unit_bones_bend_as_the_closed_form_says(limits):
    rig, distances = many(cosim.hanim(), 60), np.linspace(0.6, 1.98, 60)
    pose = rig.stance.copy()
    for joint in map(rig.joint, ARM[1:]):
        pose.translations[:, joint] = rot.unit(pose.translations[:, joint])
    target = around(rig, ARM[0], distances)
    assert cosim.Chain(rig, ARM[0], ARM[2], limits).solve(pose, target).all()
    assert apart(at(rig, pose, ARM[2]), target).max() < 1e-3
    np.testing.assert_allclose(
        flexion(rig, pose), np.degrees(2 * np.arccos(distances / 2)), atol=0.05
    )


@pytest.mark.parametrize("limits", [True, False])
def test_a_straight_chain_bends_for_a_target_on_its_own_line(limits):
    rig = t_posed()
    pose = rig.skeleton.zero_pose()
    target = at(rig, pose, ARM[2]) - (0.15, 0, 0)
    assert cosim.Chain(rig, ARM[0], ARM[2], limits).solve(pose, target)[0]


@pytest.mark.parametrize("limits", [True, False])
def test_a_target_out_of_reach_is_pointed_at(body, limits):
    rig = many(body, 30)
    pose, target = rig.stance.copy(), around(rig, ARM[0], 2.0)
    assert not cosim.Chain(rig, ARM[0], ARM[2], limits).solve(pose, target).any()
    root = at(rig, pose, ARM[0])
    assert apart(rot.unit(at(rig, pose, ARM[2]) - root), rot.unit(target - root)).max() < 0.01


def test_limits_hold_for_any_target(rig):
    rig, axis = many(rig, 300), np.array([-1.0, 0, 0])
    limits = {ARM[0]: cosim.Ball(0.7), ARM[1]: cosim.Hinge(tuple(axis), 0.1, 1.2)}
    pose = rig.stance.copy()
    reached = cosim.Chain(rig, ARM[0], ARM[2], limits).solve(
        pose, around(rig, ARM[2], np.linspace(0, 0.8, 300))
    )
    turns = rot.multiply(rot.inverse(rig.stance.rotations), pose.rotations)
    shoulder, elbow = (turns[:, rig.joint(role)] for role in ARM[:2])
    assert rot.angle_between(shoulder, rot.IDENTITY).max() == pytest.approx(0.7)
    angles = 2 * np.arctan2(elbow[:, 1:] @ axis, elbow[:, 0])
    assert angles.min() > -1e-9
    assert angles.max() == pytest.approx(1.2)
    assert np.abs(elbow[:, 2:]).max() < 1e-9
    assert 0 < reached.mean() < 1


def test_a_knee_never_bends_backward_or_past_its_range(body):
    rig, leg = many(body, 300), ("left_hip", "left_knee", "left_ankle")
    pose = rig.stance.copy()
    cosim.Chain(rig, leg[0], leg[2]).solve(pose, around(rig, leg[0], np.linspace(0.05, 1.2, 300)))
    hip, knee, ankle = (at(rig, pose, role) for role in leg)
    joint, frame = rig.frame(leg[0])
    hinge = rot.rotate(rot.multiply(rig.to_world(pose).rotations[:, joint], frame), rot.LEFT)
    assert np.vecdot(np.cross(knee - hip, ankle - knee), hinge).min() > -1e-6
    assert flexion(rig, pose, leg).max() == pytest.approx(135, abs=0.5)


def test_a_long_chain_reaches_what_a_posture_reaches(body):
    rig = many(body, 100)
    wanted, pose = random_postures(rig), rig.stance.copy()
    wanted.data[:, 0] = pose.data[:, 0]
    spine = rig.skeleton.names[rig.skeleton.lineage(rig.joint("chest"))[1]]
    chain = cosim.Chain(rig, spine, "left_wrist")
    assert chain.solve(pose, at(rig, wanted, "left_wrist")).all()
    np.testing.assert_array_equal(
        np.delete(pose.data, chain.joints, 1), np.delete(rig.stance.data, chain.joints, 1)
    )


@pytest.mark.parametrize("limits", [True, False])
@pytest.mark.parametrize("neck", [0.0, 0.13])
def test_a_bone_of_no_length_is_passed_over(neck, limits):
    rig = t_posed(neck)
    pose = rig.stance.copy()
    target = at(rig, pose, "head") + np.array([0.05, -0.03, 0.1])
    assert cosim.Chain(rig, "Spine", "head", limits).solve(pose, target)[0]
    assert degrees(pose.rotations, rig.stance.rotations).max() < 35.01


def test_a_chain_follows_a_moving_target_without_jumps(body):
    chain, pose, frames = cosim.Chain(body, "left_clavicle", "left_wrist"), body.stance.copy(), []
    start = at(body, pose, "left_wrist")[0]
    for target in start + through(
        300, (0, 0.05, 0.05), (0, 0.3, 0.35), (-0.3, 0.5, 0.3), (0, 0.85, 0.1)
    ):
        assert chain.solve(pose, target)[0]
        frames.append(pose.data[0].copy())
    assert largest_turn(cosim.Pose(np.array(frames))) < 3


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda rig: cosim.Chain(rig, "left_wrist", "left_elbow"), "does not hang below"),
        (lambda rig: cosim.Chain(rig, *ARM[::2], {"head": cosim.Ball(1)}), "not turned by"),
        (lambda rig: cosim.Chain(rig, *ARM[::2]).solve(rig.stance.copy(), (0, np.nan, 0)), "NaN"),
        (lambda rig: cosim.Chain(rig, *ARM[::2]).solve(rig.stance.copy(), (0, 1)), "shape"),
        (lambda rig: cosim.Ball(-1), "Ball.angle"),
        (lambda rig: cosim.Hinge((0, 0, 0), 0, 1), "axis"),
        (lambda rig: cosim.Hinge((1, 0, 0), 1, 0), "low"),
    ],
)
def test_a_chain_that_makes_no_sense_is_refused(rig, make, message):
    with pytest.raises(cosim.InputError, match=message):
        make(rig)
