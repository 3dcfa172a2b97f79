"""The shipped jobs, and reflexes beside plans."""

import numpy as np
import pytest
from helpers import fastest_joint, scenario, times

import cosim
import dacs
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.scene.ballistics import hull_points

TABLES = ("shelf", "bench", "cart")


@pytest.fixture(scope="module")
def runs():
    return {kind: dacs.run(f"assembly{kind}") for kind in ("", "-sequential", "-baseline")}


def path_of(result, name):
    return result.solids["transform"][:, list(result.scenario.scene).index(name)]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["", "-sequential"])
def test_the_assembly_is_done_cleanly(runs, kind):
    result, take = runs[kind], runs[kind].takes["worker"]
    assert {f"{id}:end" for id in result.scenario.plan} <= times(result.events).keys()
    assert result.conflicts == result.errors == result.reactions == []
    assert fastest_joint(take.motion.data) < 20
    rig, tables = take.character.rig, cosim.Scene({n: result.scenario.scene[n] for n in TABLES})
    world, scene = rig.to_world(take.motion), cosim.Scene(result.scenario.scene)
    assert cosim.clearances(rig, world, tables).min() > -0.005
    for name, hands in (("housing", ("left", "right")), ("drill", ("right",))):
        solids = result.solids[:, list(scene.objects).index(name)]
        corners = tf.apply(solids["transform"][:, None], hull_points(solids)).reshape(-1, 3)
        assert min(tables.distance(table, corners).min() for table in TABLES) > -0.002
        held = solids["holder"] > 0
        assert held.sum() > 300
        for hand in hands:
            palms = rig.locate(f"{hand}_hand", world) - solids["transform"][:, 4:]
            palms = rot.rotate(rot.inverse(solids["transform"][:, :4]), palms)[held]
            gaps = scene.distance(name, palms + scene.objects[name].at)
            assert np.abs(gaps).max() < 0.005
    assert path_of(result, "drill")[-1, 5] == pytest.approx(0.85 + 0.18 + 0.09, abs=0.005)


def test_the_concurrent_plan_is_shorter_and_the_baseline_jumps(runs):
    concurrent, sequential, _ = (run.events[-1].time for run in runs.values())
    assert concurrent < 0.8 * sequential
    assert fastest_joint(runs["-baseline"].takes["worker"].motion.data) > 100


@pytest.mark.slow
def test_a_hot_part_is_dropped_and_the_job_goes_on():
    result = dacs.run("hot-part")
    at, take, part = times(result.events), result.takes["worker"], path_of(result, "part")
    order = ["take:attached", "take:interrupted", "withdrawal:detached", "look:start", "fetch:end"]
    assert sorted(order, key=at.__getitem__) == order
    assert "put:start" not in at
    assert part[:, 5].max() > 1.0
    assert 0.93 - 1e-3 < part[-1, 5] < 0.96 + 1e-3  # on one of its faces
    rig, frame = take.character.rig, round(100 * at["look:relax"]) - 20
    world, (head, axes) = rig.to_world(take.motion[[frame]]), rig.frame("head")
    face = rot.rotate(rot.multiply(world.rotations[:, head], axes), rot.FORWARD)
    assert (
        np.vecdot(face, rot.unit(rig.locate("right_hand", world) - world.positions[:, head])) > 0.9
    )
    assert result.conflicts == []
    assert fastest_joint(take.motion.data) < 20


@pytest.mark.slow
def test_a_cold_part_is_put_on_its_tray():
    result = dacs.run("hot-part", overrides={"scene.part.temperature": 20})
    assert result.reactions == result.conflicts == []
    assert {"let_go:end", "fetch:end"} <= times(result.events).keys()
    assert np.abs(path_of(result, "part")[-1, 4:] - (0.22, 0.95, 2.42)).max() < 0.1


@pytest.mark.slow
def test_a_mild_burn_leaves_the_footfalls_unchanged(tmp_path):
    text = """
        duration: 5
        avatars: {w: {}}
        stimuli: {burn: {heat: 55 C, site: left_hand, start: 2}}
        plan: {go: {do: walk, to: [0, 0, 9]}}
    """
    path = scenario(tmp_path, text)
    burnt, plain = dacs.run(path), dacs.run(path, overrides={"stimuli.burn": None})
    assert burnt.reactions[0].travel > 0.01
    for role in ("left_ankle", "right_toe"):
        rig = plain.takes["w"].character.rig
        feet = [rig.to_world(r.takes["w"].motion).data[:, rig.joint(role)] for r in (burnt, plain)]
        np.testing.assert_array_equal(*feet)


REACHING = """
    duration: 8
    avatars: {w: {}}
    scene:
      table: {box: [1, 0.9, 0.5], at: [0, 0.45, 0.6]}
      part: {box: [0.08, 0.06, 0.1], at: [-0.15, 0.93, 0.48]}
    stimuli: {prick: {hit: 300 N, site: right_forearm, start: 0.5}}
    plan:
      take: {do: grasp, target: part}
      other: {do: reach, hand: left, target: [0.25, 1.2, 0.3]}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("resume", ["start", "interrupted", "attached", "end"]),
        ("retry", ["start", "interrupted", "retry", "attached", "end"]),
        ("abort", ["start", "interrupted", "abort"]),
    ],
)
def test_an_interrupted_instruction_answers_as_it_is_told(tmp_path, answer, expected):
    result = dacs.run(scenario(tmp_path, REACHING), overrides={"plan.take.on_interrupt": answer})
    assert [event.type for event in result.events if event.source == "take"] == expected
    assert [event.type for event in result.events if event.source == "other"] == ["start", "end"]


@pytest.mark.slow
@pytest.mark.parametrize("motion", ["grasp", "pick_up"])
def test_a_retry_waits_until_the_hazard_is_gone(tmp_path, motion):
    changes = {"stimuli.prick": None, "scene.part.temperature": 120}
    changes |= {"plan.take.on_interrupt": "retry", "plan.take.do": motion}
    with dacs.Simulation(dacs.load_scenario(scenario(tmp_path, REACHING), changes)) as simulation:
        early = [event for _ in range(700) for event in simulation.step()]
        simulation.scene["part"]["temperature"] = 20
        late = [event for _ in range(400) for event in simulation.step()]
        assert simulation.scene["part"]["holder"][0] > 0
    assert [event.type for event in early].count("reflex") == 1
    assert "take:retry" not in times(early)
    assert {"take:retry", "take:end"} <= times(late).keys()


@pytest.mark.slow
def test_a_burn_makes_a_carried_object_fall_and_a_plan_can_look_at_the_cause(tmp_path):
    changes = {"stimuli.prick": None, "plan.take.do": "pick_up", "scene.part.temperature": 130}
    changes |= {"scene.part.heat_from": 3}
    changes |= {"plan.look": {"do": "gaze", "target": "hazard", "start": "withdrawal:reflex"}}
    result = dacs.run(scenario(tmp_path, REACHING), overrides=changes)
    at = times(result.events)
    assert at["take:end"] < 3 < at["withdrawal:detached"] < 3.3
    assert at["look:start"] == at["withdrawal:reflex"]
    assert path_of(result, "part")[-1, 5] < 0.97


@pytest.mark.slow
def test_a_job_goes_on_alike_from_any_checkpoint():
    def rest(simulation):
        events = [event for _ in range(150) for event in simulation.step()]
        return events, simulation.pose().data.tobytes(), simulation.scene.solids.tobytes()

    job = dacs.load_scenario("hot-part")
    with dacs.Simulation(job) as first, dacs.Simulation(job) as second:
        for _ in range(7):
            second.restore_checkpoint(first.create_checkpoint())
            assert rest(second) == rest(first)
