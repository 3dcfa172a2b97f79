"""The published JSON Schema agrees with the loader."""

import json

import pytest
from helpers import ROOT
from jsonschema import Draft7Validator
from manual.pages import documents
from ruamel.yaml import YAML

import dacs
from dacs.scenario.json_schema import scenario_schema
from dacs.scenario.load import shipped_scenarios

PUBLISHED = json.loads((ROOT / "docs" / "scenario.schema.json").read_text(encoding="utf-8"))
BASE = "version: 1\nduration: 2 s\n"
ONE = "avatars: {a: {}}\n"
CUP = ONE + "scene: {cup: {sphere: 4 cm, at: [0, 1, 40 cm]}}\n"


def faults(text):
    found = Draft7Validator(PUBLISHED).iter_errors(YAML(typ="safe").load(text))
    return [f"{fault.json_path}: {fault.message}" for fault in found]


def test_the_published_schema_is_current():
    assert scenario_schema() == PUBLISHED, "run: dacs schema > docs/scenario.schema.json"
    Draft7Validator.check_schema(PUBLISHED)


@pytest.mark.parametrize("path", shipped_scenarios().values(), ids=shipped_scenarios())
def test_a_shipped_scenario_fits_as_written_and_as_resolved(path):
    assert faults(path.read_text(encoding="utf-8")) == []
    assert faults(json.dumps(dacs.load_scenario(path).resolved)) == []


@pytest.mark.parametrize("text", documents(studies=False))
def test_a_scenario_of_the_manual_fits(text):
    assert faults(text) == []


@pytest.mark.parametrize(
    "more",
    [
        "avatars:\n  a:\nscene:\nplan:\nstimuli: {off: null}",
        "avatars: {a: {stature: 66in, facing: 0, at: [40 cm, 0, -1.5e2 mm]}}",
        "avatars: {a: {count: 2, brain: {temperament: {choice: [calm, 1.2]}}}}",
        ONE + "stimuli: {b: {hit: heavy, site: head, from: [1, 0, 0]}}",
        CUP + "plan: {go: {do: walk, to: cup, speed: 4 km/h, facing: 90 deg}}",
        ONE + "plan: {go: {do: walk, speed: [1, 2],\n"
        "  path: [[0, 0, 0], [0, 0, 1], [0, 0, 2], [1, 0, 2]]}}",
        CUP + "plan: {go: {do: walk, by: [0, 0, 1], facing: cup}}",
        CUP + "plan: {p: {do: point, target: cup}, s: {do: swing, arcs: horizontal}}",
        ONE + "story: {acts: {x: {n: {do: nod}}, y: }, routes: {r: {from: x, to: y}}}",
    ],
)
def test_a_short_form_that_loads_fits(more, tmp_path):
    (tmp_path / "own.yaml").write_text(BASE + more)
    dacs.load_scenario(tmp_path / "own.yaml")
    assert faults(BASE + more) == []


@pytest.mark.parametrize(
    ("more", "place"),
    [
        (ONE + "sede: 3", "$"),
        ("", "$"),
        ("avatars: {a: {statur: 1.7}}", "$.avatars.a"),
        ("avatars: {a: {brain: {temperment: calm}}}", "$.avatars.a.brain"),
        ("avatars: {a: {stature: 170 cn}}", "$.avatars.a.stature"),
        ("avatars: {a: {stature: {normale: [1.7, 0.1]}}}", "$.avatars.a.stature"),
        ("avatars: {a: {facing: 90}}", "$.avatars.a.facing"),
        ("avatars: {a: {senses: [heet]}}", "$.avatars.a.senses[0]"),
        ("avatars: {a: {injuries: {left_elbo: {locked: true}}}}", "$.avatars.a.injuries"),
        (ONE + "rate: 5000", "$.rate"),
        (ONE + "scene: {b: {box: [1, 1]}}", "$.scene.b.box"),
        (ONE + "scene: {b: {sphere: 0}}", "$.scene.b.sphere"),
        (ONE + "scene: {b: {sphere: 1, temperature: 4 kg}}", "$.scene.b.temperature"),
        (ONE + "scene: {b: {at: [0, 0, 0]}}", "$.scene.b"),
        (ONE + "stimuli: {b: {hit: heavy, site: chets}}", "$.stimuli.b"),
        (ONE + "stimuli: {b: {hit: heavy, site: chest, form: left}}", "$.stimuli.b"),
        (ONE + "plan: {p: {do: wlak}}", "$.plan.p"),
        (ONE + "plan: {p: {do: walk, too: [0, 0, 1]}}", "$.plan.p"),
        (ONE + "plan: {p: {do: nod, hand: left}}", "$.plan.p"),
        (ONE + "plan: {p: {do: reach}}", "$.plan.p"),
        (ONE + "story: {acts: {x: {n: {do: nod, amonut: 1}}}}", "$.story"),
    ],
)
def test_what_the_loader_refuses_does_not_fit(more, place, tmp_path):
    (tmp_path / "own.yaml").write_text(BASE + more)
    with pytest.raises(dacs.InputError):
        dacs.load_scenario(tmp_path / "own.yaml")
    assert [fault.partition(":")[0] for fault in faults(BASE + more)] == [place]
