"""Sites that a user adds to a body."""

import json

import numpy as np
import pytest
from helpers import ROOT, scenario

import cosim
import dacs
from dacs import testing

PROBE = dacs.Site("right_hand/probe", end=(0, -0.45, 0), radius=0.01)
WORKER = """
duration: 1.5 s
avatars:
  w: {sites: {right_hand/probe: {end: [0, -45 cm, 0], radius: 1 cm}}}
"""


def felt(result):
    return [(e.details["site"], e.details["sense"]) for e in result.events if e.type == "stimulus"]


def test_a_site_lies_where_it_was_declared_at_any_stature():
    body = dacs.standard_body(sites=[PROBE])
    for stature in (1.2, 1.9):
        (take,) = testing.simulate(body, testing.Case(dacs.Heat("head", 0), stature), duration=0.1)
        rig = take.character.rig
        wrist = rig.to_world(take.motion).positions[0, rig.joint("right_wrist")]
        middle = take.path(PROBE.name)[0] - wrist
        assert np.linalg.norm(middle - (0, -0.225, 0)) == pytest.approx(0.01, abs=1e-6)


def test_it_feels_its_own_stimuli_alone_and_its_limb_withdraws(tmp_path):
    for site in ("right_hand/probe", "right_hand"):
        text = WORKER + f"stimuli: {{hot: {{heat: 120, site: {site}, start: 0.2}}}}"
        result = dacs.run(scenario(tmp_path, text))
        assert felt(result) == [(site, "heat")]
        reaction = result.reactions[0]
        assert (reaction.site, reaction.value) == (site, 120)
        gone = np.linalg.norm(result.takes["w"].offset(site), axis=1).max()
        assert reaction.travel == pytest.approx(gone, abs=1e-5)
        assert gone > 0.2


def test_it_feels_objects_that_the_hand_is_far_from(tmp_path):
    scene = "scene: {coal: {sphere: 4 cm, at: [-0.22, 0.42, 0.03], temperature: 200}}"
    assert felt(dacs.run(scenario(tmp_path, WORKER + scene)))[0] == (PROBE.name, "heat")
    assert not felt(dacs.run(scenario(tmp_path, "duration: 1\navatars: {w: {}}\n" + scene)))


def test_an_object_that_strikes_it_is_a_contact_there(tmp_path):
    ball = "scene: {ball: {sphere: 6 cm, mass: 1, at: [-0.24, 0.55, 0.5], velocity: [0, 0, -6]}}"
    events = dacs.run(scenario(tmp_path, WORKER + ball)).events
    assert next(e.details["site"] for e in events if e.type == "contact") == PROBE.name


@pytest.mark.slow
def test_a_run_with_one_is_written_and_runs_again(command, tmp_path):
    outcome = command("run", ROOT / "examples" / "probe.yaml", "-o", "out")
    assert "right hand/probe" in outcome.out
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    (tmp_path / "again.yaml").write_text(json.dumps(summary["scenario"]))
    assert command("run", "again.yaml", "-o", "again").status == 0
    first, second = (tmp_path / own / "events.jsonl" for own in ("out", "again"))
    assert first.read_text() == second.read_text()


def test_a_registered_site_feels_in_a_users_own_cosimulator():
    dacs.register(dacs.Site("pelvis/tail", end=(0, -0.2, -0.5)))
    system = dacs.NervousSystem()
    system.stimulate(dacs.Heat("pelvis/tail", 120, start=0.05))
    plan = [cosim.Instruction("reflex", dacs.Reflex(system))]
    with cosim.CoSimulator(cosim.hanim(), instructions=plan) as simulator:
        events = [event for _ in range(40) for event in simulator.step()]
    sites = {event.type: event.details.get("site") for event in events}
    assert (sites["stimulus"], sites["reflex"]) == ("pelvis/tail", "pelvis")


def test_a_registered_site_can_be_hit_in_a_clip(command, clip, tmp_path):
    (tmp_path / "tail.py").write_text(
        "import dacs\ndacs.register(dacs.Site('pelvis/tail', end=(0, -0.2, -0.5)))"
    )
    outcome = command(
        "react", clip, "-o", "o.bvh", "--plugin", "tail.py", "--hit", "pelvis/tail:heavy@1s"
    )
    assert outcome.status == 0, outcome.err
    assert "pelvis/tail" in outcome.out


@pytest.mark.slow
def test_the_laws_try_it():
    body = dacs.standard_body(["right_arm"], ["heat"], sites=[PROBE])
    assert "right_hand/probe.heat" in body.named_sensors()
    testing.check(body, testing.still_below_threshold, testing.checkpoint_continues, examples=6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("avatars: {w: {sites: {probe: {}}}}", r"sites.probe.*a slash and a word"),
        ("avatars: {w: {sites: {rigt_hand/a: {}}}}", "Did you mean 'right_hand'"),
        ("avatars: {w: {sites: {head/a: {joint: hed}}}}", r"sites.head/a.*Did you mean 'head'"),
        ("avatars: {w: {sites: {head/a: {end: [0, 30, 0]}}}}", "within 5 m"),
        ("avatars: {w: {sites: {head/a: {end: [0, 1, 0], to: neck}}}}", "not both"),
        (
            "avatars: {w: {sites: {head/horn: {}}}}\nstimuli: {h: {hit: 90, site: head/hron}}",
            r"stimuli.h.site.*Did you mean 'head/horn'",
        ),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(dacs.InputError, match=message):
        dacs.run(scenario(tmp_path, "duration: 1\n" + text))


def test_a_stimulus_on_a_site_that_nobody_has_is_refused(tmp_path):
    loaded = dacs.load_scenario(scenario(tmp_path, WORKER))
    with dacs.Simulation(loaded) as simulation, pytest.raises(dacs.InputError, match="probe"):
        simulation.stimulate(dacs.Heat("right_hand/prob", 90))
