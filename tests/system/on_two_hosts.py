"""Runs on the head of test_cluster.py's cluster, in a user's folder, and notes what came out."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

import dacs
from dacs.cluster.ray_session import ray_session
from dacs.simulation.play import play

ADDRESS, OUTCOMES = sys.argv[1], {}
Path("own-1.dist-info").mkdir()
Path("own-1.dist-info/METADATA").write_text("Name: own\nVersion: 1\n")
Path("own-1.dist-info/entry_points.txt").write_text("[dacs.sensors]\ntender = own_sense:Tender\n")
Path("nod.xml").write_text('<bml id="b"><head id="h" lexeme="NOD"/></bml>')
Path("own.yaml").write_text("""version: 1
duration: 1.2 s
link_timeout: 4 s
avatars:
  w: {body: walk.bvh, senses: [tender, force, sight, sound, sway, effort, shock]}
plan:
  go: {do: clip, file: walk.bvh}
  nod: {do: bml, file: nod.xml}
stimuli:
  warm: {heat: 38, site: right_hand, start: 0.1}
  zap: {shock: 5 mA, site: left_hand, start: 0.3}
  bang: {sound: 105, start: 0.5}
""")
Path("study.yaml").write_text("""version: 1
scenario: own.yaml
trials: 64
vary: {stimuli.warm.heat: {uniform: [25, 39]}}
""")


def same(a, b):
    assert "right_hand" in [own.site for own in a.reactions]
    motions = all(np.array_equal(a.takes[n].motion.data, b.takes[n].motion.data) for n in a.takes)
    return motions and [(e.time, e.avatar, e.type, e.details) for e in a.events] == [
        (e.time, e.avatar, e.type, e.details) for e in b.events
    ]


def hosts(actors):
    return sorted({actor.host for actor in actors})


def cable(state):
    subprocess.run(["ip", "link", "set", "cable", state], check=True)


def cut(seconds):
    cable("down")
    (timer := threading.Timer(seconds, cable, ["up"])).start()
    return timer


def lose_the_worker():
    listed = subprocess.run(["ip", "netns", "pids", "worker"], capture_output=True, check=True)
    for pid in listed.stdout.split():
        with suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGKILL)


def limbs_with(fault):
    """A host's pose is asked for in each frame, which is the moment to do harm."""

    def host(frame):
        if frame == 25:
            fault()

    return play(replace(ALONE, placement="limb", address=ADDRESS), host)


def moved(result):
    return {
        "same": same(INLINE, result),
        "from": hosts(result.recoveries),
        "hosts": hosts(result.actors),
    }


dacs.load_plugin("cramp.py")
CRAMP = dacs.load_scenario("cramp.yaml", {"duration": 1})
ALONE = dacs.load_scenario("own.yaml")
INLINE = dacs.run(ALONE)
crowd = dacs.load_scenario("own.yaml", {"avatars.w.count": 6, "avatars.w.layout": "grid"})
with ray_session(ADDRESS):
    result = dacs.run(replace(crowd, shards=2, address=ADDRESS))
    OUTCOMES["shards"] = {"same": same(dacs.run(crowd), result), "hosts": hosts(result.actors)}

    here = dacs.sweep("study.yaml", "a", workers=0)
    there = dacs.sweep("study.yaml", "b", workers=2, address=ADDRESS)
    assert {row["reacted"] for row in here.rows} == {1}
    used = {own["host"] for own in json.loads(Path("b/summary.json").read_text())["actors"]}
    OUTCOMES["sweep"] = {"same": here.rows == there.rows, "hosts": sorted(used)}

    wrong = os.environ | {"RAY_AUTH_TOKEN": "0" * 64}
    words = ["dacs", "run", "stove", "--address", ADDRESS]
    ended = subprocess.run(words, env=wrong, capture_output=True, text=True, timeout=300)
    OUTCOMES["wrong token"] = ended.returncode, ended.stderr

    # A job gets a copy of this folder, and none of this process's plug-ins.
    Path("job").mkdir()
    Path("job/study.yaml").write_text("version: 1\nscenario: stove\ntrials: 8\n")
    submit = ["ray", "job", "submit", "--address", "http://127.0.0.1:8265", "--working-dir", "job"]
    words = ["dacs", "sweep", "study.yaml", "--address", "auto", "--out", Path("c").absolute()]
    ended = subprocess.run([*submit, "--", *words], timeout=300)
    dacs.sweep("job/study.yaml", "d", workers=0)
    tables = {Path(own, "trials.csv").read_text() for own in "cd"}
    OUTCOMES["job"] = {"status": ended.returncode, "same": len(tables) == 1}

    result = dacs.run(replace(CRAMP, placement="node", address=ADDRESS))
    OUTCOMES["plug-in"] = {"same": same(dacs.run(CRAMP), result), "hosts": hosts(result.actors)}

    result = limbs_with(lambda: cut(1.0))
    OUTCOMES["limb"] = {"same": same(INLINE, result), "hosts": hosts(result.actors)}
    OUTCOMES["short cut"] = hosts(result.recoveries)

    timers = []
    OUTCOMES["long cut"] = moved(limbs_with(lambda: timers.append(cut(12.0))))
    timers[0].join()
    OUTCOMES["lost host"] = moved(limbs_with(lose_the_worker))
Path("outcomes.json").write_text(json.dumps(OUTCOMES))
