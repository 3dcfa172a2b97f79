"""glTF goes in as it is, and comes back whole."""

import base64
import json
import random
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, data, program, require, scenario, shell
from scipy.spatial.transform import Rotation

import cosim
import dacs
from cosim.body import rotations as rot
from cosim.formats.bvh_reader import read_bvh
from cosim.formats.gltf_file import GltfFile
from cosim.formats.gltf_motion import sample
from cosim.formats.sources import read_source

pytestmark = pytest.mark.filterwarnings("ignore::cosim.errors.InputWarning")
VALIDATOR = Path(__file__).with_name("validator")
FILES = sorted(p for p in DATA.glob("gltf/**/*") if p.suffix in (".glb", ".gltf", ".vrm"))
HALF = 0.5**0.5


def faults(path):
    """Return the codes of the errors that the Khronos validator finds."""
    require((VALIDATOR / "node_modules").is_dir(), "'npm install' in tests/files/validator")
    outcome = shell([program("node"), VALIDATOR / "errors.js", path])
    assert outcome.returncode == 0, outcome.stderr
    return {issue["code"] for issue in json.loads(outcome.stdout)}


def plain(path):
    """Return a file's JSON, read with no glTF library."""
    content = path.read_bytes()
    if path.suffix == ".gltf":
        return json.loads(content)
    return json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])


def assert_holds(new, old, place):
    if isinstance(old, dict | list):
        for key in old if isinstance(old, dict) else range(len(old)):
            assert key in new if isinstance(old, dict) else key < len(new), f"{place}.{key} is lost"
            assert_holds(new[key], old[key], f"{place}.{key}")
    else:
        assert new == old, place


def places(path, animation=None):
    bvh = read_source(Path(path), animation)[1]
    return bvh.poses().to_world(bvh.skeleton.parents).positions


def tiny(values, mode="LINEAR", path="translation", stride=None):
    """Two joints under a node that is scaled by 0.01 and turned about X. The first is animated."""
    rows = np.array(values, "<f4")
    stored = np.hstack([rows, np.full_like(rows, 7)]) if stride else rows
    blob = struct.pack("<2f", 0, 1) + stored.tobytes()
    view = {"buffer": 0, "byteOffset": 8, "byteLength": stored.nbytes}
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [
            {"scale": [0.01] * 3, "rotation": [HALF, 0, 0, HALF], "children": [1]},
            {"name": "upper", "children": [2]},
            {"name": "lower", "translation": [0, 50, 0]},
        ],
        "skins": [{"joints": [1, 2]}],
        "buffers": [
            {
                "byteLength": len(blob),
                "uri": f"data:application/octet-stream;base64,{base64.b64encode(blob).decode()}",
            }
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": 8},
            view | ({"byteStride": stride} if stride else {}),
        ],
        "accessors": [
            {
                "bufferView": 0,
                "componentType": 5126,
                "count": 2,
                "type": "SCALAR",
                "min": [0],
                "max": [1],
            },
            {
                "bufferView": 1,
                "componentType": 5126,
                "count": len(rows),
                "type": f"VEC{rows.shape[1]}",
            },
        ],
        "animations": [
            {
                "samplers": [{"input": 0, "output": 1, "interpolation": mode}],
                "channels": [{"sampler": 0, "target": {"node": 1, "path": path}}],
            }
        ],
    }


def saved(document, folder):
    (folder / "tiny.gltf").write_text(json.dumps(document))
    return folder / "tiny.gltf"


SLIDE = [[0, 0, 0], [100, 0, 0]]


@pytest.mark.parametrize(
    ("values", "mode", "x"),
    [
        (SLIDE, "LINEAR", 0.2),
        (SLIDE, "STEP", 0.0),
        ([[0] * 3, SLIDE[0], [50, 0, 0], [0] * 3, SLIDE[1], [0] * 3], "CUBICSPLINE", 0.104 + 0.064),
    ],
)
def test_each_interpolation_under_a_scaled_and_turned_node(tmp_path, values, mode, x):
    found = places(saved(tiny(values, mode), tmp_path))
    np.testing.assert_allclose(found[6], [[x, 0, 0], [x, 0, 0.5]], atol=1e-5)
    np.testing.assert_allclose(found[30, 0], [1, 0, 0], atol=1e-5)


def test_a_turn_goes_the_short_way_at_an_even_speed(tmp_path):
    found = places(saved(tiny([[0, 0, 0, 1], [0, 0, -HALF, -HALF]], path="rotation"), tmp_path))
    np.testing.assert_allclose(found[10, 1], [-0.25, 0, 0.5 * np.cos(np.pi / 6)], atol=1e-5)


def test_padding_is_skipped_and_world_positions_survive_an_export(tmp_path):
    padded = saved(tiny(SLIDE, stride=24), tmp_path)
    np.testing.assert_allclose(places(padded)[15, 0], [0.5, 0, 0], atol=1e-5)
    dacs.convert(padded, tmp_path / "out.glb", fps=60)
    np.testing.assert_allclose(
        places(tmp_path / "out.glb", "animation0_60fps")[::2], places(padded), atol=1e-5
    )
    assert faults(tmp_path / "out.glb") == set()


@pytest.mark.parametrize("uri", ["../secret.bin", "%2e%2e/secret.bin", "link.bin", "{}/secret.bin"])
@pytest.mark.parametrize("kind", ["buffers", "images"])
def test_nothing_outside_its_folder_is_read(tmp_path, uri, kind):
    (tmp_path / "secret.bin").write_bytes(bytes(64))
    (folder := tmp_path / "model").mkdir()
    (folder / "link.bin").symlink_to(tmp_path / "secret.bin")
    document = tiny(SLIDE) | {kind: [{"uri": uri.format(tmp_path), "mimeType": "image/png"}]}
    with pytest.raises(dacs.InputError, match=r"tiny\.gltf: .*outside the file's own folder"):
        dacs.convert(saved(document, folder), tmp_path / "out.glb")
    assert not (tmp_path / "out.glb").exists()


@pytest.mark.slow
def test_a_damaged_document_gives_a_message(tmp_path):
    def slots(own):
        for key in list(own) if isinstance(own, dict) else range(len(own)):
            yield own, key
            if isinstance(own[key], dict | list):
                yield from slots(own[key])

    draw, refused = random.Random(0), 0
    for _ in range(400):
        document = tiny(SLIDE)
        holder, key = draw.choice(list(slots(document)))
        holder[key] = draw.choice([None, -1, 0, 1, 2, 10**12, 1e308, "x", [], [0], {}, [1, 1]])
        refused += 1
        with suppress(dacs.InputError):
            dacs.convert(saved(document, tmp_path), tmp_path / "out.glb", fps=10)
            refused -= 1
    assert 100 < refused < 400


@pytest.mark.slow
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_character_reacts_and_keeps_all_that_it_had(path, tmp_path):
    body, out = cosim.Character.read(path, rest=True), tmp_path / f"out{path.suffix}"
    names = body.document.animations
    walk = next((name for name in names if "Walk" in name), None)
    given = cosim.Character.read(path, animation=walk) if walk else body
    assert 1.2 < given.rig.stature[0] < 2.2
    dacs.react(given, [dacs.Heat("right_hand", 120, start=0.2)], out, extend=True)

    before, after = given.document.file, GltfFile(out)
    was, now = plain(path), plain(out)
    for part in was.keys() - {"buffers", "bufferViews", "accessors", "images", "nodes"}:
        assert_holds(now[part], was[part], part)
    for primitive in before.document.meshes[0].primitives:
        index = primitive.attributes.POSITION
        assert np.array_equal(after.numbers(index), before.numbers(index))
    new = after.document.animations[-1]
    assert "reflex" in [marker["type"] for marker in new.extras["markers"]]
    # Only a fault of the mesh itself may stay, since that is left as it is.
    assert faults(out) <= faults(path) & {"ACCESSOR_WEIGHTS_NON_NORMALIZED"}

    reacted, wrist = cosim.Character.read(out, animation=new.name), given.rig.joint("right_wrist")
    now, was = (c.rig.to_world(c.clip().frames).positions for c in (reacted, given))
    gaps = np.linalg.norm(now - was[np.minimum(range(len(now)), len(was) - 1)], axis=2)
    assert gaps[:4, given.rig.joint("pelvis") :].max() < 1e-4
    assert gaps[:, wrist].max() > max(0.08, gaps[:, given.rig.joint("left_wrist")].max())


@pytest.mark.parametrize("path", FILES[:2], ids=lambda path: path.name)
def test_without_a_stimulus_the_new_animation_is_the_old(path, tmp_path):
    dacs.react(path, [], out := tmp_path / "out.glb")
    old, new = (read_source(out, name).bvh.poses() for name in dacs.inspect(out)["animations"])
    np.testing.assert_allclose(new.data, old.data, atol=1e-5)


def test_a_mesh_keeps_its_shape_through_x3d_and_back(tmp_path):
    def extent(path):
        points = np.vstack([own.vertices for own in cosim.Character.read(path).figure("").surfaces])
        return points.min(axis=0), points.max(axis=0)

    (path,) = data("gltf/CesiumMan.glb")
    dacs.convert(path, tmp_path / "a.x3d")
    dacs.convert(tmp_path / "a.x3d", tmp_path / "b.glb")
    assert np.ptp(extent(path), axis=0)[1] == pytest.approx(1.5, abs=0.02)
    np.testing.assert_allclose(extent(tmp_path / "b.glb"), extent(path), atol=1e-4)
    assert not faults(tmp_path / "b.glb")


@pytest.mark.slow
@pytest.mark.parametrize("body", ["hanim", "gltf/CesiumMan.glb"])
def test_a_run_holds_its_scene_and_moves_its_objects(command, tmp_path, body):
    body = body if body == "hanim" else data(body)[0]
    outcome = command(
        "run",
        "thrown-ball",
        "-o",
        "a",
        "--format",
        "glb",
        "--set",
        f"avatars.worker.body={body}",
        "--set",
        "avatars.worker.stature=null",
        "--set",
        "duration=1.2",
    )
    assert outcome.status == 0, outcome.err
    file, result = (
        GltfFile(tmp_path / "a/worker.glb"),
        dacs.run("thrown-ball", overrides={"duration": 1.2}),
    )
    assert not faults(file.path)
    names, played = [node.name for node in file.document.nodes], file.document.animations[-1]
    assert played.name == "thrown-ball"
    told = [own["type"] for own in played.extras.get("markers", ())]
    assert ("stimulus" in told) == ('"stimulus"' in (tmp_path / "a/events.jsonl").read_text())
    ball = names.index(next(iter(result.scenario.scene)))
    assert file.document.nodes[ball].mesh is not None
    path = sample(file, -1, np.arange(len(result.solids)) / result.scenario.rate)[
        ball, "translation"
    ]
    np.testing.assert_allclose(path[:60], result.solids["transform"][:60, 0, 4:], atol=1e-4)
    assert np.ptp(path, axis=0).max() > 1


@pytest.mark.slow
def test_a_bvh_clip_becomes_a_mannequin_with_an_animation_for_each_strength(command, clip):
    outcome = command("react", clip, "--hit", "chest:light,medium,heavy@0.3s", "-o", "out.glb")
    assert outcome.status == 0, outcome.err
    assert dacs.inspect("out.glb")["animations"] == ["light", "medium", "heavy"]
    assert faults("out.glb") == set()
    given = cosim.Character.read(clip)
    base = given.rig.to_world(given.frames).positions
    sizes = [np.abs(places("out.glb", name) - base) for name in ("light", "medium", "heavy")]
    assert max(size[:9].max() for size in sizes) < 1e-4
    assert sizes[0].max() < sizes[1].max() < sizes[2].max()
    assert "light, medium, heavy" in command("react", "out.glb", "-o", "again.glb").err


@pytest.mark.slow
def test_an_additive_animation_from_the_rest_pose_on_the_clip_gives_the_reaction(command):
    (path,) = data("gltf/CesiumMan.glb")
    for name, more in (("whole.glb", []), ("offsets.glb", ["--additive"])):
        assert command("react", path, "--hit", "chest:heavy@0.5s", "-o", name, *more).status == 0
    assert faults("offsets.glb") <= faults(path)
    times, joints = np.arange(48) / 24, read_source(path).document.joints.nodes
    nodes = GltfFile(Path("offsets.glb")).document.nodes
    base, whole, offsets = (
        sample(GltfFile(Path(own)), -1, times) for own in (path, "whole.glb", "offsets.glb")
    )
    largest = 0.0
    for node in joints:
        rest = Rotation.from_quat(nodes[node].rotation or (0, 0, 0, 1))
        first, last, own = (Rotation.from_quat(t[node, "rotation"]) for t in (base, whole, offsets))
        assert (last.inv() * first * rest.inv() * own).magnitude().max() < 1e-3
        first, last, own = (tracks[node, "translation"] for tracks in (base, whole, offsets))
        np.testing.assert_allclose(first + own - (nodes[node].translation or 0), last, atol=1e-4)
        largest = max(largest, np.abs(last - first).max())
    assert largest > 0.03


def test_convert_changes_the_frame_rate(command, clip):
    assert command("convert", clip, "fast.bvh", "--fps", 90).status == 0
    slow, fast = read_bvh(clip), read_bvh(Path("fast.bvh"))
    assert fast.fps == 90
    assert np.array_equal(fast.values[::3], slow.values)
    steps = (own.poses().rotations for own in (slow, fast))
    assert np.divide(*(rot.angle_between(q[1:], q[:-1]).max() for q in steps)) == pytest.approx(
        3, 0.01
    )
    assert command("convert", clip, "none.bvh", "--fps", 0).status == 2


@pytest.mark.parametrize("name", ["truebones_chicken_nonhumanoid", "second_life_partial_skeleton"])
def test_what_is_no_humanoid_still_converts(name, tmp_path):
    (path,) = data(f"bvh-dialects/{name}.bvh")
    dacs.convert(path, tmp_path / "out.glb")
    assert faults(tmp_path / "out.glb") == set()
    dacs.convert(tmp_path / "out.glb", tmp_path / "back.bvh")
    np.testing.assert_allclose(places(tmp_path / "back.bvh")[0], places(path)[0], atol=1e-3)


@pytest.mark.slow
def test_a_scenario_takes_a_gltf_body_and_one_of_its_animations(command, clip, tmp_path):
    command("react", clip, "--hit", "chest:light,heavy@0.3s", "-o", "man.glb")
    text = """
        duration: 1
        avatars: {man: {body: man.glb}}
        plan: {go: {do: clip, file: man.glb, animation: light}}
    """
    result = dacs.run(scenario(tmp_path, text), tmp_path / "run")
    assert result.takes["man"].path("pelvis")[-1, 2] > 0.5
    assert dacs.inspect(tmp_path / "run" / "man.bvh")["frames"] == 101


@pytest.mark.slow
def test_acting_adds_no_error_to_the_artists_character(command):
    source = data("gltf/quaternius-ual/*.gltf")[0]
    hits = ["--heat", "left_hand:heavy@0.2s", "--hit", "chest:heavy@1s", "--acting", "--extend"]
    assert command("react", source, "--animation", "Idle_Loop", "-o", "o.glb", *hits).status == 0
    assert faults(Path("o.glb").absolute()) <= faults(source)
