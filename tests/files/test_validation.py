"""The commands that measure the co-simulator and fit the swivel prior."""

import json
import shutil

import pytest
from helpers import DACS, data, shell

import cosim
import dacs


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """A few clips of two people whom the shipped prior has not seen."""
    folder = tmp_path_factory.mktemp("library")
    for subject in ("02", "08"):
        (folder / subject).mkdir()
        for path in data(f"cmu/**/{subject}_*.bvh")[:3]:
            shutil.copy(path, folder / subject)
    return folder


@pytest.mark.slow
def test_the_validation_meets_its_targets_on_unseen_subjects(command, library):
    done = command("validate", "cosim", library, "--json")
    found = json.loads(done.out)
    assert (done.status, found["unseen_subjects"]) == (0, 2)
    assert max(found["temporal"], found["hierarchical"]) < 1e-6
    assert 0 < found["linear_0.5"] < found["linear_1.0"]
    assert 0 < found["ik_arms"] <= 9 < found["fabrik_arms"]
    assert 0 < found["ik_legs"] <= 5 < found["fabrik_legs"]
    assert 0 < found["ik_all"] <= 3
    assert max(found["ik_end_cm"], found["fabrik_end_cm"]) < 0.1
    assert found["join_slide_cm"] <= found["linear_join_slide_cm"] / 2


@pytest.mark.slow
def test_the_table_stands_beside_the_papers_with_its_caveat(clip, tmp_path):
    shutil.copy(clip, tmp_path)
    (tmp_path / "broken.bvh").write_text("HIERARCHY")
    done = shell([*DACS, "validate", "cosim", tmp_path])
    row = next(line.split() for line in done.stdout.splitlines() if line.startswith("ik_arms"))
    assert row[4:] == ["28.13", "21.95", "20.41"]
    assert "not a like-for-like score" in done.stdout
    assert "skipping" in done.stderr
    assert done.returncode == 0


@pytest.mark.parametrize("words", [["validate", "cosim"], ["train", "swivel", "-o", "x.json"]])
def test_a_folder_without_clips_is_bad_input(command, words, tmp_path):
    done = command(*words, tmp_path)
    assert (done.status, done.out, list(tmp_path.iterdir())) == (2, "", [])
    assert "no .bvh file" in done.err


@pytest.mark.slow
def test_a_fitted_prior_knows_whom_it_has_seen(command, library, tmp_path):
    out = tmp_path / "prior.json"
    words = ["train", "swivel", library, "-o", out, "--hold-out", "08_*", "--credit", "CMU"]
    assert "held out" in command(*words).out
    assert command(*words).status == 2
    prior = cosim.Prior.read(out)
    assert (len(prior.subjects), prior.credit) == (1, "CMU")
    own, shipped = (dacs.validate_cosim(library / "02", prior=p) for p in (prior, None))
    assert (own.counts["unseen_subjects"], shipped.counts["unseen_subjects"]) == (0, 1)
    assert own.figures["ik_arms"].mean < shipped.figures["ik_arms"].mean
