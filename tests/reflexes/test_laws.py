"""The standard body obeys every law, and each law catches a reflex that is made to break it."""

import itertools
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

import dacs
from cosim.body import rotations as rot
from dacs import testing
from dacs.testing.ranges import whole_excess


@pytest.mark.slow
@pytest.mark.parametrize("law", testing.LAWS, ids=lambda law: law.__name__)
def test_the_standard_body_obeys(law):
    testing.check(dacs.standard_body(), law, examples=30)


def sensing(distort):
    @dataclass(frozen=True)
    class Distorted(dacs.HeatSensor):
        def step(self, state, view, inputs, out):
            super().step(state, view, inputs, out)
            distort(self, view, out)

    return dacs.standard_body(senses=[Distorted])


def moving(distort):
    @dataclass(frozen=True)
    class Distorted(dacs.ArmEffector):
        def step(self, state, view, inputs, out):
            super().step(state, view, inputs, out)
            distort(out["turns"], view)

    return dacs.standard_body(effector=Distorted)


def bending(role, axis, angle):
    """A body whose arms' effectors turn another joint as well."""

    @dataclass(frozen=True)
    class Distorted(dacs.ArmEffector):
        @property
        def roles(self):
            return (*super().roles[:2], role.format(self.side))

        def step(self, state, view, inputs, out):
            super().step(state, view, inputs, out)
            out["turns"][:, 2] = rot.about(axis, angle)

    return dacs.standard_body(effector=Distorted, reflexes=["withdrawal"])


def jumpy(sensor, view, out):
    out["intensity"] += 0.1 * len(view.touches("heat"))


def numbed(sensor, view, out):
    weakened = out["intensity"] / (1 + 30 * out["intensity"] ** 2)
    out["vector"], out["intensity"] = rot.unit(out["vector"]) * weakened[:, None], weakened


def attracted(sensor, view, out):
    out["vector"] *= -1


def left_handed(sensor, view, out):
    out["intensity"] *= 1.5 if sensor.site.startswith("left") else 1.0


def contagious(sensor, view, out):
    out["intensity"] = out["intensity"].max()


def overbent(turns, view):
    turns[:, 2] = rot.multiply(turns[:, 2], rot.about(rot.FORWARD, 2.5))


def broken(turns, view):
    turns[:] = np.nan


def by_the_frame(turns, view):
    turns[:, 0] = rot.multiply(turns[:, 0], rot.about(rot.LEFT, 10 * view.dt))


def with_hidden_state(counter, turns, view):
    turns[:, 0] = rot.multiply(turns[:, 0], rot.about(rot.LEFT, 1e-5 * next(counter)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "law", "message"),
    [
        (sensing(jumpy), testing.still_below_threshold, "below threshold"),
        (sensing(numbed), testing.more_is_never_slower, "peak speeds"),
        (sensing(attracted), testing.moves_away, "first moved"),
        (sensing(left_handed), testing.mirrors, "mirror image"),
        (sensing(contagious), testing.alone_as_in_a_batch, "in a batch"),
        (bending("{}_knee", rot.LEFT, -0.5), testing.stays_whole, "knee went"),
        (bending("head", rot.UP, 1.5), testing.stays_whole, "neck went"),
        (moving(overbent), testing.stays_whole, "past its range"),
        (moving(broken), testing.stays_whole, "NaN"),
        (moving(by_the_frame), testing.frame_rates_agree, "differs by"),
        (
            moving(partial(with_hidden_state, itertools.count())),
            testing.checkpoint_continues,
            "restored",
        ),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_wrong_reflex_is_caught(body, law, message):
    with pytest.raises(AssertionError, match=message):
        testing.check(body, law, shrink=False)


def bowing(angle):
    """A body whose only reflex bends the trunk by an angle, given the intensity and the view."""

    @dataclass(frozen=True)
    class Bow(dacs.PostureEffector):
        family, parts = "bow", ("trunk",)

        def step(self, state, view, inputs, out):
            intensity = inputs.below[0]["intensity"]
            out["bends"][:, 1, 0] += 0.02 * (angle(intensity, view) * (intensity > 0))
            out["bends"] *= (intensity > 0)[:, None, None]
            out["claim"] = intensity > 0

    family = dacs.Family("bow", lambda body: [("trunk", Bow())])
    return dacs.standard_body(["trunk"], ["heat"], [family])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("angle", "law", "message"),
    [
        (lambda felt, view: 0.5 / (1 + felt), testing.more_is_never_slower, "peak speeds"),
        (lambda felt, view: 0.1, testing.frame_rates_agree, "differs by"),
    ],
    ids=["weaker when hotter", "a step in each frame"],
)
def test_a_wrong_reflex_of_the_trunk_is_caught(angle, law, message):
    with pytest.raises(AssertionError, match=message):
        testing.check(bowing(angle), law, shrink=False)


@pytest.mark.slow
@pytest.mark.parametrize("law", [testing.more_is_never_slower, testing.frame_rates_agree])
@pytest.mark.parametrize("limbs", [("left_leg", "right_leg"), ("trunk", "head")], ids=str)
def test_speeds_and_frame_rates_are_tried_beyond_the_arms(law, limbs):
    testing.check(dacs.standard_body(limbs), law, examples=8)


def test_the_solve_holds_an_overbent_arm_back():
    (take,) = testing.simulate(
        moving(overbent), testing.Case(dacs.Heat("left_hand", 100, start=0.1))
    )
    excess = whole_excess(take.character.rig, take.motion)
    assert max(own.max() for own in excess.values()) < 0
