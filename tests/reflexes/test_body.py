"""Legs, balance, idle motion and injuries."""

import numpy as np
import pytest
from helpers import clearance, fastest_joint, turn
from motions.gaits import slides
from reflexes.bodies import REACH, moved, run, told

import cosim
import dacs
from cosim.body.rig import SEGMENTS
from cosim.ik.grounding import soles


@pytest.mark.slow
@pytest.mark.parametrize("name", ["shove", "thrown-ball", "bang", "hot-floor", "heavy-hold"])
def test_a_shipped_scenario_keeps_feet_planted_and_limbs_clear(name):
    result = dacs.run(name)
    take = result.takes["worker"]
    rig = take.character.rig
    world = rig.to_world(take.motion)
    assert told(result, "reflex")
    assert not result.errors
    assert fastest_joint(take.motion.data, take.rate) < 16
    assert slides(rig, take.motion).max() < 0.01
    assert soles(rig, world)[..., 1].min() > -0.005
    assert cosim.self_clearances(rig, world).min() > -0.02
    for fixed in result.scenario.scene.keys() & {"bench", "plate"}:
        for segment in (own for own in SEGMENTS if "foot" not in own):
            assert clearance(result, take, segment, fixed).min() > -0.01


def test_a_hurt_foot_lifts_once_the_other_has_the_weight():
    result = run(stimuli={"tack": {"heat": 90, "site": "left_foot", "start": 0.2, "from": "below"}})
    take = result.takes["worker"]
    lift = take.offset("left_foot")[:, 1]
    assert lift.max() > 0.08
    assert moved(result, "right_foot") < 0.005
    assert take.offset("pelvis")[lift.argmax(), 0] < -0.03


def pushed(force, origin="back", duration=5.0, start=0.3, **parts):
    push = {"hit": force, "site": "chest", "from": origin, "start": start}
    return run(duration, stimuli={"push": push}, **parts)


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["back", "front", "left"])
def test_a_growing_push_takes_ankles_then_steps_and_at_last_is_too_much(origin):
    weak, strong, hopeless = (pushed(force, origin) for force in (70, 380, 2000))
    assert not told(weak, "step")
    assert moved(weak, "left_foot") < 0.002 < moved(weak, "pelvis")
    assert told(strong, "step")
    assert not told(strong, "balance_lost")
    assert len(told(hopeless, "balance_lost")) == 1
    assert np.isfinite(hopeless.takes["worker"].motion.data).all()


@pytest.mark.slow
def test_after_a_stagger_it_stays_or_goes_back_to_its_work():
    idle, working = pushed(380, "front", 7), pushed(380, "front", 7, 1.0, plan={"reach": REACH})
    assert idle.takes["worker"].path("pelvis")[-1, 2] < -0.15
    path = working.takes["worker"].path("left_hand")
    assert np.linalg.norm(path[-1] - path[95]) < 0.002
    for result in (idle, working):
        take = result.takes["worker"]
        assert fastest_joint(take.motion.data) < 20
        assert np.linalg.norm(np.diff(take.path("pelvis"), axis=0), axis=1).max() < 0.015


@pytest.mark.slow
def test_a_plan_goes_on_from_where_a_stagger_ended():
    result = pushed(380, "left", 10, plan={"go": {"do": "walk", "to": [0, 0, 2], "start": 5}})
    take = result.takes["worker"]
    assert take.path("pelvis")[490, 0] < -0.15
    assert np.abs(take.path("pelvis")[-1, ::2] - (0, 2.1)).max() < 0.05
    assert slides(take.character.rig, take.motion).max() < 0.01


@pytest.mark.slow
def test_a_pushed_walker_steps_aside_and_rejoins():
    result = pushed(300, "left", 8, 2.0, plan={"go": {"do": "walk", "to": [0, 0, 12]}})
    assert moved(result, "pelvis") > 0.1
    assert moved(result, "pelvis", 7.5) == 0


@pytest.mark.slow
def test_standing_after_a_run_differs_from_standing_after_a_walk():
    def breaths(speed):
        go = {"do": "walk", "to": [0, 0, 15 * speed], "speed": speed}
        worker = {"reflexes": ["spontaneous", "withdrawal"]}
        result = run(30, worker, rate=30, plan={"go": go})
        return np.abs(np.diff(result.takes["worker"].path("head")[-300:], axis=0)).sum()

    assert breaths(4.0) > 1.3 * breaths(1.0) > 0


def test_a_hurt_arm_is_held_by_the_other_hand():
    burn = {"heat": 150, "site": "left_forearm", "start": 0.2}
    result = run(4, {"reflexes": ["spontaneous", "withdrawal"]}, stimuli={"burn": burn})
    take = result.takes["worker"]
    gaps = np.linalg.norm(take.path("right_hand") - take.path("left_forearm"), axis=1)
    assert gaps.min() < 0.12 < 0.3 < gaps[0]


@pytest.mark.parametrize(
    ("role", "injury", "most"),
    [("left_elbow", {"range": "35 deg"}, 35), ("left_wrist", {"locked": True}, 0)],
)
def test_other_joints_make_up_for_an_injured_one(role, injury, most):
    reach = {"reach": {"do": "reach", "hand": "left", "target": [0.19, 1.1, 0.5]}}
    well, hurt = (
        run(2, {"injuries": injuries}, plan=reach).takes["worker"]
        for injuries in ({}, {role: injury})
    )
    assert turn(hurt, role).max() < most + 0.1 < turn(well, role).max()
    wrists = [t.character.rig.to_world(t.motion[-1:]).positions[0] for t in (well, hurt)]
    wrist = well.character.rig.joint("left_wrist")
    assert np.linalg.norm(wrists[0][wrist] - wrists[1][wrist]) < 0.02


def test_a_locked_elbow_still_takes_the_hand_away():
    burn = {"burn": {"heat": 120, "site": "left_hand", "start": 0.2, "from": "front"}}
    result = run(2, {"injuries": {"left_elbow": {"locked": True}}}, stimuli=burn)
    assert turn(result.takes["worker"], "left_elbow").max() < 0.1
    assert moved(result, "left_hand") > 0.1


def test_a_weak_shoulder_does_less():
    burn = {"burn": {"heat": 120, "site": "left_hand", "start": 0.2, "from": "front"}}
    well, weak = (
        turn(run(2, {"injuries": own}, stimuli=burn).takes["worker"], "left_shoulder").max()
        for own in ({}, {"left_shoulder": {"strength": 0.3}})
    )
    assert 0 < weak < 0.6 * well


@pytest.mark.slow
def test_the_human_figures_are_met_but_for_four_known_misses():
    rows = dacs.validate_reflexes()
    assert {row.name for row in rows if not row.inside} <= {
        "burn time, plastic at 70 °C [s]",
        "burn time, wood at 89 °C [s]",
        "fall, the head strikes at over 1 m/s [%]",
        "slip, falls with arms bound over free",
    }
    kinds = [row.kind for row in rows]
    assert [kinds.count(own) for own in ("fitted", "implied", "predicted")] == [38, 5, 15]


def test_a_struck_leg_gives_way_before_its_muscles_pull():
    result = run(1, stimuli={"kick": {"hit": 300, "site": "left_thigh", "start": 0.2}})
    assert result.takes["worker"].offset("left_thigh")[26, 2] < -0.003
    assert moved(result, "left_foot", 0, 0.26) < 0.001


@pytest.mark.slow
@pytest.mark.parametrize("burnt", ["worker.0", "worker.1"])
def test_the_end_of_a_stagger_leaves_no_other_reflex_in_the_plan(burnt):
    stimuli = {"push": {"hit": 380, "site": "chest", "start": 0.3, "avatar": "worker.0"}}
    burn = {"heat": 150, "site": "left_hand", "start": 1.8, "duration": 2, "avatar": burnt}
    take = run(8, {"count": 2}, stimuli=stimuli | {"burn": burn}).takes[burnt]
    assert turn(take, "left_elbow").max() > 40
    assert turn(take, "left_elbow")[-1] < 0.01


@pytest.mark.slow
@pytest.mark.parametrize(("force", "start"), [(80, 1.35), (80, 1.45), (300, 1.2), (300, 1.3)])
def test_an_arm_does_not_jump_when_a_reflex_takes_it_from_a_fading_gesture(force, start):
    plan = {
        "go": dacs.PlanStep(lambda: cosim.Walk(by=(0, 0, 8), speed=1.2)),
        "swing": dacs.PlanStep(lambda: cosim.Swing("thrust")),
    }
    avatars = {"a": dacs.Avatar(cosim.Character.of(cosim.hanim()))}
    blow = dacs.Hit("right_shin", force, start=start)
    own = dacs.Scenario(avatars=avatars, duration=2.5, plan=plan, stimuli=[blow])
    result = dacs.run(own)
    steps = np.diff(result.takes["a"].path("right_hand"), axis=0)
    assert result.reactions
    assert np.linalg.norm(steps, axis=1).max() < 0.06


@pytest.mark.slow
def test_a_trunk_that_joins_a_later_reflex_still_reports_its_own():
    stimuli = [dacs.Hit("left_shoulder", 300, start=0.2), dacs.Heat("right_hand", 120, start=1.5)]
    avatars = {"a": dacs.Avatar(cosim.Character.of(cosim.hanim()))}
    result = dacs.run(dacs.Scenario(avatars=avatars, duration=6, stimuli=stimuli))
    first = result.reactions[0]
    assert (first.site, first.sense, first.value) == ("left_shoulder", "force", 300)
    recovered = [e.details["site"] for e in result.events if e.type == "recovered"]
    assert first.recovery_time
    assert {"left_shoulder", "right_hand"} <= set(recovered)
