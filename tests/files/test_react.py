import warnings

import bvhio
import numpy as np
import pytest
from helpers import data, swinging_clip
from pymotion.io.bvh import BVH
from pymotion.ops.skeleton import fk

import cosim
import dacs
from cosim.formats.bvh_reader import read_bvh

BURN = [dacs.Heat("right_hand", 120, start=1.0)]


def oracle(path):
    """Return the file as an independent reader sees it, and its joints' positions by name."""
    bvh = BVH()
    bvh.load(str(path))
    rotations, positions, parents, offsets, *_ = bvh.get_data()
    places = fk(rotations, positions[:, 0], offsets, parents)[0]
    return bvh.data, dict(zip(bvh.data["names"], places.transpose(1, 0, 2), strict=True))


def long_cmu_clips():
    return [path for path in data("cmu/*/*.bvh") if path.stat().st_size > 380_000][::6]


@pytest.mark.slow
def test_cmu_clips_get_a_burn_and_keep_everything_else(tmp_path):
    for path in long_cmu_clips():
        dacs.react(path, BURN, tmp_path / "out.bvh")
        (before, was), (after, now) = oracle(path), oracle(tmp_path / "out.bvh")
        for key in ("names", "parents", "offsets", "end_sites", "rot_order"):
            np.testing.assert_array_equal(after[key], before[key])
        np.testing.assert_array_equal(after["positions"][:, 1:], before["positions"][:, 1:])
        assert after["frame_time"] == before["frame_time"]
        np.testing.assert_array_equal(after["rotations"][:121], before["rotations"][:121])
        np.testing.assert_array_equal(after["rotations"][480:], before["rotations"][480:])
        for foot in ("LeftFoot", "RightFoot", "LeftToeBase", "RightToeBase"):
            assert np.linalg.norm(now[foot] - was[foot], axis=1).max() * 0.056444 < 0.01
        off = (now["RightHand"] - was["RightHand"]) * 0.056444
        distance = np.linalg.norm(off, axis=1)
        assert distance.max() > 0.1, path
        last = np.flatnonzero(distance)[-1]
        assert np.abs(np.diff(distance[last - 30 : last + 2])).max() < 0.001, "no pop"


def test_a_second_reader_agrees(clip, tmp_path):
    take = dacs.react(clip, BURN, tmp_path / "out.bvh").takes["clip"]
    root, rig = bvhio.readAsHierarchy(str(tmp_path / "out.bvh")), take.character.rig
    root.loadPose(39)
    ours = rig.to_world(take.motion).positions[39 * 4, rig.joint("right_wrist")]
    np.testing.assert_allclose(root.filter("r_radiocarpal")[0].PositionWorld, 100 * ours, atol=0.01)
    assert np.linalg.norm(take.offset("right_hand")[39 * 4]) > 0.1


@pytest.mark.slow
@pytest.mark.parametrize("stimuli", [[], [dacs.Heat("right_hand", 39, start=1.0)]])
def test_without_a_stimulus_every_number_is_kept(tmp_path, stimuli):
    for path in long_cmu_clips()[:3]:
        dacs.react(path, stimuli, tmp_path / "out.bvh")
        assert np.array_equal(read_bvh(tmp_path / "out.bvh").values, read_bvh(path).values)


@pytest.mark.parametrize("fps", [12, 24, 29.97, 60, 240])
def test_a_clip_is_simulated_at_100_hz_or_more_and_keeps_its_own_rate(tmp_path, fps):
    swinging_clip(tmp_path / "in.bvh", fps=fps)
    result = dacs.react(tmp_path / "in.bvh", BURN, tmp_path / "out.bvh")
    before, after = read_bvh(tmp_path / "in.bvh"), read_bvh(tmp_path / "out.bvh")
    assert result.scenario.rate >= 100
    assert (after.frame_time, after.values.shape) == (before.frame_time, before.values.shape)
    changed = np.flatnonzero((after.values != before.values).any(axis=1)) / fps
    assert 1.08 < changed[0] < 1.11 + 1 / fps
    assert changed[-1] < 4


@pytest.mark.slow
def test_a_recovery_that_is_cut_off_is_a_warning_that_loop_and_extend_answer(clip, tmp_path):
    late, out = [dacs.Heat("right_hand", 120, start=3.5)], tmp_path / "out.bvh"
    with pytest.warns(dacs.InputWarning, match="--loop.*--extend"):
        dacs.react(clip, late, out)
    given = read_bvh(clip).values
    assert len(read_bvh(out).values) == len(given)
    dacs.react(clip, late, out, extend=True)
    extended = read_bvh(out).values
    assert len(given) < len(extended) < 6.5 * 30
    assert np.array_equal(extended[-1], given[-1])
    dacs.react(clip, late, out, loop=2)
    looped = cosim.Character.read(out).frames.translations[:, 0, 2]
    assert len(looped) == 2 * len(given) - 1  # its last frame repeats its first
    np.testing.assert_allclose(looped[-40:], looped[0] + np.arange(241)[-40:] * 1.1 / 30, atol=1e-3)


def test_a_stimulus_on_the_last_frame_warns_too(clip):
    with pytest.warns(dacs.InputWarning):
        dacs.react(clip, [dacs.Heat("right_hand", 120, start=4.0)])


def test_a_pose_is_held_until_the_body_has_recovered(tmp_path):
    swinging_clip(tmp_path / "pose.bvh", seconds=0)
    dacs.react(tmp_path / "pose.bvh", BURN, tmp_path / "out.bvh")
    pose, values = read_bvh(tmp_path / "pose.bvh").values[0], read_bvh(tmp_path / "out.bvh").values
    assert (values[:31] == pose).all()
    assert (values[40] != pose).any()
    assert (values[-1] == pose).all()


@pytest.mark.slow
def test_files_of_other_tools_react_or_are_refused_by_name(tmp_path):
    reacted = 0
    for path in data("bvh-dialects/**/*.bvh") + data("accad/**/*.bvh")[::8]:
        with warnings.catch_warnings(action="ignore", category=dacs.InputWarning):
            try:
                character = cosim.Character.read(path)
            except dacs.InputError as error:
                assert error.file == path  # noqa: PT017
                continue
            touch = dacs.Heat("right_hand", 120, start=0.0)
            result = dacs.react(character, [touch], tmp_path / "out.bvh", extend=True)
        assert result.reactions[0].travel > 0.1, path
        assert read_bvh(tmp_path / "out.bvh").channels == character.bvh.channels
        reacted += 1
    assert reacted >= 5
