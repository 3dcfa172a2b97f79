"""What the tests and `make.py` both do, with nothing but the release's public names."""

import gzip
import json
from functools import partial
from pathlib import Path

import numpy as np
from release.programs import own_mmus, own_nodes

import cosim
import dacs

INPUTS, MADE = (Path(__file__).with_name(name) for name in ("inputs", "made"))
SAVED_AT, UNTIL = 1.0, 3.0  # [s]
# How a limb gets there may change, and with it these.
_INCIDENTAL = {"bounce", "spread", "escalated", "contact", "step", "unreachable", "overridden"}


def _scenario(name):
    return dacs.Simulation(dacs.load_scenario(INPUTS / f"{name}.yaml"))


SIMULATORS = {
    "own_mmus": own_mmus.build,
    "own_nodes": own_nodes.build,
    **{name: partial(_scenario, name) for name in ("busy", "talk", "cell")},
}


def _joints(rig, pose):
    roles = [rig.joint(role) for role in sorted(rig.roles)]
    return rig.to_world(pose).positions[:, roles].reshape(-1, 3)


def play(simulator, until):
    """Step up to a time, and return the (F, N, 3) joints with a role [m], and the events."""
    if isinstance(simulator, cosim.CoSimulator):
        bodies = [(simulator.context.rig, lambda: simulator.pose)]
    else:
        avatars = simulator.scenario.avatars.items()
        bodies = [(own.rig, partial(simulator.pose, id)) for id, own in avatars]
    frames, events = [], []
    while simulator.time < until - 1e-9:
        events += simulator.step()
        frames.append(np.concatenate([_joints(rig, pose()) for rig, pose in bodies]))
    return np.array(frames), events


def firsts(events):
    """Return when each "avatar source:type" first came [s]."""
    kept = (event for event in reversed(events) if event.type not in _INCIDENTAL)
    return dict(sorted({f"{e.avatar} {e.source}:{e.type}": round(e.time, 3) for e in kept}.items()))


def read(name):
    """Return a file that the release made: JSON as data, and a gzipped one as bytes."""
    data = (MADE / name).read_bytes()
    return gzip.decompress(data) if name.endswith(".gz") else json.loads(data)
