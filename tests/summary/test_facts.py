"""Cases in which a summary once said what had not happened."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import scenario, speed

import cosim
import dacs
from dacs.viewer.summary import list_troubles, summarise


def run(folder, text, **overrides):
    return dacs.run(scenario(folder, text), overrides=overrides)


@pytest.mark.parametrize("plan", ["{}", "{rest: {do: hold, hand: left, start: 1.5}}"])
@pytest.mark.parametrize("rate", [50, 400])
def test_a_stagger_that_the_plan_takes_over_has_the_speed_of_the_motion(tmp_path, rate, plan):
    text = f"""
        duration: 3.2
        avatars: {{worker: {{limbs: [trunk], senses: [force, sway], root_motion: free}}}}
        stimuli: {{shove: {{hit: 320 N, site: left_shoulder, start: 0.2}}}}
        plan: {plan}
        """
    result = run(tmp_path, text, rate=rate)
    take, (flinch, _) = result.takes["worker"], result.reactions
    path = take.path("left_shoulder")
    assert flinch.peak_speed == pytest.approx(speed(path, rate).max(), rel=0.05)
    assert speed(take.offset("left_shoulder"), rate).max() < 1.05 * flinch.peak_speed
    assert np.linalg.norm(take.offset("pelvis")[-1]) > 0.2


def test_a_peak_has_its_own_time_and_the_next_stimulus_its_own_reaction(tmp_path):
    text = """
        duration: 2
        avatars: {worker: {limbs: [left_arm]}}
        stimuli:
          long: {hit: 60 N, site: left_hand, start: 0.205, duration: 0.3}
          more: {hit: 150 N, site: left_hand, start: 0.3, duration: 0.05}
          next: {hit: 300 N, site: left_hand, start: 1.005, duration: 0.02}
        """
    result = run(tmp_path, text)
    first, second = result.reactions
    assert (first.value, first.zone, first.stimulus_time) == (150, "yellow", 0.205)
    assert first.value_time == pytest.approx(0.3, abs=0.011)
    assert (second.value, second.zone, second.value_time) == (300, "red", 1.005)
    largest, smaller = summarise(result)
    assert ", left hand, force 300 N (red): withdrawal. Latency" in largest
    assert f", left hand, peak force 150 N (yellow) at {first.value_time:.2f} s: " in smaller


def test_a_leg_that_goes_on_to_bear_the_weight_keeps_its_cause(tmp_path):
    text = """
        duration: 1
        avatars: {worker: {}}
        stimuli:
          left: {hit: 400 N, site: left_thigh, start: 0.2, duration: 0.02}
          right: {hit: 390 N, site: right_thigh, start: 0.2, duration: 0.02}
        """
    found = {(r.site, r.sense, r.value) for r in run(tmp_path, text).reactions if r.sense != "sway"}
    assert found == {("left_thigh", "force", 400), ("right_thigh", "force", 390)}


def test_a_push_that_gets_harder_is_reported_as_a_contact(tmp_path):
    times = np.arange(0, 1.01, 0.02)
    rows = "".join(f"{t},0,1.3,{0.36 - 0.2 * t - 3 * max(t - 0.4, 0) ** 2}\n" for t in times)
    (tmp_path / "ram.csv").write_text(f"time,x,y,z\n{rows}")
    text = """
        duration: 1
        avatars: {worker: {limbs: [trunk], senses: [force]}}
        scene: {ram: {box: [0.1, 0.1, 0.4], track: ram.csv}}
        """
    result = run(tmp_path, text)
    forces = [e.details["force"] for e in result.events if e.type == "contact"]
    take = result.takes["worker"]
    felt = max(own.value(take.intensities[name].max()) for name, own in take.sensors.items())
    assert felt == pytest.approx(max(forces), abs=0.01)
    assert felt > 2 * forces[0]
    assert len(forces) < 20


def test_the_bound_on_speed_is_counted_and_warned_of_once(tmp_path):
    calm = run(tmp_path, "duration: 0.1\navatars: {ann: {}}")
    assert (calm.summary()["bounded"], list_troubles(calm)) == (0, [])
    events = [
        cosim.Event("bounded", 0, {"joint": joint}, time, "body", "ann")
        for joint, time in (("l_elbow", 0.03), ("r_knee", 0.07))
    ]
    result = replace(calm, events=[*calm.events, *events])
    assert result.summary()["bounded"] == 2
    assert list_troubles(result) == [
        "warning: the last-resort bound on speed acted 2 times, first on l_elbow of ann at 0.03 s"
    ]
