"""The solve that starts from its last answer, and the body's last resort."""

import dataclasses

import numpy as np
import pytest
from helpers import Scripted

import cosim
import dacs
from cosim import Constraint, CoSimulator, Instruction, Result
from cosim.body import rotations as rot
from cosim.body.arm_limits import measure
from cosim.ik.layout import PASSIVE

RIG = cosim.hanim()
WRIST = RIG.joint("left_wrist")


def record(simulator, seconds):
    events, frames = [], []
    while simulator.time < seconds:
        events += simulator.step()
        frames.append(simulator.pose.data[0])
    return cosim.Pose(np.array(frames)), events


def fastest(motion, rate=100):
    return rot.angle_between(motion.rotations[1:], motion.rotations[:-1]).max() * rate


def along(start, end, seconds, rotation=None):
    def step(state):
        place = np.add(start, np.subtract(end, start) * rot.ease(state.time / seconds))
        return Result(constraints=[Constraint("left_wrist", place, rotation)])

    return Instruction("go", Scripted(step))


@pytest.mark.parametrize("rate", [30, 100, 400])
def test_a_hand_keeps_its_side_of_a_board_that_its_goal_goes_through(rate):
    board = cosim.SceneObject(cosim.Box(2.0, 0.02, 2.0), at=(1.22, 1.1, 0.5))
    scene = cosim.Scene({"board": board})
    plan = [along((0.45, 1.3, 0.25), (0.45, 1.02, 0.25), 0.4)]
    motion, _ = record(CoSimulator(RIG, scene, rate=rate, instructions=plan), 0.5)
    assert RIG.to_world(motion).positions[:, WRIST, 1].min() > 1.1
    assert fastest(motion, rate) < 20


def test_a_hand_gets_round_the_edge_of_a_table_to_a_goal_above_it():
    table = cosim.SceneObject(cosim.Box(1.0, 0.03, 0.5), at=(0, 1.1, 0.55))
    scene, goal = cosim.Scene({"table": table}), (0.2, 1.25, 0.38)
    plan = [along((0.2, 1.0, 0.3), goal, 0.5)]
    motion, _ = record(CoSimulator(RIG, scene, instructions=plan), 2.5)
    world = RIG.to_world(motion)
    assert cosim.clearances(RIG, world, scene)[:, cosim.SEGMENTS.index("left_hand")].min() > -0.01
    np.testing.assert_allclose(world.positions[-1, WRIST], goal, atol=0.002)


def test_an_elbow_does_not_flip_when_the_wrist_passes_the_shoulder():
    shoulder = RIG.to_world(RIG.stance).positions[0, RIG.joint("left_shoulder")]
    plan = [along(*np.add(shoulder, [(0.01, 0.02, 0.4), (0.01, 0.02, -0.4)]), 1.0)]
    simulator = CoSimulator(RIG, instructions=plan)
    motion, events = record(simulator, 1.5)
    assert fastest(motion) < 30
    assert "bounded" not in [event.type for event in events]


@pytest.mark.slow
def test_an_arm_does_not_snap_straight():
    plan = [along((0.2, 1.4, 0.2), (0.2, 1.4, 1.2), 2.0)]
    peaks = [
        fastest(record(CoSimulator(RIG, rate=rate, instructions=plan), 2.0)[0], rate)
        for rate in (100, 1000)
    ]
    assert peaks[1] < 1.2 * peaks[0] < 15


def test_a_goal_does_not_take_a_shoulder_past_its_range():
    plan = [along((0.3, 1.2, 0.3), (-0.5, 1.4, 0.12), 1.0)]
    motion, _ = record(CoSimulator(RIG, instructions=plan), 1.5)
    excess = measure(RIG.arm("left"), RIG.to_world(motion))[1]
    assert np.all(excess[:, :3].max(axis=0) < np.take(PASSIVE, [0, 0, 1]) + 0.01)
    assert excess[:, 1].max() > 0


@pytest.mark.parametrize("parts", [["wrist"], ["elbow", "wrist"], ["shoulder", "elbow", "wrist"]])
def test_an_effector_that_turns_nothing_leaves_a_held_hand_where_it_is(parts):
    @dataclasses.dataclass(frozen=True)
    class Still(dacs.Effector):
        roles = tuple(f"left_{part}" for part in parts)

        def step(self, state, view, inputs, out):
            out["turns"], out["claim"] = rot.IDENTITY, 0.2 < view.time < 0.5

    body = dacs.standard_body(senses=["force"])
    own = dacs.ControlEntity("still", dacs.SegmentAnalyzer(), effectors=[Still()])
    system = dacs.NervousSystem(dataclasses.replace(body, children=[*body.children, own]))
    plan = [
        Instruction("hold", cosim.Hold("left", (0.2, 1.3, 0.45))),
        Instruction("reflex", dacs.Reflex(system)),
    ]
    with CoSimulator(RIG, instructions=plan) as simulator:
        motion, events = record(simulator, 1.0)
    assert "interrupted" in [event.type for event in events]
    assert np.ptp(RIG.to_world(motion).positions[:, WRIST], axis=0).max() < 1e-9


def test_an_mmu_that_claims_only_a_wrist_leaves_the_arm_as_it_was_solved():
    def wrist_only(state):
        claims = 1.0 * (np.arange(len(RIG.skeleton.names)) == WRIST)[None]
        return Result(state.current.blend(state.constrained, claims), claims=claims)

    plan = [
        Instruction("hold", cosim.Hold("left", (0.2, 1.3, 0.45))),
        Instruction("claim", Scripted(wrist_only), priority=50, start=0.2, end=0.5),
    ]
    motion, _ = record(CoSimulator(RIG, instructions=plan), 1.2)
    assert np.ptp(RIG.to_world(motion).positions[:, WRIST], axis=0).max() < 1e-6


@dataclasses.dataclass(frozen=True)
class Drop(dacs.PostureEffector):
    """Lowers the hips by 20 cm in no time, for 0.3 s."""

    parts = ("legs",)

    def step(self, state, view, inputs, out):
        out["claim"] = 0.2 < view.time < 0.5
        out["shift"][:, 1] = -0.2 * out["claim"]


def test_a_root_that_leaps_travels_there_over_feet_that_stay():
    body = dacs.standard_body(senses=["force"])
    own = dacs.ControlEntity("drop", dacs.SegmentAnalyzer(), effectors=[Drop()])
    system = dacs.NervousSystem(dataclasses.replace(body, children=[*body.children, own]))
    with CoSimulator(RIG, instructions=[Instruction("reflex", dacs.Reflex(system))]) as simulator:
        motion, events = record(simulator, 2.5)
    places = RIG.to_world(motion).positions
    assert np.linalg.norm(np.diff(places, 2, axis=0), axis=2).max() * 100 < 4
    assert places[:, 0, 1].min() < places[0, 0, 1] - 0.15
    assert np.ptp(places[:, RIG.joint("left_ankle"), ::2], axis=0).max() < 0.03
    assert "bounded" not in [event.type for event in events]
    assert motion.data[-1].tobytes() == RIG.stance.data[0].tobytes()


def dropping():
    """A solver after the intent lowers the whole body by 20 cm in no time, for 0.3 s."""

    def drop(context, pose, constraints):
        pose.translations[:, 0, 1] -= 0.2 * (0.2 < context.scene.time < 0.5)

    drop.runs = "final"
    return CoSimulator(RIG, solvers=(*cosim.SOLVERS, drop))


def test_the_body_bounds_a_jump_says_so_and_returns_to_exactly_the_plan():
    with dropping() as simulator:
        motion, events = record(simulator, 2.5)
    places = RIG.to_world(motion).positions
    assert np.linalg.norm(np.diff(places, 2, axis=0), axis=2).max() * 100 < 4
    assert places[:, 0, 1].min() < places[0, 0, 1] - 0.15
    bounds = [event for event in events if event.type == "bounded"]
    assert {event.source for event in bounds} == {"body"}
    assert {0.21, 0.5} <= {round(event.time, 2) for event in bounds}
    assert motion.data[-1].tobytes() == RIG.stance.data[0].tobytes()


def test_a_checkpoint_while_the_body_closes_a_gap_continues_identically():
    with dropping() as first, dropping() as second:
        record(first, 0.25)
        second.restore_checkpoint(first.create_checkpoint())
        (one, told), (other, told_again) = record(first, 0.8), record(second, 0.8)
    assert one.data.tobytes() == other.data.tobytes()
    assert told == told_again


def test_a_hosts_jump_is_not_smoothed_under_a_constraint():
    plan = [Instruction("look", cosim.Gaze((1.0, 1.6, 2.0)), end=5.0)]
    simulator = CoSimulator(RIG, instructions=plan)
    for frame in range(120):
        host = RIG.standing((0.3 * (frame > 100), 0, 0))
        host.rotations[:, RIG.joint("left_elbow")] = rot.about(rot.LEFT, -1.5 * (frame > 100))
        assert "bounded" not in [event.type for event in simulator.step(host)]
        assert np.array_equal(simulator.pose.translations, host.translations)
        elbow = RIG.joint("left_elbow")
        assert np.array_equal(simulator.pose.data[:, elbow], host.data[:, elbow])
