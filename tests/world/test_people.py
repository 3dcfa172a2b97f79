"""People who touch, hear and see each other."""

import numpy as np
import pytest
from world.living import cart, events, places, run, same, walk

import cosim
import dacs
from dacs.shards.division import divide
from dacs.testing.random_worlds import load

SHOVE = {"hit": "60 N s", "site": "chest", "from": "back", "start": 0.2, "duration": 0.1}


def queue(count=5, gap=0.3, **own):
    avatars = {f"p{k}": {"at": [0, 0, gap * k]} | own for k in range(count)}
    shove = {"shove": SHOVE | {"avatar": "p0"}}
    return {"duration": 2, "rate": 100, "avatars": avatars, "stimuli": shove}


def momenta(result):
    """Return (P, F) each person's forward momentum [N s]."""
    found = []
    for take in result.takes.values():
        rig = take.character.rig
        centres = cosim.centre_of_mass(rig, rig.to_world(take.motion))
        found.append(rig.masses[0] * np.gradient(centres[:, 2], 1 / take.rate))
    return np.array(found)


def test_a_shove_travels_down_a_queue_later_and_weaker():
    result = run(queue())
    own = momenta(result)
    assert np.all(np.diff(own.max(axis=1)) < 0)
    assert np.all(np.diff((own > 5).argmax(axis=1)) > 0)
    # The feet answer with a step, and by then the next person has a good part of it.
    step = round(100 * events(result, "step")[0].time)
    assert own[1, step] > 15
    np.testing.assert_allclose(own[:, 31:step].sum(axis=0), 60, rtol=0.15)


def test_a_bump_is_equal_and_opposite_across_rigs_and_back_ends():
    content = queue(2)
    content["avatars"]["p1"] |= {"dynamics": "kinematic", "stature": 1.6}
    with dacs.Simulation(load(content)) as simulation:
        assert len(simulation.batches) == 2
        forces = []
        for _ in range(80):
            simulation.step()
            forces.append(simulation.scene.people.bumps["force"].sum(axis=1))
    assert np.max(forces) > 200
    np.testing.assert_allclose(np.sum(forces, axis=1), 0, atol=1e-9)


@pytest.mark.parametrize("apart", [{"version": 1}, {"meet": False}])
def test_avatars_that_do_not_meet_pass_through_each_other(apart):
    result = run(queue(2, gap=0.0, dynamics="kinematic") | apart)
    assert not events(result, "contact")
    assert np.ptp(places(result, "p1"), axis=0).max() == 0


def test_bodies_that_start_inside_each_other_are_refused():
    with pytest.raises(dacs.InputError, match=r"line \d+: avatars.p1: p0 and p1 start \d+ cm"):
        load(queue(2, gap=0.1))
    pair = dacs.Avatar(cosim.Character.of(cosim.hanim()), count=2)
    with pytest.raises(dacs.InputError, match="inside each other"):
        dacs.Simulation(dacs.Scenario(avatars={"a": pair}, duration=1, meet=True))


@pytest.mark.parametrize(("version", "places_taken"), [(1, 1), (2, 4)])
def test_a_crowd_stands_in_a_grid_where_its_people_meet(version, places_taken):
    scenario = load({"version": version, "duration": 1, "avatars": {"p": {"count": 4}}})
    assert len(np.unique(scenario.avatars["p"].each["at"], axis=0)) == places_taken


def turns(result, name):
    rig = result.takes[name].character.rig
    w, _, y, _ = rig.facing(rig.to_world(result.takes[name].motion), "head").T
    return np.degrees(2 * np.arctan2(y, w))


def test_a_cry_startles_the_nearest_and_turns_heads_within_range():
    avatars = {
        "hurt": {},
        "near": {"at": [1.2, 0, -0.5]},
        "off": {"at": [-5, 0, 0]},
        "far": {"at": [16, 0, 0]},
    }
    burn = {"heat": 200, "site": "left_hand", "avatar": "hurt", "start": 0.1}
    result = run({"duration": 4, "avatars": avatars, "stimuli": {"burn": burn}})
    assert events(result, "reflex", source="startle", avatar="near")
    assert turns(result, "near").min() < -45
    assert turns(result, "off").max() > 45
    assert abs(turns(result, "off")[-1]) < 2
    assert np.ptp(result.takes["far"].motion.data, axis=0).max() == 0


@pytest.mark.parametrize(
    ("change", "looks"),
    [({}, True), ({"attention": "distracted"}, False), ({"facing": "150 deg"}, False)],
)
def test_a_silent_flinch_turns_only_the_heads_of_those_who_see_it(change, looks):
    avatars = {"a": {"at": [2, 0, 2]}, "b": {"facing": "0 deg"} | change}
    avatars["b"]["facing"] = "-135 deg" if "facing" in change else "0 deg"
    knock = {"hit": "heavy", "site": "left_forearm", "avatar": "a", "start": 0.1}
    result = run({"duration": 1.2, "avatars": avatars, "stimuli": {"knock": knock}})
    assert bool(events(result, "start", source="orient", avatar="b")) == looks


def test_a_fall_is_heard_from_behind():
    avatars = {"a": {}, "b": {"at": [0, 0, 3], "attention": "distracted"}}
    result = run(
        {"duration": 2, "avatars": avatars, "plan": {"down": {"do": "faint", "avatar": "a"}}}
    )
    assert events(result, "start", source="orient", avatar="b")


def meeting():
    scene, tracks = cart((-4, 1), (4, 1), 6)
    avatars = {
        "ann": {"attention": "distracted"},
        "bo": {"at": [0.1, 0, 3], "facing": "180 deg", "attention": "distracted", "stature": 1.9},
        "cy": {"at": [2, 0, 3], "facing": "-140 deg", "dynamics": "kinematic"},
        "di": {"at": [2.5, 0, 1], "facing": "-90 deg"},
    }
    plan = {"a": walk("ann", [0, 0, 4]), "b": walk("bo", [0, 0, -1]), "c": walk("cy", [-1, 0, -1])}
    return {"duration": 4, "rate": 50, "avatars": avatars, "scene": scene, "plan": plan}, tracks


@pytest.mark.slow
def test_the_order_of_avatars_in_the_file_does_not_matter():
    content, tracks = meeting()
    first = run(content, tracks)
    assert events(first, "contact", avatar="ann", object="bo")
    assert same(first, run(content, tracks, avatars=dict(reversed(content["avatars"].items()))))


@pytest.mark.slow
def test_a_checkpoint_in_a_bump_continues_it():
    scenario = load(*meeting())
    with dacs.Simulation(scenario) as first, dacs.Simulation(scenario) as second:
        first.step()
        while not first.scene.people.bumps["force"].any():
            first.step()
        second.restore_checkpoint(first.create_checkpoint())
        for _ in range(100):
            assert first.step() == second.step()
        assert all(
            np.array_equal(first.pose(n).data, second.pose(n).data) for n in scenario.avatars
        )


def test_shards_keep_together_those_who_may_meet():
    avatars = {"a": {}, "b": {"at": [8, 0, 0]}, "c": {"at": [100, 0, 0]}, "d": {"at": [140, 0, 0]}}
    content = {"duration": 1, "avatars": avatars | {"e": {"at": [0, 0, 60]}}}
    scenario = load(content | {"plan": {"go": walk("c", [135, 0, 0])}})
    parts = divide(
        dacs.Scenario(**{k: v for k, v in vars(scenario).items() if k != "members"} | {"shards": 4})
    )
    assert sorted("".join(own.avatars) for own in parts) == ["ab", "cd", "e"]
