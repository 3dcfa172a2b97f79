"""What the brain remembers, suppresses and decides, and how people differ."""

import numpy as np
import pytest
from reflexes.bodies import load, moved, on_plate, run, told

import dacs

BURN = {"heat": 56, "site": "left_hand", "from": "front"}


@pytest.mark.slow
def test_the_fifth_bang_gives_under_half_of_the_first():
    result = dacs.run("bang")
    sizes = [moved(result, "head", start, start + 1.9) for start in np.arange(0.5, 9, 2)]
    assert sizes == sorted(sizes, reverse=True)
    assert 0 < sizes[4] < sizes[0] / 2


def test_a_second_burn_soon_after_gives_more():
    result = run(9, stimuli={"a": BURN | {"start": 0.5}, "b": BURN | {"start": 5}})
    assert moved(result, "left_hand", 4.9, 5) == 0
    assert moved(result, "left_hand", 5) > 1.05 * moved(result, "left_hand", 0, 5)


def test_a_directive_holds_a_hand_until_it_ends():
    order = {"do": "hold_on", "hand": "left", "end": 1.8}
    held, free = on_plate("steel", 68, 3, order=order), on_plate("steel", 68, 3)
    assert moved(free, "left_hand", 1, 1.8) > 0.05
    assert moved(held, "left_hand", 1, 1.8) < 0.005
    assert moved(held, "left_hand", 1.8) > 0.05


def test_no_directive_holds_against_any_pain():
    assert moved(on_plate("steel", 400, 3, order={"do": "hold_on"}), "left_hand") > 0.1


def test_temperament_grades_a_reaction():
    bang = {"bang": {"sound": 100, "start": 0.1}}
    calm, average, nervous = (
        moved(run(1, {"brain": {"temperament": name}}, stimuli=bang), "head")
        for name in ("calm", "average", "nervous")
    )
    assert calm < average < nervous


def test_variation_differs_between_people_and_follows_the_seed():
    def travels(seed):
        worker = {"count": 4, "brain": {"variation": 0.3}}
        result = run(1, worker, seed=seed, stimuli={"burn": BURN | {"start": 0.1}})
        return [np.abs(take.offset("left_hand")).max() for take in result.takes.values()]

    assert travels(1) == travels(1)
    assert len({*travels(1), *travels(2)}) == 8


@pytest.mark.slow
def test_it_retreats_from_a_lasting_hazard_only_if_asked():
    left = dacs.run("hot-floor")
    assert told(left, "retreat")
    assert np.linalg.norm(left.takes["worker"].path("pelvis")[-1, ::2]) > 0.3
    stays = dacs.run("hot-floor", overrides={"avatars.worker.brain.retreats": False})
    assert not told(stays, "retreat")
    assert np.linalg.norm(stays.takes["worker"].path("pelvis")[-1, ::2]) < 0.2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["shove", "thrown-ball", "bang", "hot-floor", "heavy-hold"])
def test_a_checkpoint_continues_a_shipped_scenario(name):
    scenario = dacs.load_scenario(name)
    with dacs.Simulation(scenario) as first, dacs.Simulation(scenario) as second:
        for share in (0.07, 0.3, 0.65):
            while first.time < share * scenario.duration:
                first.step()
            second.restore_checkpoint(first.create_checkpoint())
            for _ in range(150):
                assert first.step() == second.step()
            assert np.array_equal(first.pose().data, second.pose().data)


def test_a_bad_brain_is_refused_by_name():
    with pytest.raises(dacs.InputError, match=r"temperament.*nervous"):
        load(worker={"brain": {"temperament": "nervos"}})


def test_a_plan_can_wait_for_a_retreat_and_cannot_take_its_id():
    look = {"do": "gaze", "target": "plate", "start": "retreat:end", "duration": 0.5}
    result = dacs.run("hot-floor", overrides={"plan.look": look})
    assert [event.type for event in result.events if event.source == "look"][:1] == ["start"]
    with pytest.raises(dacs.InputError, match=r"line \d+.*'retreat' belongs to the brain"):
        load(plan={"retreat": {"do": "idle"}})


def test_only_the_arm_that_holds_something_stays_out_of_a_startle():
    scene = {"cup": {"sphere": 0.04, "at": [0.2, 1.1, 0.4]}}
    plan = {"take": {"do": "grasp", "target": "cup", "hand": "left"}}
    result = run(4, scene=scene, plan=plan, stimuli={"bang": {"sound": 120, "start": 3}})
    assert moved(result, "right_hand", 3) > 0.1
    assert moved(result, "right_hand", 3) > 2 * moved(result, "left_hand", 3)


@pytest.mark.slow
def test_a_harmless_touch_is_got_used_to():
    taps = {f"t{k}": {"hit": 70, "site": "left_hand", "start": 0.2 + 3 * k} for k in range(4)}
    result = run(12, stimuli=taps)
    assert 0 < moved(result, "left_hand", 9.1) < 0.8 * moved(result, "left_hand", 0, 3)
