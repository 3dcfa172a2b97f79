"""What animators can ask of `dacs react`."""

import numpy as np
import pytest
from helpers import data

import cosim
import dacs
from cosim.body import rotations as rot
from dacs.cli.stimuli import parse_variants


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    """Seven seconds of the stock walk, along +Z."""
    folder = tmp_path_factory.mktemp("walk")
    step = dacs.PlanStep(lambda: cosim.Walk((0, 0, 20), speed=1.2))
    avatar = dacs.Avatar(cosim.Character.of(cosim.hanim()))
    dacs.run(dacs.Scenario(avatars={"a": avatar}, duration=7, rate=50, plan={"go": step}), folder)
    return folder / "a.bvh"


def places(path, role):
    clip = cosim.Character.read(path).clip()
    return clip.rig.to_world(clip.frames).positions[:, clip.rig.joint(role)]


@pytest.fixture
def shift(command, walk):
    """React, and return how far a joint of the file written is from that of the input [m]."""

    def run(arguments, role, clip=walk):
        outcome = command("react", clip, "-o", "out.bvh", *arguments.split())
        assert outcome.status == 0, outcome.err
        return places("out.bvh", role) - places(clip, role)

    return run


def size(shifts):
    return np.linalg.norm(shifts, axis=1)


@pytest.mark.slow
def test_hits_on_a_captured_walk_are_graded_and_rejoin():
    (clip,) = data("cmu/**/35_01.bvh")
    travels = []
    for force in (80, 160, 300):
        hit = dacs.Hit("left_shoulder", force, start=1.0)
        take = dacs.react(clip, [hit], loop=3).takes["clip"]
        ahead = rot.unit(take.path("pelvis")[90] - take.path("pelvis")[0])
        back = -take.offset("left_shoulder") @ ahead
        assert back[int(1.15 * take.rate)] > 0.01
        assert size(take.offset("head")).max() > 0.02
        assert size(take.offset("pelvis"))[-1] == 0
        travels.append(back.max())
    assert travels[0] * 1.5 < travels[1] < travels[2] / 1.5


@pytest.mark.slow
def test_free_root_motion_keeps_the_shift(shift):
    push = "--hit chest:heavy@1.5s:left"
    assert size(shift(push, "pelvis"))[-1] < 1e-5
    assert shift(f"{push} --root-motion free", "pelvis")[-1, 0] < -0.1


@pytest.mark.slow
def test_a_sound_and_a_throw_move_the_head(shift):
    assert size(shift("--sound 120dB@2s", "head")).max() > 0.03
    ducked = shift("--throw head:8m/s@2s", "head")
    assert size(ducked)[100] > 0.1
    assert size(shift("--sound 120dB@2s --reflexes withdrawal", "head")).max() < 1e-5


@pytest.mark.slow
def test_exaggeration_scales_and_latency_delays(shift):
    burn = "--heat left_hand:60C@2s"
    usual, half, late = (
        size(shift(f"{burn} {more}", "left_wrist"))
        for more in ("", "--exaggerate 0.5", "--latency 300ms")
    )
    assert half.max() == pytest.approx(usual.max() / 2, rel=0.2)
    assert np.argmax(usual > 1e-4) < 108
    assert 115 <= np.argmax(late > 1e-4) <= 118


@pytest.mark.slow
def test_a_pinned_hand_keeps_to_the_clip(shift):
    push = "--hit chest:light@2s"
    assert size(shift(push, "left_wrist")).max() > 0.02
    assert size(shift(f"{push} --pin left_hand", "left_wrist")).max() < 0.005


@pytest.mark.slow
def test_additive_offsets_on_the_clip_give_the_reaction(command, walk):
    for name, more in (("whole.bvh", []), ("offsets.bvh", ["--additive"])):
        assert command("react", walk, "--hit", "chest:medium@2s", "-o", name, *more).status == 0
    base, whole, offsets = (
        cosim.Character.read(path).frames.rotations for path in (walk, "whole.bvh", "offsets.bvh")
    )
    assert rot.angle_between(offsets[:100], rot.IDENTITY).max() < 1e-5
    assert rot.angle_between(offsets, rot.IDENTITY).max() > 0.05
    assert rot.angle_between(rot.multiply(base, offsets), whole).max() < 1e-4


@pytest.mark.slow
def test_a_walk_in_place_reacts_as_if_it_went_along(shift, walk, tmp_path):
    character = cosim.Character.read(walk)
    frames = character.frames[100:].copy()
    character.animated(frames, 50).write(tmp_path / "along.bvh")
    frames.translations[:, 0, 2] -= np.linspace(*frames.translations[[0, -1], 0, 2], len(frames))
    character.animated(frames, 50).write(tmp_path / "still.bvh")
    along, still = (
        shift("--hit chest:heavy@0.5s:left", "pelvis", tmp_path / name)
        for name in ("along.bvh", "still.bvh")
    )
    assert size(along).max() > 0.1
    assert size(along - still).max() < 0.02


def test_markers_are_listed_by_the_outputs_frames(command, clip, tmp_path):
    command("react", clip, "-o", "a.bvh", "--heat", "left_hand:120C@30f", "--markers", "a.csv")
    header, first, *_ = (tmp_path / "a.csv").read_text().splitlines()
    assert header == "frame,time,type,source,site"
    assert first.startswith("30,1.0")
    assert first.endswith("stimulus,withdrawal,left_hand")


@pytest.mark.slow
def test_lists_give_a_file_for_each_strength_and_direction(command, walk, tmp_path):
    stimuli = ["--hit", "chest:light,heavy@1s:left,right", "--heat", "left_hand:light,heavy@4s"]
    outcome = command("react", walk, *stimuli, "-o", "a.bvh", "--markers", "a.csv")
    names = ["a_light_left", "a_light_right", "a_heavy_left", "a_heavy_right"]
    assert f"Wrote {', '.join(f'{name}.bvh' for name in names)}" in outcome.out
    assert {path.stem for path in tmp_path.glob("*.csv")} == set(names)
    sideways = [(places(f"{n}.bvh", "head") - places(walk, "head"))[65, 0] for n in names]
    assert sideways[2] < sideways[0] < -0.01 < 0.01 < sideways[1] < sideways[3]
    wrist = [size(places(f"{n}.bvh", "left_wrist") - places(walk, "left_wrist")) for n in names]
    assert wrist[2][200:].max() > 2 * wrist[0][200:].max() > 0.02


@pytest.mark.parametrize(
    ("file", "bone", "site"),
    [
        ("gltf/Soldier.glb", "mixamorig:LeftShoulder", "left_shoulder"),
        ("gltf/Soldier.glb", "LeftArm", "left_upper_arm"),
        ("gltf/Soldier.glb", "RightHandIndex2", "right_hand"),
        ("gltf/Soldier.glb", "Neck", "chest"),
        ("cmu/**/35_01.bvh", "LeftHand", "left_hand"),
        ("cmu/**/35_01.bvh", "RightToeBase", "right_foot"),
        ("bvh-dialects/unreal_mannequin.bvh", "calf_l", "left_shin"),
    ],
)
def test_a_bone_stands_for_the_site_on_it(file, bone, site):
    character = cosim.Character.read(*data(file), rest=True)
    ((touch,),) = parse_variants({"--hit": [f"{bone}:heavy@0f"]}, character, 1).values()
    assert touch.site == site
