"""Manipulations, attachments and transitions."""

import numpy as np
import pytest
from helpers import Scripted, play, story

import cosim
from cosim import Attach, Constraint, CoSimulator, Detach, Instruction, Move, Result


def cups(worlds=1):
    return cosim.Scene({"cup": cosim.SceneObject(cosim.Sphere(0.03), at=(0.3, 1.0, 0.6))}, worlds)


def once(*manipulations):
    return Scripted(lambda state: Result(manipulations=manipulations, done=True))


def lift():
    def step(state):
        return Result(constraints=[Constraint("left_wrist", (0.2, 1.0 + state.time, 0.3))])

    return Scripted(step)


def test_a_held_object_follows_the_final_pose_and_stays_where_it_is_let_go(rig):
    plan = [
        Instruction("lift", lift()),
        Instruction("take", once(Attach("cup", "left_wrist"))),
        Instruction("drop", once(Detach("cup")), start=0.2),
    ]
    simulator, events, places, gaps = CoSimulator(rig, cups(), instructions=plan), [], [], []
    for _ in range(30):
        events += simulator.step()
        places.append(simulator.context.scene["cup"]["transform"][0, 4:].copy())
        gaps.append(np.linalg.norm(places[-1] - rig.locate("left_hand", simulator.world)))
    assert np.ptp(gaps[:21]) < 1e-9 < 0.15 < places[20][1] - places[0][1]
    assert np.array_equal(places[20], places[29])
    assert {("take", "attached", 0), ("drop", "detached", 0.2)} <= set(story(events))


def test_taking_an_object_tells_its_holder_and_leaves_other_worlds_alone():
    scene, bodies = cups(2), cosim.hanim([1.7] * 3)
    plan = [
        Instruction("first", once(Attach("cup", "left_wrist")), rows=[0, 2]),
        Instruction("second", once(Attach("cup", "right_wrist")), rows=[1], start=0.02),
    ]
    _, events = play(CoSimulator(bodies, scene, instructions=plan, worlds=[0, 0, 1]), 4)
    assert [event.row for event in events if event.type == "detached"] == [0]
    assert scene["cup"]["row"].tolist() == [1, 2]


def test_the_higher_priority_moves_an_object_last(rig):
    plan = [Instruction(f"p{k}", once(Move("cup", (k, 1, 1))), priority=k) for k in (2, 1)]
    simulator = CoSimulator(rig, cups(), instructions=plan)
    simulator.step()
    assert simulator.context.scene["cup"]["transform"][0, 4] == 2


@pytest.mark.parametrize(
    "wrong",
    [Move("mug"), Move("cup", (np.nan, 0, 0)), Attach("cup", "tail"), cosim.Change("cup", "x", 1)],
)
def test_a_wrong_manipulation_is_an_error_and_changes_nothing(rig, wrong):
    simulator = CoSimulator(rig, cups(), instructions=[Instruction("a", once(wrong))])
    assert story(simulator.step())[-1] == ("a", "error", 0)
    assert simulator.context.scene.solids.tobytes() == cups().solids.tobytes()


def test_a_checkpoint_holds_the_scene_and_what_is_held(rig):
    def make():
        plan = [Instruction("lift", lift()), Instruction("take", once(Attach("cup", "left_wrist")))]
        for instruction in plan:
            instruction.mmu.create_checkpoint = bytes
            instruction.mmu.restore_checkpoint = id
        return CoSimulator(rig, cups(), instructions=plan)

    first, second = make(), make()
    play(first, 5)
    second.restore_checkpoint(first.create_checkpoint())
    assert play(first, 5)[0].tobytes() == play(second, 5)[0].tobytes()
    assert first.context.scene.solids.tobytes() == second.context.scene.solids.tobytes()


@pytest.mark.parametrize("start", ["now:end", 0.5])
@pytest.mark.parametrize("nested", [False, True])
def test_an_mmu_sees_the_boundary_constraints_of_the_next_instruction(rig, start, nested):
    seen, following = [], Scripted()
    following.get_boundary_constraints = lambda _: [Constraint("left_wrist", (0.2, 1.1, 0.3))]
    now = Scripted(lambda state: seen.append((state.boundary, state.remaining)) or Result())
    if nested:
        now, following = (CoSimulator(instructions=[Instruction("x", m)]) for m in (now, following))
    plan = [
        Instruction("now", now, end=0.5),
        Instruction("next", following, start=start),
        Instruction("unrelated", cosim.PlayClip(cosim.Clip(rig, rig.stance, 30)), start=2),
    ]
    play(CoSimulator(rig, instructions=plan), 11)
    (wanted,), remaining = seen[-1]
    assert (wanted.role, wanted.source) == ("left_wrist", "next")
    assert remaining == pytest.approx(0.4)


def test_an_instruction_waits_for_an_event_deep_inside_another(rig):
    mmu = Scripted(lambda state: Result(done=state.elapsed > 0.025))
    for id in ("leaf", "twig", "branch"):
        mmu = CoSimulator(instructions=[Instruction(id, mmu, start=0.01)])
    after = Instruction("after", Scripted(), start="tree.branch.twig.leaf:start + 0.1")
    simulator = CoSimulator(rig, instructions=[Instruction("tree", mmu, start=0.02), after])
    assert story(play(simulator, 20)[1])[-2:] == [("tree", "end", 0.08), ("after", "start", 0.15)]
