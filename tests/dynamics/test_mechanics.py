"""The physical body: its build, its sleep, and what forces do to it."""

from dataclasses import replace

import numpy as np
import pytest
from dynamics.pushing import BODY, centres, hit, pitch, run, times
from helpers import data, turn

import cosim
import dacs
from cosim.dynamics.engine import Engine
from cosim.dynamics.interface import FORCE
from cosim.dynamics.links import links_of
from cosim.dynamics.state import STATE, STEP
from dacs.testing.continuity import faults


def test_the_links_have_the_bodys_mass_at_a_human_height():
    rig = cosim.hanim()[[0, 0]].scaled([1.5, 1.9]).weighing([50, 95])
    assert links_of(rig)["mass"].sum(axis=1) == pytest.approx([50, 95])
    heights = cosim.centre_of_mass(rig, rig.to_world(rig.stance))[:, 1] / rig.stature
    assert heights == pytest.approx([0.56, 0.56], abs=0.015)


def test_a_waking_body_needs_under_two_megabytes():
    engine = Engine(links_of(BODY.rig)[0])
    own = engine.model.nbuffer + engine.data.nbuffer + engine.data.narena
    assert own + STATE.itemsize + STEP.itemsize < 2e6


def test_a_body_that_no_force_disturbs_is_the_kinematic_one():
    stimuli = dacs.Heat("left_hand", 120, start=0.1), dacs.Sound(115, start=0.6)
    physical, kinematic = (run(*stimuli, dynamics=own) for own in ("physical", "kinematic"))
    assert np.array_equal(physical.takes["a"].motion.data, kinematic.takes["a"].motion.data)
    assert [own for own in physical.events if own.source != "falling"] == kinematic.events


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cmu/locomotion/07_01.bvh", "gltf/quaternius-ual/*.gltf"])
def test_a_clip_is_exact_before_a_hit_and_is_rejoined_exactly(name):
    (path,) = data(name)
    character = cosim.Character.read(path, animation="Idle_Loop" if "gltf" in name else None)
    plain, struck = (
        dacs.react(character, own, loop=3, dynamics="physical").takes["clip"]
        for own in ([], [hit("chest", 160, "left", start=0.5)])
    )
    differs = (plain.motion.data != struck.motion.data).any(axis=(1, 2))
    assert 0.5 < plain.times[differs][0] < 0.52
    assert plain.times[differs][-1] < min(5.5, plain.times[-1] - 0.5)


@pytest.mark.parametrize("reflexes", [(), ("withdrawal", "balance")])
@pytest.mark.parametrize(("site", "mass"), [("chest", 70), ("pelvis", 100), ("head", 60)])
def test_the_centre_of_mass_gains_the_impulse_over_the_mass(site, mass, reflexes):
    blow = hit(site, 1000, "left", duration=0.02)
    take = run(blow, duration=0.2, reflexes=reflexes, mass=mass).takes["a"]
    speed = (centres(take)[15, 0] - centres(take)[17, 0]) * 50
    assert speed == pytest.approx(20 / mass, rel=0.2)


def test_a_slight_push_moves_it():
    assert centres(run(hit("chest", 36, duration=0.5)).takes["a"])[:, 2].min() < -0.03


def test_the_head_lags_the_chest_and_then_overshoots():
    take = run(hit("chest", 300, "back"), duration=1.0, reflexes=["withdrawal", "balance"]).takes[
        "a"
    ]
    nod = pitch(take, "head") - pitch(take, "chest")
    assert nod[:30].min() < -3
    assert nod[nod[:30].argmin() : 70].max() > 2


@pytest.mark.parametrize("site", ["chest", "left_shoulder"])
def test_a_heavy_hit_bends_an_elbow(site):
    take = run(hit(site, 300), duration=1.0).takes["a"]
    assert max(turn(take, f"{side}_elbow").max() for side in ("left", "right")) > 15


def test_a_hit_on_a_shoulder_twists_the_trunk_and_moves_the_clavicle():
    take = run(hit("left_shoulder", 300), duration=0.3, reflexes=()).takes["a"]
    line = take.path("left_shoulder")[-1] - take.path("right_shoulder")[-1]
    assert np.degrees(np.arctan2(-line[2], line[0])) > 10
    assert turn(take, "left_clavicle").max() > 5


def test_a_push_on_a_hand_fades_as_it_recedes():
    result = run(hit("left_hand", 300, "back", duration=1.0), duration=2.0, reflexes=())
    assert 0.15 < result.takes["a"].offset("left_hand")[:, 2].max() < 0.6
    assert not times(result, "balance_lost")


def test_a_kick_sweeps_a_foot_only_if_it_overcomes_friction():
    soft, hard = (
        run(hit("left_foot", force, "back"), reflexes=["balance"]).takes["a"]
        for force in (100, 600)
    )
    assert np.abs(soft.offset("left_foot")).max() < 0.002
    assert hard.offset("left_foot")[:, 2].max() > 0.1
    assert np.abs(hard.offset("left_foot")[-1]).max() < 0.002


@pytest.mark.slow
def test_fright_stiffens_and_injury_weakens():
    def nod(*more, **avatar):
        blow = hit("head", 300, start=2.5, duration=0.02)
        take = run(blow, *more, duration=2.8, reflexes=["startle"], **avatar).takes["a"]
        return -(take.offset("head") - take.offset("chest"))[250:, 2].min()

    weak = {"head": cosim.Injury(strength=0.4)}
    assert nod(dacs.Heat("left_hand", 200, start=0.1)) < 0.95 * nod()
    assert nod() < 0.95 * nod(injuries=weak)


def test_without_reflexes_a_hard_push_fells_it():
    plan = {"walk": dacs.PlanStep(lambda: cosim.Walk((0, 0, 5)), on_interrupt="abort")}
    result = run(hit("chest", 900, "left", 1.0), duration=6, reflexes=(), plan=plan, gets_up=False)
    (lost,), (fallen,) = times(result, "balance_lost"), times(result, "fallen")
    assert lost < fallen
    assert [e.time for e in result.events if (e.source, e.type) == ("walk", "abort")] == [lost]
    assert "floor" in {e.details["object"] for e in result.events if e.type == "contact"}
    take = result.takes["a"]
    assert -0.01 < take.path("head")[-1, 1] < 0.3
    assert min(take.path(site)[:, 1].min() for site in dacs.SITES) > -0.03
    assert faults(result) == []


def test_a_checkpoint_continues_through_a_stagger_and_a_fall():
    avatar = dacs.Avatar(BODY, dynamics="physical")
    blows = hit("chest", 300), hit("chest", 2000, start=0.6)
    scenario = dacs.Scenario(avatars={"a": avatar}, stimuli=blows, duration=2)
    with dacs.Simulation(scenario) as first, dacs.Simulation(scenario) as second:
        events = []
        for _ in range(4):
            events += [event for _ in range(20) for event in first.step()]
            second.restore_checkpoint(first.create_checkpoint())
            for _ in range(15):
                events += (news := first.step())
                assert news == second.step()
                assert np.array_equal(first.pose().data, second.pose().data)
    assert "balance_lost" in [event.type for event in events]


def test_a_checkpoint_of_the_other_kind_of_body_is_refused():
    with cosim.CoSimulator(BODY.rig) as a, cosim.CoSimulator(BODY.rig, dynamics="physical") as b:
        for source, target in ((a, b), (b, a)):
            with pytest.raises(cosim.InputError, match="another"):
                target.restore_checkpoint(source.create_checkpoint())


class Shove(cosim.MMU):
    def __init__(self, row=0, force=100.0):
        self.force = np.array([(row, dacs.SITES.index("chest"), (force, 0, 0), 0.0, 0.2, 0)], FORCE)

    def do_step(self, state):
        return cosim.Result(forces=[self.force])


def shoved(mmu, dynamics="physical"):
    plan = [cosim.Instruction("shove", mmu)]
    with cosim.CoSimulator(BODY.rig, instructions=plan, dynamics=dynamics) as simulator:
        events = [event for _ in range(30) for event in simulator.step()]
        return simulator.pose.translations[0, 0, 0], events


def test_any_mmu_can_apply_a_force():
    assert shoved(Shove())[0] > 0.02
    assert shoved(Shove(), "kinematic")[0] == BODY.rig.stance.translations[0, 0, 0]


@pytest.mark.parametrize("bad", [Shove(row=1), Shove(row=-1), Shove(force=np.nan)])
def test_a_bad_force_ends_its_instruction(bad):
    assert "error" in [event.type for event in shoved(bad)[1]]


@pytest.mark.slow
@pytest.mark.parametrize("rate", [24, 60, 240])
def test_the_stagger_hardly_depends_on_the_rate(rate):
    scenario = run(hit("chest", 300, "back"), duration=3).scenario
    usual, other = (dacs.run(replace(scenario, rate=own)).takes["a"] for own in (100, rate))
    assert centres(other)[-1] == pytest.approx(centres(usual)[-1], abs=0.06)
