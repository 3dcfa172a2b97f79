"""glTF as animators' tools make it plays as before, and reacts as a whole."""

import os

import numpy as np
import pytest
from files.built import Built, Played, bones
from files.test_gltf import faults
from scipy.spatial.transform import Rotation

import cosim
import dacs

SEEDS = range(*map(int, os.environ.get("DACS_TEST_SEEDS", "0:8").split(":")))
MODES = ("LINEAR", "STEP", "CUBICSPLINE")


def hit(path, site="left_forearm", **options):
    out = path.with_name("hit.glb")
    dacs.react(path, [dacs.Hit(site, 200, start=1.0)], out, extend=True, **options)
    return Played(out)


def random_character(seed):
    draw, built = np.random.default_rng(seed), Built()
    unit = float(draw.choice([1.0, 0.01]))
    scale = (unit * draw.choice([np.ones(3), draw.uniform(0.9, 1.15, 3)])).tolist()
    prefixes = ["", "Coat_"][: draw.integers(1, 3)]
    for prefix in prefixes:
        built.armature(prefix, size=1 / unit, scale=scale)
    for name, (_, place) in bones().items():
        for path, chance in (("rotation", 0.7), ("translation", name == "Hips"), ("scale", 0.1)):
            if draw.random() >= chance:
                continue
            keys, mode = np.sort(draw.uniform(0, 2, draw.integers(1, 9))), draw.choice(MODES)
            keys = np.append(np.unique(np.round(keys * 24) / 24) if seed % 2 else keys, 2.125)
            noise = draw.normal(size=(len(keys), 3))
            values = {
                "rotation": Rotation.from_rotvec(0.06 * noise).as_quat(),
                "translation": (place + 0.01 * noise) / unit,
                "scale": 1 + 0.02 * noise,
            }[path]
            if mode == "CUBICSPLINE":
                slopes = draw.normal(0, 0.05, (2, *values.shape))
                values = np.stack([slopes[0], values, slopes[1]], axis=1).reshape(3 * len(keys), -1)
            for prefix in prefixes:
                built.channel(prefix + name, path, keys, values, mode)
    return built


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::cosim.errors.InputWarning")
@pytest.mark.parametrize("seed", [*SEEDS, 508])  # the last has two keys that nearly coincide
def test_a_random_animation_is_unchanged_before_the_stimulus(tmp_path, seed):
    path = random_character(seed).save(tmp_path / "a.gltf")
    old, new = Played(path), hit(path, dynamics=("kinematic", "physical")[seed // 2 % 2])
    size = old.document["nodes"][0]["scale"][0]
    for time in np.random.default_rng(seed).uniform(0, 0.95, 12):
        before, after = old.matrices(time), new.matrices(time)
        for name, own in before.items():
            assert np.abs(own - after[name])[:3].max(axis=0) == pytest.approx(0, abs=5e-4), name
            assert np.abs(own - after[name])[:3, :3].max() < 5e-4 * size, name
    moved = (
        np.linalg.norm(new.place("LeftHand", t) - old.place("LeftHand", t)) for t in (1.2, 1.4)
    )
    assert max(moved) > 0.03
    if "Coat_LeftHand" in before:
        assert new.place("Coat_LeftHand", 1.3) == pytest.approx(
            new.place("LeftHand", 1.3), abs=1e-4
        )
    assert faults(tmp_path / "hit.glb") <= faults(path)


@pytest.mark.slow
def test_thinned_keys_keep_their_rate_and_untouched_channels_are_copied(tmp_path):
    frames, angles = [0, 7, 9, 11, 18, 25, 32, 41], [0, 60, 5, 60, 20, 40, 10, 0]
    turns = Rotation.from_euler("y", np.c_[angles], degrees=True)
    built = (
        Built()
        .armature()
        .channel("LeftForeArm", "rotation", np.divide(frames, 30), turns.inv().as_quat())
    )
    path = built.channel("RightHand", "rotation", [0, 1], turns[:2].as_quat(), "STEP").save(
        tmp_path / "a.gltf"
    )
    assert cosim.Character.read(path).bvh.fps == 30
    new = hit(path, reflexes=["withdrawal"])
    elbow = Rotation.from_quat(new.value({"name": "LeftForeArm"}, "rotation", 0.3))
    assert np.degrees(elbow.magnitude()) == pytest.approx(5, abs=0.01)
    assert new.samplers["RightHand", "rotation"] == Played(path).samplers["RightHand", "rotation"]


@pytest.mark.slow
def test_a_coat_on_a_twin_armature_under_the_same_root_reacts_too(tmp_path):
    built = Built()
    built.node("Scene")
    built.armature(parent="Scene").armature("Coat_", parent="Scene").sway().sway("Coat_Spine")
    new = hit(path := built.save(tmp_path / "a.gltf"))
    assert np.linalg.norm(new.place("LeftHand", 1.3) - Played(path).place("LeftHand", 1.3)) > 0.03
    assert new.place("Coat_LeftHand", 1.3) == pytest.approx(new.place("LeftHand", 1.3), abs=1e-4)


def test_limbs_that_hang_beside_the_spine_stay_on_the_body(tmp_path, clip):
    loose = ("Shoulder", "Arm", "UpLeg")
    given = {
        name: (None if name.removeprefix("Left").removeprefix("Right") in loose else parent, place)
        for name, (parent, place) in bones().items()
    }
    path = Built().armature(given=given).sway().save(tmp_path / "a.gltf")
    rig = cosim.Character.read(path).rig
    roles = [rig.skeleton.names[rig.joint(own)] for own in ("pelvis", "chest", "left_clavicle")]
    assert roles == ["Hips", "Spine2", "LeftShoulder"]
    dacs.convert(clip, tmp_path / "onto.glb", onto=path)
    moved = Played(tmp_path / "onto.glb")
    for time in (0.5, 2.0):
        gap = moved.place("LeftArm", time) - moved.place("LeftShoulder", time)
        assert np.linalg.norm(gap) == pytest.approx(0.14, abs=1e-3)
        gap = moved.place("LeftUpLeg", time) - moved.place("Hips", time)
        assert np.linalg.norm(gap) == pytest.approx(np.hypot(0.09, 0.05), abs=1e-3)


def test_a_retargeted_motion_faces_as_the_rest_pose_does(tmp_path, clip):
    path = Built().armature(rotation=[0, 1, 0, 0]).save(tmp_path / "a.gltf")
    dacs.convert(clip, tmp_path / "back.glb", onto=path)
    assert cosim.Character.read(tmp_path / "back.glb").facing[2] < -0.95
    dacs.convert(tmp_path / "back.glb", tmp_path / "again.bvh", onto=clip)
    assert cosim.Character.read(tmp_path / "again.bvh").facing[2] > 0.95


@pytest.mark.parametrize("version", [0, 1])
def test_a_vrm_files_bone_map_gives_the_roles(tmp_path, version):
    built = Built().armature(given=bones(toes=False))
    parts = {"UpperArm": "Arm", "LowerArm": "ForeArm", "UpperLeg": "UpLeg", "LowerLeg": "Leg"}
    parts |= {"Hand": "Hand", "Foot": "Foot"}
    names = {s.lower() + key: s + own for s in ("Left", "Right") for key, own in parts.items()}
    mapped = {key: {"node": built.nodes[own]} for key, own in (names | {"hips": "Hips"}).items()}
    listed = [{"bone": key} | own for key, own in mapped.items()]
    extension = {"humanoid": {"humanBones": mapped if version else listed}}
    built.document["extensions"] = {"VRMC_vrm" if version else "VRM": extension}
    for k, node in enumerate(built.document["nodes"]):
        node["name"] = f"Bone.{k:03}"
    rig = cosim.Character.read(built.save(tmp_path / "a.gltf")).rig
    assert rig.skeleton.names[rig.joint("left_knee")] == f"Bone.{built.nodes['LeftLeg']:03}"


@pytest.mark.slow
def test_a_prop_that_a_scale_hides_stays_hidden_and_a_mirrored_joint_is_named(tmp_path):
    built = (
        Built().armature(given=bones() | {"Prop": ("RightHand", np.array([-0.8, 1.4, 0]))}).sway()
    )
    built.channel("Prop", "scale", [0, 1.5], [[0, 0, 0], [1, 1, 1]], "STEP")
    new = hit(built.save(tmp_path / "a.gltf"), "right_forearm")
    assert not new.matrices(1.2)["Prop"][:3, :3].any()
    dacs.convert(tmp_path / "a.gltf", tmp_path / "a.bvh")
    built.document["nodes"][built.nodes["LeftArm"]]["scale"] = [-1, 1, 1]
    with pytest.raises(dacs.InputError, match=r"b\.gltf: 'LeftArm' is mirrored"):
        cosim.Character.read(built.save(tmp_path / "b.gltf"))


@pytest.mark.parametrize(("size", "unit"), [(0.55, 1.0), (1.4, 1.0), (100, 0.01)])
def test_it_is_in_metres_unless_that_is_absurd(tmp_path, size, unit):
    path = Built().armature(size=size).save(tmp_path / "a.gltf")
    assert cosim.Character.read(path).metres_per_unit == unit


@pytest.mark.parametrize("mode", [5, 6])
def test_strips_fans_and_eight_weights_are_kept(tmp_path, mode):
    points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]
    points = points if mode == 5 else [points[k] for k in (0, 1, 3, 2)]
    path = Built().armature().mesh(points, [0.125] * 8, mode).sway().save(tmp_path / "a.gltf")
    dacs.convert(path, tmp_path / "a.x3d")
    dacs.convert(tmp_path / "a.x3d", tmp_path / "b.glb")
    (surface,) = cosim.Character.read(tmp_path / "b.glb").figure("b").surfaces
    first, second = np.diff(surface.vertices[surface.faces], axis=1).swapaxes(0, 1)
    assert np.cross(first, second) == pytest.approx(np.array([[0, 0, 1]] * 2), abs=1e-3)
    assert surface.weights == pytest.approx(np.full((4, 8), 0.125), abs=1e-3)
