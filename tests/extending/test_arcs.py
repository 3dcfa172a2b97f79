"""Reflexes that are written the short way, and the laws on families of one's own."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from helpers import ROOT, data, turn

import cosim
import dacs
from cosim.body.fingers import fingers_of
from dacs import testing
from dacs.testing import Case

CRAMP = ROOT / "examples" / "cramp.yaml"


def shock(site="right_hand", value=20):
    return dacs.SkinStimulus(site, value, sense="shock", start=0.1, duration=0.3)


def arc(**attributes):
    """Return a body whose only reflex answers a shock."""
    own = type("Own", (dacs.ReflexArc,), {"family": "own", "answers": "shock", **attributes})
    return dacs.standard_body(senses=[dacs.Sense("shock", "mA", 1, 10)], reflexes=[own])


def moved(body, site, touched="right_hand"):
    """Return where a site is at the height of a reaction, from where it was [m]."""
    (take,) = testing.simulate(body, Case(shock(touched)), duration=0.8)
    return take.path(site)[-1] - take.path(site)[0]


@pytest.mark.slow
def test_a_cramp_bends_the_elbow_by_degrees_and_returns_exactly(cramp):
    body = dacs.standard_body(senses=["shock"], reflexes=["cramp"])
    takes = testing.simulate(body, *(Case(shock(value=own)) for own in (1, 4, 20)), duration=3.5)
    none, mild, full = (turn(take, "right_elbow").max() for take in takes)
    assert none < 1e-4 < 25 < mild < 0.7 * full
    assert 95 < full < 115
    assert np.array_equal(takes[2].motion.data[-1], takes[0].motion.data[-1])
    assert turn(takes[2], "left_elbow").max() < 1e-4


def test_it_clenches_the_fist(cramp):
    (path,) = data("gltf/quaternius-ual/*.gltf")
    overrides = {"avatars.worker.body": str(path), "duration": 1.0}
    take = dacs.run(CRAMP, overrides=overrides).takes["worker"]
    rig = take.character.rig
    right, left = (fingers_of(rig, side) for side in ("right", "left"))
    joints = [[rig.joint(name) for name in own.names] for own in (right, left)]
    closed, other = (take.motion.rotations[-1, own] for own in joints)
    assert len(closed) == 15
    assert np.abs((closed * right.curled(np.ones(1))[0]).sum(axis=1)).min() > 0.999
    assert np.array_equal(other, take.motion.rotations[0, joints[1]])


@pytest.mark.parametrize(
    ("posture", "site", "way"),
    [
        ({"shoulder_flexion": 1.0}, "right_hand", (0, 0, 1)),
        ({"shoulder_abduction": 1.0}, "right_hand", (-1, 0, 0)),
        ({"elbow_flexion": 1.5, "shoulder_rotation": 0.8}, "right_hand", (1, 0, 0)),
        ({"trunk_flexion": 0.5}, "head", (0, 0, 1)),
        ({"trunk_side_bend": 0.4}, "head", (1, 0, 0)),
        ({"trunk_rotation": 0.6}, "right_shoulder", (0, 0, 1)),
        ({"neck_flexion": 0.7}, "head", (0, -1, 0)),
        ({"crouch": 0.2}, "pelvis", (0, -1, 0)),
        ({"foot_lift": 0.2}, "right_foot", (0, 1, 0)),
    ],
    ids=lambda own: [*own][-1] if isinstance(own, dict) else "",
)
def test_a_term_moves_the_body_as_it_says(posture, site, way):
    assert moved(arc(posture=posture), site) @ way > 0.04


def test_a_hand_goes_to_a_site_and_the_midline_sends_both():
    body = arc(hand_to="head")
    assert moved(body, "right_hand")[1] > 0.5 > 0.01 > abs(moved(body, "left_hand")[1])
    assert min(moved(body, f"{side}_hand", "chest")[1] for side in ("left", "right")) > 0.5


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"posture": {"elbow_flexon": 1}}, "elbow_flexion"),
        ({"posture": {"elbow_flexion": 90}}, "radians"),
        ({}, "needs a 'posture'"),
        ({"hand_to": "nose"}, "no site"),
        ({"hand_to": "head", "latancy": 0.2}, "Did you mean 'latency'"),
        ({"hand_to": "head", "latency": "200 ms"}, "plain number"),
    ],
)
def test_a_wrong_class_is_refused(attributes, message):
    with pytest.raises(dacs.InputError, match=message):
        arc(**attributes)


@pytest.mark.parametrize("hand_to", ["stimulus", "left_forearm"])
def test_the_other_hand_goes_to_a_site_on_an_arm(hand_to):
    body = arc(hand_to=hand_to, posture={"elbow_flexion": 1.5, "shoulder_rotation": 0.7})
    (take,) = testing.simulate(body, Case(shock("left_forearm")), duration=0.8)
    assert np.linalg.norm(take.path("right_hand")[-1] - take.path("left_forearm")[-1]) < 0.2
    assert np.linalg.norm(take.offset("right_hand")[-1]) > 0.25


def test_one_foot_stays_down_on_a_floor_that_both_feel():
    plate = cosim.SceneObject(cosim.Box(1, 0.04, 1), (0, -0.02, 0), properties={"shock": 20})
    avatar = dacs.Avatar(cosim.Character.of(cosim.hanim()), nerves=arc(posture={"foot_lift": 0.2}))
    take = dacs.run(dacs.Scenario(avatars={"a": avatar}, duration=1.5, scene={"p": plate})).takes[
        "a"
    ]
    lifts = np.array([take.offset(f"{side}_foot")[:, 1] for side in ("left", "right")])
    assert lifts.max() > 0.1
    assert lifts.min(axis=0).max() < 0.01


@pytest.mark.slow
def test_the_cramp_obeys_the_laws(cramp):
    body = dacs.standard_body(["left_arm", "right_arm"], ["shock"], ["cramp"])
    testing.check(body, *testing.LAWS, testing.continuous, examples=6, shrink=False)


@pytest.mark.parametrize(
    ("attributes", "law"),
    [
        ({"posture": {"elbow_flexion": -1.0}}, testing.stays_whole),
        ({"posture": {"elbow_flexion": 2.0}, "sites": ["left_hand"]}, testing.mirrors),
    ],
)
def test_a_broken_cramp_does_not(attributes, law):
    with pytest.raises(AssertionError):
        testing.check(arc(**attributes), law, examples=30, shrink=False)


@dataclass(frozen=True)
class Backward(dacs.Effector):
    family, roles = "mine", ("right_elbow",)

    def step(self, state, view, inputs, out):
        out["turns"][:, 0], out["claim"] = (np.cos(1.2), np.sin(1.2), 0, 0), 1


@pytest.mark.slow
@pytest.mark.parametrize("law", [testing.still_below_threshold, testing.stays_whole])
def test_a_family_that_nobody_has_registered_acts_and_is_checked(law):
    body = dacs.standard_body(senses=["force"])
    more = dacs.ControlEntity("x", dacs.SegmentAnalyzer(), effectors=[Backward()])
    with pytest.raises(AssertionError):
        testing.check(replace(body, children=[*body.children, more]), law, examples=3, shrink=False)


def test_new_nerves_bring_their_families_unless_some_were_chosen():
    avatar, nerves = dacs.Avatar(cosim.Character.of(cosim.hanim())), arc(hand_to="head")
    assert "own" in replace(avatar, nerves=nerves).reflexes
    assert replace(avatar, nerves=nerves, reflexes=["startle"]).reflexes == ["startle"]


@pytest.mark.parametrize("given", [{"senses": []}, {"reflexes": []}])
def test_a_check_that_tests_nothing_raises(given):
    with pytest.raises(dacs.InputError, match="nothing was tested"):
        testing.check(dacs.standard_body(**given))


def sniffs(*stimuli, scene=None, duration=1.2):
    dacs.load_plugin(ROOT / "examples" / "smell.py")
    body = dacs.standard_body(senses=["smell"], reflexes=["recoil"])
    avatar = dacs.Avatar(cosim.Character.of(cosim.hanim()), nerves=body)
    given = {"stimuli": stimuli, "scene": scene or {}, "duration": duration}
    return dacs.run(dacs.Scenario(avatars={"a": avatar}, **given)).takes["a"]


def smell(start=0.1, origin="left"):
    return dacs.SkinStimulus("head", 40, sense="smell", start=start, duration=0.5, origin=origin)


@pytest.mark.slow
def test_an_arc_habituates_with_its_organ():
    take = sniffs(smell(), smell(3.1), smell(6.1), duration=9)
    first, second, third = np.linalg.norm(take.offset("chest")[:900], axis=1).reshape(3, -1).max(1)
    assert third < 0.9 * second < 0.81 * first


@pytest.mark.parametrize("x", [0.4, -0.4])
def test_an_arc_turns_away_and_brings_one_hand_to_an_added_site(x):
    vat = cosim.SceneObject(cosim.Sphere(0.05), (x, 1.5, 0.2), properties={"smell": 200})
    take = sniffs(scene={"vat": vat})
    nose, head = take.path("head/nose")[-1], take.path("chest")[-1]
    assert (nose - head)[0] * np.sign(x) < -0.03
    assert np.linalg.norm(take.path("right_hand")[-1] - nose) < 0.13
    assert take.path("left_hand")[-1, 1] < 1.0


def test_two_hands_at_one_site_stay_apart():
    (take,) = testing.simulate(arc(hand_to="head"), Case(shock("chest")), duration=0.8)
    assert np.linalg.norm(take.path("left_hand")[-1] - take.path("right_hand")[-1]) > 0.04


def test_a_fault_in_a_node_names_its_line():
    @dataclass(frozen=True)
    class Faulty(dacs.Sensor):
        sense = "itch"

        def step(self, state, view, inputs, out):
            out[99]

    with pytest.raises(AssertionError, match=r"IndexError: .* \(test_arcs.py, line \d+\)"):
        testing.simulate(dacs.standard_body(senses=[Faulty]), Case(dacs.Heat("head", 20)))
