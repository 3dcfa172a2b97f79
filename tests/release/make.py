"""Makes the folder `made`, and the clip in `inputs`. Run it with the release, version 0.1.0:

    git worktree add ../release fb3691a
    PYTHONPATH=../release:tests python -P tests/release/make.py

Newer code must never make these files again: they stand for what its users have on their disks.
"""

import gzip
import json
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import msgpack
import numpy as np
from release import api
from release.playing import INPUTS, MADE, SAVED_AT, SIMULATORS, UNTIL, firsts, play

import cosim
import dacs
from cosim.body.roles import ROLES
from cosim.remote import Remote, messages

RELEASE = Path(dacs.__file__).parents[1]


def write(name, value):
    if name.endswith(".gz"):
        (MADE / name).write_bytes(gzip.compress(value, mtime=0))
    else:
        lines = (f"{json.dumps(key)}: {json.dumps(own)}" for key, own in value.items())
        (MADE / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def names():
    schema = json.loads((RELEASE / "docs" / "scenario.schema.json").read_text())
    write("names.json", api.public_names())
    write("commands.json", api.flags() | {"schema": sorted(api.schema_words(schema))})


def puppet():
    """Write a clip of a skeleton whose joints are only numbered, and the rig file for it."""
    rig = cosim.hanim(1.7)
    frames = rig.stance[np.zeros(5, int)]
    half = 0.05 * np.sin(np.linspace(0, 2 * np.pi, 5))
    frames.rotations[:, rig.joint("chest"), ::2] = np.transpose([np.cos(half), np.sin(half)])
    cosim.Character.of(rig).animated(frames, 4).write(path := INPUTS / "puppet.bvh")
    numbered = {name: f"bone{k}" for k, name in enumerate(rig.skeleton.names)}
    path.write_text(re.sub(r"\w+", lambda word: numbered.get(word[0], word[0]), path.read_text()))
    lines = ["version = 1", 'unit = "m"', 'up = "y"', 'facing = "+z"', "neutral = 0", "[roles]"]
    lines += [f'{role} = "bone{joint}"' for role, joint in rig.roles.items() if role in ROLES]
    lines += ["[hinges]", "left_knee = [1, 0, 0]"]
    (INPUTS / "puppet.rig.toml").write_text("\n".join(lines) + "\n")
    write("puppet.json", dacs.inspect(path))


def checkpoints():
    for name, build in SIMULATORS.items():
        with build() as simulator:
            before, early = play(simulator, SAVED_AT)
            write(f"{name}.checkpoint.gz", simulator.create_checkpoint())
            after, late = play(simulator, UNTIL)
        write(f"{name}.json", {"all": firsts(early + late), "late": firsts(late)})
        kept = {"before": before[-2:], "end": after[-1]}
        np.savez_compressed(MADE / f"{name}.npz", **{k: v.astype("f4") for k, v in kept.items()})


def run_folder():
    dacs.run(INPUTS / "touch.yaml", MADE / "run")
    (MADE / "run" / "index.html").unlink()  # it is large, and nothing reads it


def studies(scratch):
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    for name in ("study", "dataset"):
        with suppress(KeyboardInterrupt):
            dacs.sweep(INPUTS / f"{name}.yaml", MADE / name, workers=0, progress=stop)
        whole = dacs.sweep(INPUTS / f"{name}.yaml", scratch / name, workers=0).folder
        for file in {"trials.csv", "summary.json", "manifest.json"} & {
            own.name for own in whole.iterdir()
        }:
            shutil.copy(whole / file, MADE / f"{name}.{file}")


def weights(scratch):
    """Train on walks that dacs made itself."""
    for name, stature, speed in (("a_1", 1.6, 1.2), ("a_2", 1.6, 3.0), ("b_1", 1.85, 1.4)):
        rig, frames = cosim.hanim(stature), []
        walk = cosim.Instruction("walk", cosim.Walk((0, 0, 30), speed=speed))
        with cosim.CoSimulator(rig, instructions=[walk]) as simulator:
            while simulator.time < 4.5:
                simulator.step()
                frames.append(simulator.pose.data[0])
        clip = cosim.Character.of(rig).animated(cosim.Pose(np.array(frames[100:])), 100)
        clip.write(scratch / f"{name}.bvh")
    dacs.train_swivel(scratch).prior.write(MADE / "swivel.json")
    model = dacs.train_locomotion(scratch, hold_out=["b_*"], steps=300, experts=2, width=16)
    model.write(scratch / "gait.npz")
    write("gait.npz.gz", (scratch / "gait.npz").read_bytes())
    write("gait.json", {"answer": model.answer(model.arrays["inputs"][:1]).round(5).tolist()})


def conversation(server, family, stimulus):
    """Keep each request that the release's client sends to a served reflex, and its reply."""
    kept, ask, hear = [], messages.write_message, messages.read_message

    def asking(*given, **content):
        request = ask(*given, **content)
        kept.extend([request] * ("method" in content))
        return request

    def hearing(data):
        kept.extend([bytes(data)] * ("method" not in msgpack.unpackb(data, strict_map_key=False)))
        return hear(data)

    with patch.multiple(messages, write_message=asking, read_message=hearing):
        reflex = Remote(server.address, "reflex", {"family": family, "stimuli": [stimulus]})
        hold = cosim.Hold("left", (0.2, 1.0, 0.3))
        plan = [cosim.Instruction("hold", hold), cosim.Instruction("reflex", reflex)]
        with cosim.CoSimulator(cosim.hanim(), rate=30, instructions=plan) as simulator:
            play(simulator, 0.3)
            simulator.restore_checkpoint(simulator.create_checkpoint())
            play(simulator, 0.5)
    write(f"{family}.messages.gz", msgpack.packb([kept[::2], kept[1::2]]))


if __name__ == "__main__":
    shutil.rmtree(MADE, ignore_errors=True)
    MADE.mkdir()
    names()
    puppet()
    checkpoints()
    run_folder()
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        studies(Path(first))
        weights(Path(second))
    with dacs.serve() as server:
        conversation(server, "withdrawal", {"heat": 110, "site": "left_hand", "start": 0.1})
        conversation(server, "balance", {"hit": 250, "site": "chest", "start": 0.1})
