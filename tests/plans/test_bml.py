import numpy as np
import pytest
from helpers import DACS, data, fastest_joint, play, scenario, shell, times
from motions.acting import act, box

import cosim
from cosim import BML, CoSimulator, InputError, Instruction

SCENE = {"bluebox": box((0.2,) * 3, (1, 1.2, 2)), "red": box((0.2,) * 3, (-1, 1.2, 2))}
SPEECH = '<speech id="s" start="1"><text>Take <sync id="w"/>this one</text></speech>'


def block(inside, id="b", **attributes):
    more = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f'<bml xmlns="http://www.bml-initiative.org/bml/bml-1.0" id="{id}"{more}>{inside}</bml>'


def perform(*blocks, seconds=6):
    bml = BML()
    for text in blocks:
        bml.send(text)
    return act(cosim.hanim(), seconds, bml, **SCENE)


def progress(events):
    """Return the standard's progress feedback: the time of each sync point by its name in BML."""
    found = (e for e in events if e.details.get("feedback", "").endswith("Progress"))
    return {event.details["id"]: round(event.time, 6) for event in found}


def warnings(events):
    return [(e.details["id"], e.details["kind"]) for e in events if e.type == "warning"]


EXPECTED = {
    "bmlnoid": ([("block", "PARSING_FAILURE")], {}),
    "testface": ([], {"bml1:face1:attackPeak": 0.3}),
    "testgaze": ([], {"bml1:gaze1:start": 1, "bml1:gaze1:end": 10}),
    "testgazeoverlap": ([("bml1:gaze2", "IMPOSSIBLE_TO_SCHEDULE")], {"bml1:gaze1:end": 10}),
    "testgazeshift": ([], {"bml1:end": 0.4}),
    "testgazewaist": ([], {"bml1:gaze1:start": 1}),
    "testpoint": ([], {"bml1:point1:start": 1, "bml1:point1:end": 10}),
    "testpose": ([("bml1:pose1", "CANNOT_CREATE_BEHAVIOR")], {}),
    "testspeech_nodtimedtosync": ([], {"bml1:speech1:start": 6, "bml1:nod1:end": 9}),
    "testspeechandnod_synctimed": ([], {"bml1:speech1:s1": 10}),
    "testspeechgestures": ([], {"bml1:g1:start": 2, "bml1:relaxleft:end": 6.8}),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED)
def test_other_peoples_files_run_or_warn(rig, name):
    acted = act(rig, 10.5, BML(data(f"bml/{name}.xml")[0]), **SCENE)
    assert warnings(acted.events) == EXPECTED[name][0]
    assert progress(acted.events).items() >= EXPECTED[name][1].items()
    assert fastest_joint(acted.motion) < 20


def test_sync_points_meet_and_the_prediction_comes_true():
    gesture = '<gesture id="g" lexeme="BEAT" stroke="s:w"/>'
    nod = '<head id="h" lexeme="NOD" strokeStart="g:strokeEnd+0.25"/>'
    events = perform(block(SPEECH + gesture + nod)).events
    at = progress(events)
    assert at["b:g:stroke"] == at["b:s:w"] > at["b:s:start"] == 1
    assert at["b:h:strokeStart"] == pytest.approx(at["b:g:strokeEnd"] + 0.25)
    (foreseen,) = [event.details for event in events if event.type == "prediction"]
    assert foreseen["globalEnd"] == pytest.approx(at["b:end"], abs=0.011)
    for id, points in foreseen["behaviours"].items():
        for point, time in points.items():
            assert at[f"b:{id}:{point}"] == pytest.approx(time, abs=0.011)


def test_constraints_order_behaviours():
    rules = """<constraint><after ref="s:end+0.5"><sync ref="h:start"/></after>
        <before ref="s:start"><sync ref="f:end"/></before></constraint>"""
    others = '<head id="h" lexeme="SHAKE"/><faceLexeme id="f" lexeme="RAISE_BROWS"/>'
    at = progress(perform(block(SPEECH + others + rules)).events)
    assert at["b:h:start"] >= at["b:s:end"] + 0.49
    assert at["b:f:end"] <= at["b:s:start"] == 1


def test_a_behaviour_can_follow_a_walk_and_last_as_long():
    inside = """<locomotion id="go" target="bluebox"/><gaze id="g" target="red" end="go:end"/>
        <head id="h" lexeme="NOD" start="go:end+0.2"/>"""
    at = progress(perform(block(inside)).events)
    assert at["b:g:end"] == at["b:go:end"] > 2
    assert at["b:h:start"] == pytest.approx(at["b:go:end"] + 0.2)


@pytest.mark.parametrize(
    ("element", "kind"),
    [
        ('<gaze id="x" target="nothing"/>', "NO_SUCH_TARGET"),
        ('<faceFacs id="x" au="1"/>', "BEHAVIOR_TYPE_NOT_SUPPORTED"),
        ('<my:wave xmlns:my="urn:my" id="x"/>', "CUSTOM_BEHAVIOUR_NOT_SUPPORTED"),
        ('<gesture id="x" lexeme="JUGGLE"/>', "CANNOT_CREATE_BEHAVIOR"),
        ('<head id="x" lexeme="NOD" start="2" end="1"/>', "IMPOSSIBLE_TO_SCHEDULE"),
        ('<head id="x" lexeme="NOD" start="s:typo"/>', "IMPOSSIBLE_TO_SCHEDULE"),
        ('<head id="x" lexeme="NOD" start="soon"/>', "PARSING_FAILURE"),
    ],
)
def test_a_faulty_behaviour_is_dropped_and_a_required_one_takes_its_block_along(element, kind):
    events = perform(block(SPEECH + element), seconds=3).events
    assert warnings(events) == [("b:x", kind)]
    assert "b:s:end" in progress(events)
    events = perform(block(f"{SPEECH}<required>{element}</required>"), seconds=3).events
    assert warnings(events) == [("b:x", kind)]
    assert "a.b:abort" in times(events)
    assert "b:s:start" not in progress(events)


@pytest.mark.parametrize(
    ("composition", "begins", "survives"),
    [("MERGE", 1, True), ("APPEND", 3, True), ("REPLACE", 1, False)],
)
def test_a_block_sent_during_another_is_composed_with_it(rig, composition, begins, survives):
    bml = BML(stay=True)
    bml.send(block('<gaze id="g" target="red" end="3"/>', "one"))
    simulator = CoSimulator(rig, cosim.Scene(SCENE), instructions=[Instruction("a", bml)])
    _, early = play(simulator, 101)
    bml.send(block('<head id="h" lexeme="NOD"/>', "two", composition=composition))
    at = progress(early + play(simulator, 300)[1])
    assert at["two:h:start"] == begins
    assert ("one:g:end" in at) == survives
    assert "two:end" in at


def test_a_block_can_name_a_sync_point_of_an_earlier_one():
    later = block('<head id="h" lexeme="NOD" start="one:s:w+0.1"/>', "two")
    at = progress(perform(block(SPEECH, "one"), later).events)
    assert at["two:h:start"] == pytest.approx(at["one:s:w"] + 0.1)


@pytest.mark.slow
def test_a_shift_lasts_until_the_next():
    shifts = '<gazeShift id="l" target="bluebox"/><gazeShift id="r" target="red" start="2"/>'
    acted = perform(block(shifts))
    turns = acted.motion[:, 0, acted.rig.joint("head"), 2]
    assert turns[190] > 0.05 > -0.05 > turns[-1]
    assert fastest_joint(acted.motion) < 20


def test_a_block_is_for_the_character_that_it_names():
    bml = BML()
    bml.send(block(SPEECH, characterId="bo"))
    simulator = CoSimulator(
        cosim.hanim([1.7, 1.8]), instructions=[Instruction("a", bml)], names=["al", "bo"]
    )
    assert [event.avatar for event in play(simulator, 300)[1] if event.type == "say"] == ["bo"]
    with pytest.raises(InputError, match="stay=True"):
        bml.send(block(SPEECH))


def test_a_checkpoint_has_the_blocks_that_were_sent_before_it(rig):
    first, second = BML(stay=True), BML(stay=True)
    one, two = (CoSimulator(rig, instructions=[Instruction("a", own)]) for own in (first, second))
    play(one, 10)
    first.send(block('<gesture id="g" lexeme="BEAT"/>'))
    play(one, 50)
    second.send(block(SPEECH, "other"))
    two.restore_checkpoint(one.create_checkpoint())
    (motion, events), (again, same) = play(one, 150), play(two, 150)
    np.testing.assert_array_equal(motion, again)
    assert events == same


@pytest.mark.slow
def test_the_command_names_all_that_it_leaves_out(tmp_path):
    text = "duration: 1\navatars: {w: {}}\nplan: {talk: {do: bml, file: talk.xml}}"
    talk = block('\n<faceFacs id="x" au="1"/>\n<posture id="y"><stance type="SITTING"/></posture>')
    ran = shell([*DACS, "run", scenario(tmp_path, text, talk=talk), "--out", tmp_path / "out"])
    assert ran.returncode == 0
    assert "talk.xml, line 2: b:x: <faceFacs> is not supported" in ran.stderr
    assert "SITTING" in ran.stderr
