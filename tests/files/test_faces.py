"""Characters with morph targets blink, wince, pull faces and speak."""

import numpy as np
import pytest
from files.built import Built, Played
from files.test_gltf import faults

import dacs

ARKIT = [
    "eyeBlinkLeft",
    "Face.eyeBlink_R",
    "jawOpen",
    "mouthPressLeft",
    "browDownLeft",
    "browDownRight",
    "Grin",
]
PRESETS = {0: ["blink", "a", "angry"], 1: ["blink", "aa", "angry"]}


def character(path, vrm=None):
    """Morph target 0 closes an eye, and 2 opens the mouth."""
    built = Built().armature().mesh([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [1, 0, 0, 0]).sway()
    (mesh,), node = built.document["meshes"], built.nodes["Body"]
    mesh["primitives"][0]["targets"] = [{"POSITION": built.numbers(np.eye(3))} for _ in ARKIT]
    built.channel("Body", "weights", [0, 2], np.c_[[0] * 13 + [0.8]])
    pairs = list(zip(PRESETS.get(vrm, ()), (0, 2, 4), strict=False))
    if vrm is None:
        mesh["extras"] = {"targetNames": ARKIT}
    elif vrm == 0:
        groups = [
            {"presetName": n, "binds": [{"mesh": 0, "index": k, "weight": 100}]} for n, k in pairs
        ]
        built.document["extensions"] = {"VRM": {"blendShapeMaster": {"blendShapeGroups": groups}}}
    else:
        preset = {
            n: {"morphTargetBinds": [{"node": node, "index": k, "weight": 1}]} for n, k in pairs
        }
        built.document["extensions"] = {"VRMC_vrm": {"expressions": {"preset": preset}}}
    return built.save(path)


def weights(path, times):
    """Return (T, 7) the morph targets' weights in a file's last animation."""
    sampler = (played := Played(path)).samplers["Body", "weights"]
    keys, values = (played.numbers(sampler[key]).ravel() for key in ("input", "output"))
    return np.transpose([np.interp(times, keys, own) for own in values.reshape(len(keys), -1).T])


def performed(folder, plan, vrm=None):
    character(folder / "a.gltf", vrm)
    (folder / "s.yaml").write_text(
        f"version: 1\nduration: 3\navatars: {{w: {{body: a.gltf}}}}\nplan: {plan}"
    )
    result = dacs.run(folder / "s.yaml", folder / "out", format="glb")
    return result, next((folder / "out").glob("*.glb"))


@pytest.mark.slow
@pytest.mark.parametrize("vrm", [None, 0, 1])
def test_a_blink_follows_a_bang_before_the_neck_moves(tmp_path, vrm):
    path, times = character(tmp_path / "a.gltf", vrm), np.arange(2000) / 1000
    result = dacs.react(path, [dacs.Sound(value=115, start=0.5)], tmp_path / "o.glb", extend=True)
    found = weights(tmp_path / "o.glb", times)
    onset = times[(found[:, 0] > 0.01).argmax()] - 0.5
    assert 0.03 <= onset <= 0.06
    assert onset < result.reactions[0].latency
    assert found[:, 0].max() == 1
    assert found[times > 1, 0].max() == 0
    assert found[:, 6] == pytest.approx(0.4 * times, abs=1e-5)
    assert faults(tmp_path / "o.glb") <= faults(path)


@pytest.mark.slow
def test_both_eyes_blink_at_a_ball_and_a_worse_burn_gives_a_stronger_wince(tmp_path):
    path, times = character(tmp_path / "a.gltf"), np.arange(200) / 100
    peaks = []
    for touch in (
        dacs.Throw(site="head", value=8, start=1.0),
        *(dacs.Heat("left_hand", t, start=0.5) for t in (50, 150)),
    ):
        dacs.react(path, [touch], tmp_path / "o.glb", extend=True)
        peaks.append(weights(tmp_path / "o.glb", times[:95]).max(axis=0))
    assert peaks[0][:2].tolist() == [1, 1]
    assert 0 == peaks[0][4] < peaks[1][4] < peaks[2][4]


@pytest.mark.parametrize("vrm", [None, 1])
def test_the_lips_close_on_m_b_and_p(tmp_path, vrm):
    result, out = performed(tmp_path, "{line: {do: say, text: 'ama aba apa ala', start: 0.2}}", vrm)
    said = next(own for own in result.events if own.type == "say")
    ends = said.time + np.array([*said.details["words"], said.details["duration"]])
    first, middle, last = (
        weights(out, ends[:-1] + k * np.diff(ends))[:, 2] for k in (1 / 6, 0.5, 5 / 6)
    )
    assert middle[:3].tolist() == [0, 0, 0]
    assert middle[3] > 0
    assert min(first.min(), last.min()) > 0.2


@pytest.mark.parametrize(
    ("lexeme", "moved"), [("LOWER_BROWS", [4, 5]), ("LOWER_RIGHT_BROW", [5]), ("grin", [6])]
)
def test_a_face_instruction_moves_its_targets_for_its_time(tmp_path, lexeme, moved):
    plan = f"{{look: {{do: face, lexeme: {lexeme}, amount: 0.7, start: 0.5, duration: 1.5}}}}"
    before, during, after = weights(performed(tmp_path, plan)[1], [0.49, 1.2, 2.1])
    assert (before.max(), after.max()) == (0, 0)
    assert during == pytest.approx(0.7 * np.isin(range(7), moved))
