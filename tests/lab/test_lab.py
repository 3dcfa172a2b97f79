"""The lab without a browser: its clock, what the user can do, and what it opens."""

import numpy as np
import pytest

import dacs
from dacs.lab import actions
from dacs.lab.lab import open_lab
from dacs.lab.picking import Pick
from dacs.lab.readout import readout
from dacs.lab.saving import save


def play(lab, frames):
    for _ in range(frames):
        lab.transport.step()
    lab.draw()


def motion(lab, id="person"):
    return lab.frame_buffer.span(f"{id}.motion", 0, lab.frame_buffer.last, 0)


def replayed(lab, folder):
    experiment = lab.experiment
    return dacs.run(save(experiment.setup, experiment.log, experiment.frame, folder))


@pytest.fixture
def lab():
    with open_lab() as own:
        yield own


def test_it_listens_on_loopback(lab):
    assert lab.url.startswith("http://127.0.0.1:")


def test_time_pauses_steps_slows_and_scrubs(lab):
    transport = lab.transport
    lab.tick(0.2)
    assert transport.frame == 0
    play(lab, 30)
    transport.seek(10)
    assert (transport.frame, lab.frame_buffer.last) == (10, 30)
    transport.toggle()
    transport.speed = 0.25
    lab.tick(0.21)
    assert transport.frame == 15
    transport.seek(10**6)
    assert (transport.frame, transport.playing) == (30, False)


def test_a_ball_and_a_bang_are_answered_and_replayed(lab, tmp_path):
    play(lab, 30)
    actions.bang(lab.experiment, 120)
    play(lab, 120)
    actions.throw(lab.experiment, "person", "head", "front", 8)
    play(lab, 120)
    result = replayed(lab, tmp_path)
    felt = {(own.family, own.sense) for own in result.reactions}
    assert {("startle", "sound"), ("protection", "sight")} <= felt
    assert np.array_equal(result.takes["person"].motion.data.astype(np.float32), motion(lab))


@pytest.mark.parametrize(
    ("temperature", "material", "burns"),
    [(70.0, "steel", True), (70.0, "wood", False), (25.0, "steel", False)],
)
def test_the_objects_temperature_and_material_decide(lab, tmp_path, temperature, material, burns):
    play(lab, 60)
    lab.experiment.change("hot", {"temperature": temperature, "material": material})
    rig = lab.experiment.setup.scenario.character_of("person").rig
    (palm,) = rig.locate("left_hand", rig.to_world(lab.experiment.simulation.pose()))
    lab.experiment.put("hot", palm - (0, 0.045, 0))
    play(lab, 90)
    assert actions.heat_of(lab.experiment, "hot", 150) == (temperature, material)
    assert any(own.sense == "heat" for own in replayed(lab, tmp_path).reactions) == burns


def test_acting_in_the_past_takes_the_place_of_what_came_after(lab, tmp_path):
    play(lab, 40)
    actions.bang(lab.experiment, 125)
    play(lab, 60)
    before = motion(lab).copy()
    lab.experiment.go_back(20)
    lab.transport.seek(20)
    actions.poke(lab.experiment, "person", "left_forearm", np.array([0, 0, -1.0]), 300)
    play(lab, 90)
    result = replayed(lab, tmp_path)
    assert "force" in {own.sense for own in result.reactions}
    assert "sound" not in {own.sense for own in result.reactions}
    assert np.array_equal(motion(lab)[:21], before[:21])
    assert np.array_equal(result.takes["person"].motion.data.astype(np.float32), motion(lab))


def test_a_runs_folder_shows_its_motion_and_its_gates(tmp_path, command):
    assert command("run", "stove", "--placement", "inline", "-o", "run").status == 0
    take = dacs.run("stove", overrides={"placement": "inline"}).takes["worker"]
    with open_lab(tmp_path / "run") as lab:
        np.testing.assert_allclose(motion(lab, "worker"), take.motion.data, atol=1e-6)
        calm, hurt = (readout(lab.frame_buffer, "worker", frame) for frame in (0, 80))
        assert calm.count('class="open') == 0 < hurt.count('class="open')
        play(lab, lab.frame_buffer.last + 5)
        assert lab.transport.at_end


def test_a_clip_loops_and_can_be_poked(clip, tmp_path):
    with open_lab(clip) as lab:
        play(lab, 420)
        assert np.ptp(motion(lab, "clip")[-20:], axis=0).max() > 0.01
        actions.poke(lab.experiment, "clip", "left_hand", np.array([0, 0, -1.0]), 300)
        play(lab, 40)
        assert "left_hand" in {own.site for own in replayed(lab, tmp_path).reactions}


def test_a_crowd_walks_and_one_of_it_can_be_poked(tmp_path):
    with open_lab("crowd", overrides={"avatars.person.count": 4, "stimuli": None}) as lab:
        (group,) = lab.frame_buffer.groups
        play(lab, 50)
        actions.poke(lab.experiment, group.names[2], "left_hand", np.array([0, 0, -1.0]), 300)
        play(lab, 30)
        hurt = [
            n
            for n in group.names
            if any(e["type"] == "reflex" for _, e in lab.frame_buffer.events[n])
        ]
        assert hurt == [group.names[2]]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["."], "this is not the folder of a run"),
        ([".", "--set", "rate=50"], "a run is shown as it was"),
        (["crowd", "--set", "avatars.person.count=501"], "the lab takes 500"),
        (["stove", "--animation", "Walk"], "--animation chooses from a clip"),
    ],
)
def test_what_it_cannot_show_is_refused(command, words, cause):
    ended = command("view", *words, "--port", 0)
    assert ended.status == 2
    assert cause in ended.err


def test_a_plugins_sense_is_given_shown_and_replayed(tmp_path):
    class Cramp(dacs.ReflexArc):
        family, answers, posture = "cramp", "shock", {"elbow_flexion": 2.0}

    dacs.register(dacs.Sense("shock", "mA", 1, 10))
    dacs.register(Cramp)
    with open_lab() as lab:
        play(lab, 20)
        lab._bench._poking.value = "shock"
        lab._bench.poke(Pick("person", "right_hand", np.zeros(3)), np.array([0, 1.0, 0]))
        play(lab, 10)
        assert "right hand: shock" in readout(lab.frame_buffer, "person", 30)
        play(lab, 80)
        result, shown = replayed(lab, tmp_path), motion(lab)
    assert ("cramp", "shock", 15) in [(r.family, r.sense, r.value) for r in result.reactions]
    assert np.array_equal(result.takes["person"].motion.data.astype(np.float32), shown)
