"""A sense that a scenario declares, without code."""

import json

import numpy as np
import pytest
from helpers import ROOT, scenario
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

import dacs
from dacs.scenario.json_schema import scenario_schema

RAIL = ROOT / "examples" / "shock.yaml"
SHOCK = "duration: 2 s\nsenses: {shock: {unit: mA, threshold: 1, red: 10 mA}}\navatars: {w: {}}\n"


def zap(folder, current, site="right_hand"):
    text = SHOCK + f"stimuli: {{zap: {{shock: {current} mA, site: {site}, start: 0.3 s}}}}"
    return dacs.run(scenario(folder, text))


def rail(folder, current):
    return dacs.run(RAIL, overrides={"scene.rail.shock": f"{current} mA", "duration": 2})


@pytest.mark.slow
@pytest.mark.parametrize("give", [zap, rail])
def test_the_reaction_is_graded(give, tmp_path):
    assert give(tmp_path, 1).reactions == []
    mild, strong = (give(tmp_path, current).reactions[0] for current in (3, 20))
    assert [(own.site, own.sense, own.unit) for own in (mild, strong)] == [
        ("right_hand", "shock", "mA")
    ] * 2
    assert (mild.zone, mild.value, strong.zone, strong.value) == ("yellow", 3, "red", 20)
    assert strong.travel > 1.5 * mild.travel > 0.02
    assert strong.peak_speed > 1.5 * mild.peak_speed


def test_a_hand_does_not_go_back_to_a_live_rail():
    result = dacs.run(RAIL)
    felt = result.takes["worker"].intensities["right_hand.shock"]
    assert felt.any()
    assert not felt[np.flatnonzero(felt)[0] + 30 :].any()


@pytest.mark.slow
def test_it_is_in_the_files_of_a_run_and_they_run_again(command, tmp_path):
    outcome = command("run", RAIL, "-o", "out", "--set", "duration=2")
    assert "right hand, shock 15 mA (red)" in outcome.out
    events = map(json.loads, (tmp_path / "out/events.jsonl").read_text().splitlines())
    assert ("shock", 15, "mA") in [(e.get("sense"), e.get("value"), e.get("unit")) for e in events]
    assert "sense shock, site right_hand" in (tmp_path / "out/index.html").read_text()
    with np.load(tmp_path / "out/trace.npz") as trace:
        assert "right_hand.shock" in trace["sensors"]
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    (tmp_path / "again.yaml").write_text(json.dumps(summary["scenario"]))
    assert dacs.run("again.yaml").summary()["reactions"] == summary["reactions"]
    for data in (summary["scenario"], YAML(typ="safe").load(RAIL)):
        Draft7Validator(scenario_schema()).validate(data)


@pytest.mark.slow
def test_each_trial_of_a_study_has_its_own_current(tmp_path):
    (tmp_path / "study.yaml").write_text(
        f"version: 1\nscenario: {json.dumps(str(RAIL))}\ntrials: 1\n"
        "grid: {scene.rail.shock: [0.5 mA, 3 mA, 20 mA]}"
    )
    rows = dacs.sweep(tmp_path / "study.yaml", tmp_path / "out", workers=0).rows
    assert [row["reacted"] for row in rows] == [0, 1, 1]
    assert rows[2]["peak_speed"] > rows[1]["peak_speed"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("senses: {heat: {red: 3}}", "line 2.*taken"),
        ("senses: {mass: {red: 3}}", "taken"),
        ("senses: {shock: {threshold: 3, red: 3}}", "threshold < red"),
        ("senses: {shock: {unit: mA, red: 3 kg}}", "unit 'kg'"),
        ("senses: {shock: {unit: mA}}", "'red' is missing"),
        ("senses: {shock: {red: 3}}\nstimuli: {z: {shok: 3, site: head}}", "line 3.*shock"),
        ("senses: {shock: {red: 3}}\nstimuli: {z: {shock: 3}}", "'site' is missing"),
        ("senses: {shock: {red: 3}}\nstimuli: {z: {shock: 3, hit: 9, site: head}}", "exactly one"),
        ("senses: {shock: {red: 3}}\nscene: {r: {sphere: 1, shock: -2}}", "scene.r.shock"),
        ("scene: {r: {sphere: 1, shock: 2}}", "no key 'shock'"),
    ],
)
def test_a_fault_is_named_with_its_place(text, message, tmp_path):
    with pytest.raises(dacs.InputError, match=message.replace("line ", "test.yaml.*")):
        dacs.load_scenario(scenario(tmp_path, text + "\nduration: 1\navatars: {w: {}}"))
