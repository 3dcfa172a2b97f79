import numpy as np
import pytest
from helpers import data, fastest_joint, speed, times
from motions.acting import act, box

import cosim
from cosim import Carry, Grasp, Instruction, PickUp, Position, Reach, Release, Walk
from cosim.body import rotations as rot

TABLE = box((1.2, 0.85, 0.6), (0, 0.425, 0.65))
CUP = cosim.SceneObject(cosim.Cylinder(0.03, 0.14), (-0.15, 0.92, 0.48))


def test_a_reach_has_a_bell_shaped_speed(body):
    target = np.array([-0.2, 0.75, 0.25]) * body.stature[0]
    acted = act(body, 1.2, Reach(target, duration=1))
    speeds = speed(acted.place("right_wrist"), 100)[:100]
    assert 35 < speeds.argmax() < 65
    assert 1.6 < speeds.max() / speeds.mean() < 2.3  # 1.875 for the least jerk
    assert max(speeds[0], speeds[-1]) < 0.03
    np.testing.assert_allclose(acted.place("right_hand")[-1], target, atol=0.003)


@pytest.mark.parametrize(
    ("target", "bends"),
    [((-0.2, 1.2, 0.35), False), ((-0.2, 1.0, 0.85), True), ((-0.25, 0.2, 0.45), True)],
)
def test_the_trunk_bends_only_when_needed_and_the_feet_stay(rig, target, bends):
    acted = act(rig, 2.5, Reach(target))
    assert (np.linalg.norm(np.ptp(acted.place("head"), axis=0)) > 0.15) == bends
    assert np.ptp(acted.place("left_toe"), axis=0).max() < 0.005
    np.testing.assert_allclose(acted.place("right_hand")[-1], target, atol=0.005)
    assert fastest_joint(acted.motion) < 20


@pytest.mark.slow
def test_a_reach_starts_by_itself_when_the_walk_brings_it_in_range(rig):
    far = {"table": box((1, 0.9, 0.6), (0, 0.45, 5)), "part": box((0.1,) * 3, (0, 0.95, 4.8))}
    plan = Instruction("go", Walk("part")), Instruction("touch", Reach("part"))
    acted = act(rig, 6, *plan, **far)
    at = times(acted.events)
    assert 2 < at["touch:start"] < at["go:end"] - 0.5
    assert 4.8 - acted.place("pelvis")[round(100 * at["touch:start"]), 2] < 1.25
    assert acted.troubles == []


@pytest.mark.slow
def test_an_object_is_moved_and_the_body_comes_back_to_rest(body):
    job = Grasp("cup"), Carry(), Position((0.1, 0.92, 0.5)), Release()
    acted = act(body, 6, *job, table=TABLE, cup=CUP)
    assert acted.troubles == []
    cup = acted.solids["transform"][:, 1]
    np.testing.assert_allclose(cup[-1, 4:], (0.1, 0.92, 0.5), atol=0.01)
    assert cup[:, 5].min() > 0.92 - 0.005
    assert cup[:, 5].max() > 0.97
    np.testing.assert_allclose(acted.motion[-1], body.stance.data, atol=1e-9)
    assert fastest_joint(acted.motion) < 20


@pytest.mark.slow
@pytest.mark.parametrize("height", [0.4, 0.75, 1.05])
@pytest.mark.parametrize("hand", ["left", "both"])
def test_a_box_is_picked_up_and_carried_off(rig, height, hand):
    size = (0.3, 0.2, 0.2) if hand == "both" else (0.06, 0.06, 0.1)
    shelf = box((1, height, 0.5), (0, height / 2, 2))
    load = box(size, (0, height + size[1] / 2, 1.9))
    plan = [
        Instruction("go", Walk("load")),
        Instruction("take", PickUp("load", hand)),
        Instruction("off", Walk((2, 0, 0)), start="take:end"),
    ]
    acted = act(rig, 9, *plan, shelf=shelf, load=load)
    assert acted.troubles == []
    assert {"take.reach:end", "take.grasp:end", "take.carry:end"} < times(acted.events).keys()
    scene = cosim.Scene({"load": load})
    for frame in range(round(100 * times(acted.events)["take:end"]), 900, 25):
        scene.solids[0] = acted.solids[frame, 1]
        for side in ("left", "right")[: 1 + (hand == "both")]:
            assert abs(scene.distance("load", acted.place(f"{side}_hand")[frame])[0]) < 0.005
    assert np.linalg.norm(acted.solids["transform"][-1, 1, 4::2] - (2, 0)) < 0.5
    assert fastest_joint(acted.motion) < 20


def test_a_supporting_hand_touches_and_does_not_take(rig):
    acted = act(rig, 2, Grasp("cup", "left", support=True), table=TABLE, cup=CUP)
    assert [event.type for event in acted.events] == ["start", "end"]
    assert cosim.Scene({"cup": CUP}).distance("cup", acted.place("left_hand")[-1]) < 0.005


@pytest.mark.slow
def test_fingers_close_on_an_object_and_open_again():
    rig = cosim.Character.read(data("bvh-dialects/mixamo_prefixed.bvh")[0]).rig
    acted = act(rig, 4, Grasp("cup"), Release(), table=TABLE, cup=CUP)
    finger = acted.motion[:, 0, rig.joint("mixamorig:RightHandMiddle2"), :4]
    bent = rot.angle_between(finger[0], finger)
    assert bent[round(100 * times(acted.events)["a:end"])] > 0.5
    assert bent[-1] < 1e-6


def test_what_is_let_go_falls_to_the_surface_below_and_lies_level(rig):
    job = Grasp("cup"), Position((-0.15, 1.25, 0.5)), Release()
    acted = act(rig, 4, *job, table=TABLE, cup=CUP)
    cup, frame = acted.solids["transform"][:, 1], round(100 * times(acted.events)["c:detached"])
    assert cup[frame, 5] - cup[frame + 20, 5] == pytest.approx(0.5 * 9.81 * 0.2**2, abs=1e-3)
    assert cup[-1, 5] == pytest.approx(0.92, abs=1e-3)
    np.testing.assert_allclose(rot.rotate(cup[-1, :4], rot.UP), rot.UP, atol=1e-6)


@pytest.mark.parametrize(
    ("mmu", "message"),
    [(Grasp("high"), "cannot reach"), (Carry(), "holds nothing"), (Position(on="high"), "holds")],
)
def test_what_cannot_be_done_aborts_and_says_why(rig, mmu, message):
    events = act(rig, 5, mmu, high=box((0.1,) * 3, (0, 2.8, 0.4))).events
    assert events[-1].type == "abort"
    assert message in events[-2].details["message"]


def test_an_aborted_hand_leaves_a_table_without_a_snap(rig):
    acted = act(rig, 3, Instruction("on", cosim.Hold("left", (0.2, 0.86, 0.5)), end=1), table=TABLE)
    gaps = cosim.clearances(rig, rig.to_world(acted.frames), cosim.Scene({"table": TABLE}))
    assert gaps[:, cosim.SEGMENTS.index("left_hand")].min() > -0.005
    assert fastest_joint(acted.motion) < 20
