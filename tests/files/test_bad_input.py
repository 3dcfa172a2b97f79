"""Bad input gets status 2 and a message with file, line and cause. Nothing is written."""

import re
from pathlib import Path

import pytest
from helpers import ROOT

STOVE = (ROOT / "scenarios" / "stove.yaml").read_text().replace(": node", ": inline")
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{k}: &a{k} [{', '.join([f'*a{k - 1}'] * 9)}]\n" for k in range(1, 12)
)


def refused(outcome, *parts):
    assert outcome.status == 2
    assert outcome.out == ""
    for part in parts:
        assert part in outcome.err


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("temperature: 100 C", "temprature: 100 C", "Did you mean 'temperature'?"),
        ("temperature: 100 C", "temperature: 100 cm", "no temperature unit 'cm'"),
        ("temperature: 100 C", "temperature: .nan", "finite number"),
        ("temperature: 100 C", "temperature: 99,5", "decimals with a point"),
        ("temperature: 100 C", "temperature: -300", "absolute zero"),
        ("temperature: 100 C", "temperature: true", "finite number"),
        ("duration: 4 s", "duration: -4 s", "greater than 0"),
        ("duration: 4 s", "duration: 1e6 s", "the limit is 1,000,000"),
        ("rate: 100", "rate: 0", "greater than or equal to 1"),
        ("rate: 100", "duration: 5", "duplicate key"),
        ("version: 2", "version: 3", "reads versions 1 to 2"),
        ("placement: inline", "placement: nodes", "Did you mean 'node'?"),
        ("body: hanim", "body: hanin", "Did you mean 'hanim'?"),
        ("body: hanim", "body: gone.bvh", "gone.bvh: cannot read it"),
        ("body: hanim", "count: 1000000", "less than or equal to 10000"),
        ("body: hanim", "count: 2.5", "whole number"),
        ("body: hanim", "facing: 90", "needs a unit"),
        ("stature: 170 cm", "stature: 170", "is the unit missing?"),
        ("limbs: [left_arm]", "limbs: [left_amr]", "Did you mean 'left_arm'?"),
        ("senses: [heat]", "senses: [haet]", "Did you mean 'heat'?"),
        ("box: [0.6, 0.94, 0.6]", "box: [0.6, 0.94]", "a list of 3"),
        ("box: [0.6, 0.94, 0.6]", "box: [0.6, -1, 0.6]", "greater than 0"),
        ("    heat_from", "\theat_from", "not valid YAML"),
        ("do: hold", "do: hodl", "Did you mean 'hold'?"),
        ("hand: left", "hnad: left", "Did you mean 'hand'?"),
        ("hand: left, ", "", "the key 'hand' is missing"),
        ("hand: left", "hand: left, avatar: wroker", "Did you mean 'worker'?"),
        ("hand: left", "hand: left, start: 'raech:end'", "Did you mean 'reach'?"),
        ("hand: left", "hand: left, start: '2 +'", "expected a delay"),
        ("rate: 100", "stimuli: {a: {heat: 90, site: left_hnad}}", "Did you mean 'left_hand'?"),
        ("rate: 100", "stimuli: {a: {hit: hevy, site: left_hand}}", "Did you mean 'heavy'?"),
        ("rate: 100", "rate: " + "[" * 5000, "nested more than 20"),
        ("rate: 100", "rate: &a [*a]", "rate"),
        ("rate: 100", "rate: !!python/object/apply:os.getpid []", "finite number"),
        ("  worker:", "  ../worker:", "begins with a letter"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_in_a_scenario(command, old, new, cause):
    line = STOVE[: STOVE.index(old)].count("\n") + 1
    Path("s.yaml").write_text(STOVE.replace(old, new, 1))
    refused(command("run", "s.yaml"), f"s.yaml, line {line}:", cause)
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "a map of keys"),
        (b"version: 1\x00", "not valid YAML"),
        (b"\x81\x8d\x90", "save it as UTF-8"),
        (BOMB.encode(), "more than 100,000 values"),
        (b"#" * 2**21, "the limit is 1,048,576"),
    ],
    ids=range(5),
)
def test_a_file_that_is_no_scenario(command, content, cause):
    Path("s.yaml").write_bytes(content)
    refused(command("run", "s.yaml"), "s.yaml", cause)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("stov", "Did you mean 'stove'?"),
        ("stove --set scene.burnr.temperature=60", "Did you mean 'burner'?"),
        ("stove --set scene.burner.temperatur=60", "Did you mean 'temperature'?"),
        ("stove --set scene.burner.temperature=nan", "--set scene.burner.temperature"),
        ("stove --set scene.burner.at.3=1", "the items 0 to 2"),
        ("stove --set rate", "PATH=VALUE"),
        ("stove --set rate=[", "not valid YAML"),
        ("stove --placement nod", "Did you mean 'node'?"),
        ("stove --placement inline --address 127.0.0.1:1", "needs shards, or the placement"),
        ("stove --address 127.0.0.1", "HOST:PORT"),
        ("stove --film a.mp4", ".gif"),
        ("stove --out /proc/none/out", "cannot write there"),
        ("stove --out /dev/null", "not a folder"),
    ],
)
def test_a_fault_in_the_run_command(command, arguments, cause):
    refused(command("run", *arguments.split()), cause)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--heat rigth_hand:120C@1s", "Did you mean 'right_hand'?"),
        ("--heat right_hand:120@1s", "needs a unit"),
        ("--heat right_hand:120C@1", "needs a unit, as in '1s' or '1f'"),
        ("--heat right_hand:120N@1s", "no temperature unit 'N'"),
        ("--heat right_hand:nanC@1s", "finite"),
        ("--heat right_hand:120C", "as in right_hand:120C@1.0s"),
        ("--heat right_hand:120C@4.1s", "0s to 4s (0f to 120f)"),
        ("--heat right_hand:120C@-1f", "0s to 4s (0f to 120f)"),
        ("--hit right_hand:-5N@1s", "0 N or more"),
        ("--hit right_hand:heavy@1s:bakc", "Did you mean 'back'?"),
        ("--hit right_hand:heavy@1s:world:0,0,0", "not all 0"),
        ("--hit right_hand:heavy@1s:world:1,0", "three plain numbers"),
        ("--hit chest:1,5kN@1s", "decimals with a point"),
        ("--hit chest:light,light@1s", "comes twice"),
        ("--hit chest:light@1s:left,", "directions is empty"),
        ("--heat head:5C,6C,7C@1s --hit head:8N,9N@1s", "2 strengths, and another lists 3"),
        ("--heat head:warm@1s", "such as 120C, or light, medium, heavy"),
        ("--hit l_elbo:light@1s", "no site or bone 'l_elbo'. Did you mean 'l_elbow'?"),
        ("--hit chest:80N,+80N@1s", "out_80N.bvh: '80N' and '+80N' would both"),
        ("--additive -o out.glb", "or glTF or FBX from such an input"),
        ("--reflexes withdrawl", "Did you mean 'withdrawal'?"),
        ("--loop 0", "--loop must be from 1"),
        ("--loop 99999999", "--loop must be from 1"),
        ("-o none/out.bvh", "cannot write it"),
        ("-o out.dae", "must end in .bvh"),
    ],
)
def test_a_fault_in_the_react_command(command, clip, arguments, cause):
    Path("out.bvh").write_text("earlier")
    refused(command("react", clip, "-o", "out.bvh", *arguments.split()), cause)
    assert [path.read_text() for path in Path().iterdir()] == ["earlier"]


def test_react_does_not_write_over_its_input(command, clip):
    refused(command("react", clip, "-o", clip), "this is the input")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:900], "cut off"),
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: text[:-40], "cut off"),
        (lambda text: text.replace("Frames: 121", "Frames: 99999999999"), "the limit is"),
        (lambda text: text.replace("Xrotation", "Xrotaton", 1), "Did you mean 'Xrotation'?"),
        (lambda text: re.sub(r"\S+\n$", "NaN\n", text), "'NaN' is not a finite number"),
        (lambda text: re.sub(r"Time: \S+", "Time: 0", text), "frame time"),
        (lambda text: "HIERARCHY\nROOT" + " a\n{\nOFFSET 0 0 0\nJOINT" * 300, "200 deep"),
    ],
)
def test_a_damaged_clip(command, clip, damage, cause):
    Path("bad.bvh").write_text(damage(clip.read_text()))
    refused(command("react", "bad.bvh", "-o", "out.bvh"), "bad.bvh, line ", cause)
    refused(command("inspect", "bad.bvh", "--json"), "bad.bvh, line ", cause)
    assert not Path("out.bvh").exists()


@pytest.mark.parametrize("values", ["[{}]", "{{{}}}"])
def test_too_many_values_are_refused_before_they_are_loaded(command, monkeypatch, values):
    items = ",".join(f"{k:x}: 0" if values.startswith("{") else "0" for k in range(100_001))
    Path("big.yaml").write_text(f"version: 2\nscene: {values.format(items)}")
    monkeypatch.setattr("ruamel.yaml.YAML.load", None)
    ended = command("run", "big.yaml")
    assert (ended.status, "more than 100,000 values" in ended.err) == (2, True)
