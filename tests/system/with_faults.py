"""Kills actors of its own runs, for test_recovery.py, and notes what came out."""

import json
import os
import random
import signal
import threading
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil

import dacs
from dacs.cluster.ray_session import ray_session
from dacs.shards import driver

OUTCOMES = {}


def stepped(scenario, harm=lambda simulation: None):
    with dacs.Simulation(scenario) as simulation:
        frames = []
        for _ in range(scenario.frames):
            harm(simulation)
            frames.append((simulation.step(), simulation.pose().data.tolist()))
        return frames, simulation.recoveries


def nodes():
    """Frames 301 and later go back to a checkpoint. Every other kill comes within a frame."""
    draw = random.Random(7)
    frames = sorted(draw.sample(range(45, 120, 3), 14) + draw.sample(range(295, 390, 3), 6))

    def kill(simulation):
        if simulation.frame in frames:
            count = frames.index(simulation.frame)
            victim = simulation.actors[count % len(simulation.actors)].pid, signal.SIGKILL
            threading.Timer(0.0005 * (count % 2), os.kill, victim).start()

    found, recoveries = stepped(dacs.load_scenario("stove"), kill)
    return {"same": found == CLEAN, "recovered": [own.actor for own in recoveries]}


def stopped():
    def stop(simulation):
        if simulation.frame == 60:
            os.kill(simulation.actors[0].pid, signal.SIGSTOP)

    scenario = dacs.load_scenario("stove", {"placement": "limb", "link_timeout": 2})
    found, recoveries = stepped(scenario, stop)
    return {"same": found == CLEAN, "causes": [own.cause for own in recoveries]}


def shards():
    scenario = dacs.load_scenario("crowd", {"avatars.person.count": 5, "duration": 4})
    keep, driver._FIRST_CHECKPOINT, driver._RARITY = driver._Driver.keep, 0.0, 0

    def keep_and_kill(self, made):
        if name := {50: "shard1", 250: "shard0"}.get(self.frames):
            os.kill(self.supervisor.actors[name].pid, signal.SIGKILL)
        keep(self, made)

    driver._Driver.keep = keep_and_kill
    clean, found = dacs.run(scenario, "one"), dacs.run(replace(scenario, shards=2), "two")
    files = ("events.jsonl", "trace.npz", "person.motion.npz")
    same = all(Path("one", n).read_bytes() == Path("two", n).read_bytes() for n in files)
    same &= all(
        np.array_equal(clean.takes[n].motion.data, t.motion.data) for n, t in found.takes.items()
    )
    return {"same": same, "recovered": [own.actor for own in found.recoveries]}


@dataclass(frozen=True)
class Doomed(dacs.HeatSensor):
    def step(self, state, view, inputs, out):
        if view.time > 0.295:
            os.kill(os.getpid(), signal.SIGKILL)


def doomed():
    scenario = dacs.load_scenario("stove", {"placement": "limb"})
    nerves = dacs.standard_body(["left_arm"], [Doomed])
    avatars = {"worker": replace(scenario.avatars["worker"], nerves=nerves)}
    try:
        dacs.run(replace(scenario, avatars=avatars), "doomed")
    except dacs.RunError as error:
        return json.loads(Path("doomed/summary.json").read_text()) | {"message": str(error)}


def study():
    def kill(done, total):
        if done == 32:
            mine = psutil.Process().children(recursive=True)
            next(
                p for p in mine if p.is_running() and "ray::Worker" in " ".join(p.cmdline())
            ).kill()

    small = dacs.Study("stove-study", {"trials": 160})
    two, one = dacs.sweep(small, "s2", workers=2, progress=kill), dacs.sweep(small, "s1", workers=1)
    here = dacs.sweep(small, "s0", workers=0)
    return {
        "same": [own.rows == here.rows for own in (one, two)],
        "recoveries": len(two.recoveries),
    }


CLEAN = stepped(dacs.load_scenario("stove", {"placement": "inline"}))[0]
with ray_session(None):
    for case in (nodes, stopped, shards, doomed, study):
        OUTCOMES[case.__name__] = case()
Path("outcomes.json").write_text(json.dumps(OUTCOMES))
