"""The files that the release wrote still open, and new ones have all their keys."""

import csv
import json
import shutil

import numpy as np
import pytest
from release.playing import INPUTS, MADE, play, read

import cosim
import dacs
from dacs.lab.stored import read_run


def keys_of(value, path=""):
    """Return the path of every key in JSON data, whatever the place in a list."""
    if isinstance(value, list):
        return {key for own in value for key in keys_of(own, path)}
    items = value.items() if isinstance(value, dict) else ()
    return {
        own for key, inner in items for own in (f"{path}.{key}", *keys_of(inner, f"{path}.{key}"))
    }


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def events_in(folder):
    return [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]


def assert_same_arrays(old, new):
    with np.load(old) as first, np.load(new) as second:
        for key in first:
            assert (first[key].ndim, first[key].dtype.kind) == (
                second[key].ndim,
                second[key].dtype.kind,
            ), key


def test_a_rig_file_gives_the_same_roles():
    old, new = read("puppet.json"), json.loads(json.dumps(dacs.inspect(INPUTS / "puppet.bvh")))
    assert not old.keys() - new.keys()
    for key in ("roles", "joints", "frames", "metres_per_unit", "up", "facing", "neutral"):
        assert new[key] == old[key]


def test_a_run_folder_opens_in_the_lab_and_its_motion_takes_a_reaction(command):
    footage = read_run(MADE / "run")
    assert footage.last + 1 == read("run/summary.json")["frames"]
    hit = ("--hit", "chest:200N@0.2s", "--extend")
    ended = command("react", MADE / "run" / "worker.bvh", "-o", "o.bvh", *hit)
    assert (ended.status, "chest" in ended.out) == (0, True)


def test_a_run_replaces_an_old_folder_and_writes_all_that_it_had(tmp_path):
    old, new = MADE / "run", shutil.copytree(MADE / "run", tmp_path / "run")
    with pytest.raises(dacs.InputError, match="overwrite"):
        dacs.run(INPUTS / "touch.yaml", new)
    dacs.run(INPUTS / "touch.yaml", new, overwrite=True)
    before, after = (json.loads((own / "summary.json").read_text()) for own in (old, new))
    assert not keys_of(before) - keys_of(after)
    assert not {*before["files"]} - {path.name for path in new.iterdir()}
    for key, value in before["reactions"][0].items():
        alike = pytest.approx(value, rel=0.3) if isinstance(value, float) else value
        assert after["reactions"][0][key] == alike, key
    before, after = ({(e["type"], key) for e in events_in(own) for key in e} for own in (old, new))
    assert not before - after
    assert_same_arrays(old / "trace.npz", new / "trace.npz")


@pytest.mark.parametrize(("name", "done"), [("study", 32), ("dataset", 2)])
def test_a_half_finished_study_goes_on(name, done, tmp_path):
    folder = shutil.copytree(MADE / name, tmp_path / name)
    assert dacs.sweep(INPUTS / f"{name}.yaml", folder, workers=0).resumed == done
    summary = json.loads((folder / "summary.json").read_text())
    assert not keys_of(read(f"{name}.summary.json")) - keys_of(summary)
    old, new = table(MADE / f"{name}.trials.csv"), table(folder / "trials.csv")
    assert [{key: row[key] for key in old[0]} for row in new[:done]] == old[:done]
    for before, after in zip(old[done:], new[done:], strict=True):
        for key, value in before.items():
            if value and key in ("peak_speed", "travel", "onset", "latency", "recovery_time"):
                assert float(after[key]) == pytest.approx(float(value), rel=0.3), key
            else:
                assert after[key] == value, key


def test_old_and_new_shards_make_one_data_set(tmp_path):
    folder = shutil.copytree(MADE / "dataset", tmp_path / "set")
    dacs.sweep(INPUTS / "dataset.yaml", folder, workers=0)
    old, new = read("dataset.manifest.json"), json.loads((folder / "manifest.json").read_text())
    assert not keys_of(old) - keys_of(new)
    for key in ("format", "joints", "parents", "phases", "shards", "rate", "frames"):
        assert new[key] == old[key]
    with np.load(folder / new["shards"][0]) as first, np.load(folder / new["shards"][1]) as second:
        for key in first:
            assert np.concatenate([first[key], second[key]]).dtype == first[key].dtype
        assert second["valid"].all()
        assert second["muscle_onset"].any(axis=1).tolist() == (~second["negative"]).tolist()


def test_locomotion_weights_answer_as_they_did_and_carry_a_walk(tmp_path, rig):
    (path := tmp_path / "gait.npz").write_bytes(read("gait.npz.gz"))
    model = cosim.GaitModel.read(path)
    answer = model.answer(model.arrays["inputs"][:1])
    np.testing.assert_allclose(answer, read("gait.json")["answer"], atol=1e-4)
    walk = cosim.Walk((0, 0, 1.5), model="blend", weights=path)
    with cosim.CoSimulator(rig, rate=30, instructions=[cosim.Instruction("go", walk)]) as simulator:
        frames, events = play(simulator, 4)
    assert "end" in [event.type for event in events]
    assert frames[-1, :, 2].mean() == pytest.approx(1.5, abs=0.15)


def test_a_swivel_prior_still_places_the_elbow(rig):
    goal, ends = (0.25, 1.1, 0.3), []
    for prior in (cosim.Prior.read(MADE / "swivel.json"), None):
        plan = [cosim.Instruction("rest", cosim.Hold("left", goal))]
        solvers = [cosim.InverseKinematics(prior)]
        with cosim.CoSimulator(rig, instructions=plan, solvers=solvers) as simulator:
            play(simulator, 1)
        assert rig.locate("left_hand", simulator.world)[0] == pytest.approx(goal, abs=0.01)
        ends.append(simulator.world.positions[0, rig.joint("left_elbow")])
    assert np.linalg.norm(ends[0] - ends[1]) > 0.005
