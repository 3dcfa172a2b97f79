"""Studies and data sets, in this process."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import cosim
import dacs
from cosim.body import rotations as rot
from dacs.output import smpl
from dacs.studies.statistics import estimate, share_gap
from dacs.studies.study import twin_of

STUDY = """version: 1
scenario: stove
trials: 8
set: {duration: 1.2 s}
variants:
  today: {}
  far: {scene.burner.heat_falloff: 1 cm, scene.burner.heat_radius: 0 cm}
grid:
  avatars.worker.stature: [165 cm, 180 cm]
vary:
  scene.burner.temperature: {uniform: [50 C, 300 F]}
"""


def written(folder, text):
    (folder / "study.yaml").write_text(text)
    return folder / "study.yaml"


def swept(folder, text, **options):
    return dacs.sweep(written(folder, text), folder / "out", workers=0, **options)


@pytest.fixture(scope="module")
def stove(tmp_path_factory):
    return swept(tmp_path_factory.mktemp("stove"), STUDY)


@pytest.mark.slow
def test_variants_and_cells_share_their_samples_which_are_even(stove):
    heats = np.reshape([row["scene.burner.temperature"] for row in stove.rows], (4, 8))
    assert (heats == heats[0]).all()
    assert sorted((heats[0] - 50) // ((148.8889 - 50) / 8)) == list(range(8))
    assert len({row["seed"] for row in stove.rows}) == 8
    with (stove.folder / "trials.csv").open() as file:
        assert [int(row["trial"]) for row in csv.DictReader(file)] == list(range(32))


@pytest.mark.parametrize("index", [0, 13])
def test_a_trial_is_rebuilt_from_its_index(stove, index):
    (reaction,) = dacs.run(dacs.Study(stove.folder.parent / "study.yaml").scenario(index)).reactions
    row = stove.rows[index]
    assert (reaction.peak_speed, reaction.onset) == (row["peak_speed"], row["onset"])
    assert reaction.value == pytest.approx(row["scene.burner.temperature"])


def test_paired_differences_agree_with_scipy(stove):
    found = json.loads((stove.folder / "summary.json").read_text())["differences"]
    (own,) = (own for own in found if own["measure"] == "peak_speed")
    today, far = np.reshape([row["peak_speed"] for row in stove.rows], (2, 2, 8)).mean(axis=1)
    assert (own["low"], own["high"]) == pytest.approx(
        stats.ttest_rel(far, today).confidence_interval()
    )
    assert own["high"] < 0
    assert "scene.burner.temperature, C" in (stove.folder / "report.html").read_text()


@pytest.mark.parametrize("hits", [0, 3, 20])
def test_a_shares_interval_is_wilsons(hits):
    found = estimate(1.0 * (np.arange(20) < hits), is_share=True)
    assert found[1:3] == pytest.approx(stats.binomtest(hits, 20).proportion_ci(method="wilson"))


def test_few_pairs_give_no_certain_and_no_impossible_difference_of_shares():
    # Six pairs that agree: 0 ± 1.96 √((1/8 + 1/8) / 8).
    assert share_gap(np.zeros(6))[:3] == pytest.approx((0, -0.3465, 0.3465), abs=1e-4)
    few = share_gap(np.array([-1.0, 0.0]))
    assert -1 <= few.low < few.mean == -0.5 < 0 < few.high <= 1


def test_failed_trials_are_recorded_and_the_rest_go_on(tmp_path):
    text = "version: 1\nscenario: stove\nset: {duration: 0.8}\n"
    rows = swept(tmp_path, text + "grid: {scene.burner.temperature: [90, -400, 60]}").rows
    assert [row["status"] for row in rows] == ["ok", "failed", "ok"]
    assert "below absolute zero" in rows[1]["error"]


def test_results_are_replaced_only_with_overwrite(tmp_path):
    text = "version: 1\nscenario: stove\nset: {duration: 0.1}"
    swept(tmp_path, text)
    with pytest.raises(dacs.InputError, match="--overwrite"):
        swept(tmp_path, text)
    assert len(swept(tmp_path, f"{text}\ntrials: 2", overwrite=True).rows) == 2


@pytest.mark.slow
def test_it_goes_on_only_while_its_inputs_are_unchanged_and_clips_may_vary(tmp_path, clip):
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    for name in ("=a.bvh", "<b>.bvh"):
        shutil.copy(clip, tmp_path / name)
    (tmp_path / "s.yaml").write_text(
        "version: 1\nduration: 0.1\navatars: {w: {}}\nplan: {go: {do: clip, file: x}}"
    )
    text = "version: 1\nscenario: s.yaml\ntrials: 40\n"
    text += "vary: {plan.go.file: {choice: ['=a.bvh', '<b>.bvh']}}"
    with pytest.raises(KeyboardInterrupt):
        swept(tmp_path, text, progress=stop)
    (tmp_path / "<b>.bvh").write_text(clip.read_text() + "\n")
    with pytest.raises(dacs.InputError, match="inputs has changed"):
        swept(tmp_path, text)
    shutil.copy(clip, tmp_path / "<b>.bvh")
    found = swept(tmp_path, text)
    assert (found.resumed, {row["status"] for row in found.rows}) == (32, {"ok"})
    assert (found.folder / "trials.csv").read_text().count(",'=a.bvh,") == 20
    assert "<b>.bvh" not in (found.folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("vary: {scene.burnr.temperature: {uniform: [1, 2]}}", "Did you mean 'burner'"),
        ("vary: {scene.burner.temperature: {uniform: [1 C, 2 m]}}", "line 3.*needs a unit like"),
        ("vary: {scene.burner.temperature: 5}", "line 3.*a distribution has one of"),
        ("variants: {a: {rate: 50}}\ngrid: {rate: [60]}", "line 4.*sets this too"),
        ("variants: {a: {}, b: {rat: 50}}", "variants.b.*Did you mean 'rate'"),
        ("trials: 1000000\ngrid: {rate: [50, 60]}", "the limit is 1,000,000"),
    ],
)
def test_a_fault_is_found_before_any_trial_runs(tmp_path, more, cause):
    with pytest.raises(dacs.InputError, match=rf"study\.yaml.*{cause}"):
        dacs.Study(written(tmp_path, f"version: 1\nscenario: stove\n{more}"))


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    study = dacs.Study(
        "dataset-study", {"trials": 16, "dataset.negatives": 0.25, "dataset.clips": 32}
    )
    found = dacs.sweep(study, tmp_path_factory.mktemp("clips"), workers=0)
    manifest = json.loads((found.folder / "manifest.json").read_text())
    with np.load(found.folder / manifest["shards"][0]) as arrays:
        return manifest, dict(arrays), found.rows


@pytest.mark.slow
def test_a_shard_has_what_its_manifest_says(clips):
    manifest, arrays, _ = clips
    assert arrays.keys() == manifest["arrays"].keys()
    assert arrays["positions"].shape == arrays["twin_positions"].shape == (32, 241, 22, 3)
    assert arrays["valid"].all()
    assert 0.5 < arrays["contacts"][:, 90:].mean() < 0.7
    assert arrays["contacts"].any(axis=2).mean() > 0.98


def test_labels_say_what_happened_and_the_twin_parts_at_the_stimulus(clips):
    _, arrays, rows = clips
    assert arrays["negative"].sum() == 8
    for k, row in enumerate(rows):
        apart = np.abs(arrays["positions"][k] - arrays["twin_positions"][k]).max(axis=(1, 2)) > 0
        names = ("stimulus", "muscle_onset", "visible_onset", "peak", "recovery")
        felt, pulls, seen, peak, over = (int(arrays[name][k].argmax()) for name in names)
        if row["negative"]:
            assert not any(arrays[name][k].any() for name in (*names, "phase"))
            continue
        assert felt == np.ceil(row["stimuli.touch.start"] * 60)
        assert felt <= apart.argmax() <= seen <= peak < (over or 241)
        assert row["variant"] == "blow" or felt < pulls <= seen


def test_a_twin_is_spared_what_happens_to_objects_later():
    changes = [{"time": 0.3, "temperature": 200}, {"time": 0.6, "velocity": [0, 3, 0]}]
    cold = {"scene.burner.temperature": 20, "placement": "inline", "duration": 1}
    scenario = dacs.load_scenario("stove", cold | {"scene.burner.changes": changes})
    twin = twin_of(scenario)
    assert dacs.run(scenario).reactions
    # With its reflexes back, it still has nothing to react to.
    result = dacs.run(replace(twin, avatars=scenario.avatars))
    assert not result.reactions
    assert np.ptp(result.solids["transform"], axis=0).max() == 0


def test_smpls_rest_is_a_t_pose_with_the_palms_down():
    rig = cosim.hanim()
    goal = cosim.Constraint("left_wrist", [0.8, 1.45, -0.04], rot.about(rot.FORWARD, np.pi / 2))
    pose = cosim.solve_ik(rig, rig.stance, [goal])[0]
    (places,), (turns,) = smpl.as_smpl(rig, rig.to_world(pose))
    hand = rot.IDENTITY
    for name in (
        "pelvis",
        "spine1",
        "spine2",
        "spine3",
        *(f"left_{p}" for p in ("collar", "shoulder", "elbow", "wrist")),
    ):
        hand = rot.multiply(hand, turns[smpl.JOINTS.index(name)])
    assert rot.angle_between(hand, rot.IDENTITY) < 0.02
    assert (np.diff(places[[10, 7, 4, 1, 3, 6, 9, 12, 15], 1]) > 0).all()
    assert places[1, 0] > 0 > places[2, 0]
