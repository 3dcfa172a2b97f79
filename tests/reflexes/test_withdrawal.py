import itertools
from functools import partial

import numpy as np
import pytest
from helpers import body_clearance, clearance, speed, stove

import cosim
import dacs
from cosim.body import rotations as rot
from cosim.body.rig import ARMS, SITES
from dacs.testing import Case, simulate

BODY, ARMS_ONLY = dacs.standard_body(), dacs.standard_body(["left_arm", "right_arm"])
DIRECTIONS = [d for d in itertools.product((-1.0, 0.0, 1.0), repeat=3) if any(d)]


def run(*stimuli, scene=None, hand=None, duration=4.0, body=BODY):
    plan = {"hold": dacs.PlanStep(partial(cosim.Hold, "left", *hand))} if hand else {}
    avatars = {"a": dacs.Avatar(cosim.Character.of(cosim.hanim()), nerves=body)}
    return dacs.run(
        dacs.Scenario(
            avatars=avatars, duration=duration, stimuli=stimuli, scene=scene or {}, plan=plan
        )
    )


@pytest.mark.slow
@pytest.mark.parametrize("site", SITES)
def test_every_site_is_withdrawn_and_the_body_returns_exactly(site):
    result = run(dacs.Heat(site, 120, start=0.2))
    (reaction,), motion = result.reactions, result.takes["a"].motion.data
    assert (reaction.site, reaction.zone, reaction.stimulus_time) == (site, "red", 0.2)
    assert reaction.travel > 0.03
    assert reaction.recovery_time < 3
    assert np.array_equal(motion[-1], motion[0])


@pytest.mark.parametrize("site", ARMS)
@pytest.mark.parametrize("kind", [partial(dacs.Heat, value=120), partial(dacs.Hit, value=300)])
def test_an_arm_alone_withdraws_and_returns_exactly(site, kind):
    result = run(kind(site, start=0.2), body=ARMS_ONLY)
    take, (reaction,) = result.takes["a"], result.reactions
    rig, motion = take.character.rig, take.motion.data
    assert (reaction.site, reaction.zone, reaction.stimulus_time) == (site, "red", 0.2)
    assert reaction.travel > 0.05
    assert reaction.recovery_time < 3
    side = site.partition("_")[0]
    arm = {rig.joint(f"{side}_{part}") for part in ("shoulder", "elbow", "wrist")}
    assert set(np.flatnonzero((motion != motion[0]).any(axis=(0, 2)))) <= arm
    assert np.array_equal(motion[-1], motion[0])


def test_a_hanging_hand_is_faster_for_more_heat():
    cases = [Case(dacs.Heat("left_hand", t, start=0.1)) for t in range(42, 260, 6)]
    speeds = [speed(take.path("left_hand"), 100).max() for take in simulate(BODY, *cases)]
    assert (np.diff(speeds) > 0).all()


@pytest.mark.slow
def test_the_most_stimulated_segment_leads():
    hand, upper = (partial(dacs.Hit, f"left_{part}", start=0.2) for part in ("hand", "upper_arm"))
    assert run(hand(250), upper(100)).reactions[0].site == "left_hand"
    assert run(hand(100), upper(250)).reactions[0].site == "left_upper_arm"


def test_a_blow_is_answered_sooner_than_a_burn_and_a_near_site_sooner_than_a_far_one():
    def latency(touch):
        return next(e.time for e in run(touch, duration=0.5).events if e.type == "reflex") - 0.1

    burn = latency(dacs.Heat("left_hand", 100, start=0.1))
    assert latency(dacs.Hit("left_hand", 300, start=0.1)) < burn - 0.04
    assert latency(dacs.Heat("left_upper_arm", 100, start=0.1)) < burn - 0.03


@pytest.mark.slow
@pytest.mark.parametrize("site", ["left_hand", "left_forearm", "left_upper_arm"])
def test_no_direction_of_a_blow_drives_the_arm_into_the_stove_or_the_body(site):
    stimuli = {
        f"s{k}": {"hit": 400, "site": site, "from": list(d), "avatar": f"worker.{k}", "start": 0.2}
        for k, d in enumerate(DIRECTIONS)
    }
    crowd = {"avatars__worker__count": len(stimuli), "avatars__worker__senses": ["force"]}
    crowd["meet"] = False
    for take in (result := stove(20, stimuli=stimuli, **crowd)).takes.values():
        # A physical arm strikes them, and its flesh gives.
        for segment in ("left_hand", "left_forearm"):
            assert clearance(result, take, segment, "stove").min() > -0.02
            assert body_clearance(take, segment).min() > -0.02
    result = stove(20, stimuli=stimuli, avatars__worker__dynamics="kinematic", **crowd)
    assert len(result.reactions) == len(stimuli)
    for take in result.takes.values():
        for segment in ("left_hand", "left_forearm"):
            assert clearance(result, take, segment, "stove").min() > -0.002
            assert clearance(result, take, segment, "burner").min() > -0.002
            assert body_clearance(take, segment).min() > -0.002
        assert speed(take.path("left_hand"), 100).max() < 5


def test_a_hand_between_two_hot_plates_escapes():
    plate = partial(cosim.SceneObject, cosim.Box(0.2, 0.02, 0.2), temperature=120, heat_radius=0.03)
    scene = {"under": plate(at=(0.2, 1.08, 0.47)), "over": plate(at=(0.2, 1.16, 0.47))}
    result = run(scene=scene, hand=((0.2, 1.10, 0.42),))
    take = result.takes["a"]
    assert take.intensities["left_hand.heat"][1] == 2
    assert not take.intensities["left_hand.heat"][100:].any()
    assert min(clearance(result, take, "left_hand", name).min() for name in scene) > -0.002


@pytest.mark.slow
def test_a_reaction_grows_while_the_stimulus_lasts():
    brief, long = (run(dacs.Heat("left_hand", 46, start=0.1, duration=d)) for d in (0.2, 3))
    assert long.reactions[0].travel > 3 * brief.reactions[0].travel


@pytest.mark.slow
def test_a_touch_shorter_than_a_frame_is_felt():
    for start in np.linspace(0.1, 0.11, 6):
        result = run(dacs.Hit("left_hand", 300, start=start, duration=0.001), duration=1)
        assert result.reactions[0].travel > 0.2
        assert result.reactions[0].stimulus_time == pytest.approx(start)


@pytest.mark.slow
@pytest.mark.parametrize("later", [0.5, 1.3, 1.8, 2.3])
def test_a_weak_second_touch_does_not_snap_the_arm_back(later):
    first = dacs.Heat("left_hand", 150, start=0.1)
    result = run(first, dacs.Heat("left_hand", 42, start=later), duration=6)
    take = result.takes["a"]
    assert len(result.reactions) == 2
    assert speed(take.path("left_hand"), 100)[round(later * 100) :].max() < 1.2
    assert np.array_equal(take.motion.data[-1], take.motion.data[0])


@pytest.mark.slow
def test_a_red_burn_puts_the_other_arm_on_its_guard_and_a_yellow_one_does_not():
    def second(first):
        touches = (dacs.Heat("left_hand", first, start=0.1), dacs.Heat("right_hand", 60, start=1))
        return run(*touches).reactions[-1].peak_speed

    assert second(79) == second(20)
    assert second(80) > 1.05 * second(20)


def test_a_hit_comes_from_where_the_body_faces():
    def local_departure(facing):
        avatar = dacs.Avatar(cosim.Character.of(cosim.hanim()), facing=facing, at=(3, 0, -2))
        hit = dacs.Hit("left_forearm", 150, start=0.1, origin="back")
        take = dacs.run(dacs.Scenario(avatars={"a": avatar}, duration=0.5, stimuli=[hit])).takes[
            "a"
        ]
        return rot.rotate(rot.about(rot.UP, -facing), take.offset("left_forearm"))

    assert local_departure(0.0)[25, 2] > 0.01
    np.testing.assert_allclose(local_departure(2.2), local_departure(0.0), atol=1e-6)
