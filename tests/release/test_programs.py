"""The release's programs, scenarios and checkpoints go on: not to the byte, but to the same end."""

import numpy as np
import pytest
from helpers import play as play_poses
from release.playing import MADE, SAVED_AT, SIMULATORS, UNTIL, firsts, play, read
from release.programs import own_mmus, own_nodes

import dacs
from cosim.body import rotations as rot
from dacs import testing

FASTEST = 10.0  # of any joint [m/s]
JOLT = 4.0  # the most that a joint's velocity may change across a checkpoint [m/s]
ASIDE = 0.15  # how far from the release's place a joint may end [m]


def rate_of(simulator):
    return simulator.frame / simulator.time


def assert_same_course(simulator, name, frames, events, expected):
    assert np.isfinite(frames).all()
    assert np.linalg.norm(np.diff(frames, axis=0), axis=-1).max() * rate_of(simulator) < FASTEST
    assert not [event for event in events if event.type == "error"]
    found = firsts(events)
    # What ends shortly before the run does may now end shortly after it.
    for key, time in expected.items():
        slack = 0.05 if key.endswith((":stimulus", ":reflex")) else 0.5
        if key in found or time < UNTIL - slack:
            assert found.get(key) == pytest.approx(time, abs=slack), key
    with np.load(MADE / f"{name}.npz") as kept:
        assert np.linalg.norm(frames[-1] - kept["end"], axis=1).max() < ASIDE


@pytest.mark.parametrize("name", SIMULATORS)
def test_a_program_or_scenario_takes_the_same_course(name):
    with SIMULATORS[name]() as simulator:
        frames, events = play(simulator, UNTIL)
    assert_same_course(simulator, name, frames, events, read(f"{name}.json")["all"])


@pytest.mark.parametrize("name", SIMULATORS)
def test_a_checkpoint_in_mid_reaction_goes_on_without_a_jolt(name):
    with SIMULATORS[name]() as simulator, np.load(MADE / f"{name}.npz") as kept:
        simulator.restore_checkpoint(read(f"{name}.checkpoint.gz"))
        assert simulator.time == SAVED_AT
        frames, events = play(simulator, UNTIL)
        frames = np.concatenate([kept["before"], frames])
    jolts = np.linalg.norm(np.diff(frames[:5], 2, axis=0), axis=-1)
    assert jolts.max() * rate_of(simulator) < JOLT
    assert_same_course(simulator, name, frames, events, read(f"{name}.json")["late"])


def test_a_restored_checkpoint_can_be_saved_again_and_still_reacts():
    with SIMULATORS["busy"]() as simulation:
        simulation.restore_checkpoint(read("busy.checkpoint.gz"))
        again = simulation.create_checkpoint()
        first, _ = play(simulation, SAVED_AT + 0.3)
        simulation.restore_checkpoint(again)
        assert np.array_equal(play(simulation, SAVED_AT + 0.3)[0], first)
        simulation.step(stimuli=[dacs.Heat("left_hand", 120, avatar="pointer")])
        assert "pointer withdrawal:reflex" in firsts(play(simulation, SAVED_AT + 0.6)[1])


def test_own_claims_and_constraints_act_and_an_own_solver_sees_them():
    watch = own_mmus.Watch()
    with own_mmus.build(watch) as simulator:
        motion, _ = play_poses(simulator, 66)
        rig = simulator.context.rig
    head = motion[:, 1, rig.joint("head"), :4]
    # A turn that was carried from frame to frame would be ten times as large.
    assert rot.angle_between(head[0], head[-1]) == pytest.approx(0.16, abs=0.02)
    wrist = simulator.world.positions[1, rig.joint("right_wrist")]
    assert wrist[1] > 1.15
    assert {"left_wrist", "right_wrist"} <= watch.roles


def test_own_effectors_move_the_body_and_give_it_back():
    result = dacs.run(own_nodes.scenario())
    take = result.takes["worker"]
    assert take.departure("pelvis")[90, 1] == pytest.approx(-0.075, abs=0.015)
    head = take.motion.rotations[:, take.character.rig.joint("head")]
    assert rot.angle_between(head[0], head[68]) > 0.15
    assert np.abs(take.departure("pelvis")[-1]).max() < 0.005
    felt = {(own.site, own.sense, own.value) for own in result.reactions if own.travel > 0.05}
    assert {("right_hand", "chemical", 15), ("left_hand", "heat", 90)} <= felt


def test_the_laws_can_be_tried_on_a_sense_of_ones_own():
    laws = (testing.moves_away, testing.still_below_threshold, testing.checkpoint_continues)
    testing.check(own_nodes.PLAIN, *laws, examples=2, kinds={"chemical": own_nodes.Splash})
    case = testing.Case(own_nodes.Splash("left_hand", 8, start=0.1), hand=(0.15, 0.6, 0.2))
    (take,) = testing.simulate(own_nodes.PLAIN, case, duration=0.6)
    assert np.linalg.norm(take.departure("left_hand"), axis=1).max() > 0.03
