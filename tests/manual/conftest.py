"""A folder like a user's: the clone's examples, and the files of their own that the pages name."""

import shutil

import pytest
from helpers import ROOT

import cosim
import dacs


@pytest.fixture(scope="session")
def own_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    step = dacs.PlanStep(lambda: cosim.Walk((0, 0, 20), speed=1.2))
    body = cosim.Character.of(cosim.hanim())
    scenario = dacs.Scenario(avatars={"a": dacs.Avatar(body)}, duration=3, plan={"go": step})
    frames = dacs.run(scenario).takes["a"].motion[100:]
    for name in ("walk", "guide", "wave"):
        body.animated(frames[::4], 25).write(folder / f"{name}.bvh")
    body.animated(frames[[*range(len(frames))] * 3], 100).write(folder / "take.bvh")
    # An animation is named after the file that it came from.
    named = tmp_path_factory.mktemp("named") / "Walk.bvh"
    body.animated(frames[:112:4], 25).write(named)
    for name in ("soldier", "hero"):
        dacs.convert(named, folder / f"{name}.glb")
    (folder / "mocap").mkdir()
    for name, stature in (("01_walk", 1.6), ("02_walk", 1.85)):
        own = frames.copy()
        own.translations[:] *= stature / body.rig.stature[0]
        body.scaled(stature).animated(own, 100).write(folder / "mocap" / f"{name}.bvh")
    return folder


@pytest.fixture
def desk(own_files, tmp_path, monkeypatch):
    """The working folder. What lies beside the shipped scenarios is here, and in `scenarios`."""
    for name in ("docs", "examples", "scenarios"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("node"))
    for folder in (own_files, ROOT / "scenarios"):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
