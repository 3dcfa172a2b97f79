"""Roles, units and axes are found in rigs as other tools write them."""

import json
import warnings
from dataclasses import replace

import numpy as np
import pytest
from helpers import DATA, data

import cosim
import dacs
from cosim.body import rotations as rot
from cosim.body.roles import find_roles
from cosim.body.skeleton import Skeleton
from cosim.formats.bvh import POSITIONS, Bvh
from cosim.formats.bvh_reader import read_bvh

NOT_HUMAN = {
    "truebones_chicken_nonhumanoid": "two legs",
    "second_life_partial_skeleton": "two arms",
}
DIALECTS = sorted({path.stem for path in DATA.glob("bvh-dialects/*.bvh")} - NOT_HUMAN.keys())
LIMB = {
    "arm": [("a", (3, 10, 0)), ("b", (15, 0, 0)), ("c", (30, 0, 0)), ("d", (26, 0, 0))],
    "leg": [("e", (9, -5, 0)), ("f", (0, -43, 0)), ("g", (0, -42, 0)), ("h", (0, -6, 14))],
}


def body(names, *, twists=False, root=False, without=""):
    """Return a T-pose in centimetres. `names` has the limbs' names, with {} for Left or Right."""
    joints = [("Scene", -1, (0, 0, 0))] * root + [("Hips", root - 1, (0, 96, 0))]
    hips = len(joints) - 1

    def grow(parent, line):
        for name, offset in line:
            joints.append((name, parent, offset))
            parent = len(joints) - 1

    def limbs(parent, kind):
        for side, sign in (("Left", 1), ("Right", -1)):
            line, skipped = [], 0
            for key, offset in LIMB[kind]:
                offset = np.multiply(offset, (sign, 1, 1)) + skipped
                skipped = offset * (key in without)
                if twists and key in "cdfg":
                    line.append((f"{side}Twist{key}", offset := offset / 2))
                line += [(names["abcdefgh".index(key)].format(side), offset)] * (key not in without)
            grow(parent, line)

    limbs(hips, "leg")
    grow(hips, [("Spine", (0, 15, 0)), ("Chest", (0, 22, 0))])
    limbs(chest := len(joints) - 1, "arm")
    grow(chest, [("Neck", (0, 16, 0)), ("Head", (0, 11, 0))])
    own, parents, offsets = zip(*joints, strict=True)
    return Skeleton(own, np.array(parents), np.array(offsets, float), np.zeros((len(own), 3)))


def words(text):
    return [f"{{}}{word}" for word in text.split()]


MIXAMO = words("Shoulder Arm ForeArm Hand UpLeg Leg Foot ToeBase")
COLLAR = words("Collar Shoulder Elbow Wrist Hip Knee Ankle Toe")
PARTS = ("clavicle", "shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe")


def written(skeleton, path):
    bvh = Bvh.blank(skeleton)
    bvh.with_poses(skeleton.zero_pose()).write(path)
    return path


def read(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dacs.InputWarning)
        return cosim.Character.read(path)


@pytest.mark.parametrize("names", [MIXAMO, COLLAR, [f"rig:{own}_01" for own in COLLAR]])
@pytest.mark.parametrize("more", [{}, {"twists": True}, {"root": True}, {"without": "ah"}], ids=str)
def test_roles_are_found_through_names_twists_roots_and_gaps(names, more):
    skeleton = body(names, **more)
    found = {role: skeleton.names[joint] for role, joint in find_roles(skeleton).items()}
    expected = {"pelvis": "Hips", "head": "Head", "chest": "Chest", "neck": "Neck"}
    for key, part, name in zip("abcdefgh", PARTS, names, strict=True):
        if key not in more.get("without", ""):
            expected |= {f"{side.lower()}_{part}": name.format(side) for side in ("Left", "Right")}
    assert found == expected


def test_the_shape_alone_gives_the_roles_and_says_so():
    skeleton = body(MIXAMO)
    nameless = replace(skeleton, names=tuple(f"b{k}" for k in range(len(skeleton.names))))
    with pytest.warns(dacs.InputWarning, match="no names confirm"):
        assert find_roles(nameless) == find_roles(skeleton)


def test_sides_that_nothing_tells_are_asked_for():
    skeleton = body(MIXAMO, without="h")
    nameless = replace(skeleton, names=tuple(f"b{k}" for k in range(len(skeleton.names))))
    with pytest.warns(dacs.InputWarning), pytest.raises(dacs.InputError, match="left from right"):
        find_roles(nameless)
    assert find_roles(nameless, given={"left_hip": "b1"}) == find_roles(skeleton)


def test_a_mirrored_file_is_a_warning_that_a_role_answers(tmp_path):
    skeleton = body(MIXAMO)
    path = written(replace(skeleton, offsets=skeleton.offsets * (-1, 1, 1)), tmp_path / "m.bvh")
    with pytest.warns(dacs.InputWarning, match=r"m\.bvh: .*mirrored.*left_hip=RightUpLeg"):
        assert dacs.inspect(path)["roles"]["left_wrist"] == "LeftHand"
    hints = cosim.RigHints(roles={"left_hip": "RightUpLeg"})
    assert dacs.inspect(path, hints)["roles"]["left_wrist"] == "RightHand"


@pytest.mark.slow
def test_a_body_under_an_extra_root_staggers_like_one_without(tmp_path):
    paths = []
    for root in (False, True):
        skeleton = body(MIXAMO, root=root)
        bvh = Bvh.blank(skeleton)
        if root:
            channels = (bvh.channels[1], bvh.channels[0], *bvh.channels[2:])
            bvh = replace(bvh, channels=channels)
        bvh.with_poses(skeleton.zero_pose()).write(tmp_path / "in.bvh")
        push = dacs.Hit("chest", 400, start=0.1, origin="left")
        dacs.react(tmp_path / "in.bvh", [push], tmp_path / "out.bvh", root_motion="free")
        out = cosim.Character.read(tmp_path / "out.bvh")
        paths.append(out.rig.to_world(out.frames).positions[:350, out.rig.joint("head")])
    assert paths[0][-1, 0] < -0.1
    np.testing.assert_allclose(paths[1], paths[0], atol=1e-3)


def test_position_channels_that_collapse_the_skeleton_are_kept_and_not_used(tmp_path):
    skeleton = body(MIXAMO)
    bvh = Bvh.blank(skeleton)
    channels = (bvh.channels[0], *(POSITIONS + own for own in bvh.channels[1:]))
    values = np.zeros((1, 6 * len(channels)))
    values[0, 1] = 96
    replace(bvh, channels=channels, values=values).write(tmp_path / "in.bvh")
    with pytest.warns(dacs.InputWarning, match="position channels would shrink"):
        dacs.react(tmp_path / "in.bvh", [dacs.Heat("left_hand", 90)], tmp_path / "out.bvh")
    assert not read_bvh(tmp_path / "out.bvh").values.reshape(-1, len(channels), 6)[:, 1:, :3].any()
    assert read(tmp_path / "out.bvh").rig.stature[0] == pytest.approx(1.76, abs=0.02)


def test_flags_go_over_a_rig_file_which_goes_over_what_is_found(command, tmp_path):
    path = written(body(MIXAMO, twists=True), tmp_path / "man.bvh")
    text = 'version = 1\r\nunit = 0.009\r\n[roles]\r\nleft_wrist = "LeftTwistd"\r\nhead = "Neck"'
    (tmp_path / "man.rig.toml").write_text(text, encoding="utf-8-sig")
    found = json.loads(command("inspect", path, "--json", "--role", "head=Head").out)
    assert (found["metres_per_unit"], found["roles"]["left_wrist"]) == (0.009, "LeftTwistd")
    assert found["roles"]["head"] == "Head"
    found = json.loads(command("inspect", path, "--json", "--unit", "CM", "--up", "z").out)
    assert (found["metres_per_unit"], found["up"]) == (0.01, "z")


@pytest.mark.parametrize(
    ("flags", "file", "cause"),
    [
        ("--role left_wrist=Nope", None, "no joint 'Nope'"),
        ("--role wrist=LeftHand", None, "no role 'wrist'"),
        ("--role left_wrist", None, "give both"),
        ("--role left_elbow=LeftHand", None, "should hang below"),
        ("--unit feet", None, "no unit 'feet'"),
        ("--unit nan", None, "a length above 0"),
        ("--unit m", None, "176 m tall"),
        ("--up x", None, "no up axis"),
        ("", "unit = 'cm'", "man.rig.toml: a rig file needs the line: version = 1"),
        ("", "version = 1\nunits = 'cm'", "no key 'units'"),
        ("", "version = 1\nunit = cm", "line 2"),
        ("", "version = 1\nroles = 3", "must each name a joint"),
    ],
)
def test_a_bad_hint_is_refused_by_its_cause(command, tmp_path, flags, file, cause):
    path = written(body(MIXAMO), tmp_path / "man.bvh")
    if file:
        (tmp_path / "man.rig.toml").write_text(file)
    outcome = command("inspect", path, *flags.split())
    assert outcome.status == 2
    assert cause in outcome.err


@pytest.mark.parametrize(("name", "missing"), NOT_HUMAN.items())
def test_what_is_no_humanoid_is_refused_by_what_it_lacks(name, missing):
    with pytest.raises(dacs.InputError, match=f"{name}.bvh: this is not a humanoid.*no {missing}"):
        read(*data(f"bvh-dialects/{name}.bvh"))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::cosim.errors.InputWarning")
@pytest.mark.parametrize("name", DIALECTS)
def test_a_dialect_is_recognised_and_reacts(name, tmp_path):
    given, out = read(*data(f"bvh-dialects/{name}.bvh")), tmp_path / "out.bvh"
    given = replace(given, frames=given.frames[:200])
    given = replace(given, bvh=replace(given.bvh, values=given.bvh.values[:200]))
    rig = given.rig
    assert 1.2 < rig.stature[0] < 2.2
    assert "r" in rig.skeleton.names[rig.joint("right_wrist")].lower()
    dacs.react(given, [], out)
    assert np.array_equal(read_bvh(out).values, given.bvh.values)

    result = dacs.react(given, [dacs.Heat("right_hand", 120, start=0.1)], out, extend=True)
    take = result.takes["clip"]
    left, right = (np.abs(take.offset(f"{side}_hand")).max() for side in ("left", "right"))
    assert right > max(0.1, left)
    # The elbow bends about the clip's own hinge, and not backward.
    world, arm = rig.to_world(take.motion), rig.arm("right")[0]
    upper, fore = rot.unit(
        np.diff(world.positions[:, [arm[k] for k in PARTS[1:4]]], axis=1).swapaxes(0, 1)
    )
    hinge = rot.rotate(
        rot.multiply(world.rotations[:, arm["shoulder"]], arm["upper_frame"]), rot.LEFT
    )
    assert np.sum(np.cross(fore, upper) * hinge, axis=1)[int(0.4 * take.rate)] > 0.2

    # Drawing a foot up, the knee goes the way that the hips face.
    take = dacs.react(given, [dacs.Heat("right_foot", 150, start=0.1)], extend=True).takes["clip"]
    lifted = take.offset("right_foot")[:, 1].argmax()
    world = rig.to_world(take.motion[[lifted]])
    hip, knee, ankle = (
        world.positions[0, rig.joint(f"right_{p}")] for p in ("hip", "knee", "ankle")
    )
    left = world.positions[0, rig.joint("left_hip")] - hip
    # The Kinect's capture is a mirror image, as reading it warns.
    assert (np.cross(knee - hip, ankle - knee) @ left > 0) == (name != "kinect_openni")


def arm_directions(path, **how):
    clip = cosim.Character.read(path, **how).clip()
    joints = [clip.rig.joint(f"left_{part}") for part in PARTS[1:4]]
    return rot.unit(np.diff(clip.rig.to_world(clip.frames).positions[:, joints], axis=1))


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["bvh", "glb"])
def test_hanging_arms_go_onto_a_rig_whose_arms_are_level(command, clip, tmp_path, ending):
    level = written(body(COLLAR, twists=True), tmp_path / "level.bvh")
    dacs.convert(level, target := tmp_path / f"man.{ending}")
    assert command("convert", clip, f"out.{ending}", "--onto", target).status == 0
    found = arm_directions(f"out.{ending}", animation=clip.stem if ending == "glb" else None)
    assert np.sum(found * arm_directions(clip), axis=2).min() > np.cos(np.radians(3))

    outcome = command("react", clip, "--onto", target, "--heat", "left_hand:90C@1s", "-o", "a.bvh")
    assert outcome.status == 0, outcome.err
    assert dacs.inspect("a.bvh")["roles"]["left_wrist"] == "LeftWrist"
    np.testing.assert_allclose(arm_directions("a.bvh")[:30], found[:30], atol=1e-4)
    assert np.abs(arm_directions("a.bvh") - found).max() > 0.5
    for kept in (clip, target):
        assert "this is the input" in command("convert", clip, kept, "--onto", target).err


def test_facing_neutral_pose_and_hinges_can_be_given(clip):
    found = dacs.inspect(clip)
    assert (found["facing"], found["neutral"]) == ([0, 0, 1], "zero")
    assert found["hinges"]["left_knee"][0] > 0.99 > -0.9 > found["hinges"]["left_elbow"][0]
    hints = cosim.RigHints(
        facing="-z", neutral=3, hinges={"left_knee": [1, 0, 1], "left_elbow": [0, 0, 1]}
    )
    given = dacs.inspect(clip, hints)
    assert (given["roles"]["left_wrist"], given["neutral"]) == (found["roles"]["right_wrist"], 3)
    np.testing.assert_allclose(given["facing"], [0, 0, -1], atol=0.02)
    np.testing.assert_allclose(given["hinges"]["left_knee"], [0.707, 0, 0.707], atol=0.07)
    np.testing.assert_allclose(given["hinges"]["left_elbow"], [0, 0, 1], atol=0.12)
    for wrong, cause in [
        ({"facing": "+y"}, "along the trunk"),
        ({"neutral": 999}, "121 frames"),
        ({"hinges": {"left_knee": [0, 1, 0]}}, "along its bone"),
    ]:
        with pytest.raises(dacs.InputError, match=cause):
            dacs.inspect(clip, cosim.RigHints(**wrong))


@pytest.mark.parametrize("name", ["unreal_mannequin", "mixamo_no_end_sites", "accad_male2"])
def test_a_clip_that_never_stands_still_gives_a_stance_on_flat_feet(name):
    rig = cosim.Character.read(*data(f"bvh-dialects/{name}.bvh")).rig.scaled(1.75)
    places = rig.to_world(rig.stance).positions[0]
    for side in ("left", "right"):
        ankle, toe = (places[rig.joint(f"{side}_{part}")] for part in ("ankle", "toe"))
        assert toe[1] > -0.07
        assert toe[2] - ankle[2] > 0.1
