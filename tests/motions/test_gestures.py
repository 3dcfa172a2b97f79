import numpy as np
import pytest
from helpers import fastest_joint, times
from motions.acting import act

import cosim
from cosim import Gaze, InputError, Instruction, Nod, Point, Say, Shake, Swing
from cosim.body import rotations as rot
from cosim.mmus.swing import ARCS

TARGET = np.array([1.0, 1.9, 1.5])


def face(acted):
    joint, frame = acted.rig.frame("head")
    turned = rot.multiply(acted.rig.to_world(acted.frames).rotations[:, joint], frame)
    return rot.rotate(turned, rot.FORWARD)


def degrees(a, b):
    return np.degrees(np.arccos(np.clip(np.vecdot(rot.unit(a), rot.unit(b)), -1, 1)))


@pytest.mark.parametrize("influence", ["head", "waist"])
def test_a_gaze_turns_the_face_to_its_target_and_back(body, influence):
    acted = act(body, 2.6, Gaze(TARGET, 2, influence=influence))
    assert degrees(face(acted), TARGET - acted.place("head"))[120] < 5
    np.testing.assert_allclose(acted.motion[-1], acted.motion[0], atol=1e-6)


@pytest.mark.slow
def test_a_gaze_keeps_its_target_during_a_walk(rig):
    target = np.array([2.0, 1.6, 5.0])
    acted = act(rig, 3, Instruction("go", cosim.Walk((0, 0, 9))), Instruction("g", Gaze(target, 9)))
    assert degrees(face(acted), target - acted.place("head"))[60:].max() < 7


def test_the_nearer_arm_points_at_the_target(body):
    acted = act(body, 1.3, Point(TARGET))
    shoulder = acted.place("left_shoulder")[-1]
    assert degrees(acted.place("left_wrist")[-1] - shoulder, TARGET - shoulder) < 6
    assert np.ptp(acted.place("right_wrist"), axis=0).max() < 1e-9


@pytest.mark.parametrize(("kind", "axis", "turns"), [(Nod, 1, 3), (Shake, 0, 6)])
def test_a_head_gesture_repeats_about_its_axis(rig, kind, axis, turns):
    ways = face(act(rig, 2.5, kind(3)))
    away = np.abs(ways[:, axis] - ways[0, axis]) > 0.1
    assert np.count_nonzero(np.diff(away.astype(int)) == 1) == turns
    assert np.ptp(ways[:, 1 - axis]) < 0.02


@pytest.mark.parametrize(
    ("arc", "way"),
    [
        ("horizontal", (1, 0, 0)),
        ("diagonal", (1, -1, 0)),
        ("vertical", (0, -1, 0)),
        ("thrust", (0, 0, 1)),
    ],
)
def test_an_arc_goes_its_way(body, arc, way):
    acted = act(body, 2, Swing(arc))
    at, path = times(acted.events), acted.place("right_wrist")
    first, last = (path[round(100 * at[f"a:stroke_{end}"])] for end in ("start", "end"))
    assert degrees(last - first, way) < 35
    assert np.linalg.norm(last - first) > 0.3


@pytest.mark.slow
def test_all_arcs_join_smoothly_and_clear_of_the_body(body):
    acted = act(body, 10.5, Swing(list(ARCS), "left"))
    assert [event.details["arc"] for event in acted.events if event.type == "arc"] == list(ARCS)
    assert fastest_joint(acted.motion) < 20
    assert cosim.self_clearances(body, body.to_world(acted.frames))[:, 0].min() > -0.03


def test_sync_points_come_when_they_are_asked_for(rig):
    at = times(act(rig, 3, Point(TARGET, duration=2.5, sync={"stroke": 1.2})).events)
    assert (at["a:stroke"], at["a:end"]) == (1.2, 2.5)
    assert at["a:ready"] < at["a:stroke"] < at["a:relax"] < at["a:end"]


def test_speech_and_the_face_are_events_that_others_can_wait_for(rig):
    speech = Say("Take this one", 2, marks={"this": 1}, sync={"this": 0.8})
    plan = Instruction("say", speech), Instruction("brow", cosim.Face("RAISE"), start="say:this")
    acted = act(rig, 3, *plan)
    said = next(event.details for event in acted.events if event.type == "say")
    assert (said["text"], said["duration"], said["words"][:2]) == ("Take this one", 2, [0, 0.8])
    assert times(acted.events).items() >= {"brow:face": 0.8, "say:end": 2.0}.items()
    assert np.ptp(acted.motion, axis=0).max() == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Swing("horizontal", duration=0.3), "too quick"),
        (lambda: Swing("horizontal", "both"), "hands would meet"),
        (lambda: Nod(sync={"stroke": 2}, duration=1), "comes before"),
        (lambda: Gaze(TARGET, sync={"redy": 1}), "ready"),
        (lambda: Say("hello", marks={"end": 1}), "an event already"),
    ],
)
def test_what_cannot_be_timed_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
