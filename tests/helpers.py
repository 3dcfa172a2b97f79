"""Shared by the tests."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import cosim
import dacs
from cosim.body import rotations as rot
from cosim.body.rig import SEGMENTS

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("DACS_TEST_DATA", ROOT.parent / "shared" / "data"))
DACS = [sys.executable, "-m", "dacs"]


def data(pattern):
    """Return the motion capture files that match, or skip the test."""
    if not (found := sorted(DATA.glob(pattern))):
        pytest.skip(f"no {pattern} under DACS_TEST_DATA")
    return found


def require(available, what):
    if not available:
        if os.environ.get("DACS_TEST_STRICT"):
            pytest.fail(f"needs {what}")
        pytest.skip(f"needs {what}")


def program(name):
    require(shutil.which(name), name)
    return shutil.which(name)


def can_make_namespaces():
    probe = ["unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "ip", "link"]
    return shutil.which("unshare") and subprocess.run(probe, capture_output=True).returncode == 0


def sealed(command):
    """Where the machine allows it, put a command into a network that has only loopback."""
    if not can_make_namespaces():
        return command
    return ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]


def shell(command, **options):
    return subprocess.run([*map(str, command)], capture_output=True, text=True, **options)


def stove(temperature=100, **overrides):
    changes = {key.replace("__", "."): value for key, value in overrides.items()}
    base = {"placement": "inline", "scene.burner.temperature": temperature}
    return dacs.run("stove", overrides=base | changes)


def scenario(folder, text, **files):
    """Write a scenario and the XML files beside it, and return its path."""
    for name, content in files.items():
        (folder / f"{name}.xml").write_text(content, encoding="utf-8")
    (folder / "test.yaml").write_text(f"version: 1\n{textwrap.dedent(text)}", encoding="utf-8")
    return folder / "test.yaml"


def times(events):
    """Return when each "source:type" first came."""
    return {f"{e.source}:{e.type}": round(e.time, 6) for e in reversed(events)}


def fastest_joint(motion, rate=100):
    """Return the greatest speed of any joint in (F, ..., 7) poses [rad/s]."""
    return rot.angle_between(motion[1:, ..., :4], motion[:-1, ..., :4]).max() * rate


def turn(take, role):
    """Return how far a joint is from its first rotation in each frame [deg]."""
    rotations = take.motion.rotations[:, take.character.rig.joint(role)]
    return np.degrees(rot.angle_between(rotations[0], rotations))


def speed(path, rate):
    return np.linalg.norm(np.diff(path, axis=0), axis=1) * rate


def capsule(take, name):
    """Return a segment's (F, 3) starts and ends, and its radius."""
    rig = take.character.rig
    segment, world = rig.segments[0, SEGMENTS.index(name)], rig.to_world(take.motion)
    start, end = (world.locate(segment["joint"], segment[key]) for key in ("start", "end"))
    return start, end, segment["radius"]


def clearance(result, take, segment, name):
    """Return the distance from a segment's skin to a fixed object in each frame [m]."""
    start, end, radius = capsule(take, segment)
    return cosim.Scene(result.scenario.scene).distance(name, start, end) - radius


def body_clearance(take, segment):
    """The same for the trunk and the head, by sampling points on both axes."""
    shares, gaps = np.linspace(0, 1, 15)[:, None, None], []
    start, end, radius = capsule(take, segment)
    points = start + shares * (end - start)
    for name in ("pelvis", "abdomen", "ribs", "chest", "head"):
        first, last, size = capsule(take, name)
        others = first + shares * (last - first)
        distances = np.linalg.norm(points[:, None] - others[None], axis=-1)
        gaps.append(distances.min(axis=(0, 1)) - radius - size)
    return np.min(gaps, axis=0)


def swinging_clip(path, seconds=4.0, fps=30):
    rig = cosim.hanim()
    times = np.arange(round(seconds * fps) + 1) / fps
    frames = rig.stance[np.zeros(len(times), dtype=int)]
    frames.translations[:, 0, 2] += 1.1 * times
    for side, sign in (("left", 1), ("right", -1)):
        joint = rig.joint(f"{side}_shoulder")
        swing = rot.about(rot.LEFT, sign * 0.35 * np.sin(2 * np.pi * times))
        frames.rotations[:, joint] = rot.multiply(swing, frames.rotations[:, joint])
    character = cosim.Character.of(rig).scaled(175.0)
    frames.translations[:] *= 100
    character.animated(frames, fps).write(path)


def play(simulator, frames):
    """Step a co-simulator, and return its (F, A, J, 7) motion and its events."""
    motion, events = [], []
    for _ in range(frames):
        events += simulator.step()
        motion.append(simulator.pose.data)
    return np.array(motion), events


def story(events):
    return [(event.source, event.type, round(event.time, 6)) for event in events]


class Scripted(cosim.MMU):
    """An MMU whose step is a function."""

    def __init__(self, step=lambda state: cosim.Result()):
        self._step = step

    def do_step(self, state):
        return self._step(state)
