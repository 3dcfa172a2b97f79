"""Names and folders that clash with what dacs itself uses."""

import pytest

import cosim
import dacs
from dacs.lab.saving import _rebased
from dacs.simulation.scenario import PlanStep
from dacs.viewer.summary import summarise


@pytest.mark.parametrize("type", ["trip", "slip", "burn", "contact"])
def test_an_mmu_may_name_its_events_as_the_body_does(type, rig, tmp_path):
    class Teller(cosim.MMU):
        def do_step(self, state):
            return cosim.Result(events=[cosim.Event(type, 0)], done=True)

    avatars = {"a": dacs.Avatar(cosim.Character.of(rig), reflexes=())}
    scenario = dacs.Scenario(avatars=avatars, plan={"tell": PlanStep(Teller)}, duration=0.1)
    result = dacs.run(scenario, tmp_path / "run")
    assert "Nothing was felt" in " ".join(summarise(result))
    assert f'"{type}"' in (tmp_path / "run" / "events.jsonl").read_text("utf-8")


def test_an_object_called_parameters_keeps_its_file_when_it_is_saved_elsewhere(tmp_path):
    (tmp_path / "x.csv").touch()
    own = {"parameters": {"track": "x.csv"}}
    moved = _rebased({"scene": own, "plan": {"go": own}}, tmp_path, tmp_path / "saved")
    assert moved == {"scene": {"parameters": {"track": "../x.csv"}}, "plan": {"go": own}}


def test_a_study_names_a_folder_that_cannot_be_made(command, tmp_path):
    (tmp_path / "file").touch()
    outcome = command("sweep", "stove-study", "--set", "trials=2", "--out", "file/inside")
    assert (outcome.status, "cannot write there" in outcome.err) == (2, True)
