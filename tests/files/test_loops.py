"""A cycle is played lap after lap without a hitch, whether or not its last key is its first."""

import numpy as np
import pytest
from helpers import data, play

import cosim
import dacs
from cosim.body import rotations as rot
from cosim.formats.bvh_reader import read_bvh

FPS, PERIOD = 30, 21


def cycle(frames, speed=0.0, turning=0.0):
    """Return frames of a cycle that swings its arms, sways its hips, and may travel or turn."""
    rig, numbers = cosim.hanim(), np.asarray(frames, dtype=float)
    phase, pose = 2 * np.pi * numbers / PERIOD, rig.stance[np.zeros(len(numbers), dtype=int)]
    for side, sign in (("left", 1), ("right", -1)):
        joint = rig.joint(f"{side}_shoulder")
        swing = rot.about(rot.LEFT, sign * 0.6 * np.sin(phase))
        pose.rotations[:, joint] = rot.multiply(swing, pose.rotations[:, joint])
    shifts = np.column_stack([0.03 * np.sin(phase), 0 * phase, speed * numbers / FPS])
    pose = pose.moved(rot.about(rot.UP, 0.1 * np.sin(phase)), shifts)
    return cosim.Clip(rig, pose.moved(rot.about(rot.UP, turning * numbers / FPS), 0.0), FPS)


def gap(first, second):
    """Return how far apart any joint of two motions is [m]."""
    rig = cosim.hanim()
    return np.abs(rig.to_world(first).positions - rig.to_world(second).positions).max()


@pytest.mark.parametrize("travel", [{}, {"speed": 1.3}, {"turning": 0.9}])
def test_a_last_key_that_repeats_the_first_is_played_once(travel):
    clip, whole = cycle(range(PERIOD + 1), **travel), cycle(range(4 * PERIOD + 1), **travel)
    assert clip.looped(4).duration == pytest.approx(2.8)
    assert gap(clip.looped(4).frames, whole.frames) < 1e-9
    looping = cosim.Instruction("it", cosim.PlayClip(clip, "loop", from_here=False))
    simulator = cosim.CoSimulator(clip.rig, rate=FPS, instructions=[looping])
    assert gap(cosim.Pose(play(simulator, len(whole.frames))[0][:, 0]), whole.frames) < 1e-9


def test_a_cycle_without_that_key_has_no_frozen_frame_either():
    assert gap(cycle(range(PERIOD)).looped(4).frames, cycle(range(4 * PERIOD)).frames) < 1e-9


def test_a_cycle_that_nearly_closes_stays_in_its_place():
    clip = cycle([*range(PERIOD), PERIOD - 0.3])
    assert gap(clip.looped(50).frames[-5:], clip.frames[-5:]) < 1e-9  # after the eased start


@pytest.mark.slow
def test_an_additive_layer_stays_in_step_with_an_engines_loop(tmp_path):
    clip = cycle(range(PERIOD + 1))
    cosim.Character.of(clip.rig).animated(clip.frames, FPS).write(tmp_path / "in.bvh")
    burn = [dacs.Heat("left_hand", 120, start=3.0)]  # in the fifth lap
    for name in ("whole", "layer"):
        out = tmp_path / f"{name}.bvh"
        dacs.react(tmp_path / "in.bvh", burn, out, loop=10, additive=name == "layer")
    given = cosim.Character.read(tmp_path / "in.bvh")
    whole, layer = (read_bvh(tmp_path / f"{name}.bvh").poses() for name in ("whole", "layer"))
    base = given.bvh.poses().rotations[np.arange(10 * PERIOD + 1) % PERIOD]
    assert rot.angle_between(base, whole.rotations).max() > 0.5
    assert rot.angle_between(rot.multiply(base, layer.rotations), whole.rotations).max() < 1e-3


def test_a_games_run_lasts_four_times_as_long_in_four_laps():
    (path,) = data("gltf/Soldier.glb")
    result = dacs.react(cosim.Character.read(path, animation="Run"), loop=4)
    assert result.scenario.duration == pytest.approx(2.8)
