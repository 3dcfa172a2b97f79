"""A plan that cannot be followed says so."""

import json

import numpy as np
import pytest
from helpers import Scripted, play, story

import cosim
import dacs
from cosim import Constraint, CoSimulator, Instruction, Result
from cosim.body import rotations as rot


def pin(*goal):
    return Scripted(lambda state: Result(constraints=[Constraint("left_wrist", np.array(goal))]))


def reports(rig, plan, frames=10):
    _, events = play(CoSimulator(rig, instructions=plan), frames)
    return [event for event in events if event.type not in ("start", "end")]


def test_an_unreachable_goal_is_reported_once_with_its_distance(rig):
    (event,) = reports(rig, [Instruction("far", pin(0.2, 1.4, 2.0))])
    assert (event.type, event.source, event.details["role"]) == ("unreachable", "far", "left_wrist")
    assert 1.3 < event.details["distance"] < 1.5


def test_an_overridden_goal_names_the_winner_and_its_mmu_is_told(rig):
    told = []
    goal = Constraint("left_wrist", (0.2, 1.1, 0.3))
    weak = Scripted(lambda state: told.extend(state.notices) or Result(constraints=[goal]))
    (event,) = reports(rig, [Instruction("weak", weak), Instruction("strong", pin(0.2, 1.3, 0.3))])
    assert (event.type, event.source, event.details["by"]) == ("overridden", "weak", "strong")
    assert event.details["distance"] == pytest.approx(0.2, abs=1e-3)
    assert [notice.type for notice in told] == ["overridden"]


@pytest.mark.parametrize(
    ("starts", "reason", "words"),
    [
        ({"a": "wlak:end", "walk": 0}, "unknown", "Did you mean 'walk'"),
        ({"a": "b:end", "b": "c:start && 1", "c": "a:end"}, "cycle", "a → b → c → a"),
        ({"a": "a:start"}, "cycle", "a → a"),
        ({"a": "b:stroke", "b": 0}, "never", "b has ended without it"),
    ],
)
def test_a_stuck_instruction_says_on_what(rig, starts, reason, words):
    plan = [Instruction(id, Scripted(), start=start, end=0.05) for id, start in starts.items()]
    (event,) = [event for event in reports(rig, plan) if event.source == "a"]
    assert (event.type, event.details["reason"]) == ("stuck", reason)
    assert words in event.details["message"]


def test_a_way_out_of_a_cycle_is_no_conflict(rig):
    starts = {"a": "b:start || 0.05", "b": "a:start"}
    plan = [Instruction(id, Scripted(), start=start) for id, start in starts.items()]
    _, events = play(CoSimulator(rig, instructions=plan), 10)
    assert story(events) == [("a", "start", 0.05), ("b", "start", 0.05)]


def test_an_end_condition_that_names_nothing_is_a_warning(rig):
    (event,) = reports(rig, [Instruction("a", Scripted(), end="ghost:end")])
    assert event.type == "warning"
    assert "ghost" in event.details["message"]


def test_what_was_missing_may_be_added_later(rig):
    simulator = CoSimulator(rig, instructions=[Instruction("a", Scripted(), start="b:start")])
    assert story(simulator.step()) == [("a", "stuck", 0)]
    simulator.assign(Instruction("b", Scripted(), start=0.02))
    assert [event.details["message"] for event in simulator.waiting()] == [
        "it waits for b:start",
        "it starts at 0.02 s",
    ]
    assert story(play(simulator, 3)[1]) == [("b", "start", 0.02), ("a", "start", 0.02)]


def write(folder, *steps):
    plan = "".join(f"\n  {step}" for step in steps)
    text = f"version: 1\nduration: 0.3\navatars: {{cook: {{count: 3}}}}\nplan:{plan}\n"
    (folder / "cook.yaml").write_text(text)
    return folder / "cook.yaml"


def test_a_cycle_in_a_scenario_is_bad_input(tmp_path):
    steps = ["x: {do: idle, start: 'a:end'}", "a: {do: idle, start: 'b:end + 1'}"]
    with pytest.raises(cosim.InputError, match=r"line 6.*a → b → a"):
        dacs.load_scenario(write(tmp_path, *steps, "b: {do: idle, start: 'a:end && 1'}"))
    assert dacs.load_scenario(write(tmp_path, *steps, "b: {do: idle, start: 'a:end || 1'}")).plan


def test_a_run_tells_its_conflicts_and_succeeds(command, tmp_path):
    far = "far: {do: hold, hand: left, at: [0.2, 1.4, 2]}"
    path = write(tmp_path, far, "next: {do: idle, start: 'far:end'}")
    done = command("run", path, "--out", "out")
    assert done.status == 0
    assert "far of cook.0 and 2 more at 0 s: its goal for left_wrist is out of reach" in done.err
    assert "next of cook.0 and 2 more at 0.3 s: not started; it waits for far:end" in done.err
    conflicts = json.loads((tmp_path / "out" / "summary.json").read_text())["conflicts"]
    assert [own["type"] for own in conflicts] == ["unreachable"] * 3 + ["waiting"] * 3


@pytest.mark.parametrize("weight", [0.3, 0.7, 1.0])
def test_a_goal_of_any_weight_takes_its_joint_back_from_a_claim_without_a_jump(rig, weight):
    joint, claims = rig.joint("left_shoulder"), np.zeros((1, len(rig.skeleton.names)))
    claims[:, joint] = 1.0
    raised = Constraint(
        "left_shoulder", rotation=rot.about(rot.FORWARD, 1.2), weight=weight, local=True
    )

    def keep(state):
        pose = state.current.copy()
        pose.data[:, joint] = state.constrained.data[:, joint]
        return Result(pose, claims=claims)

    plan = [
        Instruction("raise", Scripted(lambda state: Result(rig.stance, constraints=[raised]))),
        Instruction("keep", Scripted(keep), start=0.1, end=0.3, priority=99),
    ]
    simulator = CoSimulator(rig, instructions=plan)
    turns = np.array([(simulator.step(), simulator.pose.rotations[0, joint])[1] for _ in range(90)])
    assert rot.angle_between(turns[5], rig.stance.rotations[0, joint]) > 0.25
    assert rot.angle_between(turns[5], turns[5:]).max() < 0.02
