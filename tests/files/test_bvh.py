from dataclasses import replace

import bvhio
import numpy as np
import pytest
from helpers import DATA, data
from pymotion.io.bvh import BVH
from pymotion.ops.skeleton import fk

import cosim
import dacs
from cosim.body import rotations as rot
from cosim.formats.bvh_reader import read_bvh

TURNS = "Zrotation Xrotation Yrotation"
SIX = f"Xposition Yposition Zposition {TURNS}"


def joint(name, channels=TURNS, inside="End Site\n{\nOFFSET 0 1 0\n}", offset="0 1 0"):
    count = len(channels.split())
    return f"JOINT {name}\n{{\nOFFSET {offset}\nCHANNELS {count} {channels}\n{inside}\n}}\n"


@pytest.fixture
def read(tmp_path):
    def read(root, *frames):
        motion = f"MOTION\nFrames: {len(frames)}\nFrame Time: 0.1\n" + "\n".join(frames)
        (tmp_path / "a.bvh").write_text(f"HIERARCHY\n{root.replace('JOINT', 'ROOT', 1)}{motion}")
        return read_bvh(tmp_path / "a.bvh")

    return read


def test_names_stay_whole_and_distinct(read, tmp_path):
    names = ("rig:Hips.001", "Left Arm", "Left Leg #2", "Bend end", "Endless")
    bvh = read(
        joint(names[0], inside="".join(map(joint, names[1:]))), " ".join(map(str, range(15)))
    )
    bvh.write(tmp_path / "b.bvh")
    again = read_bvh(tmp_path / "b.bvh")
    assert bvh.skeleton.names == again.skeleton.names == names
    assert again.skeleton.parents.tolist() == [-1, 0, 0, 0, 0]
    assert again.values.tolist() == [list(range(15))]


def test_each_number_goes_to_its_own_channel(read):
    pose = read(
        joint("a", SIX, joint("b", TURNS, joint("c", SIX))), " ".join(map(str, range(1, 16)))
    ).poses()
    assert pose.translations[0].tolist() == [[1, 2, 3], [0, 1, 0], [10, 11, 12]]
    expected = rot.from_euler("ZXY", np.radians([[4, 5, 6], [7, 8, 9], [13, 14, 15]]))
    np.testing.assert_allclose(pose.rotations[0], expected)


def test_rotation_orders(read):
    inner = joint("b", "Xrotation Yrotation Zrotation")
    bvh = read(joint("a", "Zrotation Xrotation Yrotation", inner, "0 0 0"), "90 90 0 0 90 90")
    world = bvh.poses().to_world(bvh.skeleton.parents)
    # b takes +Y to +Z; a takes +Y to +Z, and +Z to +X.
    np.testing.assert_allclose(world.locate(1, (0, 1, 0))[0], (1, 0, 1), atol=1e-12)


@pytest.mark.parametrize(("axis", "start"), [(rot.FORWARD, 170), (rot.LEFT, 80.5)])
def test_written_channels_are_continuous_through_half_a_turn_and_the_pole(read, axis, start):
    bvh = read(joint("a"))
    turns = rot.about(axis, np.radians(start + np.arange(21.0)))[:, None]
    written = bvh.with_poses(cosim.Pose.of(turns, np.array([0.0, 1.0, 0.0])))
    assert np.abs(np.diff(written.values, axis=0)).max() < 1.001
    assert rot.angle_between(written.poses().rotations, turns).max() < 1e-7


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text.replace("\t", "  ") + "\n\n",
        lambda text: text.replace(" ", "\t").replace("\n", " \n\n").rstrip(),
    ],
)
def test_a_file_as_editors_save_it(clip, tmp_path, save):
    (tmp_path / "saved.bvh").write_bytes(save(clip.read_text()).encode())
    saved, clean = read_bvh(tmp_path / "saved.bvh"), read_bvh(clip)
    assert saved.skeleton.names == clean.skeleton.names
    assert np.array_equal(saved.values, clean.values)


def test_a_joint_with_an_odd_name_keeps_its_role(clip, tmp_path):
    (tmp_path / "odd.bvh").write_text(clip.read_text().replace("l_elbow", "funny_bone"))
    assert dacs.inspect(tmp_path / "odd.bvh")["roles"]["left_elbow"] == "funny_bone"


def test_mixamo_names_are_known(clip, tmp_path):
    names = {"humanoid_root": "Hips", "skullbase": "Head"}
    for side in ("Left", "Right"):
        parts = ["shoulder", "elbow", "radiocarpal", "hip", "knee", "talocrural"]
        theirs = ["Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot"]
        names |= {f"{side[0].lower()}_{a}": side + b for a, b in zip(parts, theirs, strict=True)}
    text = clip.read_text()
    for old, new in names.items():
        text = text.replace(f" {old}\n", f" mixamorig:{new}\n")
    (tmp_path / "mixamo.bvh").write_text(text)
    found = dacs.inspect(tmp_path / "mixamo.bvh")
    assert found["roles"]["right_elbow"] == "mixamorig:RightForeArm"
    assert (found["metres_per_unit"], found["up"], found["fps"]) == (0.01, "y", 30)


def test_cmu_clips_are_recognised_with_their_calibration_frame():
    for path in data("cmu/*/*.bvh")[::9]:
        found = dacs.inspect(path)
        assert (found["joints"], found["fps"], found["metres_per_unit"]) == (31, 120, 0.056444)
        assert found["calibration_frame"]


@pytest.mark.parametrize("path", sorted(DATA.glob("bvh-dialects/*.bvh")), ids=lambda p: p.stem)
def test_two_other_readers_put_the_joints_where_we_do(path, tmp_path):
    """They get our copy, since each fails on the spelling of some of the originals."""
    bvh = read_bvh(path)
    names = tuple(f"j{k}" for k in range(len(bvh.channels)))
    rows = (
        bvh.values[:: len(bvh.values) // 3 + 1]
        if len(bvh.values)
        else np.ones((1, bvh.values.shape[1]))
    )
    bvh = replace(bvh, skeleton=replace(bvh.skeleton, names=names), values=rows)
    bvh.write(copy := tmp_path / "copy.bvh")
    ours = bvh.poses().to_world(bvh.skeleton.parents).positions
    close = {"atol": 1e-4 * np.abs(ours).max()}

    root = bvhio.readAsHierarchy(str(copy))
    for frame, places in enumerate(ours):
        root.loadPose(frame)
        np.testing.assert_allclose([j.PositionWorld for j, *_ in root.layout()], places, **close)

    # This one moves the root alone, and keeps every other joint at its offset.
    (theirs := BVH()).load(str(copy))
    turns, shifts, parents, offsets, *_ = theirs.get_data()
    rigid = replace(bvh, rigid=frozenset(range(1, len(names))))
    ours = rigid.poses().to_world(bvh.skeleton.parents).positions
    np.testing.assert_allclose(fk(turns, shifts[:, 0], offsets, parents)[0], ours, **close)
