"""Blender puts the joints of our files where we do."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import data, program, sealed, shell

import cosim
import dacs

FRAMES = [0, 12, 20, 40]
pytestmark = pytest.mark.filterwarnings("ignore::cosim.errors.InputWarning")


@pytest.mark.parametrize(
    ("source", "ending"), [(None, "bvh"), (None, "glb"), ("gltf/quaternius-human-male.glb", "glb")]
)
def test_joints_are_within_a_millimetre(clip, tmp_path, source, ending):
    given, out = cosim.Character.read(*data(source) if source else [clip]), tmp_path / f"a.{ending}"
    take = dacs.react(given, [dacs.Hit("left_shoulder", 300, start=0.2)], out).takes["clip"]
    script, found = Path(__file__).with_name("blender_joints.py"), tmp_path / "joints.json"
    command = [program("blender"), "-b", "--python-exit-code", 1, "-P", script, "--"]
    outcome = shell(sealed([*command, out, found, 30, *FRAMES]), timeout=300)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr

    rig, unit = given.rig, given.metres_per_unit if ending == "bvh" else 1.0
    joints = list(rig.roles.values())
    frames = json.loads(found.read_text())
    theirs = np.array([[frame[rig.skeleton.names[k]] for k in joints] for frame in frames])
    ours = rig.to_world(take.motion[:: round(take.rate / 30)][FRAMES]).positions[:, joints]
    # Blender has Z up.
    assert np.abs(theirs[..., [0, 2, 1]] * (unit, unit, -unit) - ours).max() < 0.001
