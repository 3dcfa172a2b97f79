"""Runs on the head of soak.py's cluster, and kills, stops and cuts off its own runs' actors."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import psutil

import dacs
from dacs.cluster.ray_session import ray_session
from dacs.shards import driver
from dacs.simulation.play import play

ADDRESS, COUNT, DRAW = sys.argv[1], int(sys.argv[2]), random.Random(int(sys.argv[3]))
EACH, TIMEOUT = 10, 5  # faults in a run; the link timeout [s]
Path("fall.yaml").write_text(f"""version: 2
duration: 9 s
link_timeout: {TIMEOUT}
avatars:
  w: {{}}
stimuli:
  burn: {{heat: 120, site: left_hand, start: 0.2}}
  blow: {{hit: 200 N s, duration: 0.15 s, site: chest, start: 1.2 s}}
""")
Path("study.yaml").write_text(f"""version: 1
scenario: fall.yaml
trials: 384
link_timeout: {TIMEOUT}
set: {{duration: 2 s}}
vary: {{stimuli.blow.start: {{uniform: [0.5, 1.5]}}}}
""")


def actors():
    """This process shares its process namespace with nothing but the cluster."""
    found = []
    for own in psutil.process_iter(["cmdline", "status"]):
        title = " ".join(own.info["cmdline"] or ())
        if title.startswith("ray::") and not title.startswith(
            ("ray::IDLE", "ray::Dash", "ray::Runtime")
        ):
            found += [own] * (own.info["status"] != psutil.STATUS_ZOMBIE)
    return found


def harm(done):
    """Inject one fault, now or within a few milliseconds."""
    done.append(kind := DRAW.choice(["kill", "kill", "stop", "cut"]))
    if kind == "cut":
        subprocess.run(["ip", "link", "set", "cable", "down"], check=True)
        mend = (["ip", "link", "set", "cable", "up"],)
        threading.Timer(DRAW.uniform(0.2, 2.0), subprocess.run, mend).start()
        return

    def send(pid, number):
        with suppress(ProcessLookupError):
            os.kill(pid, number)

    victim = DRAW.choice(actors()).pid, signal.SIGKILL if kind == "kill" else signal.SIGSTOP
    threading.Timer(DRAW.choice([0, 0.001, 0.005]), send, victim).start()


def files(folder, *names):
    return [Path(folder, name).read_bytes() for name in names]


def difference(clean, found):
    lines = (b"".join(own).splitlines() for own in (clean, found))
    return next((f"{a[:400]} {b[:400]}" for a, b in zip(*lines, strict=False) if a != b), None)


def placed(scenario, placement, done):
    frames = DRAW.sample(range(20, scenario.frames - 20, 20), EACH)
    faulty = replace(scenario, placement=placement, address=ADDRESS)
    dacs.write_run(
        play(faulty, lambda frame: harm(done) if frame in frames else None), "b", overwrite=True
    )
    dacs.run(scenario, "a", overwrite=True)
    return [files(own, "events.jsonl", "trace.npz", "w.bvh") for own in "ab"]


def limbs(done):
    return placed(dacs.load_scenario("fall.yaml"), "limb", done)


def nodes(done):
    # Every node is a process, so only a few fit on a small machine.
    few = {"avatars.w.limbs": ["trunk"], "avatars.w.senses": ["sway"], "stimuli.burn": None}
    return placed(
        dacs.load_scenario("fall.yaml", few | {"avatars.w.reflexes": ["balance"]}), "node", done
    )


def shards(done):
    crowd = {
        "avatars.w.count": 4,
        "avatars.w.spacing": 12,
        "meet": False,
        "avatars.w.layout": "grid",
    }
    scenario, keep = dacs.load_scenario("fall.yaml", crowd), driver._Driver.keep
    dacs.run(scenario, "c", overwrite=True)
    frames = DRAW.sample(range(50, scenario.frames - 50, 50), EACH)

    def keep_and_harm(self, made):
        if self.frames in frames:
            harm(done)
        keep(self, made)

    driver._Driver.keep = keep_and_harm
    try:
        dacs.run(replace(scenario, shards=2, address=ADDRESS), "d", overwrite=True)
    finally:
        driver._Driver.keep = keep
    return [files(own, "events.jsonl", "trace.npz", "w.motion.npz") for own in "cd"]


def study(done):
    def progress(finished, total):
        # A trial whose own worker dies twice counts as failed, so the faults keep their distance.
        if 32 * (len(done) + 1) <= finished < total and len(done) < EACH:
            harm(done)

    if not Path("e").exists():
        dacs.sweep("study.yaml", "e", workers=0)
    dacs.sweep("study.yaml", "f", workers=2, address=ADDRESS, overwrite=True, progress=progress)
    return [files(own, "trials.csv", "report.html") for own in "ef"]


RUNS, KINDS = [], cycle((limbs, nodes, shards, study))
with ray_session(ADDRESS):
    while sum(len(own["faults"]) for own in RUNS) < COUNT:
        kind, faults, began = next(KINDS), [], time.monotonic()
        try:
            clean, found = kind(faults)
            outcome = {"same": clean == found, "first_difference": difference(clean, found)}
        except dacs.RunError as error:
            outcome = {"same": False, "error": str(error)}
        RUNS.append(
            {"kind": kind.__name__, "faults": faults, "seconds": round(time.monotonic() - began)}
            | outcome
        )
        time.sleep(2.5)  # for the last cut to be mended
time.sleep(15)
LEFT = [f"{own.info['cmdline'][0]} {own.info['status']}" for own in actors()]
Path("outcomes.json").write_text(json.dumps({"runs": RUNS, "left": LEFT}))
