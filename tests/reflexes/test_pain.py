"""What outlasts a reflex: shaking, clutching and limping."""

import numpy as np
import pytest
from helpers import data
from motions.gaits import slides
from reflexes.bodies import run

import cosim
import dacs
from cosim.body import rotations as rot
from cosim.body.fingers import fingers_of
from cosim.body.rig import SITES
from dacs.testing.continuity import faults

WALK = {"go": {"do": "walk", "to": [0, 0, 12]}}


def acted(duration, site, plan=None, seed=0, acting=True, **stimulus):
    hurt = {"site": site, "start": 1.0} | (stimulus or {"heat": 150})
    parts = {"stimuli": {"hurt": hurt}, "plan": plan or {}, "seed": seed}
    return run(duration, {"acting": acting}, **parts).takes["worker"]


def joint(take, role):
    rig = take.character.rig
    return rig.to_world(take.motion).positions[:, rig.joint(role)]


@pytest.mark.slow
@pytest.mark.parametrize("side", ["left", "right"])
def test_a_burnt_hand_comes_up_and_in_and_is_looked_at_and_shaken(side):
    take = acted(12, f"{side}_hand")
    hand, rig = take.path(f"{side}_hand"), take.character.rig
    assert hand[200, 1] > take.path("abdomen")[0, 1] + 0.1
    assert abs(hand[200, 0]) < abs(hand[0, 0])
    head, axes = rig.frame("head")
    frame = rot.multiply(rig.to_world(take.motion).rotations[310, head], axes[0])
    to_hand = rot.unit(hand[310] - take.path("head")[310])
    assert rot.rotate(frame, rot.FORWARD) @ to_hand > np.cos(np.radians(25))
    speed = np.diff(hand[200:290, 1])
    assert np.count_nonzero(np.diff(np.sign(speed))) >= 6
    assert np.ptp(hand[220:280, 1]) > 0.04
    np.testing.assert_allclose(take.motion.data[-1], take.motion.data[0], atol=1e-9)


@pytest.mark.slow
def test_the_burnt_hands_fingers_are_spread_and_the_others_are_not():
    hero = cosim.Character.read(data("gltf/quaternius-ual/*.gltf")[0], animation="Idle_Loop")
    burn = dacs.Heat("left_hand", 120, start=0.2)
    take = dacs.react(hero, [burn], acting=True, extend=True).takes["clip"]
    places = hero.rig.to_world(take.motion).positions
    widths = []
    for side in ("left", "right"):
        own = places[:, [hero.rig.joint(name) for name in fingers_of(hero.rig, side).names]]
        widths.append(np.linalg.norm(own[:, :, None] - own[:, None], axis=3).max(axis=(1, 2)))
    then = round(1.3 * take.rate)
    assert widths[0][then] > 1.25 * widths[0][0]
    assert widths[1][then] == pytest.approx(widths[1][0], abs=0.005)


@pytest.mark.slow
def test_a_raised_hand_still_escapes_a_second_burn():
    first = {"site": "left_hand", "heat": 150, "start": 0.2}
    again = first | {"start": 2.2, "from": "left"}
    once, twice = (
        run(2.6, {"acting": True}, stimuli=own).takes["worker"].path("left_hand")
        for own in ({"a": first}, {"a": first, "b": again})
    )
    assert twice[-1, 0] < once[-1, 0] - 0.1


@pytest.mark.slow
@pytest.mark.parametrize("plan", [{}, WALK], ids=["standing", "walking"])
@pytest.mark.parametrize("site", ["right_shoulder", "left_upper_arm", "chest", "abdomen", "head"])
def test_a_free_hand_clutches_the_hurt_place(site, plan):
    take = acted(3, site, plan)
    rig = take.character.rig
    world = rig.to_world(take.motion)

    def axis(name):
        own = rig.site(name)[0]["segment"]
        points = np.linspace(own["start"], own["end"], 9)
        return np.stack([world.locate(own["joint"], point) for point in points], 1), own["radius"]

    (hurt, radius), gaps = axis(site), []
    for hand, thickness in map(axis, ("left_hand", "right_hand")):
        apart = np.linalg.norm(hand[:, :, None] - hurt[:, None], axis=3).min(axis=(1, 2))
        gaps.append(apart - radius - thickness)
    assert np.min(gaps, axis=0)[-50:].max() < 0.05 < np.min(gaps, axis=0)[0]


@pytest.mark.slow
def test_a_hurt_leg_limps_for_a_while_and_no_foot_slides():
    hurt, well = (acted(7, "left_shin", WALK, acting=own) for own in (True, False))

    def steps(take):
        lead = (joint(take, "left_ankle") - joint(take, "right_ankle"))[350:, 2]
        return lead.max() / -lead.min()

    assert steps(hurt) > 1.2
    assert steps(well) == pytest.approx(1, abs=0.03)
    assert slides(hurt.character.rig, hurt.motion).max() < 0.015
    late = acted(18, "left_shin", WALK)
    assert np.abs(late.offset("right_foot")[-1]).max() < 1e-9


def test_a_bang_raises_the_shoulders_unevenly_only_with_acting():
    def rises(acting):
        bang = {"bang": {"sound": 125, "start": 0.1}}
        take = run(0.6, {"acting": acting}, stimuli=bang).takes["worker"]
        rig = take.character.rig
        world, (chest, axes) = rig.to_world(take.motion), rig.frame("chest")
        up = rot.rotate(rot.multiply(world.rotations[:, chest], axes), rot.UP)
        ways = (joint(take, f"{s}_shoulder") - world.positions[:, chest] for s in ("left", "right"))
        return [np.ptp(np.sum(own * up, axis=1)) for own in ways]

    even, uneven = rises(False), rises(True)
    assert min(*even, *uneven) > 0.015
    assert even[0] == pytest.approx(even[1], abs=1e-4)
    assert 5e-4 < abs(uneven[0] - uneven[1]) < 0.03


@pytest.mark.slow
def test_seeds_give_variants_that_repeat():
    first, again, other = (acted(3, "left_hand", seed=own).path("left_hand") for own in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert 0.02 < np.linalg.norm(first - other, axis=1).max() < 0.3


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_any_pain_is_acted_without_a_jump(seed):
    rng = np.random.default_rng(seed)
    worker = {"acting": True, "stature": rng.uniform(1.55, 1.95)}
    hurt = {"heat": rng.uniform(90, 200), "site": str(rng.choice(SITES)), "start": 1.0}
    hurt["from"] = str(rng.choice(["front", "back", "left", "right"]))
    result = run(8, worker, stimuli={"hurt": hurt}, plan=WALK if seed % 2 else {}, seed=seed)
    take = result.takes["worker"]
    rig = take.character.rig
    assert not faults(result)
    assert cosim.self_clearances(rig, rig.to_world(take.motion)).min() > -0.04
