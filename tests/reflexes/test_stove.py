import numpy as np
import pytest
from helpers import body_clearance, clearance, speed, stove, turn

from cosim.body.arm_limits import measure

HOT = [41, 45, 50, 60, 79, 80, 100, 150, 400]


@pytest.mark.parametrize("temperature", [20, 39, 40])
def test_a_warm_burner_moves_nothing(temperature):
    result = stove(temperature)
    motion = result.takes["worker"].motion.data
    assert (motion == motion[0]).all()
    assert result.reactions == []


def test_45_degrees_is_a_flick_of_the_wrist():
    take = stove(45).takes["worker"]
    palm = take.path("left_hand")
    assert 0.01 < np.linalg.norm(palm - palm[0], axis=1).max() < 0.06
    assert turn(take, "left_wrist").max() >= 2 * turn(take, "left_elbow").max()


def test_100_degrees_takes_the_whole_arm():
    result = stove(100)
    take, (reaction,) = result.takes["worker"], result.reactions
    palm = take.path("left_hand")
    assert all(turn(take, f"left_{j}").max() > 10 for j in ("shoulder", "elbow", "wrist"))
    assert 2 < speed(palm, 100).max() < 4
    moved = np.argmax(np.linalg.norm(palm - palm[0], axis=1) >= 0.005) / 100 - 0.5
    assert 0.08 <= moved <= 0.2
    assert moved - 0.01 <= reaction.onset <= moved
    assert reaction.peak_speed == pytest.approx(speed(palm, 100).max(), abs=1e-5)
    assert (reaction.site, reaction.stimulus_time, reaction.value) == ("left_hand", 0.5, 100)


@pytest.mark.slow
def test_peak_speed_rises_strictly_with_temperature():
    temperatures = sorted([*range(41, 151, 3), 79.9, 150])
    takes = [stove(t, duration=1.5).takes["worker"] for t in temperatures]
    assert (np.diff([speed(take.path("left_hand"), 100).max() for take in takes]) > 0).all()


@pytest.mark.parametrize(("temperature", "zone"), [(40.1, "yellow"), (79.9, "yellow"), (80, "red")])
def test_red_begins_at_80(temperature, zone):
    result = stove(temperature)
    assert [reaction.zone for reaction in result.reactions] == [zone]
    assert result.takes["worker"].gates["left_arm"].any() == (zone == "red")


@pytest.mark.slow
@pytest.mark.parametrize("temperature", HOT)
def test_the_hand_stays_out_of_things_and_comes_to_rest(temperature):
    result = stove(temperature, duration=6)
    take = result.takes["worker"]
    for segment in ("left_hand", "left_forearm"):
        assert body_clearance(take, segment).min() > 0
        assert min(clearance(result, take, segment, o).min() for o in ("stove", "burner")) > 0
    hot = take.intensities["left_hand.heat"] > 0
    assert np.count_nonzero(np.diff(hot)) == 2, "it is felt once, and never again"
    assert speed(take.path("left_hand"), 100)[350:].max() < 1e-3


@pytest.mark.slow
def test_a_red_reaction_bounces_off_a_limit_and_settles_well_inside():
    result = stove(100)
    take = result.takes["worker"]
    rig = take.character.rig
    excess = np.degrees(measure(rig.arm("left"), rig.to_world(take.motion))[1])
    assert "bounce" in [event.type for event in result.events]
    assert -3 < excess.max() <= 1e-6
    assert excess[-1].max() < -15
    assert "bounce" not in [event.type for event in stove(79).events]


def test_the_hand_returns_exactly_once_the_burner_is_gone(tmp_path):
    (tmp_path / "away.csv").write_text("time,x,y,z\n1,0.19,0.945,0.39\n1.2,0.19,0.945,0.75\n")
    result = stove(100, scene__burner__track=str(tmp_path / "away.csv"), duration=5)
    motion, (reaction,) = result.takes["worker"].motion.data, result.reactions
    assert 2 < reaction.recovery_time < 3.5
    np.testing.assert_allclose(motion[-1], motion[0], atol=1e-9)
    assert speed(result.takes["worker"].path("left_hand"), 100)[100:].max() < 0.6


@pytest.mark.slow
def test_a_point_source_falls_off_linearly_from_the_centre():
    def felt(falloff):
        result = stove(
            150, avatars__worker__withdrawal__source="point", scene__burner__heat_falloff=falloff
        )
        take = result.takes["worker"]
        distance = np.linalg.norm(take.path("left_hand")[0] - (0.19, 0.945, 0.39))
        expected = 150 - 130 * (distance - 0.03 - 0.002) / falloff
        return 40 + 40 * take.intensities["left_hand.heat"][50], expected

    for falloff in (0.08, 0.2):
        measured, expected = felt(falloff)
        assert measured == pytest.approx(expected)


@pytest.mark.slow
def test_proportional_speed_follows_the_present_intensity():
    """In a field too wide to leave, twice the intensity gives about twice the speed."""

    def steady_speed(temperature):
        wide = {
            "scene__burner__heat_radius": 2,
            "avatars__worker__withdrawal__speed": "proportional",
        }
        take = stove(temperature, duration=2, **wide).takes["worker"]
        rig = take.character.rig
        wrist = rig.to_world(take.motion).positions[:, rig.joint("left_wrist")]
        return speed(wrist, 100)[105:125].mean()

    # 2.5 arm lengths a second at an intensity of 1, for an arm of 0.555 m.
    assert steady_speed(42) == pytest.approx(2.5 * 0.555 * 0.05, rel=0.1)
    assert steady_speed(44) / steady_speed(42) == pytest.approx(2, rel=0.1)


@pytest.mark.slow
def test_every_avatar_of_a_count_moves_as_one_alone():
    alone, crowd = stove().takes["worker"], stove(avatars__worker__count=3, meet=False).takes
    assert list(crowd) == ["worker.0", "worker.1", "worker.2"]
    assert all(np.array_equal(take.motion.data, alone.motion.data) for take in crowd.values())


@pytest.mark.slow
def test_a_reaction_names_its_cause_and_not_what_is_felt_more_on_the_way():
    blow = {"hit": 600, "site": "left_hand", "start": 0.68}
    result = stove(85, avatars__worker__senses=["heat", "force"], stimuli__blow=blow)
    felt = result.takes["worker"].intensities
    assert felt["left_hand.force"].max() > felt["left_hand.heat"].max()
    assert [(own.sense, own.value, own.stimulus_time) for own in result.reactions] == [
        ("heat", 85, 0.5)
    ]
