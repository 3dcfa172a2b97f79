"""Workplace studies: the cobot cell, its report, and the measures behind it."""

import csv
import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from summary.reported import Report

import dacs
from cosim.scene.materials import MATERIALS
from dacs.sensors import skin
from dacs.studies.workplace import limits, space
from dacs.studies.workplace.burns import LONGEST, burn_time
from dacs.studies.workplace.contacts import Contact

MOVED = {"scene.fixture.at": [-50, -400, 915]}
HEADER = "region,force_free,force_clamped"


class Page(HTMLParser):
    """A report's visible text, its elements, and the addresses that it would load."""

    def __init__(self, folder):
        super().__init__()
        self.text, self.tags, self.addresses = "", [], []
        self.feed((folder / "report.html").read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        if self.lasttag not in ("style", "script"):
            self.text += data


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def study():
    variants = {"as_built": {}, "fixture_moved": MOVED}
    # Without the slow robot, one cycle of starts will do.
    vary = {
        "avatars.operator.stature": {"uniform": ["1524 mm", "1869 mm"]},
        "avatars.operator.start": {"uniform": ["0 s", "4.8 s"]},
    }
    own = {"variants": variants, "vary": vary, "set": {"duration": "10 s"}, "trials": 64}
    return dacs.Study("cobot-cell-study", own)


@pytest.fixture(scope="module")
def cell(study, tmp_path_factory):
    return dacs.sweep(study, tmp_path_factory.mktemp("cell"), workers=0)


@pytest.mark.slow
def test_moving_the_fixture_from_the_robots_path_lowers_the_rate_of_second_collisions(cell):
    assert {(row["status"], row["reacted"]) for row in cell.rows} == {("ok", 1)}
    found = json.loads((cell.folder / "summary.json").read_text())["differences"]
    moved = {own["measure"]: own for own in found}
    assert moved["second_collision"]["high"] < 0 < moved["clearance"]["low"]
    assert Report(cell.folder).wrong() == []


def test_the_contacts_agree_with_the_trials(cell):
    seconds = [row for row in table(cell.folder / "contacts.csv") if row["second"] == "1"]
    struck = [row for row in cell.rows if row["second_collision"]]
    assert {int(row["trial"]) for row in seconds} == {row["trial"] for row in struck}
    assert {row["object"].partition("_")[0] for row in seconds} == {"robot"}
    assert {row["clearance"] for row in struck} == {0}


@pytest.mark.slow
def test_a_trial_alone_gives_its_row_and_the_other_hand_keeps_its_part_steady(study, cell):
    row = next(row for row in cell.rows if row["second_collision"])
    result = dacs.run(study.scenario(row["trial"]))
    measures = study.workplace.survey(result)
    del measures["details"]
    assert measures == {name: row[name] for name in measures}
    part = result.solids["transform"][:, list(result.scenario.scene).index("part"), 4:]
    assert np.linalg.norm(np.diff(part, axis=0), axis=1).max() < 0.02
    assert np.linalg.norm(part[-1] - part[0]) > 0.2


def test_the_report_is_whole_and_offline_and_certifies_nothing(cell):
    page = Page(cell.folder)
    for part in ("Second collisions", "flinch sweeps", "Least clearance", "Contact forces"):
        assert part in page.text
    for part in ("Burn margin", "Arm fatigue", "worst trial", "Assumptions", "not a certification"):
        assert part in page.text
    assert {"svg", "img", "iframe"} <= set(page.tags)
    assert [own for own in page.addresses if not own.startswith(("data:", "#"))] == []
    assert re.findall(r"\bsafe|complian|\bnan\b", page.text, re.IGNORECASE) == []


@pytest.mark.slow
def test_own_limits_replace_the_shipped_ones_and_names_stay_text(tmp_path):
    name = "=<u>x"
    (tmp_path / f"{name}.csv").write_text(f"{HEADER},source\nhand,20,10,<u>Plant rule 12</u>\n")
    (tmp_path / f"{name}-track.csv").write_text("time,x,y,z\n0,0.25,0.8,0.6\n0.6,0.25,0.8,0\n")
    (tmp_path / "cell.yaml").write_text(
        "version: 1\nduration: 1\navatars: {w: {}}\n"
        "scene: {ram: {sphere: 0.1, mass: 9, track: x}}\n"
    )
    (tmp_path / f"{name}.yaml").write_text(
        f"version: 1\nscenario: cell.yaml\nworkplace: {{limits: '{name}.csv'}}\n"
        f"grid: {{scene.ram.track: ['{name}-track.csv']}}"
    )
    found = dacs.sweep(tmp_path / f"{name}.yaml", tmp_path / "out", workers=0)
    hardest = max(
        float(row["force"])
        for row in table(found.folder / "contacts.csv")
        if row["site"] == "left_hand"
    )
    assert found.rows[0]["limit_use"] == pytest.approx(100 * hardest / 20, abs=0.1)
    assert table(found.folder / "trials.csv")[0]["scene.ram.track"] == f"'{name}-track.csv"
    page = Page(found.folder)
    assert "u" not in page.tags
    assert f"against {name}.csv" in page.text
    assert "<u>Plant rule 12</u>" in page.text


@pytest.mark.slow
def test_the_report_says_which_trials_and_contacts_it_could_not_judge(tmp_path):
    (tmp_path / "l.csv").write_text(f"{HEADER}\nhead,65,65\n")
    (tmp_path / "t.csv").write_text("time,x,y,z\n0,0.25,0.8,0.6\n0.3,0.25,0.8,0\n")
    (tmp_path / "cell.yaml").write_text(
        "version: 1\nduration: 0.6\navatars: {w: {}}\n"
        "scene: {ram: {sphere: 0.1, mass: 9, track: t.csv}}\n"
    )
    (tmp_path / "s.yaml").write_text(
        "version: 1\nscenario: cell.yaml\nworkplace: {limits: l.csv}\n"
        "grid: {avatars.w.at: [[0, 0, 0], [9, 0, 0]]}"
    )
    found = dacs.sweep(tmp_path / "s.yaml", tmp_path / "out", workers=0)
    assert [row["limit_use"] for row in found.rows] == [None, 0]
    text = Page(found.folder).text
    assert "1 of 2 trials had no flinch" in text
    assert "1 of 2 trials ended during a flinch" in text
    assert re.search(r"not judged: [a-z, ]*hand", text)


def test_a_track_in_metres_in_a_millimetre_cell_gets_a_warning(tmp_path):
    (tmp_path / "t.csv").write_text("time,x,y,z\n0,0.4,0,1.2\n1,0,0,1.2\n")
    cell = {"scene.robot_gripper.track": str(tmp_path / "t.csv"), "scene.robot_gripper.loop": False}
    with pytest.warns(dacs.InputWarning, match=r"robot_gripper\.track.*1\.2 mm.*in metres"):
        dacs.load_scenario("cobot-cell", cell)


def test_a_misspelt_object_to_keep_clear_of_is_refused():
    with pytest.raises(dacs.InputError, match=r"keep_clear.*Did you mean 'guard'"):
        dacs.Study("cobot-cell-study", {"workplace.keep_clear": ["gaurd"]})


def test_the_shipped_limits_cover_the_body_and_a_small_area_lowers_them():
    shipped = limits.read_limits(limits.SHIPPED)
    assert shipped.keys() == set(limits.REGIONS)
    assert shipped["hand"].forces(None) == shipped["hand"].forces(4.0) == (280, 140)
    assert shipped["hand"].forces(0.5) == (190, 95)


def test_limits_are_read_as_a_spreadsheet_saves_them(tmp_path):
    text = "Region,Force_free,Force_clamped,,\r\nUpper arm, 300 ,150,,\r\n,,,,\r\n"
    (tmp_path / "l.csv").write_bytes(text.encode("utf-8-sig"))
    assert limits.read_limits(tmp_path / "l.csv")["upper_arm"].forces(1.0) == (300, 150)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("hands,1,1", "line 2.*Did you mean 'hand'"),
        ("hand,1,1\nhand,2,2", "line 3.*appears twice"),
        ("hand,0,1", "line 2.*force_free must be above 0"),
        ("hand,100,200", "line 2.*clamped part is above"),
        ("hand,much,1", "line 2.*force_free"),
    ],
)
def test_a_bad_limit_is_refused_with_its_place(tmp_path, rows, cause):
    (tmp_path / "l.csv").write_text(f"{HEADER}\n{rows}\n")
    with pytest.raises(dacs.InputError, match=rf"l\.csv.*{cause}"):
        limits.read_limits(tmp_path / "l.csv")


@pytest.mark.parametrize("frames", [2, 40])
def test_a_capsule_sweeps_its_outline_times_its_way_however_fast_it_goes(frames):
    radius, length, way = 0.1, 0.4, np.array([0.36, 0.0, 0.48])
    ends = np.array([[0.0, 0.0, 0.0], [0.0, length, 0.0]]) - 0.213
    ends = ends + np.linspace(0, 1, frames)[:, None, None, None] * way
    cells = space.swept_cells(ends, np.array([radius]), np.ones((frames, 1), bool))
    outline = 2 * radius * length + np.pi * radius**2
    assert len(cells) * space.CELL**3 == pytest.approx(outline * np.linalg.norm(way), rel=0.03)
    assert np.array_equal(space.unpack_cells(space.pack_cells(cells)), cells)


def test_skin_burns_sooner_on_what_is_hotter_or_conducts_better():
    steel, glass = MATERIALS["steel"][0], MATERIALS["glass"][0]
    assert burn_time(120.0, steel) < burn_time(90.0, steel) < burn_time(90.0, glass)
    assert burn_time(40.0, steel) == LONGEST


@pytest.mark.parametrize(("material", "threshold"), [("glass", 66), ("plastic", 70), ("wood", 89)])
def test_the_margins_materials_burn_when_metal_does_at_the_10_s_thresholds(material, threshold):
    """The effusivities come from the standard's 1 s thresholds, so this is a prediction."""
    found = burn_time(float(threshold), MATERIALS[material][0])
    assert 4 < found < LONGEST
    assert 0.5 < found / burn_time(55.0, MATERIALS["steel"][0]) < 2


@pytest.mark.slow
def test_a_gloved_hand_gets_no_burn_margin(study):
    gloved = dacs.run("cobot-cell", overrides={"avatars.operator.gloves": "cotton"})
    row = study.workplace.survey(gloved)
    assert row["contact_time"] > 0
    assert row["burn_margin"] is None


@pytest.mark.parametrize(
    ("temperature", "seconds", "degree"), [(60, 0.3, 0), (120, 0.3, 1), (120, 2, 2), (120, 20, 3)]
)
def test_only_a_long_touch_burns_through_the_skin(temperature, seconds, degree):
    layers = np.zeros(1, skin.LAYERS)[0]
    skin.conduct(layers, temperature, MATERIALS["aluminium"][0], 0.0, 0.0, seconds)
    skin.conduct(layers, 0.0, 0.0, 0.0, 0.0, 5.0)
    assert sum(skin.reaches(layers, own) for own in (1, 2, 3)) == degree


@pytest.mark.parametrize(
    ("start", "end", "region", "limit"),
    [
        ((0, 1.62, 0.6), (0, 1.62, 0), "face", 65),
        ((0, 1.64, -0.6), (0, 1.64, 0), "head", 130),
        ((0, 2.2, 0), (0, 1.6, 0), "head", 130),
        ((0, 1.52, -0.6), (0, 1.52, 0), "neck", 300),
    ],
)
def test_the_face_and_the_neck_are_regions_of_their_own(study, tmp_path, start, end, region, limit):
    rows = "\n".join(",".join(map(str, own)) for own in ((0, *start), (0.6, *end)))
    (tmp_path / "t.csv").write_text(f"time,x,y,z\n{rows}")
    (tmp_path / "s.yaml").write_text(
        "version: 1\nduration: 0.7\navatars: {w: {stature: 1.75, reflexes: [withdrawal]}}\n"
        "scene: {ram: {sphere: 0.02, mass: 9, track: t.csv}}\n"
    )
    first = Contact(
        *study.workplace.survey(dacs.run(tmp_path / "s.yaml"))["details"]["contacts"][0]
    )
    assert (first.site, first.region, first.limit) == ("head", region, limit)


def test_a_table_with_only_a_head_holds_for_face_and_neck_too(tmp_path):
    (tmp_path / "l.csv").write_text(f"{HEADER}\nhead,50,40\nneck,90,80\n")
    found = limits.read_limits(tmp_path / "l.csv")
    assert [found[own].force_free for own in ("head", "face", "neck")] == [50, 50, 90]


@pytest.mark.slow
def test_stopping_by_separation_lowers_the_forces_at_the_shared_bench(tmp_path):
    found = dacs.sweep(dacs.Study("shared-bench-study", {"trials": 8}), tmp_path, workers=0)
    gaps = json.loads((tmp_path / "summary.json").read_text())["differences"]
    gaps = {own["variant"]: own for own in gaps if own["measure"] == "peak_force"}
    assert gaps["stops_when_near"]["high"] < 0
    assert gaps["stops_when_near"]["mean"] < gaps["slows_when_near"]["mean"] < 0
    clamped = {row["variant"] for row in found.rows if row["clamped"]}
    assert "stops_on_contact" in clamped
    assert "stops_when_near" not in clamped
