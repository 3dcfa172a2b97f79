import runpy
from functools import partial

import numpy as np
import pytest
from helpers import ROOT, stove

import cosim
import dacs


def person(**options):
    return dacs.Avatar(cosim.Character.of(cosim.hanim()), **options)


def simulation(**avatars):
    return dacs.Simulation(dacs.Scenario(avatars=avatars or {"a": person()}, duration=1))


def test_a_run_is_a_loop_over_step():
    with dacs.Simulation(dacs.load_scenario("stove", {"placement": "inline"})) as stepped:
        for _ in range(81):
            stepped.step()
        assert np.array_equal(stepped.pose().data[0], stove().takes["worker"].motion.data[80])


def test_a_hosts_pose_passes_through_untouched(rig):
    with simulation() as host:
        for frame in range(20):
            pose = rig.standing((0.01 * frame, 0, 0), 0.1 * frame)
            host.step(pose)
            assert np.array_equal(host.pose().data, pose.data)


def test_a_hosts_contact_pushes_the_arm_its_way(rig):
    with simulation() as host:
        push = dacs.Contact("left_forearm", (0, 0, 250))
        events = [e for k in range(25) for e in host.step(contacts=[push] * (5 <= k < 10))]
        moved = rig.locate("left_forearm", rig.to_world(host.pose()))
    at_arm = [e.type for e in events if e.details.get("site") == "left_forearm"]
    assert at_arm[:2] == ["stimulus", "reflex"]
    assert (moved - rig.locate("left_forearm", rig.to_world(rig.stance)))[0, 2] > 0.03


def test_a_live_stimulus_reaches_only_its_avatar(rig):
    with simulation(a=person(), b=person()) as host:
        host.step()
        host.step(stimuli=[dacs.Heat("right_hand", 100, avatar="b")])
        for _ in range(30):
            host.step()
        assert np.array_equal(host.pose("a").data, rig.standing().data)
        assert not np.allclose(host.pose("b").data, rig.standing().data)
        with pytest.raises(dacs.InputError, match="no avatar 'c'"):
            host.step(stimuli=[dacs.Heat("right_hand", 100, avatar="c")])


def test_a_plan_can_wait_for_a_reflex_in_another_batch():
    avatars = {"a": person(), "b": person(reflexes=())}
    plan = {
        "help": dacs.PlanStep(
            partial(cosim.Hold, "left"), avatar="b", start="withdrawal:reflex + 0.2"
        )
    }
    touch = dacs.Heat("left_hand", 100, start=0.1, avatar="a")
    events = dacs.run(dacs.Scenario(avatars=avatars, duration=1, plan=plan, stimuli=[touch])).events
    times = {(event.source, event.type): event.time for event in events}
    assert times["help", "start"] == pytest.approx(times["withdrawal", "reflex"] + 0.2)


def test_a_checkpoint_can_be_restored_again_and_again():
    with dacs.Simulation(dacs.load_scenario("stove", {"placement": "inline"})) as run:
        for _ in range(56):
            run.step()
        checkpoint, endings = run.create_checkpoint(), []
        for _ in range(3):
            events = [event for _ in range(40) for event in run.step()]
            endings.append((events, run.pose().data.tobytes(), run.create_checkpoint()))
            run.restore_checkpoint(checkpoint)
        assert endings[0] == endings[1] == endings[2]
        with pytest.raises(dacs.InputError):
            run.restore_checkpoint(checkpoint[:-9])


@pytest.mark.slow
def test_the_example_is_interrupted_and_released(capsys):
    runpy.run_path(ROOT / "examples" / "own_cosimulator.py")
    told = [line.split()[-1] for line in capsys.readouterr().out.splitlines()]
    assert [told.count(kind) for kind in ("reflex", "interrupted", "recovered")] == [1, 1, 1]
    assert (told[2], told[-1]) == ("stimulus", "recovered")
