"""A crowd gives the same bytes on any number of threads."""

import threading

import pytest

import dacs
from cosim import threads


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


def test_an_error_in_another_thread_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(threads, "THREADS", 2)
    with pytest.raises(ZeroDivisionError):
        threads.by_rows(lambda rows: 1 / (rows.stop - 1000), 1000)
