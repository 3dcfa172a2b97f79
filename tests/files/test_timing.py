"""An animator directs a reaction's timing and extent, and gets a set of hits."""

import re

import numpy as np
import pytest
from files.built import Built, Played
from helpers import data

import cosim
import dacs
from cosim.body import rotations as rot

HIT = ["--hit", "chest:medium@0.5s"]


@pytest.fixture(scope="module")
def idle(tmp_path_factory, clip):
    """The swinging clip at 24 frames a second."""
    dacs.convert(clip, path := tmp_path_factory.mktemp("idle") / "idle.bvh", fps=24)
    return path


def departures(source, out, animation=None):
    """Return (F, J) how far each joint is from where the source has it [m]."""
    old, new = (
        cosim.Character.read(source, animation=animation),
        cosim.Character.read(out, animation=animation and f"{animation}_reaction"),
    )
    given = old.frames[np.minimum(np.arange(len(new.frames)), len(old.frames) - 1)]
    return np.linalg.norm(
        old.rig.to_world(given).positions - new.rig.to_world(new.frames).positions, axis=2
    )


@pytest.mark.slow
@pytest.mark.parametrize("body", ["built", "artist's"])
def test_a_snapped_hit_peaks_in_two_frames_and_is_over_when_asked(command, idle, body):
    name = None if body == "built" else "Idle_Loop"
    source = idle if body == "built" else data("gltf/quaternius-ual/*.gltf")[0]
    if name:
        dacs.convert(source, source := "idle24.glb", fps=24, animation=name)
    out, chosen = f"o{'.glb' if name else '.bvh'}", ["--animation", name] * bool(name)
    options = ["--snap", 1, "--recovery", "0.35s", "--only", "upper_body", *chosen]
    assert command("react", source, "-o", out, *HIT, *options).status == 0
    character = cosim.Character.read(source, animation=name)
    ways, fps = departures(source, out, name), character.bvh.fps
    sizes, first = np.linalg.norm(ways, axis=1), round(0.5 * fps)
    assert fps == 24
    assert ways.max() > 0.05
    assert sizes[: first + 1].max() < 1e-4
    assert sizes[first + 2] > 0.9 * sizes.max()
    assert sizes[first + round(0.2 * fps)] > 0.1 * sizes.max()
    assert sizes[first + int(np.ceil(0.35 * fps)) :].max() < 1e-4
    assert ways[:, cosim.mask(character.rig, "lower_body") > 0].max() < 1e-4


@pytest.mark.slow
def test_more_snap_brings_the_same_peak_sooner(idle, tmp_path):
    peaks = []
    for snap in (0, 0.5, 1):
        dacs.react(
            idle,
            [dacs.Heat("left_hand", 120, start=0.5)],
            tmp_path / "o.bvh",
            snap=snap,
            extend=True,
            only=["body"],
        )
        sizes = np.linalg.norm(departures(idle, tmp_path / "o.bvh"), axis=1)
        peaks.append((int((sizes > 0.9 * sizes.max()).argmax()), sizes.max()))
    frames, sizes = np.transpose(peaks)
    assert frames[0] > frames[1] > frames[2]
    assert frames[2] <= 12 + 2
    assert np.ptp(sizes) < 0.15 * sizes.max()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_a_reaction_lasts_as_long_as_asked_and_returns_smoothly(idle, seed):
    draw = np.random.default_rng(seed)
    recovery, site = (
        draw.uniform(0.4, 5),
        draw.choice(["chest", "head", "left_hand", "right_thigh"]),
    )
    hit = dacs.Hit(str(site), draw.uniform(80, 300), start=0.5)
    options = {"snap": draw.random(), "dynamics": ("kinematic", "physical")[seed % 2]}
    result = dacs.react(idle, [hit], recovery=recovery, extend=True, **options)
    take = result.takes["clip"]
    base = cosim.Character.read(idle).clip().sample(take.times)
    turns = rot.multiply(rot.inverse(base.rotations), take.motion.rotations)
    moved = take.times[rot.angle_between(turns, rot.IDENTITY).max(axis=1) > 1e-6]
    assert moved[-1] == pytest.approx(0.5 + recovery, abs=0.05)
    assert max(own.time for own in result.events) <= 0.5 + recovery + 1e-6
    speeds = rot.angle_between(turns[1:], turns[:-1]).max(axis=1) * take.rate
    assert speeds[take.times[1:] > 0.5 + 0.4 * recovery].max() < 30


@pytest.mark.slow
@pytest.mark.parametrize("more", [[], ["--additive"]])
def test_one_command_writes_a_trimmed_and_named_hit_set(command, tmp_path, more):
    Built().armature().sway().save(tmp_path / "a.gltf")
    hits = ["--hit", "chest,left_shoulder:light,medium@1s:front,back", "--hit-set"]
    assert command("react", "a.gltf", "-o", "o.glb", *hits, "--recovery", "15f", *more).status == 0
    played = Played(tmp_path / "o.glb")
    assert [own["name"] for own in played.document["animations"][1:]] == [
        f"Hit_{site}_{strength}_{side}"
        for site in ("Chest", "LeftShoulder")
        for strength in ("Light", "Medium")
        for side in ("Front", "Back")
    ]
    assert {len(played.numbers(own["input"])) for own in played.samplers.values()} == {16}
    assert played.document["animations"][-1]["extras"]["markers"][0]["time"] < 0.1
    given = Played(tmp_path / "a.gltf")
    for time, its in ((0.0, 1.0), (0.5, 1.5)):
        wanted = given.place("Head", 0.0 if more else its)
        assert played.place("Head", time) == pytest.approx(wanted, abs=1e-3)
    assert np.linalg.norm(played.place("Head", 0.2) - wanted) > 0.02


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([*HIT, "--snap", 2], "--snap must be from 0 to 1"),
        ([*HIT, "--recovery", "0.35"], "--recovery 0.35.*unit"),
        ([*HIT, "--only", "uper_body"], "Did you mean 'upper_body'"),
        (["--hit", "chest:300Ns@0.5s", "--snap", 1], "cannot direct a fall"),
    ],
)
def test_a_direction_that_cannot_be_followed_is_refused(command, idle, options, cause):
    outcome = command("react", idle, "-o", "o.bvh", *options)
    assert outcome.status == 2
    assert re.search(cause, outcome.err)
