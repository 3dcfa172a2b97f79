"""The ways in which co-simulators lose an instruction, a constraint or an error."""

import numpy as np
import pytest
from helpers import Scripted, play, story

import cosim
import dacs
from cosim import Constraint, CoSimulator, Event, InputError, Instruction, Result

LEFT, RIGHT = np.array([0.2, 1.1, 0.3]), np.array([-0.2, 1.1, 0.3])


def pin(role, goal, **options):
    return Scripted(lambda state: Result(constraints=[Constraint(role, goal, **options)]))


def gap(simulator, role, goal):
    return np.linalg.norm(simulator.world.positions[0, simulator.context.rig.joint(role)] - goal)


def boom(*_):
    raise ValueError("boom")


def test_priority_belongs_to_the_instruction_not_to_its_kind(rig):
    first, second = (cosim.Hold("left", at) for at in (LEFT, LEFT + 0.1))
    for priorities, goal in (((5, 1), LEFT), ((1, 5), LEFT + 0.1)):
        plan = [
            Instruction(id, mmu, priority=priority)
            for id, mmu, priority in zip("ab", (first, second), priorities, strict=True)
        ]
        simulator = CoSimulator(rig, instructions=plan)
        simulator.step()
        assert np.linalg.norm(rig.locate("left_hand", simulator.world) - goal) < 0.005


def test_an_mmu_need_not_forward_what_the_others_made(rig):
    lower = Scripted(
        lambda state: Result(
            constraints=[Constraint("left_wrist", LEFT)],
            events=[Event("ping", 0)],
            manipulations=[cosim.Change("pan", "temperature", 90.0)],
        )
    )
    upper = Scripted(lambda state: Result(state.rig.stance))
    scene = cosim.Scene({"pan": cosim.SceneObject(cosim.Sphere(0.1), at=(2, 1, 0))})
    simulator = CoSimulator(rig, scene, instructions=map(Instruction, "ab", (lower, upper)))
    assert ("a", "ping", 0) in story(simulator.step())
    assert gap(simulator, "left_wrist", LEFT) < 1e-3
    assert scene["pan"]["temperature"] == 90


@pytest.mark.parametrize(
    "method", ["initialize", "check_prerequisites", "assign_instruction", "do_step"]
)
def test_an_exception_is_one_event_and_is_not_retried(rig, method):
    steps = []
    bad = Scripted(lambda state: steps.append(state.frame) or boom())
    if method != "do_step":
        setattr(bad, method, boom)
    plan = [Instruction("bad", bad), Instruction("next", pin("left_wrist", LEFT), start="bad:end")]
    simulator = CoSimulator(rig, instructions=plan)
    _, events = play(simulator, 5)
    assert [e.details for e in events if e.type == "error"] == [{"message": "ValueError: boom"}]
    assert steps == ([0] if method == "do_step" else [])
    assert gap(simulator, "left_wrist", LEFT) < 1e-3


def test_unmet_prerequisites_are_reported_and_still_asked(rig):
    shy = Scripted()
    shy.check_prerequisites = lambda state: state.time >= 0.3
    _, events = play(CoSimulator(rig, instructions=[Instruction("shy", shy, patience=0.1)]), 40)
    assert story(events) == [("shy", "stuck", 0.1), ("shy", "start", 0.3)]
    assert events[0].details["reason"] == "prerequisites"


def test_an_abort_says_so_and_takes_only_its_own_constraints(rig):
    plan = map(Instruction, "lr", (pin("left_wrist", LEFT), pin("right_wrist", RIGHT)))
    simulator = CoSimulator(rig, instructions=plan)
    play(simulator, 2)
    simulator.cancel("l")
    motion, events = play(simulator, 60)
    assert story(events) == [("l", "abort", 0.01)]
    assert gap(simulator, "right_wrist", RIGHT) < 1e-3 < 0.2 < gap(simulator, "left_wrist", LEFT)
    assert np.abs(np.diff(motion, axis=0)).max() < 0.05


@pytest.mark.parametrize("how", ["done", "condition", "abort", "abort while waiting"])
def test_whatever_waits_for_an_end_starts_however_it_came(rig, how):
    first = Scripted(lambda state: Result(done=how == "done" and state.frame == 10))
    when = {"condition": {"end": 0.1}, "abort while waiting": {"start": 5}}.get(how, {})
    plan = [Instruction("a", first, **when), Instruction("b", Scripted(), start="a:end + 0.05")]
    simulator = CoSimulator(rig, instructions=plan)
    _, events = play(simulator, 11)
    if "abort" in how:
        simulator.cancel("a")
    assert story(events + play(simulator, 10)[1])[-1] == ("b", "start", 0.15)


def test_a_constraint_is_solved_with_no_mmu_active_until_it_is_released(rig):
    plan = [Instruction("pin", pin("left_wrist", LEFT), end=0.02)]
    simulator = CoSimulator(rig, instructions=plan)
    play(simulator, 100)
    simulator.step(rig.standing((0.05, 0, 0)))
    assert gap(simulator, "left_wrist", LEFT) < 1e-3
    letting_go = Scripted(lambda state: Result(release=["left_wrist"], done=True))
    simulator.assign(Instruction("release", letting_go))
    play(simulator, 60)
    assert simulator.pose.data.tobytes() == rig.standing((0.05, 0, 0)).data.tobytes()


def test_a_later_constraint_overwrites_an_ended_one_of_any_priority(rig):
    plan = [
        Instruction("old", pin("left_wrist", LEFT), end=0.02, priority=50),
        Instruction("new", pin("left_wrist", LEFT + 0.1), start=0.1, priority=1),
    ]
    simulator = CoSimulator(rig, instructions=plan)
    play(simulator, 80)
    assert gap(simulator, "left_wrist", LEFT + 0.1) < 1e-3


def test_a_bad_condition_or_an_unknown_motion_is_refused(rig, tmp_path):
    with pytest.raises(InputError, match="expected a time"):
        CoSimulator(rig).assign(Instruction("a", Scripted(), start="a:end &&"))
    text = "version: 1\nduration: 1\navatars: {cook: {}}\nplan:\n  go: {do: idel}"
    (tmp_path / "cook.yaml").write_text(text)
    with pytest.raises(InputError, match=r"line 5.*Did you mean 'idle'"):
        dacs.load_scenario(tmp_path / "cook.yaml")


def test_a_running_id_is_not_silently_replaced(rig):
    simulator = CoSimulator(rig, instructions=[Instruction("a", pin("left_wrist", LEFT))])
    simulator.step()
    with pytest.raises(InputError, match="already has an instruction 'a'"):
        simulator.assign(Instruction("a", pin("left_wrist", RIGHT)))
    simulator.step()
    assert gap(simulator, "left_wrist", LEFT) < 1e-3


@pytest.mark.parametrize("role", ["left_wrist", "right_ankle", "left_elbow", "left_toe", "head"])
def test_any_joint_is_solved_however_small_the_violation(rig, role):
    turned = rig.stance.copy()
    for name in ("left_shoulder", "right_hip", "left_hip", "vl3"):
        joint, tilt = rig.joint(name), cosim.body.rotations.about((1.0, 0.0, 0.0), -0.01)
        turned.rotations[:, joint] = cosim.body.rotations.multiply(tilt, turned.rotations[:, joint])
    goal = rig.to_world(turned).positions[0, rig.joint(role)]
    simulator = CoSimulator(rig, instructions=[Instruction("pin", pin(role, goal))])
    assert 0.002 < gap(simulator, role, goal) < 0.01
    simulator.step()
    assert gap(simulator, role, goal) < 1e-3
