"""A recording becomes the same arrays as a data set's clip."""

import numpy as np
import pytest
from helpers import data

import dacs


@pytest.mark.slow
def test_a_converted_run_equals_the_data_sets_clip_of_it(command, tmp_path):
    study = dacs.Study("dataset-study", {"trials": 1, "dataset.negatives": 0})
    dacs.sweep(study, "clips", workers=0)
    dacs.run(study.scenario(0), "run")
    assert command("convert", "run/person.bvh", "own.npz").status == 0
    with np.load("own.npz") as own, np.load("clips/shard-00000.npz") as shard:
        assert (own["rate"], own["joints"][20]) == (60, "left_wrist")
        assert np.abs(shard["positions"] - shard["twin_positions"])[0].max() > 0.05
        np.testing.assert_allclose(own["positions"], shard["positions"][0], atol=0.02)
        assert np.abs(np.sum(own["rotations"] * shard["rotations"][0], axis=2)).min() > 0.99
        assert (own["contacts"] == shard["contacts"][0]).mean() > 0.95


def test_a_capture_keeps_its_times_and_loses_its_calibration_pose(tmp_path):
    (path,) = data("cmu/**/35_01.bvh")
    for name, fps in (("all.npz", None), ("half.npz", 60)):
        dacs.convert(path, tmp_path / name, fps=fps)
    with np.load(tmp_path / "all.npz") as whole, np.load(tmp_path / "half.npz") as half:
        assert len(whole["positions"]) == dacs.inspect(path)["frames"]
        assert np.array_equal(whole["positions"][::2], half["positions"])
        assert np.abs(np.diff(whole["positions"], axis=0)).max() < 0.1
        assert 1.4 < half["positions"][:, 15, 1].mean() < 1.8
