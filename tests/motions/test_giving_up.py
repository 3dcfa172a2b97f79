"""An interrupted instruction does not go on for ever."""

import numpy as np
import pytest
from helpers import Scripted
from motions.acting import act, box

import cosim
from cosim import Event, Instruction, Result, wire

AT = (0.2, 1.2, 0.35)
POST = box((0.1, 1, 0.1), (1, 0.5, 1))


class Flinch(cosim.MMU):
    """Claims the left arm for 0.3 s from each time, and says what it has hit then."""

    def __init__(self, times, hits):
        self.times, self.hits = times, hits

    def do_step(self, state):
        rig, since = state.rig, [state.frame - round(100 * time) for time in self.times]
        claims = np.zeros((1, len(rig.skeleton.names)))
        claims[:, [rig.joint(f"left_{part}") for part in ("shoulder", "elbow", "wrist")]] = 1.0
        names = [name for name, own in zip(self.hits or (), since, strict=False) if own == 0]
        events = [Event("contact", 0, {"object": name}) for name in names]
        return Result(claims=claims if any(0 <= own < 30 for own in since) else None, events=events)


def flinches(*times, hits=None):
    return Instruction("flinch", Flinch(times, hits), priority=100)


def told(acted, source="on"):
    return [event.type for event in acted.events if event.source == source]


def hold(answer="resume"):
    return Instruction("on", cosim.Hold("left", AT), on_interrupt=answer)


@pytest.mark.parametrize("answer", ["resume", "retry"])
def test_the_third_run_into_one_object_is_the_last(rig, answer):
    acted = act(rig, 6, hold(answer), flinches(1, 2.5, 4, 5.5, hits=["post"] * 4), post=POST)
    assert told(acted).count("interrupted") == 3
    warning, abort = acted.troubles
    assert (warning.time, abort.time, abort.type) == (4, 4, "abort")
    assert (warning.details["reason"], warning.details["object"]) == ("blocked", "post")


@pytest.mark.parametrize(
    ("times", "hits"),
    [((1, 2, 3, 4), None), ((1, 2, 3, 4), ["post", "pole"] * 2), ((1, 2, 9), ["post"] * 3)],
)
def test_other_interruptions_do_not_add_up(rig, times, hits):
    acted = act(rig, times[-1] + 1, hold(), flinches(*times, hits=hits), post=POST, pole=POST)
    assert told(acted) == ["start"] + ["interrupted"] * len(times)


def test_a_held_hand_that_a_moving_object_strikes_stays(rig):
    def shake(state):
        return Result(manipulations=[cosim.Move("post", (1 + 0.001 * state.frame, 0.5, 1))])

    plan = [hold(), flinches(1, 2, 3, hits=["post"] * 3), Instruction("by", Scripted(shake))]
    assert told(act(rig, 4, *plan, post=POST)) == ["start"] + ["interrupted"] * 3


TAKERS = {
    "release": lambda hand: cosim.Release(hand),
    "reach": lambda hand: cosim.Reach((0, 1.1, 0.4), hand),
    "point": lambda hand: cosim.Point((0, 1.5, 3), hand),
}


@pytest.mark.parametrize("answer", ["resume", "retry"])
@pytest.mark.parametrize("taker", TAKERS)
def test_an_interrupted_instruction_ends_when_a_later_one_takes_its_limb(rig, taker, answer):
    def run(hand):
        later = Instruction("later", TAKERS[taker](hand), start=1.1)
        return act(rig, 3, hold(answer), later, flinches(1))

    acted = run("left")
    assert told(acted) == ["start", "interrupted", "superseded", "abort"]
    assert [e.details for e in acted.events if e.type == "superseded"] == [{"by": "later"}]
    assert "abort" not in told(run("right"))


def test_the_same_holds_inside_a_nested_plan(rig):
    inner = [hold(), Instruction("later", cosim.Release("left"), start=1.1)]
    acted = act(rig, 3, Instruction("job", cosim.CoSimulator(instructions=inner)), flinches(1))
    assert told(acted, "job.on") == ["start", "interrupted", "superseded", "abort"]
    assert told(acted, "job") == ["start", "end"]


def test_a_hold_that_has_come_back_outlasts_a_gesture(rig):
    later = Instruction("later", TAKERS["point"]("left"), start=2.5)
    assert "abort" not in told(act(rig, 4, hold(), later, flinches(1)))


@pytest.mark.slow
def test_a_crouch_goes_on_when_an_arm_is_taken(rig):
    later = Instruction("later", TAKERS["reach"]("left"), start=1.1)
    acted = act(rig, 3, Instruction("on", cosim.Crouch(0.2)), later, flinches(1))
    assert "interrupted" in told(acted)
    assert told(acted)[-1] == "end"


@pytest.mark.parametrize(("counted", "gives_up"), [(True, 4), (False, 7)])
def test_tries_are_checkpointed_and_a_checkpoint_may_lack_them(rig, counted, gives_up):
    def simulator():
        plan = [hold(), flinches(1, 2.5, 4, 5.5, 7, hits=["post"] * 5)]
        return cosim.CoSimulator(rig, cosim.Scene({"post": POST}), instructions=plan)

    first, second = simulator(), simulator()
    for _ in range(300):
        first.step()
    saved = wire.unpack(wire.pack(first.plan.save()))
    if not counted:
        del saved["schedule"]["contacts"]
        for task in saved["schedule"]["tasks"].values():
            del task["tries"], task["interrupted"]
        for entry in saved["register"]:
            entry[2] = entry[2][sorted({*entry[2].dtype.names} - {"track", "fade", "pulled"})]
    second.frame = first.frame
    second.plan.load(saved)
    events = [event for _ in range(450) for event in second.step()]
    assert [event.time for event in events if event.type == "abort"] == [gives_up]


@pytest.mark.slow
def test_a_reach_that_a_reflex_never_lets_go_on_gives_up_and_a_hold_stays(rig):
    def run(first):
        return act(rig, 11, first, flinches(*np.arange(0.4, 11, 0.25)))

    warning, abort = run(Instruction("on", cosim.Reach(AT, "left"))).troubles
    assert "held it up for 10 s" in warning.details["message"]
    assert (abort.type, abort.time) == ("abort", pytest.approx(10.4, abs=0.05))
    assert told(run(hold())) == ["start", "interrupted"]


def test_a_release_lowers_the_hand_that_it_has_taken(rig):
    later = Instruction("later", cosim.Release("left"), start=1.1)
    acted = act(rig, 3, hold(), later, flinches(1))
    (end,) = [
        event.time for event in acted.events if (event.source, event.type) == ("later", "end")
    ]
    assert end > 1.5
    np.testing.assert_allclose(acted.motion[-1], rig.stance.data, atol=1e-6)
