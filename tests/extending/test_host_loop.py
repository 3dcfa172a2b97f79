"""A host's own loop, over one world or several."""

from functools import partial

import numpy as np
import pytest
from helpers import scenario

import cosim
import dacs

TEXT = """
duration: 3 s
avatars: {w: {}}
scene: {cup: {sphere: 4 cm, at: [2, 1, 2]}}
plan: {wave: {do: reach, hand: right, target: [-0.2, 1.2, 0.4]}}
"""


@pytest.fixture
def load(tmp_path):
    return partial(dacs.load_scenario, scenario(tmp_path, TEXT))


def felt(simulation, **given):
    simulation.step()
    events = simulation.step(**given)
    for _ in range(5):
        events += simulation.step()
    return {simulation.world_of(event) for event in events if event.type == "stimulus"}


@pytest.mark.parametrize(("world", "expected"), [(None, {0, 1, 2}), (1, {1})])
def test_contacts_and_stimuli_reach_the_worlds_that_they_are_for(load, world, expected):
    with dacs.Simulation(load(), load(), load()) as simulation:
        contact = dacs.Contact("left_forearm", (0, 250, 0), world=world)
        assert felt(simulation, contacts=[contact]) == expected
    with dacs.Simulation(load(), load(), load()) as simulation:
        simulation.stimulate(dacs.Heat("left_hand", 90), world)
        assert felt(simulation) == expected
        with pytest.raises(dacs.InputError, match="worlds 0 to 2"):
            simulation.stimulate(dacs.Heat("left_hand", 90), 3)


@pytest.mark.parametrize(
    "change", [{"plan.wave.target": [0, 1.4, 0.4]}, {"plan.wave.start": 1}, {"plan.wave": None}]
)
def test_a_world_with_another_plan_is_refused(load, change):
    with pytest.raises(dacs.InputError, match="world 1 differs in 'wave'"):
        dacs.Simulation(load(), load(change))


def test_each_world_can_be_given_its_own_goal(load):
    goals = [(0.25, 1.1, 0.4), (0.3, 1.5, 0.3)]
    with dacs.Simulation(load(), load()) as simulation:
        for world, goal in enumerate(goals):
            simulation.assign(
                f"hold{world}", dacs.PlanStep(partial(cosim.Hold, "left", goal)), world
            )
        while simulation.time < 1.5:
            simulation.step()
        rig = cosim.hanim()
        palms = [rig.locate("left_hand", rig.to_world(simulation.pose()[[k]]))[0] for k in (0, 1)]
    assert np.abs(np.subtract(palms, goals)).max() < 0.02


@pytest.mark.slow
def test_a_hosts_loop_writes_the_folder_that_a_run_would(load, tmp_path):
    stimulus = {"duration": 1, "stimuli": {"hot": {"heat": 90, "site": "left_hand", "start": 0.3}}}
    dacs.run(load(stimulus), tmp_path / "run")
    with dacs.Simulation(load({"duration": 1})) as simulation:
        recorder = dacs.Recorder(simulation)
        for frame in range(101):
            recorder.step(stimuli=[dacs.Heat("left_hand", 90, start=0.3)] * (frame == 20))
        with pytest.raises(dacs.InputError, match="ends at 1 s"):
            recorder.step()
    assert dacs.write_run(recorder.results()[0], tmp_path / "host").reactions
    for name in ("w.bvh", "events.jsonl", "trace.npz"):
        assert (tmp_path / "host" / name).read_bytes() == (tmp_path / "run" / name).read_bytes()


def test_an_object_that_a_host_has_put_nowhere_is_named(load):
    with dacs.Simulation(load()) as simulation:
        simulation.step()
        simulation.scene["cup"]["transform"][:, 5] = np.nan
        with pytest.raises(dacs.InputError, match="'cup'"):
            simulation.step()
        simulation.scene["cup"]["transform"][:, 5] = 1.0
        simulation.step()
        assert simulation.frame == 1
