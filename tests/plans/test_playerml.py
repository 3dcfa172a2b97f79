import shutil
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from helpers import scenario, times

import cosim
import dacs
from cosim import InputError, InputWarning
from cosim.body import rotations as rot

STAGE = """<playerML><sceneDefinition>
  <character name="guide" stature="1.8" position="0 0 0">
    <animations src="take.bvh">
      <animation name="greet" from="0" to="30"/><animation name="explain" from="30" to="120"/>
    </animations>
  </character>
  <object name="globe" sphere="0.1" position="0.5 1.2 2" visible="false"/>
</sceneDefinition></playerML>"""
LESSON = """<playerML id="lesson"><actions>
  <characterAct id="talk">
    <character refName="guide"/>
    <animation id="one" refName="greet"/>
    <sentence id="words"><text>Good morning, everyone.</text></sentence>
    <animation id="two" refName="explain"/>
    <temporalOrder><seq>
      <par>
        <act refId="one" begin="0" dur="2000"/><act refId="words" begin="400" dur="1300"/>
      </par>
      <act refId="two" begin="250" dur="1500"/>
    </seq></temporalOrder>
  </characterAct>
</actions></playerML>"""


def script(inside, id="s"):
    return f'<playerML id="{id}"><actions>{inside}</actions></playerML>'


@pytest.fixture
def staged(tmp_path, clip):
    shutil.copy(clip, tmp_path / "take.bvh")

    def write(lesson=None):
        plan = "plan: {s: {do: playerml, file: lesson.xml}}" if lesson else ""
        text = f"duration: 5\nplayerml: stage.xml\n{plan}"
        return scenario(tmp_path, text, stage=STAGE, lesson=lesson or "")

    return write


def replies(simulation, frames):
    found = []
    for _ in range(frames):
        simulation.step()
        found += simulation.replies
    return found


def test_each_act_starts_and_ends_on_time(staged):
    result = dacs.run(staged(LESSON))
    at = times(result.events)
    spans = {id: (at[f"s-{id}:start"], at[f"s-{id}:end"]) for id in ("one", "words", "two")}
    assert spans == {"one": (0, 2), "words": (0.4, 1.7), "two": (2.25, 3.75)}
    assert at["s:end"] == 3.75
    assert result.conflicts == result.errors == []


def test_an_animation_is_fitted_to_its_dur(staged, clip):
    take = dacs.run(staged(LESSON)).takes["guide"]
    source, joint = cosim.Character.read(clip), take.character.rig.joint("left_shoulder")
    # One second of the take lasts two, and the next three last one and a half.
    for frame, original in ((120, 18), (160, 24), (300, 75), (330, 93)):
        turns = take.motion.rotations[frame, joint], source.frames.rotations[original, joint]
        assert rot.angle_between(*turns) < 0.02


def test_acts_without_a_dur_follow_each_other(staged):
    inside = """<characterAct><character refName="guide"/>
      <walk id="go" to="0 0 1.5"/><nod id="yes"/>
      <temporalOrder><seq><act refId="go"/><act refId="yes" begin="100"/></seq></temporalOrder>
    </characterAct>"""
    at = times(dacs.run(staged(script(inside))).events)
    assert at["s-yes:start"] == pytest.approx(at["s-go:end"] + 0.1)
    assert at["s:end"] == at["s-yes:end"]


def test_scene_actions_and_queries_are_sent_while_running(staged):
    inside = """<sceneAct><object refName="globe"/>
      <fadeIn id="on"/><move id="away" to="0 1.2 3"/><heat id="warm" to="80"/>
      <worldQuery id="where" target="guide"/>
      <temporalOrder><seq>
        <act refId="on"/><par><act refId="away" dur="500"/><act refId="warm" dur="300"/></par>
        <act refId="where"/>
      </seq></temporalOrder>
    </sceneAct>"""
    with dacs.Simulation(dacs.load_scenario(staged())) as simulation:
        assert replies(simulation, 101) == []
        assert simulation.send(script(inside)) == "s"
        found = replies(simulation, 100)
    assert [(own.act, own.type) for own in (found[0], found[-1])] == [
        (None, "started"),
        (None, "finished"),
    ]
    assert found[0].time == 1
    (answer,) = [own for own in found if own.type == "answer"]
    expected = {"position": [0, 1.2, 3], "temperature": 80, "visible": True}
    assert answer.values.items() >= expected.items()
    assert answer.values["distance"] == pytest.approx(3, abs=0.05)
    message = fromstring(answer.xml()).find("message")
    assert message.get("refId") == "where"
    assert message.find("value[@name='visible']").text == "true"


def test_a_checkpoint_has_the_scripts_that_were_sent_before_it(staged):
    loaded = dacs.load_scenario(staged())
    with dacs.Simulation(loaded) as first, dacs.Simulation(loaded) as second:
        replies(first, 20)
        first.send(LESSON)
        replies(first, 100)
        second.send(LESSON.replace("lesson", "other"))
        second.restore_checkpoint(first.create_checkpoint())
        assert replies(first, 300) == replies(second, 300) != []
        np.testing.assert_array_equal(first.pose().data, second.pose().data)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('refName="greet"', 'refName="great"', "line 4: <animation>: .*Did you mean 'greet'"),
        ('refName="guide"', 'refName="gide"', "line 3: .*'guide'"),
        ('refId="two"', 'refId="three"', "line 11: .*'three'"),
        ('dur="1500"', 'dur="1.5 s"', "line 11: .*milliseconds"),
        ('begin="250"', 'begin="-1"', "line 11: .*0 milliseconds or more"),
    ],
)
def test_a_fault_names_its_line(staged, old, new, message):
    with pytest.raises(InputError, match=f"lesson.xml, {message}"):
        dacs.load_scenario(staged(LESSON.replace(old, new)))


def test_what_is_not_supported_is_named(staged):
    with pytest.warns(InputWarning, match="<phonemes>: this element is not supported"):
        dacs.load_scenario(staged(LESSON.replace("</text>", "</text><phonemes/>")))


def test_a_url_is_not_fetched(tmp_path):
    stage = STAGE.replace("take.bvh", "http://127.0.0.1:9/take.bvh")
    with pytest.raises(InputError, match="nothing is fetched"):
        dacs.load_scenario(scenario(tmp_path, "duration: 1\nplayerml: stage.xml", stage=stage))
