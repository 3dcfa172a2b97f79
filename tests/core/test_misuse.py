"""Mistakes in an MMU or a plan are mended or reported, and never pass unseen."""

import json

import numpy as np
import pytest
from helpers import Scripted, play, story

import cosim
from cosim import Constraint, CoSimulator, Event, InputError, Instruction, Result
from dacs.simulation.result import event_fields, json_text

GOAL = np.array([0.3, 1.2, 0.3])


def run(rig, *plan, frames=5):
    simulator = CoSimulator(rig, instructions=plan)
    return simulator, play(simulator, frames)[1]


def scaled(factor):
    def step(state):
        state.current.rotations[:] = factor * state.rig.stance.rotations
        return Result(state.current)

    return step


def test_rotations_that_are_not_unit_are_normalised(rig):
    simulator, _ = run(rig, Instruction("own", Scripted(scaled(0.8))))
    np.testing.assert_allclose(simulator.pose.data, rig.stance.data, atol=1e-12)


@pytest.mark.parametrize(
    "step",
    [
        scaled(0.0),
        lambda state: Result(done=np.nan),
        lambda state: Result(events=[Event("end", 0)]),
    ],
)
def test_a_faulty_step_ends_its_instruction_with_an_error(rig, step):
    _, events = run(rig, Instruction("own", Scripted(step)))
    assert [event.type for event in events] == ["start", "error"]


def test_constraints_may_come_from_a_generator(rig):
    own = Scripted(lambda state: Result(constraints=(Constraint("left_wrist", g) for g in [GOAL])))
    simulator, _ = run(rig, Instruction("own", own))
    np.testing.assert_allclose(simulator.world.positions[0, rig.joint("left_wrist")], GOAL, 1e-3)


@pytest.mark.parametrize("shift", [0.0, 0.1])
def test_an_ended_constraint_does_not_count_as_overriding_the_next(rig, shift):
    def pin(goal, done):
        return Scripted(lambda s: Result(constraints=[Constraint("left_wrist", goal)], done=done))

    first = Instruction("first", pin(GOAL, True), priority=9)
    second = Instruction("second", pin(GOAL + shift, False), start="first:end")
    simulator, events = run(rig, first, second, frames=60)
    assert {event.type for event in events} == {"start", "end"}
    wrist = simulator.world.positions[0, rig.joint("left_wrist")]
    np.testing.assert_allclose(wrist, GOAL + shift, atol=1e-3)


@pytest.mark.parametrize("end", ["b:end", "b:start", "a:end + 1"])
def test_an_end_condition_that_needs_that_end_is_reported(rig, end):
    plan = Instruction("a", Scripted(), end=end), Instruction("b", Scripted(), start="a:end")
    (event,) = [own for own in run(rig, *plan)[1] if own.type == "warning"]
    assert event.source == "a"
    assert "cycle" in event.details["message"]


def test_an_end_that_can_no_longer_come_is_among_the_waiting(rig):
    simulator, _ = run(
        rig,
        Instruction("a", Scripted(lambda state: Result(done=True))),
        Instruction("b", Scripted(), end="a:edn"),
        Instruction("c", Scripted(), start="b:end"),
    )
    assert [(own.source, own.details["on"]) for own in simulator.waiting()] == [
        ("b", ["a:edn"]),
        ("c", ["b:end"]),
    ]


def test_a_failed_co_simulator_frees_those_who_wait_for_its_instructions(rig):
    class Failing(CoSimulator):
        def do_step(self, state):
            raise OSError

    job = Failing(instructions=[Instruction("inner", Scripted())])
    plan = Instruction("job", job), Instruction("next", Scripted(), start="job.inner:end")
    assert story(run(rig, *plan)[1])[1:] == [
        ("job", "error", 0),
        ("job.inner", "abort", 0),
        ("next", "start", 0),
    ]


def test_an_ended_nested_co_simulator_refuses_instructions(rig):
    job = CoSimulator(instructions=[Instruction("inner", Scripted(), end=0.01)])
    run(rig, Instruction("job", job))
    with pytest.raises(InputError, match="too late"):
        job.assign(Instruction("late", Scripted()))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rig": cosim.hanim(1.6)}, "another body"),
        ({"rate": 50}, "another frame rate"),
        ({"names": ["other"]}, "another set of avatars"),
        ({"instructions": [Instruction("own", cosim.Hold("left"))]}, "run by Idle, not Hold"),
        ({"instructions": []}, "'own' that the plan lacks"),
    ],
)
def test_a_checkpoint_of_another_set_up_is_refused(change, message):
    given = {"rig": cosim.hanim(1.8), "instructions": [Instruction("own", cosim.Idle())]}
    saved = CoSimulator(**given).create_checkpoint()
    with pytest.raises(InputError, match=message):
        CoSimulator(**given | change).restore_checkpoint(saved)


def test_any_details_of_an_event_are_kept_as_valid_json():
    fields = event_fields(Event("own", 0, {"type": "a", "size": np.nan}, 1.0))
    assert (
        json.loads(json_text(fields)).items() >= {"type": "own", "type_": "a", "size": None}.items()
    )
