"""The lab without a browser: its clock, what the user can do, and what it opens."""

import socket

import numpy as np
import pytest
from lab.visiting import events, motion, place, play, skin
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import dacs
from cosim.body.rig import SITES
from cosim.errors import InputError
from dacs.lab.lab import open_lab
from dacs.lab.readout import readout
from dacs.lab.saving import save

HEAD, FOREARM, HAND = map(SITES.index, ("head", "left_forearm", "left_hand"))


def saved(lab, folder):
    return save(lab.transport.experiment.setup, lab.transport.experiment.log, folder)


def replayed(lab, folder):
    return dacs.run(saved(lab, folder))


def is_same(result, lab, name="person"):
    return np.array_equal(result.takes[name].motion.data.astype(np.float32), motion(lab, name))


def caught_up(lab):
    while lab.transport.experiment.is_behind:
        lab.tick(0.0)
    return motion(lab)


@pytest.fixture
def lab():
    with open_lab() as own:
        yield own


def test_it_listens_on_loopback_and_only_to_its_own_page(lab):
    assert lab.url.startswith("http://127.0.0.1:")
    address = lab.url.replace("http", "ws")
    with pytest.raises(InvalidStatus, match="403"):
        connect(address, origin="http://elsewhere.example", proxy=None)
    with socket.create_connection(("127.0.0.1", int(lab.url.rpartition(":")[2]))) as own:
        own.sendall(b"GET / HTTP/1.1\r\nHost: elsewhere.example\r\n\r\n")
        assert b" 403 " in own.recv(100)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("{", "no such command"),
        ('["state", {}]', "no such command"),
        ('["heat", {"temperature": null}]', "temperature: input should be a valid number"),
        ('["heat", {"temperature": 1e6}]', "from -40 to 1000 °C"),
        ('["bang", {"level": 500}]', "0 to 194 dB"),
        ('["drag", {"name": "ball", "point": [0, 1, 0]}]', "cannot be dragged"),
    ],
)
def test_a_bad_command_gets_its_cause_and_changes_nothing(lab, message, cause):
    with connect(lab.url.replace("http", "ws"), proxy=None) as browser:
        browser.send(message)
        while not lab.controls.notice[0]:
            lab.tick(0.0)
    assert cause in lab.controls.notice[0]
    assert not lab.transport.experiment.log.entries()


def test_time_pauses_steps_slows_and_scrubs(lab):
    transport = lab.transport
    lab.tick(0.2)
    assert transport.frame == 0
    play(lab, 30)
    transport.seek(10)
    assert (transport.frame, transport.last) == (10, 30)
    transport.toggle()
    transport.speed = 0.25
    lab.tick(0.21)
    assert transport.frame == 15
    transport.seek(10**6)
    assert (transport.frame, transport.playing) == (30, False)


def test_a_ball_and_a_bang_are_answered_and_replayed(lab, tmp_path):
    play(lab, 30)
    lab.controls.bang(120)
    play(lab, 120)
    lab.controls.throw(HEAD, "front", 8)
    play(lab, 120)
    result = replayed(lab, tmp_path)
    felt = {(own.family, own.sense) for own in result.reactions}
    assert {("startle", "sound"), ("protection", "sight")} <= felt
    assert is_same(result, lab)


@pytest.mark.parametrize(
    ("temperature", "material", "burns"),
    [(70.0, "steel", True), (70.0, "wood", False), (25.0, "steel", False)],
)
def test_the_objects_temperature_and_material_decide(lab, tmp_path, temperature, material, burns):
    play(lab, 60)
    lab.controls.heat(temperature)
    lab.controls.material(material)
    lab.controls.drag("hot", tuple(skin(lab, "left_hand")), (0, HAND))
    play(lab, 100)
    assert any(own.sense == "heat" for own in replayed(lab, tmp_path).reactions) == burns


def test_acting_in_the_past_replaces_what_came_after_until_it_is_undone(lab, tmp_path):
    play(lab, 20)
    lab.controls.walk()
    play(lab, 520)
    lab.controls.bang(125)
    play(lab, 60)
    before = motion(lab)
    lab.transport.seek(520)
    lab.controls.poke(0, FOREARM, (0, 0, -1), "hit", 300)
    play(lab, 90)
    result, after = replayed(lab, tmp_path), motion(lab)
    assert {own.sense for own in result.reactions} & {"force", "sound"} == {"force"}
    assert np.array_equal(after[:521], before[:521])
    assert is_same(result, lab)
    lab.controls.undo()
    assert np.array_equal(caught_up(lab), before)
    lab.controls.redo()
    assert np.array_equal(caught_up(lab), after)
    lab.controls.restart()
    assert len(motion(lab)) == 1
    lab.controls.undo()
    assert np.array_equal(caught_up(lab), after)


def test_an_action_that_is_refused_loses_nothing():
    with open_lab("stove") as lab:
        play(lab, 90)
        lab.transport.seek(20)
        with pytest.raises(InputError, match="no sense of sound"):
            lab.controls.bang(115)
        assert len(motion(lab, "worker")) == 91


def test_a_bang_while_paused_is_saved(lab, tmp_path):
    play(lab, 150)
    lab.controls.bang(120)
    assert "startle" in {own.family for own in replayed(lab, tmp_path).reactions}


def test_a_saved_scenario_reopens_with_its_own_ball_where_it_was(lab, tmp_path):
    lab.controls.heat(30)
    lab.controls.drag("hot", (0.5, 1.5, 0.6))
    play(lab, 120)
    for source in (path := saved(lab, tmp_path), path.parent):
        with open_lab(source) as again:
            assert np.array_equal(caught_up(again), motion(lab))
            again.transport.seek(120)
            assert list(again.transport.frame_buffer.props) == list(
                lab.transport.frame_buffer.props
            )
            assert place(again, "hot") == pytest.approx((0.5, 1.5, 0.6))
            assert again.controls.state()["object"]["temperature"] == 30
            again.controls.drag("hot", (0.5, 1.0, 0.9))
            play(again, 60)
            assert place(again, "hot") == pytest.approx((0.5, 1.0, 0.9))


def test_a_switch_plays_the_same_actions_again_and_the_ghost_never_reacts(lab):
    play(lab, 120)
    lab.controls.bang(125)
    play(lab, 30)
    startled, ghost = motion(lab)[-1], lab.transport.frame_buffer.at("person.ghost", 150)[0].copy()
    lab.controls.switch("startle", False)
    calm = caught_up(lab)[-1]
    assert lab.transport.frame == 150
    assert not events(lab, "reflex")
    assert np.abs(calm - ghost).max() < 1e-3 < 0.1 < np.abs(startled - ghost).max()


@pytest.mark.parametrize(("physical", "falls"), [(True, True), (False, False)])
def test_only_a_body_with_mass_is_shoved_over(lab, physical, falls):
    lab.controls.switch("physical", physical)
    lab.controls.shove(0, SITES.index("chest"), (0, 0, -1), 1200)
    play(lab, 250)
    assert (skin(lab, "head")[1] < 0.8) == falls


def test_a_runs_folder_shows_its_motion_and_its_gates(tmp_path, command):
    assert command("run", "stove", "--placement", "inline", "-o", "run").status == 0
    take = dacs.run("stove", overrides={"placement": "inline"}).takes["worker"]
    with open_lab(tmp_path / "run") as lab:
        np.testing.assert_allclose(motion(lab, "worker"), take.motion.data, atol=1e-6)
        calm, hurt = (readout(lab.transport.frame_buffer, "worker", frame) for frame in (0, 80))
        assert calm.count('class="open') == 0 < hurt.count('class="open')
        play(lab, lab.transport.frame_buffer.last + 5)
        assert lab.transport.at_end


def test_a_clip_loops_and_can_be_poked(clip, tmp_path):
    with open_lab(clip) as lab:
        play(lab, 420)
        assert np.ptp(motion(lab, "clip")[-20:], axis=0).max() > 0.01
        lab.controls.poke(0, HAND, (0, 0, -1), "hit", 300)
        play(lab, 40)
        assert "left_hand" in {own.site for own in replayed(lab, tmp_path).reactions}


def test_a_crowd_walks_and_one_of_it_can_be_poked(tmp_path):
    with open_lab("crowd", overrides={"avatars.person.count": 4, "stimuli": None}) as lab:
        (group,) = lab.transport.frame_buffer.groups
        play(lab, 50)
        lab.controls.poke(2, HAND, (0, 0, -1), "hit", 300)
        play(lab, 30)
        hurt = [
            n
            for n in group.names
            if any(e["type"] == "reflex" for _, e in lab.transport.frame_buffer.events[n])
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
        lab.controls.poke(0, SITES.index("right_hand"), (0, 1, 0), "shock", 15)
        play(lab, 10)
        assert "right hand: shock" in readout(lab.transport.frame_buffer, "person", 30)
        play(lab, 80)
        result, shown = replayed(lab, tmp_path), motion(lab)
    assert ("cramp", "shock", 15) in [(r.family, r.sense, r.value) for r in result.reactions]
    assert np.array_equal(result.takes["person"].motion.data.astype(np.float32), shown)
