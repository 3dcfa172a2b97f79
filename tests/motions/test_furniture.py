"""Hands among furniture: stances, grips, paths, postures and refusals."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import scenario, times
from motions.acting import act, box

import cosim
import dacs
from cosim import Carry, Constraint, Grasp, Instruction, PickUp, Position, Reach, Walk
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.core.manipulations import Pivot
from cosim.mmus.transit import reaching
from cosim.remote.messages import Fields
from cosim.remote.results import read_manipulations, write_manipulations
from dacs.simulation.jumps import jumps
from dacs.simulation.play import play
from dacs.testing import random_jobs

WAREHOUSE = """
    duration: 52 s
    rate: 30
    avatars: {worker: {stature: 165 cm}}
    scene:
      pallet: {box: [1.2, 0.144, 0.8], at: [0, 0.072, 1.5]}
      crate: {box: [0.3, 0.2, 0.25], at: [0, 0.244, 1.28], mass: 8 kg}
      shelf: {box: [0.4, 0.04, 1.0], at: [-1.7, 1.7, 0]}
      part: {cylinder: [3 cm, 12 cm], at: [-1.56, 1.78, 0], mass: 1 kg}
      wall: {box: [0.15, 2.4, 4.5], at: [1.5, 1.2, 0.9]}
      bench: {box: [1.4, 0.05, 0.7], at: [3.5, 0.73, 0.5]}
      stool: {cylinder: [18 cm, 45 cm], at: [4.6, 0.225, 1.5]}
    plan:
      go1: {do: walk, to: crate}
      take1: {do: pick_up, target: crate, hand: both, start: "go1:end"}
      carry1: {do: walk, to: bench, start: "take1:end"}
      put1: {do: position, on: bench, start: "carry1:end"}
      rel1: {do: release, start: "put1:end"}
      go2: {do: walk, to: part, start: "rel1:end"}
      take2: {do: pick_up, target: part, start: "go2:end"}
      carry2: {do: walk, to: bench, start: "take2:end"}
      put2: {do: position, on: bench, start: "carry2:end"}
      rel2: {do: release, start: "put2:end"}
      rest: {do: sit, on: stool, start: "rel2:end"}
"""


def assert_clean(result, last):
    assert result.errors == result.reactions == result.conflicts == []
    assert not [event for event in result.events if event.type in ("warning", "abort")]
    forces = [event.details["force"] for event in result.events if event.type == "contact"]
    assert max(forces, default=0) < random_jobs.HARDEST
    assert not list(jumps(result))
    assert f"{last}:end" in times(result.events)


def lean_of(acted, frame):
    """Return the trunk's tilt to the left and ahead, for an avatar that faces +Z [rad]."""
    x, y, z = (acted.place("neck") - acted.place("pelvis"))[frame]
    return np.arctan2((x, z), y)


@pytest.mark.slow
@pytest.mark.parametrize("height", [1.4, 1.55, 1.7])
def test_a_part_is_picked_from_a_high_shelf(tmp_path, height):
    text = f"""
        duration: 7 s
        rate: 60
        avatars: {{worker: {{stature: 165 cm}}}}
        scene:
          shelf: {{box: [1.0, 0.04, 0.4], at: [0, {height}, 1.7]}}
          part: {{cylinder: [3 cm, 12 cm], at: [0, {height + 0.08}, 1.56], mass: 1 kg}}
        plan:
          go: {{do: walk, to: part}}
          take: {{do: pick_up, target: part, start: "go:end"}}
    """
    result = dacs.run(scenario(tmp_path, text))
    assert_clean(result, "take")
    assert result.solids["holder"][-1, 1] > 0
    assert random_jobs.sinking(result, "part") < 0.003


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 2])
def test_a_warehouse_job_causes_no_reflex(tmp_path, version):
    result = dacs.run(scenario(tmp_path, WAREHOUSE), overrides={"version": version})
    assert_clean(result, "rest")
    assert max(random_jobs.sinking(result, name) for name in ("crate", "part")) < 0.003


@pytest.mark.slow
@pytest.mark.parametrize("seed", [6, 89])  # a bottle low in a rack, and a heavy crate
def test_a_random_job_is_clean(seed):
    assert random_jobs.faults(play(random_jobs.job(seed, 30))) == []


@pytest.mark.slow
def test_a_heavy_crate_is_lifted_with_the_knees_and_carried_close_and_leaning_back(rig):
    light, heavy = (
        act(rig, 5, PickUp("crate", "both"), crate=box((0.34, 0.26, 0.24), (0, 0.27, 0.5), mass=m))
        for m in (1.0, 15.0)
    )
    assert light.troubles == heavy.troubles == []
    # The hips do not hop as the trunk's lean turns from forward to back.
    assert np.abs(np.diff(heavy.place("pelvis")[:, 2], 2)).max() < 0.003
    first, second = (round(100 * times(own.events)["a.grasp:end"]) for own in (light, heavy))
    assert heavy.place("pelvis")[second, 1] < light.place("pelvis")[first, 1] - 0.08
    assert lean_of(heavy, second)[1] < lean_of(light, first)[1] - 0.1
    assert lean_of(heavy, -1)[1] < lean_of(light, -1)[1] - 0.1
    assert heavy.solids["transform"][-1, 0, 6] < light.solids["transform"][-1, 0, 6] - 0.02


def test_a_load_in_one_hand_tilts_the_trunk_away_until_it_is_let_go(rig):
    table, can = box((1, 0.8, 0.5), (0, 0.4, 0.65)), cosim.Cylinder(0.04, 0.2)
    job = PickUp("can"), Instruction("drop", cosim.Release(), start=3.5)
    acted = act(rig, 5, *job, table=table, can=cosim.SceneObject(can, (-0.15, 0.9, 0.48), mass=10))
    assert lean_of(acted, 340)[0] > 0.07
    np.testing.assert_allclose(acted.motion[-1], rig.stance.data, atol=1e-9)


@pytest.mark.slow
def test_the_palms_pivot_on_a_crate_that_goes_from_low_to_high(rig):
    crate, shelf = box((0.3, 0.2, 0.2), (0, 0.1, 0.42)), box((1, 0.03, 0.4), (0, 1.4, 0.72))
    acted = act(rig, 8, PickUp("crate", "both"), Position(on="shelf"), crate=crate, shelf=shelf)
    assert acted.troubles == []
    held = acted.solids["transform"][acted.solids["holder"][:, 0] > 0, 0]
    assert rot.rotate(held[:, :4], rot.UP)[:, 1].min() > np.cos(0.25)
    assert held[-1, 5] == pytest.approx(1.515, abs=0.004)
    for side in ("left", "right"):
        palms = tf.into(held, acted.place(f"{side}_hand")[-len(held) :])
        assert np.ptp(palms, axis=0).max() < 0.015


def test_a_pivot_crosses_the_wire():
    sent = {"manipulations": write_manipulations([Pivot("crate", np.array([0.1, -0.2]))])}
    (pivot,) = read_manipulations(Fields(sent))
    assert isinstance(pivot, Pivot)
    np.testing.assert_array_equal(pivot.angle, (0.1, -0.2))


@pytest.mark.slow
def test_the_grip_suits_the_destination(rig):
    """A hand on top of the part would not fit under the upper board."""
    scene = {
        "table": box((0.6, 0.85, 0.5), (0, 0.425, 0.62)),
        "part": box((0.06, 0.1, 0.06), (-0.15, 0.9, 0.45)),
        "board": box((0.4, 0.02, 1), (2, 1.1, 0)),
        "above": box((0.4, 0.02, 1), (2, 1.255, 0)),
    }
    alone = act(rig, 2, Grasp("part"), **scene)
    job = act(rig, 9, Grasp("part"), Carry(), Walk("board"), Position(on="board"), **scene)
    assert alone.place("right_hand")[-1, 1] == pytest.approx(0.95, abs=0.004)
    assert job.place("right_hand")[round(100 * times(job.events)["a:end"]), 1] < 0.945
    assert job.troubles == []
    assert job.solids["transform"][-1, 1, 5] == pytest.approx(1.16, abs=0.004)


@pytest.mark.slow
@pytest.mark.parametrize("mmu", [Reach, Grasp, PickUp])
def test_what_lies_behind_a_screen_is_refused_before_the_hand_moves(rig, mmu):
    screen, part = box((2, 2, 0.02), (0, 1, 0.36)), box((0.05,) * 3, (-0.1, 1.1, 0.55))
    acted = act(rig, 1, mmu("part"), screen=screen, part=part)
    warning, *rest = acted.troubles
    assert warning.details["message"] == "the hand cannot reach part: screen is in the way"
    assert {event.type for event in rest} == {"abort"}
    np.testing.assert_allclose(acted.motion, [rig.stance.data] * len(acted.motion), atol=1e-9)


@pytest.mark.slow
def test_a_load_that_does_not_fit_is_refused_and_stays_in_the_hands(rig):
    scene = {
        "crate": box((0.3, 0.25, 0.2), (0, 1.05, 0.4)),
        "board": box((1, 0.01, 0.4), (0, 1.3, 0.75)),
        "above": box((1, 0.01, 0.4), (0, 1.5, 0.75)),
    }
    acted = act(rig, 4, PickUp("crate", "both"), Position(on="board"), **scene)
    warning, abort = acted.troubles
    assert (warning.details["message"], abort.type) == (
        "it cannot put this on board: above is in the way",
        "abort",
    )
    after = acted.solids[round(100 * warning.time) :, 0]
    assert after["holder"].all()
    assert np.ptp(after["transform"], axis=0).max() < 0.002


@pytest.mark.slow
def test_a_plan_does_not_depend_on_the_other_rows(rig):
    crate = box((0.3, 0.2, 0.2), (0, 0.5, 0.62), mass=12.0)
    scene = {"crate": crate, "board": box((1, 0.02, 0.4), (0, 0.39, 0.7))}
    scene["above"] = box((1, 0.02, 0.4), (0, 0.8, 0.7))
    other = scene | {"crate": replace(crate, mass=1.0)}

    def last(rigs, worlds):
        plan = [Instruction("take", PickUp("crate", "both"))]
        options = {"instructions": plan, "worlds": range(len(worlds)), "rate": 30}
        with cosim.CoSimulator(rigs, cosim.Scene.of(worlds), **options) as simulator:
            assert "take:end" in times([e for _ in range(150) for e in simulator.step()])
            return simulator.pose.data[-1]

    both = cosim.Rig.stack([rig.scaled(1.6), rig])
    np.testing.assert_array_equal(last(both, [other, scene]), last(rig, [scene]))


def test_a_seated_reach_leaves_the_hips_on_their_seat(rig):
    world = rig.to_world(rig.stance)
    feet = [
        Constraint(role, world.positions[:, rig.joint(role)], rig.facing(world, role))
        for role in ("left_ankle", "right_ankle")
    ]
    seated, _ = cosim.solve_ik(rig, rig.stance, [Constraint("pelvis", (0, 0.58, -0.42)), *feet])
    leant, _ = cosim.solve_ik(
        rig, seated, reaching("right", np.array([[1, 0, 0, 0, -0.3, 0.3, 0.2]]))
    )
    before, after = (rig.to_world(own).positions[0] for own in (seated, leant))
    hips = [rig.joint("left_hip"), rig.joint("right_hip")]
    np.testing.assert_allclose(after[hips].mean(axis=0), before[hips].mean(axis=0), atol=1e-6)
    assert after[rig.joint("head"), 2] > before[rig.joint("head"), 2] + 0.2


def test_a_brief_lift_does_not_sag_and_a_sustained_one_does():
    result = dacs.run("heavy-hold", overrides={"duration": 4})
    effort = result.takes["worker"].levels["muscles.effort.effort"]
    above = result.takes["worker"].times[np.argmax(effort > 0.6)]
    assert 1.5 < times(result.events)["balance:reflex"] - above < 2.6
