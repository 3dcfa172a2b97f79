"""Actors that are killed, on an embedded Ray."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from helpers import DACS, sealed, shell

import dacs


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    script = Path(__file__).with_name("with_faults.py")
    outcome = shell(sealed([sys.executable, script]), cwd=folder, timeout=900)
    assert outcome.returncode == 0, outcome.stderr
    return json.loads((folder / "outcomes.json").read_text())


def test_twenty_kills_in_every_role_change_nothing(outcomes):
    found = outcomes["nodes"]
    assert found["same"]
    assert len(found["recovered"]) == 20
    assert {name.rpartition(".")[2] for name in found["recovered"]} == {
        "heat",
        "analyzer",
        "effector",
    }


def test_a_stopped_actor_is_replaced(outcomes):
    assert outcomes["stopped"] == {"same": True, "causes": ["gave no answer in 2 s"]}


def test_a_killed_shard_goes_on_from_its_checkpoint(outcomes):
    assert outcomes["shards"] == {"same": True, "recovered": ["shard1", "shard0"]}


def test_an_actor_that_keeps_failing_ends_the_run_and_the_frames_are_kept(outcomes):
    found = outcomes["doomed"]
    assert "the actor left_arm died, having failed 3 times at 0.3 s" in found["message"]
    assert found["frames"] == 30
    assert [own["frame"] for own in found["recoveries"]] == [30] * 3


def test_a_study_is_the_same_on_one_worker_on_two_and_when_one_is_killed(outcomes):
    assert outcomes["study"] == {"same": [True, True], "recoveries": 1}


def test_a_study_that_is_killed_goes_on(command, tmp_path):
    words = ["sweep", "stove-study", "--set", "trials=400", "--out", str(tmp_path / "a")]
    driver = psutil.Popen(sealed([*DACS, *words, "--workers", "1"]), stderr=subprocess.DEVNULL)
    while not (tmp_path / "a/progress/000001.json").exists():
        assert driver.poll() is None
        time.sleep(0.01)
    for process in [driver, *driver.children(recursive=True)]:
        process.kill()
    driver.wait()

    assert "has changed" in command(*words, "--set", "seed=5", "--workers", 0).err
    assert "400 trials, 1" in command(*words, "--workers", 0).out
    dacs.sweep(dacs.Study("stove-study", {"trials": 400}), tmp_path / "b", workers=0)
    for name in ("trials.csv", "report.html"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
