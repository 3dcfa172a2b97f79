"""Trips and slips."""

import numpy as np
import pytest
from dynamics.pushing import times

import dacs
from dacs.validation import falls


def test_a_foot_is_lifted_early_in_its_swing_and_lowered_late():
    phases, lifted = falls.trips()
    assert min(lifted.sum(), (~lifted).sum()) > 8
    assert phases[lifted].max() < phases[~lifted].min()


@pytest.mark.slow
def test_a_walker_stumbles_over_a_beam_and_arrives():
    result = dacs.run("trip")
    assert len(times(result, "trip")) == len(times(result, "lowering")) == 1
    assert not times(result, "balance_lost")
    take = result.takes["worker"]
    assert take.motion.translations[-1, 0, 2] == pytest.approx(6, abs=0.05)
    for foot in (take.path(f"{side}_foot") for side in ("left", "right")):
        assert foot[np.abs(foot[:, 2] - 2.6) < 0.03, 1].min() > 0.1


@pytest.mark.slow
def test_the_same_beam_fells_an_older_walker():
    result = dacs.run("trip", overrides={"avatars.worker.preset": "older", "duration": 5})
    assert times(result, "trip")[0] < times(result, "balance_lost")[0]


@pytest.mark.slow
def test_the_less_friction_the_longer_the_slip_until_it_fells():
    results = [
        dacs.run("slip", overrides={"scene.spill.friction": own, "duration": 5})
        for own in (0.5, 0.12, 0.08, 0.03)
    ]
    slid = [
        max((e.details["distance"] for e in own.events if e.type == "slip"), default=0)
        for own in results
    ]
    assert 0 == slid[0] < slid[1] < slid[2] < slid[3]
    assert [len(times(own, "balance_lost")) for own in results] == [0, 0, 0, 1]


@pytest.mark.slow
def test_a_floor_that_grips_leaves_a_walk_exactly_as_it_was():
    rough, none = (
        dacs.run("slip", overrides={"duration": 5} | own).takes["worker"].motion.data
        for own in ({"scene.spill.friction": 0.5}, {"scene": None})
    )
    assert np.array_equal(rough, none)
