from collections import Counter

import pytest
from helpers import fastest_joint, scenario, times

import dacs
from cosim import InputError, InputWarning

QUIZ = """
    duration: 4
    avatars: {host: {reflexes: []}}
    story:
      acts:
        ask: {q: {do: say, text: "Ready?", duration: 0.5}}
        agree: {a: {do: nod, start: 0.1}}
        wait: {}
      routes:
        answer: {from: [ask, wait], to: agree, when: "input:go"}
        pause: {from: ask, to: wait}
        again: {from: wait, to: ask, when: 0.5}
"""


def acts(events):
    return [(event.source, round(event.time, 6)) for event in events if event.type == "enter"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("temperature", "way"), [(110, ["brief", "try", "burnt"]), (20, ["brief", "try", "pleased"])]
)
def test_the_shipped_story_branches_on_a_reflex(temperature, way):
    result = dacs.run("story", overrides={"scene.casting.temperature": temperature})
    assert [act for act, _ in acts(result.events)][:3] == way
    assert {event.avatar for event in result.events if event.type == "say"} == {*result.takes}
    assert len(result.takes) == 2
    assert result.conflicts == result.errors == []
    assert result.events[-1].type == "leave"
    assert max(fastest_joint(take.motion.data) for take in result.takes.values()) < 20


@pytest.mark.slow
def test_a_random_branch_follows_its_weights_and_its_seed():
    route = dacs.Route("a", {"b": 3, "c": 1, "d": 0})
    drawn = Counter(route.draw(seed, "route", 0) for seed in range(2000))
    assert drawn.keys() == {"b", "c"}
    assert drawn["b"] / 2000 == pytest.approx(0.75, abs=0.03)
    short = {"duration": 8}
    ways = [acts(dacs.run("story", overrides=short | {"seed": s}).events) for s in (0, 0, 1, 2, 3)]
    assert ways[0] == ways[1]
    assert {way[3][0] for way in ways} == {"sorry", "stern"}


def test_a_story_loops_until_an_input_comes(tmp_path):
    result = dacs.run(scenario(tmp_path, QUIZ), overrides={"inputs": {"go": 2.2}})
    expected = [("ask", 0), ("wait", 0.5), ("ask", 1), ("wait", 1.5), ("ask", 2), ("agree", 2.2)]
    assert acts(result.events) == expected
    assert times(result.events).items() >= {"ask-q:abort": 2.2, "agree-a:start": 2.3}.items()


def test_live_input_and_checkpoints(tmp_path):
    def go_on(simulation):
        simulation.input("go")
        return [event for _ in range(120) for event in simulation.step()]

    loaded = dacs.load_scenario(scenario(tmp_path, QUIZ))
    with dacs.Simulation(loaded) as first, dacs.Simulation(loaded) as second:
        for _ in range(160):
            first.step()
        second.restore_checkpoint(first.create_checkpoint())
        assert second.act == "wait"
        assert go_on(first) == (events := go_on(second))
        assert acts(events) == [("agree", 1.6)]
        assert second.act is None


def test_an_act_may_be_a_script_or_a_block(tmp_path):
    changes = {
        "story.acts.ask.q": {"do": "bml", "file": "ask.xml"},
        "story.acts.wait": {"w": {"do": "playerml", "file": "wait.xml"}},
    }
    ask = '<bml id="b"><head id="h" lexeme="NOD" end="0.6"/></bml>'
    wait = """<playerML><actions><characterAct><character refName="host"/><shake id="no"/>
        </characterAct></actions></playerML>"""
    result = dacs.run(scenario(tmp_path, QUIZ, ask=ask, wait=wait), overrides=changes)
    strokes = [event.source for event in result.events if event.type == "stroke"]
    assert strokes[:4] == ["ask-q.b-h", "wait-w-no"] * 2
    assert result.conflicts == result.errors == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("to: agree", "to: agre", "line 11.*Did you mean 'agree'"),
        ('"input:go"', '"qq:end"', "line 11.*'qq'"),
        ("to: wait", "to: {wait: 0}", "line 12.*weights"),
    ],
)
def test_a_fault_names_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        dacs.load_scenario(scenario(tmp_path, QUIZ.replace(old, new)))


def test_an_act_that_no_route_leads_to_is_a_warning(tmp_path):
    with pytest.warns(InputWarning, match="no routes lead here"):
        dacs.load_scenario(scenario(tmp_path, QUIZ), {"story.routes.answer": None})
