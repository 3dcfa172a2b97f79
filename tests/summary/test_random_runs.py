"""Every number that a run reports follows from the files that it wrote."""

import csv
import json
import os
import re
from dataclasses import replace

import numpy as np
import pytest
from summary.drawn import write_scenario
from summary.surveyed import Surveyed
from summary.written import Written

import dacs
from dacs.studies.workplace.burns import burn_time

SEEDS = range(*map(int, os.environ.get("DACS_TEST_SEEDS", "0:12").split(":")))
NUMBER = r"\d+(?:\.\d+)?"


@pytest.fixture(autouse=True)
def without_pages(monkeypatch):
    """A page takes longer than its run, and has the terminal's lines."""
    monkeypatch.setattr("dacs.viewer.page.page", lambda result: "")


def written(scenario, folder):
    calm = {id: replace(own, reflexes=()) for id, own in scenario.avatars.items()}
    dacs.run(replace(scenario, avatars=calm), folder.with_name(f"{folder.name}-calm"))
    return Written(folder, folder.with_name(f"{folder.name}-calm"))


def assert_agree(reported, found, rate):
    # A stimulus may begin between frames, and the plan's path is not quite that of the calm run.
    slack = {"value_time": 1.001 / rate, "onset": 0.5 / rate, "travel": 0.002, "peak_speed": 0.03}
    for key, value in found.items():
        close = (
            pytest.approx(value, abs=slack.get(key, 1e-5)) if isinstance(value, float) else value
        )
        assert reported[key] == close, (key, reported)


def table_of(study, folder):
    def parsed(cell):
        return float(cell) if re.fullmatch(rf"-?{NUMBER}(e-\d+)?", cell) else cell or None

    text = (dacs.sweep(study, folder, workers=0).folder / "trials.csv").read_text("utf-8-sig")
    return [{k: parsed(v) for k, v in row.items()} for row in csv.DictReader(text.splitlines())]


def assert_reads(line, *parts):
    """Check that a line is some words, and numbers that are rounded to their last digit."""
    pattern = "".join(re.escape(own) if isinstance(own, str) else f"(-?{NUMBER})" for own in parts)
    match = re.fullmatch(pattern, line)
    assert match, (line, parts)
    for text, value in zip(
        match.groups(), [p for p in parts if not isinstance(p, str)], strict=True
    ):
        assert abs(float(text) - value) <= 0.5001 * 10.0 ** -len(text.partition(".")[2]), line


def place(run, time, own, site=True):
    names = [own["avatar"]] * (len(run.avatars) > 1) + [own["site"].replace("_", " ")] * site
    return time, " s" + "".join(f", {name}" for name in names)


def family_of(run, own):
    if own["family"] != "protection":
        return own["family"]
    chosen = (e for e in run.of("duck", "block") if e["avatar"] == own["avatar"])
    return f"protection by a {next(e['type'] for e in chosen if e['time'] >= own['stimulus_time'])}"


def reaction_line(run, own):
    felt = (f"{own['sense']} ", own["value"], f" {own['unit']} ({own['zone']})")
    if f"{own['value_time']:.2f}" != f"{own['stimulus_time']:.2f}":
        felt = ("peak ", *felt, " at ", own["value_time"], " s")
    onset, recovery = own["onset"], own["recovery_time"]
    return (
        *(*place(run, own["stimulus_time"], own), ", ", *felt, f": {family_of(run, own)}. "),
        *("Latency ", 1000 * own["latency"], " ms, "),
        *(("no visible onset",) if onset is None else ("onset ", 1000 * onset, " ms")),
        *(", travel ", 100 * own["travel"], " cm, peak ", own["peak_speed"], " m/s, "),
        *(("not recovered.",) if recovery is None else ("recovery ", recovery, " s.")),
    )


def harm_lines(run):
    if lost := run.of("balance_lost"):
        label = ("First of ", len(lost), " losses of") if lost[1:] else ("Loss of",)
        yield *label, " balance: ", *place(run, lost[0]["time"], lost[0], site=False), "."
    if burns := run.of("burn"):
        own = max(burns, key=lambda own: own["degree"])
        yield "Worst burn: ", *place(run, own["time"], own), ", degree ", own["degree"], "."
    if any(own["force"] > 40 for own in run.of("contact")):
        own = max(contacts := run.of("contact"), key=lambda own: own["force"])
        label = ("Hardest of ", len(contacts), " contacts: ") if contacts[1:] else ("Contact: ",)
        blow = (f", object {own['object']}, ", own["force"], " N at ", own["speed"], " m/s.")
        yield *label, *place(run, own["time"], own), *blow


def assert_terminal(text, run):
    ranked = sorted(
        run.summary["reactions"], key=lambda own: (own["zone"] != "red", -own["travel"])
    )
    lines = [reaction_line(run, own) for own in ranked[:5]]
    if rest := [own["zone"] for own in ranked[5:]]:
        counts = (f"{rest.count(zone)} {zone}" for zone in ("red", "yellow") if zone in rest)
        lines.append((f"Smaller reactions: {', '.join(counts)}.",))
    if not ranked:
        assert not run.of("stimulus")
        lines.append(("Nothing was felt above its threshold, so no reflex moved.",))
    median = run.summary["frame_ms"]["median"]
    lines += [
        *harm_lines(run),
        (run.frames, " frames, ", median, " ms each (median). Open out/index.html"),
    ]
    for line, parts in zip(text.splitlines(), lines, strict=True):
        assert_reads(line, *parts)


def assert_forces_have_a_source(run):
    """No skin feels more than a hit of the scenario, or a contact that was reported by then."""
    hits = [own for own in run.summary["scenario"]["stimuli"].values() if own.get("hit")]
    for avatar in run.avatars:
        for (entity, sense), felt in run.felt(avatar).items():
            if sense == "force":
                site, most = entity.replace("skull", "head"), np.full(run.frames, 40.0)
                for own in (*hits, *run.of("contact")):
                    if own["site"] == site and own.get("avatar") in (None, avatar):
                        since = run.times > own.get("time", own.get("start")) - 1e-6
                        most = np.maximum(most, since * own.get("force", own.get("hit")))
                assert np.all(40 + 160 * felt < most + 0.01), site


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_the_summary_and_the_terminal_agree_with_the_files(command, tmp_path, seed):
    busy = seed % 3 == 2
    path = write_scenario(seed, tmp_path, busy=busy)
    ended = command("run", path, "-o", "out")
    assert ended.status == 0
    scenario, out = dacs.load_scenario(path), tmp_path / "out"
    run = Written(out, planned=dacs.run(scenario).takes) if busy else written(scenario, out)
    for reported, found in zip(run.summary["reactions"], run.reactions, strict=True):
        assert reported.keys() == found.keys()
        assert_agree(reported, found, run.rate)
    assert (run.summary["frames"], run.summary["bounded"]) == (run.frames, len(run.of("bounded")))
    assert run.summary["errors"] == run.of("error")
    assert all(own in run.events or own["type"] == "waiting" for own in run.summary["conflicts"])
    assert_terminal(ended.out, run)
    assert_forces_have_a_source(run)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS[::4])
def test_a_studys_table_agrees_with_each_trials_files(tmp_path, seed):
    write_scenario(1000 + seed, tmp_path, people=1)
    vary = {
        "stimuli.s0.start": {"uniform": [0.1, 1.5]},
        "avatars.ann.facing": {"uniform": ["-20 deg", "20 deg"]},
    }
    content = {"version": 1, "scenario": "drawn.yaml", "trials": 2, "seed": seed, "vary": vary}
    (tmp_path / "study.yaml").write_text(json.dumps(content))
    study = dacs.Study(tmp_path / "study.yaml")
    rows = table_of(study, tmp_path / "all")
    for index, row in enumerate(rows):
        scenario = study.scenario(index)
        run = written(scenario, dacs.run(scenario, tmp_path / f"trial{index}").folder)
        found = run.row()
        assert row.keys() - found.keys() == {
            "trial",
            "variant",
            "sample",
            "seed",
            "status",
            "error",
            *vary,
        }
        assert_agree(row, found, run.rate)
        assert row["stimuli.s0.start"] == pytest.approx(scenario.stimuli[0].start)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS[::6])
def test_a_workplaces_table_agrees_with_each_trials_files(tmp_path, seed):
    draw = np.random.default_rng(seed)
    moved = {"scene.fixture.at": [draw.uniform(-300, -100), draw.uniform(-450, -380), 915]}
    vary = {
        "avatars.operator.stature": {"uniform": ["1524 mm", "1869 mm"]},
        "avatars.operator.start": {"uniform": ["0 s", "2 s"]},
    }
    content = {"version": 1, "scenario": "cobot-cell", "trials": 2, "seed": seed, "workplace": {}}
    (tmp_path / "study.yaml").write_text(json.dumps(content | {"set": moved, "vary": vary}))
    study = dacs.Study(tmp_path / "study.yaml")
    for index, row in enumerate(table_of(study, tmp_path / "all")):
        result = dacs.run(study.scenario(index), tmp_path / f"trial{index}")
        run = Written(result.folder, planned=result.takes)
        cell = Surveyed(run, result.folder, list(result.scenario.scene))
        assert run.reactions
        assert_agree(row, run.row(), run.rate)
        kept = ["guard", "robot_upper_arm", "robot_forearm", "robot_gripper"]
        fixture = result.solids[0, list(result.scenario.scene).index("fixture")]
        burns = burn_time(120.0, float(fixture["effusivity"]))
        touch = cell.contact_time("fixture")
        assert row["second_collision"] == bool(cell.second_collisions())
        assert row["clearance"] == pytest.approx(cell.clearance(kept), abs=1.0)
        assert row["swept_volume"] == pytest.approx(cell.swept_volume(), rel=0.03)
        assert row["limit_use"] == pytest.approx(cell.limit_use(), abs=0.01)
        assert row["contact_time"] == pytest.approx(touch, abs=1.001 / run.rate)
        assert row["burn_margin"] == pytest.approx(burns - touch, abs=1.001 / run.rate)
        for name in ("effort", "arm_fatigue", "trunk_fatigue"):
            assert row[name] == pytest.approx(100 * run.level(f"muscles.effort.{name}"), abs=1e-3)
