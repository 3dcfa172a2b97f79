"""The motions of the whole body and the head obey the law of continuity without reflexes."""

import numpy as np
import pytest
from helpers import times
from ik.posing import bent
from motions.acting import act

import cosim
from cosim.ik.grounding import soles
from cosim.ik.legs import limit_legs
from dacs.testing import ranges
from dacs.testing.continuity import continuous
from dacs.testing.random_scenarios import scenario_from


def do(motion, start, **options):
    return {"do": motion, "start": start, **options}


CASES = {
    "a tall body's jump": (2.02, do("jump", 0.05, height=0.37, distance=0.38)),
    "a crouch over a jump": (
        2.05,
        do("jump", 0.1, height=0.38, distance=0.2),
        do("crouch", 0.8, depth=0.5, duration=2),
    ),
    "a crouch over a turn": (
        1.58,
        do("walk", 0.7, by=[-1.08, 0, -2.1], model="neural", speed=0.7),
        do("crouch", 1.24, depth=0.25, duration=2.5),
    ),
    "a crouch over a crouch": (1.55, do("crouch", 0, depth=0.3), do("crouch", 1.1, depth=0.2)),
    "a blend out of a step": (
        1.27,
        do("step", 0.07, direction="left", distance=0.36),
        do("walk", 0.79, by=[-0.66, 0, -1.54], model="blend", speed=0.8),
    ),
    "a jump in mid-stride": (
        1.57,
        do("walk", 0.3, by=[1.95, 0, 1.9]),
        do("jump", 0.82, height=0.3, distance=0.5),
    ),
    "a shake over a gaze": (
        1.8,
        do("gaze", 0.1, target=[3, 1.6, -1], duration=2.5),
        do("shake", 0.7, repetitions=2),
    ),
    "a gaze over a turn": (
        1.63,
        do("walk", 0.1, by=[-1, 0, -2], model="neural"),
        do("gaze", 0.4, target=[1, 1.5, -3], influence="waist", duration=2),
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_overlapping_motions_are_continuous(name):
    stature, *plan = CASES[name]
    avatars = {"a": {"stature": stature, "reflexes": []}}
    steps = {f"p{k}": own for k, own in enumerate(plan)}
    document = {"version": 1, "duration": 2.6, "rate": 24, "avatars": avatars, "plan": steps}
    continuous(scenario_from(document))


def test_bent_and_twisted_legs_come_into_range_over_the_same_toes():
    draw, rig = np.random.default_rng(0), cosim.hanim(np.linspace(1.0, 2.1, 60))
    pose, toe = rig.stance.copy(), rig.joint("left_toe")
    bent(rig, pose, "left_knee", draw.uniform((60, 0, 0), (110, 0, 0), (60, 3)))
    bent(rig, pose, "left_ankle", draw.uniform((-55, 0, 0), (0, 0, 0), (60, 3)))
    bent(rig, pose, "left_hip", draw.uniform((-40, 20, 0), (0, 80, 0), (60, 3)))
    limit_legs(rig, limited := pose.copy())
    before, after = (
        np.hstack([ranges.excess(rig, own)[f"left_{part}"] for part in ("hip", "ankle")]).max(1)
        for own in (pose, limited)
    )
    inside = before < -np.radians(3)
    assert inside.sum() > 10 < (before > 0).sum()
    assert after.max() < 0
    np.testing.assert_array_equal(limited.data[inside], pose.data[inside])
    moves = rig.to_world(limited).positions[:, toe] - rig.to_world(pose).positions[:, toe]
    assert np.abs(moves).max() < 0.005


@pytest.mark.parametrize("stature", [1.0, 2.1])
def test_a_jump_leaves_and_meets_the_floor_when_it_says(stature):
    acted = act(rig := cosim.hanim(stature), 2.5, cosim.Jump(height=0.2 * stature))
    heights = soles(rig, rig.to_world(acted.frames))[..., 1].min(axis=(1, 2))
    flight, at = np.flatnonzero(heights > heights[0] + 0.002) / 100, times(acted.events)
    assert flight[[0, -1]] == pytest.approx([at["a:takeoff"], at["a:landing"]], abs=0.03)
    assert heights.min() > heights[0] - 0.005
