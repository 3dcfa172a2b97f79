"""Foot grounding, keeping out, and solvers of one's own."""

import numpy as np
import pytest
from ik.posing import apart, at, bent, goals_of, largest_turn, many, optimised, play, through

import cosim
from cosim import Constraint, Instruction
from cosim.body import rotations as rot
from cosim.ik.grounding import soles
from cosim.scene.depenetration import FLESH
from cosim.scene.penetration import SKIN

IK = cosim.InverseKinematics()
ARM = [cosim.SEGMENTS.index(f"left_{part}") for part in ("upper_arm", "forearm", "hand")]


def lowest(rig, pose):
    return soles(rig, rig.to_world(pose))[..., 1].min(axis=2)


def in_trunk(rig, pose):
    return -cosim.self_clearances(rig, rig.to_world(pose))[:, 0]


def in_scene(rig, pose, scene):
    return -cosim.clearances(rig, rig.to_world(pose), scene)[:, ARM].min(axis=(1, 2))


@pytest.mark.parametrize("role", ["pelvis", "chest", "head"])
def test_feet_stay_on_the_floor_when_a_goal_lowers_the_body(body, role):
    rig = many(body, 100)
    goal = Constraint(role, at(rig, rig.stance, role) - through(100, (0, 0.01, 0), (0, 0.25, 0)))
    solved = optimised(rig, rig.stance, [goal])
    assert np.abs(lowest(rig, solved)).max() < 1e-3
    assert apart(at(rig, solved, role), goal.position).max() < 1e-3
    assert largest_turn(solved) < 5


def test_a_foot_that_is_asked_into_the_floor_stays_on_it(body):
    rig, floor = many(body, 41), 0.2
    wanted = rig.standing((0, floor - 0.03, 0.1))
    bent(rig, wanted, "left_ankle", through(41, (-25, 0, 0), (25, 0, 0)))
    start = rig.standing((0, floor - 0.05, 0))
    solved = optimised(
        rig, start, goals_of(rig, wanted, ["left_ankle"]), solvers=[IK, cosim.FootGrounding(floor)]
    )
    assert np.abs(lowest(rig, solved)[:, 0] - floor).max() < 1e-3
    np.testing.assert_array_equal(at(rig, solved, "right_ankle"), at(rig, start, "right_ankle"))


def test_posed_feet_are_grounded_only_on_request(body):
    sunk = body.standing((0, -0.04, 0))
    np.testing.assert_array_equal(optimised(body, sunk, []).data, sunk.data)
    solved = optimised(body, sunk, [], solvers=[cosim.FootGrounding(everywhere=True)])
    assert np.abs(lowest(body, solved)).max() < 1e-3


def test_a_hovering_foot_is_drawn_down_without_a_jump(body):
    rig, heights = many(body, 101), np.linspace(0, 0.1, 101)
    goal = Constraint(
        "left_ankle", at(rig, rig.stance, "left_ankle") + np.outer(heights, (0, 1, 0))
    )
    solved = optimised(
        rig, rig.standing((0, -0.05, 0)), [goal], solvers=[IK, cosim.FootGrounding(snap=0.05)]
    )
    after = lowest(rig, solved)[:, 0]
    assert after[10] < 0.2 * heights[10]
    np.testing.assert_allclose(after[50:], heights[50:], atol=1e-3)
    assert np.abs(np.diff(after)).max() < 0.002


@pytest.mark.parametrize("side", [1, -1], ids=["front", "back"])
def test_an_arm_goes_around_the_trunk_on_the_side_where_its_hand_is(body, side):
    rig, chest = many(body, 300), at(body, body.stance, "left_shoulder")[0] * (0, 1, 0)
    path = chest + through(
        300, (0.25, -0.35, 0.25), (0, -0.3, 0.16), (-0.05, -0.3, 0.06), (-0.15, -0.33, 0.06)
    ) * (1, 1, side)
    goals = [Constraint("left_wrist", path)]
    assert in_trunk(rig, optimised(rig, rig.stance, goals, solvers=[IK])).max() > 0.05
    solved = optimised(rig, rig.stance, goals)
    assert in_trunk(rig, solved).max() < FLESH + 0.005
    assert (side * at(rig, solved, "left_wrist")[:, 2] > 0.05).all()
    assert largest_turn(solved) < 5


@pytest.mark.parametrize("side", [1, -1], ids=["front", "back"])
def test_an_arm_across_the_trunk_leaves_its_reach_without_a_jump(body, side):
    rig, shoulder = many(body, 300), at(body, body.stance, "left_shoulder")
    path = shoulder + np.outer(np.linspace(0.4, 0.7, 300), rot.unit([-0.28, -0.38, 0.22 * side]))
    solved = optimised(rig, rig.stance, [Constraint("left_wrist", path)])
    assert in_trunk(rig, solved).max() == pytest.approx(FLESH, abs=0.005)
    assert largest_turn(solved) < 5


def test_an_elbow_swings_clear_of_a_box_and_the_hand_keeps_its_goal(body):
    shoulder = at(body, body.stance, "left_shoulder")[0]
    goals = [Constraint("left_wrist", shoulder + np.array([0.05, -0.1, 0.35]))]
    free = optimised(body, body.stance, goals)
    below = at(body, free, "left_elbow")[0] - (0, 0.11, 0)
    scene = cosim.Scene({"box": cosim.SceneObject(cosim.Box(0.2, 0.2, 0.3), tuple(below))})
    assert in_scene(body, free, scene) > 0.03
    solved = optimised(body, body.stance, goals, scene, [IK, cosim.Depenetration(ends=False)])
    assert in_scene(body, solved, scene) < SKIN + 1e-3
    assert apart(at(body, solved, "left_wrist"), goals[0].position) < 1e-3


def test_a_hand_stops_on_a_table_that_its_goal_is_in(body):
    rig, shoulder = many(body, 200), at(body, body.stance, "left_shoulder")[0]
    table = cosim.SceneObject(cosim.Box(1, 0.6, 0.6), tuple(shoulder + np.array([0, -0.6, 0.5])))
    scene = cosim.Scene({"table": table})
    goals = [Constraint("left_wrist", shoulder + through(200, (0, -0.15, 0.3), (0, -0.38, 0.3)))]
    solved = optimised(rig, rig.stance, goals, scene)
    assert in_scene(rig, solved, scene)[-1] > -0.005
    # The forearm's capsule has the elbow's thickness, and the arm narrows to the hand's.
    depths = -cosim.clearances(rig, rig.to_world(solved), scene)[..., 0].min(axis=0)
    depths[cosim.SEGMENTS.index("left_forearm")] += np.diff(rig.arm("left")["radii"][0])[1]
    assert depths.max() < SKIN + 0.002
    assert largest_turn(solved) < 5
    np.testing.assert_array_equal(solved.data[0], optimised(rig, rig.stance, goals).data[0])


def test_a_limb_without_a_goal_may_stay_in_an_object(rig):
    ball = cosim.SceneObject(cosim.Sphere(0.1), tuple(at(rig, rig.stance, "left_elbow")[0]))
    solved = optimised(
        rig,
        rig.stance,
        [Constraint("right_wrist", np.array([-0.2, 1.2, 0.3]))],
        cosim.Scene({"ball": ball}),
    )
    arm = cosim.mask(rig, "left_arm") > 0
    np.testing.assert_array_equal(solved.data[:, arm], rig.stance.data[:, arm])


def test_an_optimised_row_equals_it_alone(rig):
    rig = many(rig, 16).scaled(np.linspace(1.6, 1.9, 16))
    scene = cosim.Scene({"bench": cosim.SceneObject(cosim.Box(1, 1, 0.5), (0, 0.5, 0.5))})
    random = np.random.default_rng(0)
    goals = [
        Constraint(
            role,
            at(rig, rig.stance, role) + random.uniform(-size, size, (16, 3)),
            weight=random.choice([0, 0.1, 1], 16),
        )
        for role, size in (("pelvis", 0.1), ("left_wrist", 0.4), ("right_ankle", 0.3))
    ]
    together = optimised(rig, rig.stance, goals, scene)
    for row in np.arange(16)[:, None]:
        alone = optimised(rig[row], rig.stance[row], [g.select(row) for g in goals], scene)
        assert alone.data.tobytes() == together[row].data.tobytes()


def test_a_solver_of_ones_own_takes_the_place_of_the_built_in_ik(rig):
    seen = set()

    def whole_spine(context, pose, constraints):
        for own in constraints:
            seen.add((own.role, own.source))
            cosim.Chain(context.rig, "vl5", own.role).solve(pose, own.position)

    plan = [Instruction("take", cosim.Hold("left", (0.2, 1.2, 0.85)))]
    ours, theirs = play(rig, plan, 0.02), play(rig, plan, 0.02, solvers=[whole_spine])
    assert seen == {("left_wrist", "take")}
    assert (at(rig, theirs, "left_wrist") - at(rig, ours, "left_wrist"))[-1, 2] > 0.1
    assert apart(at(rig, theirs, "head"), at(rig, ours, "head"))[-1] > 0.05


def test_a_solver_that_raises_is_named(rig):
    def clumsy(context, pose, constraints):
        raise ZeroDivisionError

    with pytest.raises(cosim.RunError, match="clumsy"):
        play(rig, [], 0, solvers=[*cosim.SOLVERS, clumsy])
