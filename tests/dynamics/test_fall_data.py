"""Data sets of falls, and virtual IMUs."""

import json

import numpy as np
import pytest
from dynamics.pushing import BODY

import cosim
import dacs
from dacs.output.imu import WORN, imu_readings


def test_a_turning_body_reads_its_rate_and_its_centripetal_force():
    angles, rig = 2.0 * np.arange(20) / 100, BODY.rig
    places = 1.5 * np.column_stack([np.cos(angles), 0 * angles, -np.sin(angles)])
    frames = rig[np.zeros(20, int)].standing(places, angles)
    forces, rates = imu_readings(cosim.Clip(rig, frames, 100.0))
    waist = [*WORN].index("waist")
    assert rates[10, waist] == pytest.approx((0, 2, 0), abs=0.01)
    assert forces[10, waist] == pytest.approx((-6, 9.81, 0), abs=0.1)


@pytest.mark.slow
def test_the_fall_study_labels_falls_and_hard_negatives(tmp_path):
    study = dacs.Study("fall-study", {"trials": 1, "grid": {}})
    rows = dacs.sweep(study, tmp_path, workers=0).rows
    shard, about = (
        np.load(tmp_path / "shard-00000.npz"),
        json.loads((tmp_path / "manifest.json").read_text()),
    )
    at = {row["variant"]: row["trial"] for row in rows}
    assert {*shard} == {*about["arrays"]}
    assert shard["fell"][[at["blow"], at["slip"], at["faint"]]].all()
    assert shard["stumbled"][at["shove"]]
    assert not shard["fell"][at["crouch"]]
    assert not shard["stumbled"][at["crouch"]]

    fall = at["blow"]
    stages = shard["fall_times"][fall, :4]
    assert stages[0] == pytest.approx(1.6)
    assert (np.diff(stages) > 0).all()
    assert shard["fall_phase"][fall, np.round(100 * stages).astype(int)].tolist() == [1, 2, 3, 4]
    hands = [about["sites"].index(f"{side}_hand") for side in ("left", "right")]
    assert shard["impact_speeds"][fall, hands].max() == pytest.approx(rows[fall]["hand_speed"])
    waist = np.linalg.norm(shard["accelerometers"][fall, :, 0], axis=1)
    assert waist.max() > 30
    assert waist[-50:] == pytest.approx(9.81, abs=0.3)
    assert shard["twin_positions"][:, :, 0, 1][shard["fell"]].min() > 0.7
