"""A crowd gives the same bytes on any number of threads."""

import threading

import pytest

import cosim
import dacs
from cosim import threads
from cosim.core import physical_body


@pytest.mark.slow
def test_a_crowd_is_the_same_on_one_thread_and_on_several(monkeypatch):
    early = {
        f"stimuli.{name}.{key}": 0.3
        for name in ("bang", "burn", "shove")
        for key in ("start", "sweep")
    }
    scenario = dacs.load_scenario("crowd", early | {"avatars.person.count": 23, "duration": 1.5})
    monkeypatch.setattr(threads, "FEWEST_ROWS", 2)
    found = set()
    for count in (5, 2, 1):
        monkeypatch.setattr(threads, "THREADS", count)
        result = dacs.run(scenario)
        found.add(b"".join(take.motion.data.tobytes() for take in result.takes.values()))
    assert len({own.family for own in result.reactions}) >= 3
    assert any(own.name.startswith("rows") for own in threading.enumerate())
    assert len(found) == 1


@pytest.mark.slow
def test_physical_bodies_are_the_same_on_one_thread_and_on_several(monkeypatch):
    body = cosim.Character.of(cosim.hanim())
    avatars = {"a": dacs.Avatar(body, count=7, dynamics="physical")}
    blows = [dacs.Hit("chest", 500.0 * (k + 1), start=0.02 * k, avatar=f"a.{k}") for k in range(7)]
    monkeypatch.setattr(physical_body, "FEWEST_BODIES", 2)
    found = set()
    for count in (3, 2, 1):
        monkeypatch.setattr(threads, "THREADS", count)
        result = dacs.run(dacs.Scenario(avatars=avatars, stimuli=blows, duration=1.5))
        found.add(b"".join(take.motion.data.tobytes() for take in result.takes.values()))
    assert any(own.type == "balance_lost" for own in result.events)
    assert len(found) == 1


def test_an_error_in_another_thread_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(threads, "THREADS", 2)
    with pytest.raises(ZeroDivisionError):
        threads.by_rows(lambda rows: 1 / (rows.stop - 1000), 1000)
