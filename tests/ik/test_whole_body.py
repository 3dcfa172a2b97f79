"""Goals for the trunk and the limbs."""

from dataclasses import replace

import numpy as np
import pytest
from ik.posing import (
    ENDS,
    SIDES,
    apart,
    at,
    bent,
    degrees,
    facing,
    goals_of,
    largest_turn,
    many,
    random_postures,
    through,
)

import cosim
from cosim import Constraint, solve_ik
from cosim.body import rotations as rot
from cosim.ik.prior import shipped_prior

FIVE = ("pelvis", *ENDS)
BLIND = {"shoulder": (-0.8, 0.1, -0.6), "hip": (-0.1, 0.8, -0.6)}


def test_five_goals_are_met_to_a_millimetre(body):
    rig = many(body, 300).scaled(np.linspace(1.2, 2.1, 300))
    goals = goals_of(rig, random_postures(rig), FIVE)
    solved, reached = solve_ik(rig, rig.stance, goals)
    for goal in goals:
        assert apart(at(rig, solved, goal.role), goal.position).max() < 1e-3
        assert degrees(facing(rig, solved, goal.role), goal.rotation).max() < 1
    assert reached.all()
    np.testing.assert_array_equal(solved.translations[:, 1:], rig.stance.translations[:, 1:])


@pytest.mark.parametrize("role", [*FIVE, "chest", "head", "left_toe", "left_elbow", "right_knee"])
def test_a_goal_that_is_met_changes_nothing(body, role):
    rig = many(body, 50)
    pose = random_postures(rig)
    solved, reached = solve_ik(rig, pose, goals_of(rig, pose, [role]))
    assert reached.all()
    assert degrees(solved.rotations, pose.rotations).max() < 1e-4


@pytest.mark.parametrize("role", [*ENDS, "left_toe", "left_elbow", "right_knee"])
def test_a_limb_reaches_a_place_and_leaves_the_rest_alone(body, role):
    rig = many(body, 100)
    wanted = random_postures(rig)
    wanted.data[:, 0] = rig.stance.data[:, 0]
    goal = goals_of(rig, wanted, [role])[0]
    goal = goal if role == "left_toe" else replace(goal, rotation=None)
    solved, reached = solve_ik(rig, rig.stance, [goal])
    assert apart(at(rig, solved, role), goal.position).max() < 1e-3
    assert reached.all()
    side, part = role.split("_")
    others = cosim.mask(rig, f"{side}_{'arm' if part in ('wrist', 'elbow') else 'leg'}") == 0
    np.testing.assert_array_equal(solved.data[:, others], rig.stance.data[:, others])


@pytest.mark.parametrize("end", ["left_wrist", "right_ankle"])
def test_a_goal_out_of_reach_is_pointed_at_and_reported(body, end):
    rig, target = many(body, 2), np.array([[0.0, 0.0, 0.0], [0.3, 0.8, 3.0]])
    target[0] = at(body, body.stance, end)[0] + (0, 0.1, 0.1)
    solved, reached = solve_ik(rig, rig.stance, [Constraint(end, target)])
    assert reached.tolist() == [True, False]
    root = at(rig, solved, end.replace("wrist", "shoulder").replace("ankle", "hip"))[1]
    assert apart(rot.unit(at(rig, solved, end)[1] - root), rot.unit(target[1] - root)) < 1e-6


def test_a_turn_past_the_wrists_range_is_reported(rig):
    pose = rig.stance.copy()
    bent(rig, pose, "left_wrist", (120, 0, 0))
    solved, reached = solve_ik(rig, rig.stance, goals_of(rig, pose, ["left_wrist"]))
    assert apart(at(rig, solved, "left_wrist"), at(rig, pose, "left_wrist")) < 1e-3
    assert not reached[0]


def test_the_shoulder_rises_on_an_overhead_reach(body):
    shoulder = at(body, body.stance, "left_shoulder")

    def rise(offset, **options):
        pose, goal = body.stance.copy(), Constraint("left_wrist", shoulder + offset)
        cosim.InverseKinematics(**options).solve(body, pose, [goal])
        assert apart(at(body, pose, "left_wrist"), goal.position) < 1e-3
        return (at(body, pose, "left_shoulder") - shoulder)[0, 1]

    assert 0.03 < rise((0, 0.47, 0.05)) < 0.09
    assert abs(rise((0, -0.25, 0.25))) < 0.002
    assert rise((0, 0.47, 0.05), clavicles=False) == 0


def test_the_elbow_hangs_while_the_hand_is_behind_the_back(body):
    shoulder = at(body, body.stance, "left_shoulder")
    solved, reached = solve_ik(
        body, body.stance, [Constraint("left_wrist", shoulder - (0.18, 0.25, 0.17))]
    )
    upper = rot.unit(at(body, solved, "left_elbow") - shoulder)[0]
    assert reached[0]
    assert np.degrees(np.arccos(-upper[1])) < 45


def test_an_elbow_goal_swings_the_arm_and_leaves_the_hand(body):
    shoulder = at(body, body.stance, "left_shoulder")
    hand = Constraint("left_wrist", shoulder + np.array([0, 0, 0.35]))
    for way in ((1, 0, 0), (0, -1, 0)):
        solved, _ = solve_ik(body, body.stance, [hand, Constraint("left_elbow", shoulder + way)])
        assert apart(at(body, solved, "left_wrist"), hand.position) < 1e-3
        assert apart(rot.unit((at(body, solved, "left_elbow") - shoulder) * (1, 1, 0)), way) < 0.01


def test_the_heel_rises_for_a_toe_that_the_flat_foot_cannot_reach(body):
    toe = Constraint("left_toe", at(body, body.stance, "left_toe") - (0, 0, 0.3))
    solved, reached = solve_ik(body, body.stance, [toe])
    assert reached[0]
    assert (at(body, solved, "left_ankle") - at(body, body.stance, "left_ankle"))[0, 1] > 0.02


def test_a_look_is_spread_along_spine_neck_and_head(body):
    look = rot.multiply(rot.about(rot.UP, np.radians(80)), facing(body, body.stance, "head"))
    solved, reached = solve_ik(body, body.stance, [Constraint("head", rotation=look)])
    turned = degrees(solved.rotations, body.stance.rotations)[0]
    line = body.skeleton.lineage(body.joint("head"))[1:]
    assert reached[0]
    assert 2 < turned[line].min() <= turned[line].max() < 25
    assert turned[line].sum() == pytest.approx(80)
    assert np.delete(turned, line).max() < 1e-9


@pytest.mark.parametrize("role", ["chest", "head"])
def test_the_spine_bends_to_a_place_over_a_held_pelvis(body, role):
    rig, wanted = many(body, 40), many(body, 40).stance.copy()
    turn = rot.from_euler("XYZ", np.random.default_rng(0).uniform(-0.1, 0.1, (40, 3)))
    for joint in rig.skeleton.lineage(rig.joint(role))[1:-1]:
        wanted.rotations[:, joint] = rot.multiply(turn, wanted.rotations[:, joint])
    goals = [*goals_of(rig, wanted, ["pelvis"]), Constraint(role, at(rig, wanted, role))]
    solved, reached = solve_ik(rig, rig.stance, goals)
    assert apart(at(rig, solved, role), at(rig, wanted, role)).max() < 1e-3
    assert reached.all()


@pytest.mark.parametrize("role", ["chest", "head"])
@pytest.mark.parametrize("held", [["pelvis"], ENDS[2:]], ids=["pelvis", "feet"])
def test_the_spine_never_jumps_as_its_goal_leaves_its_reach(body, held, role):
    rig = many(body, 2000)
    way = through(2000, (0, 0, 0), (0, 0.2, 0), (0.2, -0.1, 0.3), (0, -0.2, 0.1), (0, 0, -0.3))
    goal = Constraint(role, at(rig, rig.stance, role) + way)
    solved, reached = solve_ik(rig, rig.stance, [goal, *goals_of(rig, rig.stance, held)])
    assert 0 < reached.mean() < 1
    assert largest_turn(cosim.Pose(solved.data[:, rig.skeleton.lineage(rig.joint("head"))])) < 2


def test_the_elbow_swings_to_let_a_hand_turn_past_the_wrists_range(rig):
    rig = many(rig, 161)
    wanted = rig.stance.copy()
    bent(rig, wanted, "left_shoulder", (-70, 0, 0))
    bent(rig, wanted, "left_elbow", (-40, 0, 0))
    bent(rig, wanted, "left_wrist", np.outer(np.arange(161), (0, -1, 0)))
    solved, _ = solve_ik(rig, rig.stance, goals_of(rig, wanted, ["left_wrist"]))
    elbow = Constraint("left_elbow", at(rig, solved, "left_elbow")[0])
    pinned, _ = solve_ik(rig, rig.stance, [*goals_of(rig, wanted, ["left_wrist"]), elbow])
    free, held = (
        degrees(*(facing(rig, p, "left_wrist") for p in (own, wanted))) for own in (solved, pinned)
    )
    assert (free < 1).sum() > (held < 1).sum() + 10
    assert largest_turn(solved) < 5


def test_a_crouch_keeps_the_feet_and_bends_the_knees_forward(body):
    rig = many(body, 40)
    pelvis = Constraint(
        "pelvis", at(rig, rig.stance, "pelvis") + through(40, (0, -0.05, 0), (0, -0.45, -0.2))
    )
    solved, reached = solve_ik(rig, rig.stance, [pelvis, *goals_of(rig, rig.stance, ENDS[2:])])
    assert reached.all()
    for side, sign in zip(SIDES, (1, -1), strict=True):
        knee = at(rig, solved, f"{side}_knee")
        assert (knee[:, 2] > at(rig, solved, f"{side}_ankle")[:, 2] + 0.05).all()
        assert (sign * knee[:, 0] > 0.06).all()


def test_a_head_goal_over_held_feet_bends_at_the_hips_and_sits_back(body):
    head = Constraint("head", at(body, body.stance, "head") + np.array([0, -0.4, 0.3]))
    solved, reached = solve_ik(body, body.stance, [head, *goals_of(body, body.stance, ENDS[2:])])
    assert reached[0]
    assert degrees(facing(body, solved, "pelvis"), facing(body, body.stance, "pelvis")) > 15
    assert (at(body, solved, "pelvis") - at(body, body.stance, "pelvis"))[0, 2] < -0.03


def test_a_body_whose_head_and_limbs_are_all_moved_goes_along_upright(body):
    wanted = body.standing((2.0, 0, -1.0))
    solved, reached = solve_ik(body, body.stance, goals_of(body, wanted, ("head", *ENDS)))
    assert reached[0]
    assert apart(body.to_world(solved).positions, body.to_world(wanted).positions).max() < 1e-3


def test_a_row_in_a_batch_equals_it_alone(body):
    rig = many(body, 12).scaled(np.linspace(1.5, 2.0, 12))
    roles = (*FIVE, "head", "chest", "left_elbow", "right_toe", "neck")
    weights = np.random.default_rng(1).choice([0, 0.4, 1], (len(roles), 12))
    goals = list(map(Constraint.weighted, goals_of(rig, random_postures(rig), roles), weights))
    pose = random_postures(rig, 2)
    together = solve_ik(rig, pose, goals)[0]
    for row in np.arange(12)[:, None]:
        alone = solve_ik(rig[row], pose[row], [goal.select(row) for goal in goals])[0]
        assert alone.data.tobytes() == together[row].data.tobytes()


@pytest.mark.parametrize("turned", [True, False])
def test_mirrored_goals_give_the_mirrored_pose(body, turned):
    def other(role):
        return role.replace("left", "@").replace("right", "left").replace("@", "right")

    rig, random = many(body, 200), np.random.default_rng(3)
    goals = [
        Constraint(
            role,
            at(rig, rig.stance, role) + random.uniform(-0.5, 0.5, (200, 3)),
            rot.unit(random.normal(size=(200, 4))) if turned else None,
        )
        for role in (*ENDS, "head")
    ]
    mirrored = [
        Constraint(
            other(g.role), g.position * (-1, 1, 1), g.rotation * (1, 1, -1, -1) if turned else None
        )
        for g in goals
    ]
    one, two = (solve_ik(rig, rig.stance, own)[0] for own in (goals, mirrored))
    for role in rig.roles:
        assert apart(at(rig, one, role) * (-1, 1, 1), at(rig, two, other(role))).max() < 1e-6
    for role in ENDS:
        assert (
            degrees(facing(rig, one, role) * (1, 1, -1, -1), facing(rig, two, other(role))).max()
            < 1e-4
        )


@pytest.mark.parametrize("length", [0.5, 0.9, 1.5])
@pytest.mark.parametrize("axis", np.eye(3).tolist())
@pytest.mark.parametrize(
    "parts", [("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")], ids=["arm", "leg"]
)
def test_a_limb_never_jumps_as_its_goal_circles_through_the_poles(body, parts, axis, length):
    root, middle, end = (at(body, body.stance, f"left_{part}") for part in parts)
    radius = length * (apart(root, middle) + apart(middle, end))
    circle = rot.rotate(rot.about(axis, np.radians(np.arange(361))), np.roll(axis, 1))
    rig = many(body, 361)
    solved, _ = solve_ik(rig, rig.stance, [Constraint(f"left_{parts[2]}", root + radius * circle)])
    steps = degrees(solved.rotations[1:], solved.rotations[:-1]).max(axis=1)
    # No limb can point back through the trunk. There it lets go, quickly but without flipping.
    blind = circle[1:] @ rot.unit(BLIND[parts[0]]) > np.cos(np.radians(21))
    assert steps[~blind].max() < 10
    assert steps.max() < 20


def test_an_arm_straightens_steadily_as_its_goal_leaves_its_reach(body):
    rig = many(body, 601)
    line = at(body, body.stance, "left_shoulder") + through(601, (0, 0, 0.3), (0, 0, 0.9))
    solved, reached = solve_ik(rig, rig.stance, [Constraint("left_wrist", line)])
    assert np.count_nonzero(np.diff(reached)) == 1
    assert np.diff(at(rig, solved, "left_wrist")[:, 2]).min() > -1e-4
    assert largest_turn(solved) < 8


@pytest.mark.parametrize(
    "role", [*FIVE[:2], "left_ankle", "chest", "head", "left_toe", "left_elbow"]
)
def test_a_goal_fades_in_with_its_weight(body, role):
    rig = many(body, 201)
    wanted = random_postures(body, 4)
    wanted.data[:, 0] = body.standing((0, -0.1, 0.1), 0.5).data[:, 0]
    goal = goals_of(body, wanted, [role])[0].weighted(np.linspace(0, 1, 201))
    solved, _ = solve_ik(rig, rig.stance, [goal])
    np.testing.assert_array_equal(solved.data[0], body.stance.data[0])
    assert largest_turn(solved) < 2


def test_a_later_constraint_prevails(rig):
    first, second = (Constraint("left_wrist", np.array([x, 1.2, 0.3])) for x in (0.1, 0.3))
    assert (
        apart(at(rig, solve_ik(rig, rig.stance, [first, second])[0], "left_wrist"), second.position)
        < 1e-3
    )
    elbow = Constraint("left_elbow", rotation=rot.IDENTITY, local=True)
    solved, reached = solve_ik(rig, rig.stance, [first, elbow])
    assert degrees(solved.rotations[0, rig.joint("left_elbow")], rot.IDENTITY) < 1e-9
    assert not reached[0]
    assert (
        apart(at(rig, solve_ik(rig, rig.stance, [elbow, first])[0], "left_wrist"), first.position)
        < 1e-3
    )


@pytest.mark.parametrize("role", ["left_wrist", "left_elbow"])
def test_rows_that_a_goal_is_not_for_are_left_alone(role):
    rig = cosim.hanim([1.75, 1.75])
    places = at(rig, random_postures(rig), role)
    places[1] = np.nan
    solved, reached = solve_ik(
        rig, rig.stance, [Constraint(role, places, where=np.array([True, False]))]
    )
    assert reached[1]
    assert (solved.data != rig.stance.data).any(axis=(1, 2)).tolist() == [True, False]


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        (Constraint("left_wrist", np.array([0, np.nan, 0])), "left_wrist holds NaN"),
        (Constraint("head", np.array([0, 1e200, 0])), "head holds NaN, infinity"),
        (Constraint("head", rotation=np.zeros(4)), "no length"),
        (Constraint("head", np.zeros(3), weight=np.nan), "NaN"),
        (Constraint("head", np.zeros(2)), "position has the shape"),
        (Constraint("head", np.zeros(1)), "position has the shape"),
        (Constraint("head", np.zeros((2, 3))), "position has the shape"),
        (Constraint("head", np.zeros(3), weight=np.ones(3)), "weight has the shape"),
        (Constraint("left_wirst", np.zeros(3)), "left_wrist"),
    ],
)
def test_a_goal_that_cannot_be_used_is_refused(rig, goal, message):
    with pytest.raises(cosim.InputError, match=message):
        solve_ik(rig, rig.stance, [goal])


def test_no_goals_are_no_change(rig):
    solved, reached = solve_ik(rig, rig.stance, [])
    assert reached.all()
    np.testing.assert_array_equal(solved.data, rig.stance.data)


def test_a_saved_prior_gives_the_same_pose_and_another_prior_does_not(rig, tmp_path):
    def solved(prior):
        pose = rig.stance.copy()
        cosim.InverseKinematics(prior).solve(
            rig, pose, [Constraint("left_wrist", np.array([0.2, 1.3, 0.3]))]
        )
        return at(rig, pose, "left_elbow")

    shipped_prior().write(tmp_path / "prior.json")
    prior = cosim.Prior.read(tmp_path / "prior.json")
    np.testing.assert_array_equal(solved(prior), solved(None))
    assert apart(solved(cosim.Prior(0 * prior.weights)), solved(None)) > 0.01
    (tmp_path / "prior.json").write_text('{"format": 1, "models": {}}')
    with pytest.raises(cosim.InputError, match="not a swivel prior"):
        cosim.Prior.read(tmp_path / "prior.json")
