"""Senses, families, trees and motions that a plug-in registers."""

import json
import re
import shutil
import sys

import numpy as np
import pytest
from helpers import ROOT, scenario, shell
from jsonschema import Draft7Validator

import cosim
import dacs
from dacs import parameters
from dacs.scenario.json_schema import scenario_schema

PLUGIN, CRAMP = ROOT / "examples" / "cramp.py", ROOT / "examples" / "cramp.yaml"
ONE = "duration: 1 s\navatars: {w: {}}\n"


def test_the_example_is_short_and_uses_public_names_only():
    text = PLUGIN.read_text()
    assert len(text.splitlines()) < 30
    assert {*re.findall(r"^(?:from|import) (\S+)", text, re.M)} == {"math", "dacs"}
    assert {*re.findall(r"dacs\.(\w+)", text)} <= {*dacs.__all__}


def test_a_scenario_needs_the_plugin(command):
    assert "no key 'shock'" in command("run", CRAMP).err
    assert "shock 20 mA (red): cramp" in command("run", CRAMP, "--plugin", PLUGIN).out


@pytest.mark.slow
def test_it_runs_in_a_study_whose_fingerprint_follows_the_file(command, tmp_path):
    own = shutil.copy(PLUGIN, tmp_path)
    (tmp_path / "study.yaml").write_text(
        f"version: 1\nscenario: {json.dumps(str(CRAMP))}\ntrials: 4\n"
        "vary: {stimuli.zap.shock: {uniform: [2 mA, 9 mA]}}"
    )
    outcome = command("sweep", "study.yaml", "-o", "out", "--workers", 0, "--plugin", own)
    assert (outcome.status, (tmp_path / "out/trials.csv").read_text().count("cramp")) == (0, 4)
    before = dacs.Study("study.yaml").fingerprint
    (tmp_path / "cramp.py").write_text(PLUGIN.read_text().replace("115", "90"))
    assert dacs.Study("study.yaml").fingerprint != before


@pytest.mark.slow
def test_it_runs_in_react(command, clip):
    touch = ("--touch", "shock:left_hand:20mA@1s", "--reflexes", "cramp")
    assert "--plugin" in command("react", clip, "-o", "out.bvh", *touch).err
    outcome = command("react", clip, "-o", "out.bvh", *touch, "--plugin", PLUGIN)
    assert "left hand, shock 20 mA (red): cramp" in outcome.out
    before, after = (cosim.Character.read(own) for own in (clip, "out.bvh"))
    moved = np.abs(after.frames.data - before.frames.data).max(axis=(0, 2)) > 1e-4
    assert moved[before.rig.joint("left_elbow")]
    assert not moved[before.rig.joint("right_elbow")]


@pytest.mark.slow
def test_a_familys_parameters_have_units(cramp):
    def reaction(**given):
        return dacs.run(CRAMP, overrides={"avatars.worker.parameters": {"cramp": given}}).reactions[
            0
        ]

    assert reaction(latency="120 ms").latency == pytest.approx(reaction().latency + 0.1)
    assert reaction(size=0.5).travel < 0.7 * reaction().travel
    with pytest.raises(dacs.InputError, match=r"parameters\.cramp\.latncy.*latency"):
        reaction(latncy=1)
    for wrong in ({"latency": "80 cm"}, {"size": "30 deg"}, {"latency": 80}):
        with pytest.raises(dacs.InputError, match=r"avatars\.worker\.parameters"):
            reaction(**wrong)


@pytest.mark.parametrize(
    ("entity", "message"),
    [("rigth_arm", "Did you mean 'right_arm'"), ("right_arm", "family = 'own'")],
)
def test_a_graft_that_could_never_act_is_refused(entity, message):
    family = dacs.Family("own", lambda body: [(entity, dacs.ArmEffector("right"))])
    with pytest.raises(dacs.InputError, match=message):
        dacs.standard_body(reflexes=[family])


def test_a_family_that_cannot_act_is_pointed_out(cramp):
    with pytest.warns(dacs.InputWarning, match="'cramp' cannot act"):
        dacs.load_scenario(CRAMP, {"avatars.worker.senses": ["heat"], "stimuli.zap": None})


def test_a_motions_parameters_have_units_places_and_a_schema(tmp_path):
    got = []

    def stir(radius: parameters.Length, at: parameters.Point, pause=0.5, turns: int = 2):
        got.append((radius, at, pause, turns))
        return cosim.Idle()

    def load(keys):
        text = ONE + f"frame: {{up: z, length: cm}}\nplan:\n  s: {{do: stir, {keys}}}"
        return dacs.load_scenario(scenario(tmp_path, text))

    dacs.register(dacs.Motion("stir", stir))
    resolved = load("radius: 4 in, at: [0, 0, 90], pause: 200 ms").resolved
    assert got[0] == (pytest.approx(0.1016), pytest.approx((0, 0.9, 0)), pytest.approx(0.2), 2)
    schema = Draft7Validator(scenario_schema())
    schema.validate(resolved)
    for key, value in (("radius", "3 kg"), ("turns", "many"), ("radious", 3)):
        keys = {"radius": 1, "at": [0, 0, 0], key: value}
        with pytest.raises(dacs.InputError, match=rf"test\.yaml.*6.*plan\.s\.{key}"):
            load(json.dumps(keys)[1:-1])
        assert not schema.is_valid(resolved | {"plan": {"s": {"do": "stir", **keys}}})


def test_a_whole_tree_is_named_by_a_scenario(tmp_path):
    def one_hand(side: str = "left"):
        parts = {
            "sensors": [dacs.HeatSensor(f"{side}_hand")],
            "effectors": [dacs.ArmEffector(side)],
        }
        return dacs.ControlEntity("hand", dacs.LimbAnalyzer(), **parts)

    dacs.register(dacs.Tree("one-hand", one_hand))
    path = scenario(
        tmp_path,
        """
        duration: 1 s
        avatars: {w: {nerves: one-hand, parameters: {one-hand: {side: right}}}}
        stimuli: {hot: {heat: 90, site: right_hand, start: 0.2}}
        """,
    )
    result = dacs.run(path)
    assert [*result.takes["w"].sensors] == ["hand.heat"]
    assert result.reactions[0].travel > 0.05
    Draft7Validator(scenario_schema()).validate(result.scenario.resolved)
    with pytest.raises(dacs.InputError, match=r"avatars\.w\.limbs.*'nerves' replaces"):
        dacs.load_scenario(path, {"avatars.w.limbs": ["head"]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import dacs\nx = (", r"own\.py.*2"),
        ("import dacs\n\n1 / 0", r"own\.py.*3.*ZeroDivisionError"),
        ("import dacs\ndacs.register(dacs.Sense('heat'))", r"own\.py.*2.*already is a sense"),
        ("import dacs\ndacs.register(3)", "register takes"),
    ],
)
def test_a_broken_plugin_is_named_with_its_line(text, message, command, tmp_path):
    (tmp_path / "own.py").write_text(text)
    outcome = command("schema", "--plugin", "own.py")
    assert outcome.status == 2
    assert re.search(message, outcome.err)


@pytest.mark.slow
def test_an_installed_plugin_needs_no_flag(tmp_path):
    shutil.copy(PLUGIN, tmp_path)
    (info := tmp_path / "own-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: own\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[dacs.plugins]\ncramp = cramp\n")
    code = f"import dacs; print(dacs.load_scenario({str(CRAMP)!r}).avatars['worker'].reflexes)"
    assert shell([sys.executable, "-c", code], cwd=tmp_path).stdout == "('cramp',)\n"


@pytest.mark.slow
def test_everything_else_runs_without_the_startles_package():
    code = """if True:
        import pkgutil, sys
        listed = pkgutil.iter_modules
        pkgutil.iter_modules = lambda *a: [m for m in listed(*a) if "startle" not in m.name]
        sys.modules["dacs.families.startle"] = None
        import dacs, dacs.cli.main, dacs.lab.lab, dacs.testing
        [getattr(dacs, name) for name in dacs.__all__]
        scenario = dacs.load_scenario("thrown-ball", {"placement": "inline", "duration": 3})
        print(*sorted({own.family for own in dacs.run(scenario).reactions}))
        print(*dacs.standard_body().families())
    """
    outcome = shell([sys.executable, "-c", code])
    assert outcome.returncode == 0, outcome.stderr
    assert "protection" in outcome.stdout.splitlines()[0]
    assert "startle" not in outcome.stdout
