"""A workplace's report says what its tables say, and hides nothing."""

import json
import os
import shutil

import pytest
from summary.reported import Report, write_study

import dacs
from dacs.studies.workplace import limits, survey

SEED, CELLS = map(int, os.environ.get("DACS_TEST_CELLS", "0:4").split(":"))
RAM = "time,x,y,z\n0,0.25,0.8,0.6\n0.3,0.25,0.8,0\n"


def small(folder, plan="{}", variants="{}", trials=1):
    """A ram strikes a hanging hand at 2 m/s."""
    (folder / "t.csv").write_text(RAM)
    (folder / "cell.yaml").write_text(
        "version: 1\nduration: 2\navatars: {w: {reflexes: [withdrawal]}}\n"
        f"scene: {{ram: {{sphere: 0.1, mass: 9, track: t.csv}}}}\nplan: {plan}\n"
    )
    (folder / "s.yaml").write_text(
        f"version: 1\nscenario: cell.yaml\nworkplace: {{}}\nvariants: {variants}\n"
        f"trials: {trials}\n"
        "vary: {avatars.w.stature: {uniform: [1.7, 1.8]}}"
    )
    return folder / "s.yaml"


def swept(study, folder):
    found = dacs.sweep(study, folder / "out", workers=0)
    return found.rows, Report(found.folder)


@pytest.mark.slow
def test_every_number_of_random_cells_follows_from_the_tables(tmp_path):
    rows, report = swept(write_study(tmp_path / "s.yaml", SEED, CELLS, 3), tmp_path)
    assert [row["error"] for row in rows if row["error"]] == []
    assert len(report.headlines) == CELLS
    assert any(row["over_limit"] for row in rows)
    assert len(report.figures) > 30 * CELLS
    assert report.wrong() == []


@pytest.mark.slow
def test_a_blow_that_is_no_second_collision_leads_its_layouts_headline(tmp_path):
    variants = "{struck: {}, away: {avatars.w.at: [3, 0, 0]}}"
    rows, report = swept(small(tmp_path, variants=variants), tmp_path)
    assert [(row["over_limit"], row["clearance"]) for row in rows] == [(1, 0), (0, None)]
    assert "limit is exceeded in 1 of 1" in " ".join(report.headlines["struck"].split())
    assert "no contact was over" in report.headlines["away"]
    assert report.wrong() == []
    path = report.folder / "trials.csv"
    path.write_text(path.read_text().replace(f",{rows[0]['peak_force']},", ",1,"))
    assert Report(report.folder).wrong() != []


@pytest.mark.slow
def test_the_speed_at_the_limit_gives_the_limit(tmp_path):
    report = swept(study := small(tmp_path), tmp_path)[1]
    first = report.tables["contacts"][0]
    share = float(first["speed_at_limit"]) / float(first["object_speed"])
    assert share < 1
    slower = dacs.Study(study, {"set": {"scene.ram.speed": share}}).scenario(0)
    contact = next(own for own in dacs.run(slower).events if own.type == "contact")
    assert contact.details["force"] == pytest.approx(float(first["limit"]), rel=0.1)


@pytest.mark.parametrize(
    ("plan", "reason"),
    [
        (
            "{far: {do: reach, target: [-0.3, 2.4, 0.3], duration: 0.8}}",
            "far missed its goal",
        ),
        ("{go: {do: walk, to: [-9, 0, 0], start: 1}}", "go did not end"),
        ("{late: {do: nod, start: 9}}", "late never began"),
        ("{keep: {do: hold, hand: left, on_interrupt: abort}}", "keep gave up"),
        ("{late: {do: nod, start: 9, optional: true}, look: {do: gaze, target: ram}}", ""),
    ],
)
def test_a_job_that_is_not_finished_counts_with_its_forces(tmp_path, plan, reason):
    study = dacs.Study(small(tmp_path, plan))
    row = study.workplace.survey(dacs.run(study.scenario(0)))
    assert (row["unfinished_because"], row["unfinished"]) == (reason, bool(reason))
    assert (row["valid"], row["over_limit"]) == (1, 1)


@pytest.mark.slow
def test_an_implausible_trial_gives_no_figure_but_is_counted_and_shown(tmp_path, monkeypatch):
    measure = survey.implausible

    def with_a_jump(result):
        """Move the tallest people a metre within one frame."""
        take = result.takes["w"]
        if take.character.rig.stature[0] > 1.75 or result.scenario.scene["ram"].mass > 9:
            take.motion.translations[180:, 0, 0] += 1.0
        return measure(result)

    monkeypatch.setattr(survey, "implausible", with_a_jump)
    variants = "{some: {}, all: {scene.ram.mass: 20}, none: {scene.ram.mass: 5}}"
    plan = "{go: {do: nod, start: 9}}"
    rows, report = swept(small(tmp_path, plan, variants, 4), tmp_path)
    assert [sum(r["valid"] for r in rows if r["variant"] == n) for n in ("some", "all")] == [2, 0]
    assert "only in trials with implausible motion" in report.headlines["all"]
    listed = {about["trial"] for about, _ in report.figures if about["of"] == "implausible"}
    assert listed == {str(row["trial"]) for row in rows if not row["valid"]}
    assert report.wrong() == []
    gaps = json.loads((report.folder / "summary.json").read_text())["differences"]
    assert {(own["variant"], own["pairs"]) for own in gaps} == {("none", 2)}


@pytest.mark.slow
def test_a_half_finished_workplace_of_the_first_release_is_taken_up(tmp_path, monkeypatch):
    study, progress = small(tmp_path), tmp_path / "out" / "progress"
    with monkeypatch.context() as patch:
        patch.setattr(limits, "SHIPPED", shutil.copy(limits.RELEASED, tmp_path / "limits.csv"))
        note = {"format": 1, "study": dacs.Study(study).input_hashes[0]}
    assert note["study"] != dacs.Study(study).input_hashes[0]
    progress.mkdir(parents=True)
    (progress / "study.json").write_text(json.dumps(note))
    (progress / "000000.json").write_text('[[{"reacted": 1, "details": {}}, ""]]')
    assert swept(study, tmp_path)[0][0]["over_limit"] == 1
