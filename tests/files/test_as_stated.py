"""What a file says of itself beats a guess."""

import numpy as np
import pytest
from files.built import bones
from helpers import data
from scipy.spatial.transform import Rotation

import cosim
import dacs
from dacs.output import smpl

DEGREES = '<unit category="angle" name="degree" conversionFactor="0.017453292519943295"/>'


def x3d(folder, head="", inside="", after="", size=1, **fields):
    given = bones()

    def joint(name):
        centre = " ".join(map(str, size * given[name][1]))
        below = "".join(joint(own) for own, (parent, _) in given.items() if parent == name)
        own = f'DEF="{name}" name="{name}" center="{centre}" {fields.get(name, "")}'
        return f"<HAnimJoint {own}>{below}</HAnimJoint>"

    body = f'<HAnimHumanoid name="h">{joint("Hips")}{inside}</HAnimHumanoid>{after}'
    (folder / "h.x3d").write_text(f"<X3D><head>{head}</head><Scene>{body}</Scene></X3D>")
    return folder / "h.x3d"


def place(character, role, frame=0):
    pose = character.frames[[frame]] if len(character.frames) else character.zero_pose
    return character.rig.to_world(pose).positions[0, character.rig.joint(role)]


def test_x3d_angles_are_read_and_written_in_the_stated_unit(tmp_path):
    timed = (
        '<TimeSensor DEF="T" cycleInterval="1"/>'
        '<OrientationInterpolator DEF="O" key="0 1" keyValue="0 0 1 -90 0 0 1 -90"/>'
        '<ROUTE fromNode="T" fromField="fraction_changed" toNode="O" toField="set_fraction"/>'
        '<ROUTE fromNode="O" fromField="value_changed" toNode="LeftArm" toField="set_rotation"/>'
    )
    path = x3d(tmp_path, DEGREES, after=timed)
    dacs.convert(path, tmp_path / "o.x3d", fps=10)
    for name in ("T", "T_10fps"):
        found = cosim.Character.read(tmp_path / "o.x3d", animation=name)
        assert place(found, "left_wrist") == pytest.approx([0.18, 0.88, 0], abs=1e-4)


def test_x3d_lengths_are_in_the_stated_unit(tmp_path):
    feet = '<unit category="length" name="foot" conversionFactor="0.3048"/>'
    found = cosim.Character.read(x3d(tmp_path, feet, size=1 / 0.3048))
    assert place(found, "pelvis") == pytest.approx([0, 0.95, 0])


def test_an_x3d_joints_scale_holds_for_the_joints_below_it(tmp_path):
    found = cosim.Character.read(x3d(tmp_path, Spine='scale="1.1 1.1 1.1"'))
    assert place(found, "left_wrist") == pytest.approx([0.803, 1.468, 0])
    with pytest.raises(dacs.InputError, match="joint's scale must be the same on all axes"):
        cosim.Character.read(x3d(tmp_path, Spine='scale="1 2 1"'))


def test_an_x3d_motion_has_its_enabled_channels_and_frames_and_moves_from_the_centre(tmp_path):
    values = " ".join(f"0 0 {k / 100} 45" for k in range(8))
    motion = (
        '<HAnimMotion joints="Hips LeftArm" channels="3 Xposition Yposition Zposition 1 Zrotation"'
        f' channelsEnabled="true true true false" startFrame="2" endFrame="5" values="{values}"/>'
    )
    found = cosim.Character.read(x3d(tmp_path, inside=motion))
    assert len(found.frames) == 4
    assert place(found, "pelvis") == pytest.approx([0, 0.95, 0.02])
    assert place(found, "left_wrist", 3) == pytest.approx([0.73, 1.43, 0.05])


def bvh(path, given, shifts, turns):
    """Write (F, J, 3) shifts from the offsets [m] and ZXY angles [deg], for bones depth first."""
    offsets = {n: own - (given[parent][1] if parent else 0) for n, (parent, own) in given.items()}
    order = []

    def joint(name):
        order.append([*given].index(name))
        below = "".join(f"JOINT {joint(own)}" for own in given if given[own][0] == name)
        channels = "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation"
        return f"{name}\n{{\nOFFSET {' '.join(map(str, offsets[name]))}\n{channels}\n{below}}}\n"

    text = f"HIERARCHY\nROOT {joint(next(iter(given)))}MOTION\nFrames: {len(turns)}\n"
    rows = np.concatenate([[*offsets.values()] + shifts, turns], axis=2)[:, order]  # noqa: RUF005
    lines = (" ".join(map(str, row.ravel())) for row in rows)
    path.write_text(text + "Frame Time: 0.04\n" + "\n".join(lines))
    return path


def test_standard_names_beat_bones_that_change_their_lengths(tmp_path):
    given, draw = bones(), np.random.default_rng(0)
    offsets = np.array([own - given[parent or name][1] for name, (parent, own) in given.items()])
    shifts = offsets * draw.uniform(-0.25, 0.25, (30, len(given), 1))
    rig = cosim.Character.read(bvh(tmp_path / "a.bvh", given, shifts, 0 * shifts)).rig
    names = [rig.skeleton.names[rig.joint(own)] for own in ("left_elbow", "right_knee")]
    assert names == ["LeftForeArm", "RightLeg"]


def test_a_skeleton_that_is_smpls_keeps_its_rotations(tmp_path):
    parts = {"Shoulder": "collar", "Arm": "shoulder", "ForeArm": "elbow", "Hand": "wrist"}
    parts |= {"UpLeg": "hip", "Leg": "knee", "Foot": "ankle", "ToeBase": "foot"}
    names = {s + key: f"{s}_{own}" for s in ("Left", "Right") for key, own in parts.items()}
    names |= {"Hips": "Pelvis", "Spine": "Spine1", "Spine1": "Spine2", "Spine2": "Spine3"}
    given = {names.get(n, n): (names.get(up, up), own) for n, (up, own) in bones().items()}
    turns = np.linspace(0, 1, 9)[:, None, None] * np.random.default_rng(0).uniform(-9, 9, (22, 3))
    dacs.convert(bvh(tmp_path / "a.bvh", given, 0 * turns, turns), tmp_path / "a.npz")
    order = [[own.lower() for own in given].index(name) for name in smpl.JOINTS]
    wanted = Rotation.from_euler("ZXY", turns[:, order].reshape(-1, 3), degrees=True)
    found = np.load(tmp_path / "a.npz")["rotations"].reshape(-1, 4)
    assert (Rotation.from_quat(found, scalar_first=True) * wanted.inv()).magnitude().max() < 1e-4


def test_a_clip_that_begins_lying_down_has_the_up_axis_of_its_sisters():
    lying = cosim.Character.read(data("floor/Male1_A10_LieToCrouch.bvh")[0])
    heights = lying.rig.to_world(lying.frames).positions[:, lying.rig.joint("head"), 1]
    assert heights[0] < 0.4 < heights[-1]
