import json

import numpy as np
import pytest
from helpers import ROOT, stove

import cosim
import dacs
from dacs.scenario import units

STOVE = (ROOT / "scenarios" / "stove.yaml").read_text().replace(": node", ": inline")
IN_CAD = """
version: 1
duration: 4000 ms
frame: {up: z, length: mm}
avatars:
  worker: {stature: 1700, limbs: [left_arm], senses: [heat]}
scene:
  stove: {box: [600, 600, 940], at: [50, -520, 470]}
  burner:
    cylinder: [8 cm, 10]
    at: [190, -390, 945]
    temperature: 212 F
    heat_from: 0.5
    heat_radius: 30
    heat_falloff: 0.1 m
plan:
  reach: {do: hold, hand: left, at: [190, -330, 974]}
"""


@pytest.fixture
def load(tmp_path):
    def load(text, **overrides):
        (tmp_path / "s.yaml").write_bytes(text.encode())
        return dacs.load_scenario(tmp_path / "s.yaml", overrides)

    return load


def motion(scenario):
    return dacs.run(scenario).takes["worker"].motion.data


def test_millimetres_with_z_up_give_the_same_motion(load):
    np.testing.assert_allclose(motion(load(IN_CAD)), stove().takes["worker"].motion.data, atol=1e-6)


@pytest.mark.parametrize("text", [STOVE, IN_CAD])
def test_the_resolved_scenario_runs_again(load, text):
    first = load(text, **{"avatars.worker.facing": "10 deg", "scene.burner.at.0": "20 cm"})
    np.testing.assert_allclose(motion(load(json.dumps(first.resolved))), motion(first), atol=1e-9)


@pytest.mark.parametrize(
    "save", [lambda t: "\ufeff" + t.replace("\n", "\r\n"), lambda t: f"---\n{t}\n...\n"]
)
def test_a_file_as_editors_save_it(load, save):
    assert load(save(STOVE)).resolved == load(STOVE).resolved


def test_an_override_changes_one_of_two_aliases(load):
    text = STOVE.replace("  stove:", "  stove: &it").replace("plan:", "  twin: *it\nplan:")
    scene = load(text, **{"scene.twin.at.0": 2}).scene
    assert (scene["stove"].at[0], scene["twin"].at[0]) == (0.05, 2)


def test_tracks_and_rotations_follow_the_frame(load, tmp_path):
    (tmp_path / "t.csv").write_text("time;z;x;y\r\n0;0;0;0\r\n2;1000;0;-500\r\n")
    bar = {"box": [1000, 10, 10], "rotation": [0, 0, "90 deg"], "track": "t.csv", "speed": 2}
    scene = cosim.Scene(load(IN_CAD, **{"scene.bar": bar}).scene)
    scene.advance(0.5)
    np.testing.assert_allclose(scene["bar"]["transform"][0, 4:], (0, 0.5, 0.25))
    assert scene.distance("bar", (0, 0.5, 0.85))[0] == pytest.approx(0.1)


def test_a_clip_plays_on_its_own_body_from_where_the_avatar_stands(load, clip):
    avatars = {"worker": {"body": str(clip), "at": [1, 0, 0], "facing": "90 deg"}}
    plan = {"walk": {"do": "clip", "file": str(clip), "at_end": "loop"}}
    root = motion(load(STOVE, avatars=avatars, plan=plan, scene={}))[:, 0, 4:]
    assert root[0, 0] == pytest.approx(1, abs=0.05)
    np.testing.assert_allclose(root[-1] - root[0], (4.4, 0, 0), atol=0.01)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("stimuli.late", {"heat": 90, "site": "left_hand", "start": 9}, "ends before it"),
        ("stimuli.numb", {"heat": 90, "site": "left_foot"}, "no avatar has a heat sensor"),
        ("scene.stove.box", [600, 940, 600], "an object of 940 m"),
        ("avatars.worker.stature", 5.6, "a body of 5.6 m"),
    ],
)
def test_doubtful_values_get_a_warning(load, path, value, message):
    with pytest.warns(dacs.InputWarning, match=message):
        load(STOVE, **{path: value})


@pytest.mark.parametrize(
    ("quantity", "text", "value"),
    [
        (units.LENGTH, "12in", 0.3048),
        (units.LENGTH, "1e3 mm", 1),
        (units.TIME, "1.5 min", 90),
        (units.TEMPERATURE, "373.15 K", 100),
        (units.TEMPERATURE, "-40 °F", -40),
        (units.ANGLE, "180°", np.pi),
        (units.FORCE, ".3kN", 300),
    ],
)
def test_units(quantity, text, value):
    assert quantity.parse(text) == pytest.approx(value)


def test_plugins_are_named_like_built_in_parts(load, tmp_path, monkeypatch):
    (tmp_path / "extras.py").write_text(
        "import cosim, dacs\n"
        "class Rise(cosim.MMU):\n"
        "    def __init__(self, by): self.by = by\n"
        "    def do_step(self, state):\n"
        "        state.current.translations[:, 0, 1] += self.by\n"
        "        return cosim.Result(state.current, done=True)\n"
        "def tender(site): return dacs.HeatSensor(site, threshold=25)\n"
    )
    info = tmp_path / "extras-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: extras\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[dacs.mmus]\nrise = extras:Rise\n[dacs.sensors]\ntender = extras:tender\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    changes = {"scene.burner.temperature": 35, "avatars.worker.senses": ["tender"]}
    result = dacs.run(load(STOVE, **changes, **{"plan.up": {"do": "rise", "by": 0.01, "start": 3}}))
    heights = result.takes["worker"].motion.translations[:, 0, 1]
    assert len(result.reactions) == 1
    assert heights[-1] - heights[0] == pytest.approx(0.01)
    with pytest.raises(dacs.InputError, match=r"plan\.up\.bye: no key 'bye'. Did you mean 'by'"):
        load(STOVE, **{"plan.up": {"do": "rise", "bye": 0.01}})
