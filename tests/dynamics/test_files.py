"""Scenario version 2, masses and impulses."""

import numpy as np
import pytest
from helpers import data

import cosim
import dacs
from cosim.body.rotations import angle_between


def load(tmp_path, version=2, avatar="{}", hit="hit: 300 N"):
    path = tmp_path / "scene.yaml"
    path.write_text(
        f"version: {version}\nduration: 1 s\navatars:\n  a: {avatar}\n"
        f"stimuli:\n  s: {{{hit}, site: head}}\n"
    )
    return dacs.load_scenario(path)


@pytest.mark.parametrize(
    ("version", "avatar", "dynamics"),
    [
        (1, "{}", "kinematic"),
        (2, "{}", "physical"),
        (1, "{dynamics: physical}", "physical"),
        (2, "{dynamics: kinematic}", "kinematic"),
    ],
)
def test_the_version_sets_the_default_dynamics(tmp_path, version, avatar, dynamics):
    assert load(tmp_path, version, avatar).avatars["a"].dynamics == dynamics


def test_the_mass_is_given_or_follows_from_the_stature(tmp_path):
    masses = [
        load(tmp_path, avatar=own).avatars["a"].rig.masses[0]
        for own in ("{stature: 2 m}", "{mass: 141 lb}")
    ]
    assert masses == pytest.approx([92, 63.96], abs=0.01)


@pytest.mark.parametrize(
    ("written", "force", "duration"),
    [("12 N s", 600, 0.02), ("12Ns", 600, 0.02), ("12 N·s, duration: 100 ms", 120, 0.1)],
)
def test_an_impulse_lasts_20_ms_by_default(tmp_path, written, force, duration):
    (blow,) = load(tmp_path, hit=f"hit: {written}").stimuli
    assert (blow.value, blow.duration) == pytest.approx((force, duration))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"version": 3}, "line 1: .*versions 1 to 2"),
        ({"avatar": "{dynamics: physics}"}, "line 4: .*Did you mean 'physical'"),
        ({"avatar": "{mass: 64 g}"}, "line 4: .*takes 15.3 to 306 kg"),
        ({"hit": "hit: -3 N s"}, "line 6: .*0 N s or more"),
        ({"hit": "hit: 3 N s, duration: 0"}, "line 6: .*more than 0 s"),
    ],
)
def test_bad_values_are_refused_with_their_line(tmp_path, given, message):
    with pytest.raises(dacs.InputError, match=message):
        load(tmp_path, **given)


@pytest.mark.slow
def test_after_a_fall_the_clip_resumes_or_the_body_stays_down(command, tmp_path):
    (path,) = data("cmu/locomotion/07_01.bvh")
    words = ["react", path, "--hit", "chest:220Ns@1s:left", "-o"]
    assert command(*words, "up.bvh").status == 0
    assert command(*words, "down.bvh", "--stay-down", "--extend").status == 0
    given, up, down = (cosim.Character.read(tmp_path / own) for own in (path, "up.bvh", "down.bvh"))
    assert np.array_equal(up.bvh.values[:120], given.bvh.values[:120])
    assert (
        angle_between(up.frames.rotations[-60:, 1:], given.frames.rotations[-60:, 1:]).max() < 1e-4
    )
    assert np.abs(np.diff(up.bvh.values[-60:], axis=0)).max() < 90
    assert len(up.frames) > len(given.frames) + 5 * given.bvh.fps
    assert down.frames.translations[-1, 0, 1] < 0.3


def test_a_clip_that_lies_down_keeps_its_up_axis():
    assert {cosim.Character.read(path).up for path in data("floor/*.bvh")} == {"y"}
