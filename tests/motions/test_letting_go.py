"""A hand lets go of a goal that the body leaves behind, and keeps any other."""

import numpy as np
import pytest
from motions.acting import act, box

import cosim
from cosim import Instruction
from cosim.body import rotations as rot

AT = (0.2, 1.3, 0.35)
CONTINUOUS = (30, 4)  # [rad/s], [m/s]
MOVES = {
    "through": lambda: cosim.Walk(by=(0, 0, 3)),
    "slowly": lambda: cosim.Walk(by=(0, 0, 0.8), speed=0.3),
    "back": lambda: cosim.Step("back", 0.8),
    "aside": lambda: cosim.Step("right", 0.9),
    "round": lambda: cosim.Step(turn=3.0),
    "jump": lambda: cosim.Jump(0.2, 0.9),
}


def arm(acted, side="left"):
    """Return the arm's fastest turn [rad/s], and its wrist's greatest change of velocity [m/s]."""
    joints = [acted.rig.joint(f"{side}_{part}") for part in ("shoulder", "elbow", "wrist")]
    turns = acted.frames.rotations[:, joints]
    change = np.linalg.norm(np.diff(acted.place(f"{side}_wrist"), 2, axis=0), axis=1)
    return 100 * rot.angle_between(turns[1:], turns[:-1]).max(), 100 * change.max()


def told(acted, source):
    return [event.type for event in acted.events if event.source == source]


@pytest.mark.parametrize("move", MOVES)
def test_a_held_hand_comes_along_with_the_body_and_says_so(rig, move):
    def go():
        return Instruction("go", MOVES[move](), start=0.5)

    acted, free = act(rig, 5, Instruction("on", cosim.Hold("left", AT)), go()), act(rig, 5, go())
    assert told(acted, "on")[-2:] == ["warning", "abort"]
    assert acted.troubles[-2].details["reason"] == "left_behind"
    assert np.all(np.less(arm(acted), CONTINUOUS))
    np.testing.assert_allclose(acted.motion[-1], free.motion[-1], atol=1e-6)


@pytest.mark.parametrize("move", ["through", "back", "jump"])
@pytest.mark.parametrize("at", [(-0.05, 1.3, 0.3), (0.2, 1.95, 0.1)])
def test_a_fading_hand_keeps_clear_of_its_shoulder_as_the_body_goes(rig, move, at):
    hold = Instruction("on", cosim.Hold("left", at), end=1)
    acted = act(rig, 3, hold, Instruction("go", MOVES[move](), start=0.9))
    away = np.linalg.norm(acted.place("left_wrist") - acted.place("left_shoulder"), axis=1)
    assert away.min() > 0.2
    assert np.all(np.less(arm(acted), CONTINUOUS))


def test_a_fading_goal_travels_with_a_running_body(rig):
    goal = cosim.Hold("left", (0.2, 1.1, 6.0))
    run = Instruction("go", cosim.Walk(by=(0, 0, 14), speed=3.0))
    acted = act(rig, 4, run, Instruction("on", goal, start=0.5, end=1.9))
    ahead = (acted.place("left_wrist") - acted.place("left_shoulder"))[190:225, 2]
    assert ahead.min() > -0.1
    assert np.all(np.less(arm(acted), CONTINUOUS))


def test_a_lasting_goal_is_left_to_a_host_that_walks_off(rig):
    reach = Instruction("on", cosim.Reach(AT, "left"))
    with cosim.CoSimulator(rig, instructions=[reach]) as simulator:
        for frame in range(400):
            pose = rig.standing((0, 0, 0.01 * max(frame - 200, 0)))
            simulator.step(pose)
            if frame == 199:
                assert np.linalg.norm(rig.locate("left_hand", simulator.world) - AT) < 0.02
        np.testing.assert_allclose(simulator.pose.data, pose.data, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("depth", [0.15, 0.35])
def test_a_crouch_keeps_a_hand_on_a_table(rig, depth):
    hold = Instruction("on", cosim.Hold("left", (0.25, 0.99, 0.45)))
    table = box((1.2, 0.04, 0.5), (0, 0.94, 0.65))
    acted = act(rig, 4, hold, Instruction("down", cosim.Crouch(depth), start=0.5), table=table)
    assert "abort" not in told(acted, "on")
    assert np.ptp(acted.place("left_hand"), axis=0).max() < 0.03


def test_a_goal_that_is_merely_too_far_is_kept(rig):
    far = Instruction("on", cosim.Hold("left", (0.2, 1.3, 1.5)), start=0.2)
    acted = act(rig, 6, Instruction("sway", cosim.Idle()), far)
    assert told(acted, "on") == ["start", "unreachable"]


def test_a_goal_that_the_body_walks_up_to_is_met(rig):
    at = (0.2, 1.2, 2.4)
    acted = act(rig, 5, cosim.Walk(by=(0, 0, 2)), Instruction("on", cosim.Hold("left", at)))
    assert "abort" not in told(acted, "on")
    assert np.linalg.norm(acted.place("left_hand")[-1] - at) < 0.01


def test_only_the_avatar_that_leaves_lets_go():
    plan = [Instruction("on", cosim.Hold("left", AT)), Instruction("go", MOVES["back"](), rows=[1])]
    acted = act(cosim.hanim([1.75, 1.75]), 3, *plan)
    assert [event.row for event in acted.events if event.type == "abort"] == [1]
