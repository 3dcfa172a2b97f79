"""Retargeting, collision queries, path planning and masks."""

import fcl
import numpy as np
import pytest
from helpers import data
from ik.posing import (
    ENDS,
    SIDES,
    apart,
    at,
    degrees,
    facing,
    goals_of,
    many,
    random_postures,
    t_posed,
    through,
)

import cosim
from cosim import SEGMENTS, Box, Scene, SceneObject, plan_path
from cosim.body import rotations as rot
from cosim.ik.grounding import soles
from cosim.scene.collision import BONES, MEETS, SUNK

PAIRS = pytest.mark.parametrize(
    ("source", "target"),
    [(t_posed, cosim.hanim), (cosim.hanim, t_posed)],
    ids=["to_hanim", "from_hanim"],
)


def bone(rig, pose, upper, lower):
    return rot.unit(at(rig, pose, lower) - at(rig, pose, upper))


@PAIRS
def test_a_stance_is_retargeted_to_the_other_stance(source, target):
    source, target = source(), target()
    made = cosim.retarget(source, source.stance, target)
    assert degrees(made.rotations, target.stance.rotations).max() < 0.01
    assert np.abs(soles(target, target.to_world(made))[..., 1].min()) < 1e-3


@PAIRS
def test_retargeted_bones_point_the_same_way_despite_the_rest_pose(source, target):
    source, target = source(), target()
    pose = random_postures(many(source, 100))
    made = cosim.retarget(source, pose, target)
    np.testing.assert_array_equal(
        made.translations[:, 1:], many(target, 100).stance.translations[:, 1:]
    )
    for side in SIDES:
        for upper, lower, most in (
            ("shoulder", "elbow", 1),
            ("elbow", "wrist", 1),
            ("hip", "ankle", 5),
        ):
            roles = f"{side}_{upper}", f"{side}_{lower}"
            assert apart(bone(source, pose, *roles), bone(target, made, *roles)).max() < np.radians(
                most
            )
    for role in (*ENDS, "head"):
        assert degrees(facing(source, pose, role), facing(target, made, role)).max() < 1


@PAIRS
def test_feet_that_stand_stay_still_on_other_proportions(source, target):
    rig, target = many(source(), 60), target().scaled(1.3)
    sway = at(rig, rig.stance, "pelvis") + through(60, (0.1, -0.05, 0), (-0.1, -0.4, -0.15))
    goals = [cosim.Constraint("pelvis", sway), *goals_of(rig, rig.stance, ENDS[2:])]
    made = cosim.retarget(rig, cosim.solve_ik(rig, rig.stance, goals)[0], target)
    points = soles(target, target.to_world(made))
    assert np.ptp(points, axis=0).max() < 1e-3
    assert np.abs(points[..., 1].min()) < 1e-3
    assert np.ptp(at(target, made, "pelvis")[:, 1]) > 0.2


def test_retargeting_to_a_smaller_self_only_scales(body):
    pose, small = random_postures(many(body, 20)), body.scaled(0.5 * body.stature)
    made = cosim.retarget(body, pose, small)
    assert apart(2 * small.to_world(made).positions, body.to_world(pose).positions).max() < 1e-5


def test_a_captured_walk_keeps_its_steps_on_the_built_in_body(rig):
    clip = cosim.Character.read(data("cmu/*/07_01.bvh")[0]).clip()
    made = cosim.retarget(clip.rig, clip.frames, rig)
    for role in ENDS[2:]:
        theirs, ours = (
            apart(p[1:], p[:-1]) * clip.fps
            for p in (at(clip.rig, clip.frames, role), at(rig, made, role))
        )
        assert ours[theirs < 0.2].max() < 0.3
        assert np.corrcoef(theirs, ours)[0, 1] > 0.99


def test_a_pose_of_another_body_is_refused(rig):
    with pytest.raises(cosim.InputError, match="not of the source"):
        cosim.retarget(t_posed(), rig.stance, rig)
    with pytest.raises(cosim.InputError, match="not of these bodies"):
        cosim.self_clearances(t_posed(), rig.to_world(rig.stance))


def fcl_capsule(rig, world, row, index, skip=0.0):
    segment = rig.segments[row, index]
    start, end = (world.locate(segment["joint"], segment[key])[row] for key in ("start", "end"))
    start = start + skip * (end - start)
    place = fcl.Transform(rot.arc(rot.FORWARD, end - start), (start + end) / 2)
    return fcl.CollisionObject(fcl.Capsule(segment["radius"], apart(start, end)), place)


def assert_agrees_with_fcl(ours, theirs):
    """FCL gives no depths, only that two shapes meet."""
    clear = theirs > 0
    assert 0 < clear.mean() < 1
    np.testing.assert_allclose(ours[clear], theirs[clear], atol=2e-3)
    assert ours[~clear].max() < 2e-3


def test_clearances_agree_with_fcl(body):
    rig, turn = many(body, 12).scaled(np.linspace(1.5, 2, 12)), rot.unit([3.0, 1, 2, 0])
    things = {
        "box": (Box(0.3, 0.5, 0.2), (0.2, 1, 0.3)),
        "ball": (cosim.Sphere(0.2), (-0.3, 0.5, 0)),
    }
    scene = Scene({k: SceneObject(shape, p, tuple(turn)) for k, (shape, p) in things.items()})
    peers = [
        fcl.CollisionObject(peer, fcl.Transform(turn, p))
        for peer, (_, p) in zip(
            (fcl.Box(0.3, 0.5, 0.2), fcl.Sphere(0.2)), things.values(), strict=True
        )
    ]
    world = rig.to_world(random_postures(rig))
    ours = cosim.clearances(rig, world, scene)
    theirs = [
        fcl.distance(fcl_capsule(rig, world, row, k), peers[index])
        for row, k, index in np.ndindex(ours.shape)
    ]
    assert_agrees_with_fcl(ours.ravel(), np.array(theirs))


def test_self_clearances_agree_with_fcl(body):
    rig = many(body, 20)
    hand = cosim.Constraint("left_wrist", through(20, (0.4, 1.3, 0.3), (0, 1.25, 0)))
    world = rig.to_world(cosim.solve_ik(rig, rig.stance, [hand])[0])
    ours = cosim.self_clearances(rig, world)
    theirs = [
        min(
            fcl.distance(
                fcl_capsule(rig, world, row, own, SUNK * (k == 0)),
                fcl_capsule(rig, world, row, other),
            )
            for k, own in enumerate(BONES[limb])
            for other in np.flatnonzero(MEETS[limb])
        )
        for row, limb in np.ndindex(ours.shape)
    ]
    assert_agrees_with_fcl(ours.ravel(), np.array(theirs))


def test_each_row_is_measured_in_its_own_world(rig):
    scene = Scene({"wall": SceneObject(Box(4, 4, 0.2), (0, 1, 1))}, worlds=2)
    scene["wall"]["transform"][1, 6] += 0.5
    world = rig.to_world(many(rig, 2).stance)
    gaps = cosim.clearances(rig, world, scene, [1, 0])[:, SEGMENTS.index("head"), 0]
    assert gaps[0] - gaps[1] == pytest.approx(0.5)
    for worlds in (2, [0, 1, 0]):
        with pytest.raises(cosim.InputError, match="world"):
            cosim.clearances(rig, world, scene, worlds)


def length(path):
    return apart(path[1:], path[:-1]).sum()


def least_gap(scene, path):
    raised = path + np.array([0, 0.5, 0])
    return min(scene.distance(name, raised[:-1], raised[1:]).min() for name in scene.objects)


def pen(gate):
    """Return walls around the origin, with a gate of some width toward +Z."""
    walls = [(Box(0.1, 1, 4), (x, 0.5, 0)) for x in (-2, 2)] + [(Box(4, 1, 0.1), (0, 0.5, -2))]
    walls += [(Box(2, 1, 0.1), (x * (1 + gate / 2), 0.5, 2)) for x in (-1, 1)]
    return Scene({str(k): SceneObject(*wall) for k, wall in enumerate(walls)})


def test_a_free_way_is_straight():
    np.testing.assert_allclose(plan_path(Scene(), (0, 0, 0), (3, 0, 4)), [(0, 0, 0), (3, 0, 4)])
    np.testing.assert_allclose(plan_path(Scene(), (1, 0, 1), (1, 0, 1)), [(1, 0, 1)])


def test_the_way_around_a_column_is_as_short_as_the_tangents_and_their_arc():
    scene = Scene({"column": SceneObject(cosim.Cylinder(0.7, 2), (0, 1, 0))})
    path = plan_path(scene, (0, 0, -2), (0, 0, 2))
    assert 1 <= length(path) / (2 * np.sqrt(3) + np.pi / 3) < 1.02
    assert least_gap(scene, path) >= 0.3 - 1e-6


@pytest.mark.parametrize("seed", range(8))
def test_a_path_keeps_its_distance_from_scattered_objects(seed):
    random, objects = np.random.default_rng(seed), {}
    for k in range(12):
        a, b = random.uniform(0.2, 0.6, 2)
        shape = (Box(2 * a, 1, b), cosim.Capsule(a / 2, b), cosim.Cylinder(a, b))[k % 3]
        x, z = random.uniform(-3, 3, 2)
        objects[str(k)] = SceneObject(shape, (x, 0.5, z), tuple(rot.unit(random.normal(size=4))))
    path = plan_path(Scene(objects), (-5, 0, -4), (5, 0, 4))
    np.testing.assert_allclose(path[[0, -1]], [(-5, 0, -4), (5, 0, 4)])
    assert least_gap(Scene(objects), path) >= 0.3 - 1e-3


def test_a_gate_is_passed_only_if_it_is_wide_enough():
    path = plan_path(pen(0.7), (0, 0, -5), (0, 0, 0))
    assert path[:, 2].max() > 2
    assert least_gap(pen(0.7), path) >= 0.3 - 1e-3
    assert plan_path(pen(0.5), (0, 0, -5), (0, 0, 0)) is None
    assert plan_path(pen(0.5), (0, 0, 0), (0, 0, -5)) is None


def test_a_start_inside_an_object_leaves_by_the_nearest_side():
    scene = Scene({"bench": SceneObject(Box(2, 1, 1), (0, 0.5, 0))})
    path = plan_path(scene, (0, 0, -0.3), (0, 0, 3))
    np.testing.assert_allclose(path[:2], [(0, 0, -0.3), (0, 0, -0.8)], atol=0.01)
    assert least_gap(scene, path[1:]) >= 0.3 - 1e-3


def test_a_start_beside_a_wall_does_not_pass_through_it():
    assert plan_path(pen(0.5), (0, 0, -1.8), (0, 0, -5)) is None


def test_a_start_in_a_narrow_gap_leaves_along_it():
    scene = Scene({str(x): SceneObject(Box(0.05, 1, 3), (x, 0.5, 0)) for x in (-0.2, 0.2)})
    path = plan_path(scene, (0, 0, 0.2), (3, 0, 0))
    assert path[1, 2] > 1.5
    assert least_gap(scene, path) > 0


def test_a_goal_in_an_object_is_approached():
    scene = Scene({"bench": SceneObject(Box(2, 1, 1), (0, 0.5, 0))})
    np.testing.assert_allclose(
        plan_path(scene, (0, 0, -3), (0, 0.9, -0.2))[-1], (0, 0, -0.8), atol=0.01
    )


def test_an_object_that_is_walled_off_has_no_path():
    scene = Scene(pen(0.5).objects | {"stool": SceneObject(Box(0.4, 1, 0.4), (0, 0.5, 0))})
    assert plan_path(scene, (0, 0, -5), (0, 0, 0)) is None


@pytest.mark.parametrize(("height", "corners"), [(0.02, 2), (2.2, 2), (1.5, 3)])
def test_low_things_are_walked_over_and_high_ones_under(height, corners):
    scene = Scene({"board": SceneObject(Box(2, 0.04, 1), (0, height, 0))})
    assert min(len(plan_path(scene, (0, 0, -3), (0, 0, 3))), 3) == corners


@pytest.mark.parametrize(
    "options", [{"goal": (0, np.nan, 0)}, {"goal": (0, 1)}, {"radius": 0}, {"world": 1}]
)
def test_a_path_that_makes_no_sense_is_refused(options):
    with pytest.raises(cosim.InputError, match="a path needs"):
        plan_path(Scene(), (0, 0, 0), **{"goal": (1, 0, 0)} | options)


def test_the_halves_make_the_body_and_the_limbs_do_not_overlap(body):
    lower, upper = cosim.mask(body, "lower_body"), cosim.mask(body, "upper_body")
    np.testing.assert_array_equal(lower + upper, cosim.mask(body, "body"))
    assert lower[0] == lower[body.joint("pelvis")] == upper[body.joint("head")] == 1
    for kind, half, parts in (
        ("arm", upper, ("clavicle", "wrist")),
        ("leg", lower, ("hip", "toe")),
    ):
        limbs = [cosim.mask(body, f"{side}_{kind}") for side in SIDES]
        assert (sum(limbs) <= half).all()
        assert all(limbs[0][body.joint(f"left_{part}")] for part in parts)


def test_a_masked_blend_takes_only_that_part(body):
    other, weights = random_postures(body), cosim.mask(body, "left_elbow", "right_leg")
    roles = ("left_elbow", "left_wrist", "right_hip", "right_knee", "right_ankle")
    blended = body.stance.blend(other, weights)
    changed = (blended.data != body.stance.data).any(axis=2)[0]
    assert set(np.flatnonzero(changed)) == set(map(body.joint, roles))
    np.testing.assert_array_equal(blended.data[:, changed], other.data[:, changed])
    half = body.stance.blend(other, 0.5 * weights)
    np.testing.assert_allclose(
        *(k * degrees(p.rotations, body.stance.rotations) for k, p in ((2, half), (1, blended))),
        atol=1e-9,
    )


def test_an_unknown_part_is_refused_with_a_suggestion(rig):
    with pytest.raises(cosim.InputError, match="left_arm"):
        cosim.mask(rig, "left_arms")
