"""Crowds: who they are, the broad phase, long runs and their division into shards."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from helpers import scenario, times

import cosim
import dacs
from cosim.body.rig import SITES
from cosim.scene import broad_phase
from dacs.output import folder
from dacs.shards.division import divide, merged_scene
from dacs.simulation import recording
from dacs.simulation.play import play_together


def crowd(count, **changes):
    own = {f"avatars.person.{key}": value for key, value in changes.items()}
    return dacs.load_scenario(
        "crowd", {"avatars.person.count": count, "duration": 3, "stimuli.shove": None} | own
    )


@pytest.mark.parametrize("count", [1, 2, 30])
def test_all_walk_by_one_second_and_most_react_by_three(count):
    result = dacs.run(crowd(count))
    for take in result.takes.values():
        assert np.linalg.norm(np.diff(take.motion.translations[99:101, 0], axis=0)) * 100 > 0.3
    assert len({own.avatar for own in result.reactions}) >= count / 2
    assert not result.errors


def test_people_follow_their_distributions_whatever_the_count():
    many, few = (crowd(count).avatars["person"].each for count in (4000, 7))
    assert (many["stature"].mean(), many["stature"].std()) == pytest.approx(
        (1.69, 0.089), abs=0.004
    )
    assert 1.45 <= many["stature"].min() < 1.5
    assert (many["start"].mean(), many["temperament"].std()) == pytest.approx((0.2, 0.2), abs=0.01)
    assert np.array_equal(many["stature"][:7], few["stature"])


@pytest.mark.parametrize(("layout", "width"), [("grid", 4), ("line", 16), ("circle", 5.76)])
def test_a_layout_keeps_its_spacing_around_its_place(layout, width):
    places = crowd(9, layout=layout, at=[5, 0, 1]).avatars["person"].each["at"]
    gaps = np.linalg.norm(places[:, None] - places, axis=2) + 99 * np.eye(9)
    np.testing.assert_allclose(gaps.min(axis=1), 2)
    np.testing.assert_allclose(places.mean(axis=0), [5, 0, 1], atol=1e-9)
    assert np.ptp(places[:, 0]) == pytest.approx(width, abs=0.01)


def test_a_stimulus_sweeps_through_and_a_late_start_delays_only_the_plan():
    result = dacs.run(crowd(3, layout="line", start=2.5, brain={}))
    felt = [e.time for e in result.events if e.details.get("sense") == "sound"]
    assert felt == pytest.approx([1.2, 1.95, 2.7])
    assert (times(result.events)["go:start"], len(result.reactions)) == (2.5, 3)


@pytest.mark.slow
def test_a_temperament_is_a_name_or_its_factor():
    named, number, calm = (
        dacs.run(crowd(1, brain={"temperament": own})) for own in ("nervous", 1.4, 0.7)
    )
    assert named.reactions == number.reactions
    assert calm.reactions[0].travel < 0.7 * number.reactions[0].travel


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"gauss": [1, 2]}, "no distribution 'gauss'"),
        ({"normal": [1.7, 0]}, "deviation above 0"),
        ({"uniform": ["2 m", "1 m"]}, "lower end first"),
        ({"normal": [169, 9]}, "is the unit missing"),
    ],
)
def test_a_bad_distribution_is_refused(value, cause):
    with pytest.raises(dacs.InputError, match=f"stature.*{cause}"):
        crowd(5, stature=value)


def cluttered():
    draw, base = np.random.default_rng(1), crowd(16, spacing=6)
    scene = {
        f"post{k}": cosim.SceneObject(
            cosim.Box(0.3, 1.6, 0.3), (x, 0.8, z), temperature=400.0 * (k % 2), material="steel"
        )
        for k, (x, z) in enumerate(draw.uniform(-14, 14, (60, 2)))
    }
    for k, person in enumerate(base.avatars["person"].each[:4]):
        at = tuple(person["at"] + (0, 1.3, 0.6 + 3 * k))
        scene[f"ball{k}"] = cosim.SceneObject(
            cosim.Sphere(0.1), at, mass=0.5, velocity=(0, 1 + k, -9)
        )
    return replace(base, scene=scene, plan={}, duration=1.5)


@pytest.mark.slow
def test_the_broad_phase_leaves_out_most_objects_and_changes_nothing(monkeypatch):
    sorted_out = dacs.run(cluttered())
    assert {"contact", "stimulus", "reflex"} <= {event.type for event in sorted_out.events}
    places = cluttered().avatars["person"].each["at"]
    still = cosim.Scene(cluttered().scene).solids
    assert (broad_phase.nearby(still, np.zeros(16, int), places, 2.0, 0.01).objects >= 0).sum(
        1
    ).mean() < 16
    monkeypatch.setattr(broad_phase, "FEW", 1000)
    whole = dacs.run(cluttered())
    assert whole.events == sorted_out.events
    for name, take in whole.takes.items():
        assert np.array_equal(take.motion.data, sorted_out.takes[name].motion.data)


@pytest.mark.slow
def test_a_run_on_disk_is_the_run_in_memory(monkeypatch, tmp_path):
    kept = dacs.run(crowd(3), tmp_path / "a")
    monkeypatch.setattr(recording, "BLOCK", 100_000)
    spooled = dacs.run(crowd(3), tmp_path / "b")
    assert (kept.reactions, kept.solids.shape) == (spooled.reactions, spooled.solids.shape)
    assert np.array_equal(kept.takes["person.2"].motion.data, spooled.takes["person.2"].motion.data)
    for name in ("trace.npz", "person.motion.npz"):
        with np.load(tmp_path / "a" / name) as first, np.load(tmp_path / "b" / name) as second:
            assert all(np.array_equal(first[key], second[key]) for key in first)
    with np.load(tmp_path / "b/person.motion.npz") as arrays:
        np.testing.assert_allclose(
            arrays["rotations"][:, 2], kept.takes["person.2"].motion.rotations, atol=1e-6
        )


@pytest.mark.slow
def test_a_bvh_file_goes_on_smoothly_from_part_to_part(monkeypatch, tmp_path):
    monkeypatch.setattr(folder, "_PART", 40)
    take = dacs.run(crowd(1, facing="179 deg"), tmp_path).takes["person"]
    found = cosim.Character.read(tmp_path / "person.bvh")
    assert np.abs(np.diff(found.bvh.values, axis=0)).max() < 15
    np.testing.assert_allclose(
        found.rig.to_world(found.frames).positions,
        take.character.rig.to_world(take.motion).positions,
        atol=1e-4,
    )


@pytest.mark.slow
def test_what_a_run_holds_does_not_grow_with_its_length(monkeypatch):
    monkeypatch.setattr(recording, "BLOCK", 1_000_000)

    def held(duration):
        idle = replace(crowd(20), plan={}, stimuli=(), duration=duration)
        tracemalloc.start()
        result = dacs.run(idle)
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert len(result.takes["person.7"].motion) == idle.frames
        return size

    held(0.5)
    assert held(4.0) < held(0.5) + 500_000  # its frames are 25 MB


@pytest.mark.slow
def test_worlds_side_by_side_are_as_each_alone():
    worlds = [
        dacs.load_scenario(
            "hot-part", {"duration": 4, "seed": k, "avatars.worker.stature": 1.6 + 0.1 * k}
        )
        for k in range(3)
    ]
    for together, alone in zip(play_together(worlds), map(dacs.run, worlds), strict=True):
        assert np.array_equal(
            together.takes["worker"].motion.data, alone.takes["worker"].motion.data
        )
        assert np.array_equal(together.solids["transform"], alone.solids["transform"])


TIED = """
duration: 1
avatars: {a: {}, b: {at: [20, 0, 0]}, c: {at: [40, 0, 0]}, d: {at: [60, 0, 0]}}
scene:
  box: {box: [0.2, 0.2, 0.2], at: [0, 1, 0.4], mass: 1}
"""


@pytest.mark.parametrize(
    ("plan", "groups"),
    [
        ("{go: {do: walk, to: box}, on: {do: nod, start: 'go:end'}}", "a b c d"),
        ("{x: {do: nod, avatar: a}, y: {do: nod, avatar: c, start: 'x:end'}}", "ac b d"),
        ("{x: {do: gaze, avatar: b, target: d}}", "a bd c"),
        ("{x: {do: pick_up, avatar: d, target: box}}", "ad b c"),
    ],
)
def test_those_who_share_events_or_objects_stay_together(tmp_path, plan, groups):
    parts = divide(replace(dacs.load_scenario(scenario(tmp_path, f"{TIED}plan: {plan}")), shards=4))
    assert sorted("".join(part.avatars) for part in parts) == groups.split()


@pytest.mark.parametrize(("x", "apart"), [(30.0, True), (1.0, False)])
def test_a_moved_object_is_taken_from_its_shard_unless_another_is_near(x, apart):
    given = cosim.Scene({"box": cosim.SceneObject(cosim.Sphere(0.1))}).solids
    moved = given.copy()
    moved["transform"][..., 5] = 1.0
    frames = [[{"planned": np.tile([own, 1.0, 0.0], (1, len(SITES), 1))}] for own in (0.0, x)]
    merged = merged_scene(given, [moved, given], frames, 2.0, 0.01)
    assert merged is None if not apart else merged["transform"][0, 0, 5] == 1.0
