"""The shipped network in closed loop."""

import numpy as np
import pytest
from helpers import data, fastest_joint, play
from ik.posing import t_posed
from motions.acting import act, box
from motions.gaits import measure

import cosim
import dacs
from cosim.body import rotations as rot
from cosim.body.clip import ground_frame
from cosim.gait.model import shipped_model
from cosim.ik.grounding import soles
from cosim.scene.track import Track
from dacs.validation.locomotion import courses, run_course


def heights(rig, motion):
    """Return the (F, 2) height of each foot's lowest point."""
    return soles(rig, rig.to_world(motion))[..., 1].min(axis=2)


def simulator_of(rig, mmu, **options):
    return cosim.CoSimulator(rig, instructions=[cosim.Instruction("go", mmu)], **options)


@pytest.mark.slow
def test_it_keeps_to_its_courses_and_slides_no_more_than_people_it_never_saw(tmp_path):
    for path in data("cmu/locomotion/0[27]_0[1-4].bvh") + data("cmu/locomotion/35_1[7-9].bvh"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    found = dacs.validate_locomotion(tmp_path)
    assert found["left_out_of_training"]
    for course in found["courses"].values():
        assert course["path_error_cm"] < 10
        assert course["speed_error_percent"] < 10
    assert found["foot_skate_cm_s"] <= found["captured_foot_skate_cm_s"]
    assert found["raw_foot_skate_cm_s"] <= 2 * found["captured_foot_skate_cm_s"]


def test_a_walk_becomes_a_run_with_flight_and_a_walk_again(rig):
    motion = run_course(courses()["ramp"], shipped_model())[0]
    flying = heights(rig, motion).min(axis=1) > 0.01
    assert not flying[: 4 * 60].any()
    assert flying[9 * 60 : 12 * 60].mean() > 0.15
    assert not flying[18 * 60 :].any()
    walk, run = (measure(rig, motion[60 * a : 60 * b], 60) for a, b in ((16, 18), (9, 12)))
    assert run.speed == pytest.approx(4.0, rel=0.05)
    assert 2.4 < run.cadence < 3.4
    assert walk is None or walk.cadence < 2.3


@pytest.mark.slow
@pytest.mark.parametrize("model", ["neural", "blend"])
@pytest.mark.parametrize("make", [cosim.hanim, t_posed, lambda: cosim.hanim(1.3, loa=1)])
def test_any_body_gets_around_an_obstacle_and_stands(make, model):
    wall = box((1.0, 1.0, 0.3), (0.1, 0.5, 2.0))
    acted = act(make(), 9, cosim.Walk((0, 0, 4), model=model), wall=wall)
    assert acted.troubles == []
    assert acted.events[-1].type == "end"
    assert np.linalg.norm(acted.place("pelvis")[-1, ::2] - (0, 4)) < 0.12
    world = acted.rig.to_world(acted.frames)
    assert cosim.clearances(acted.rig, world, cosim.Scene({"wall": wall})).min() > 0
    assert heights(acted.rig, acted.frames).min() > -0.01
    assert np.abs((acted.place("left_ankle") - acted.place("right_ankle"))[-1]).max() < 0.36
    assert fastest_joint(acted.motion) < 20


@pytest.mark.parametrize("model", ["neural", "blend"])
def test_it_sets_off_with_a_step_and_not_with_a_lunge(rig, model):
    acted = act(rig, 3, cosim.Walk((0, 0, 6), model=model))
    hips = acted.place("pelvis")
    assert hips[:, 1].min() > 0.92 * hips[0, 1]
    leading = np.maximum(acted.place("left_toe"), acted.place("right_toe"))
    assert (hips - leading)[:, 2].max() < 0.1


@pytest.mark.parametrize("goal", [(0, 0, -3), (2.5, 0, 0), (-2.5, 0, 0)])
def test_it_backs_up_and_steps_aside(rig, goal):
    acted = act(rig, 8, cosim.Walk(goal, model="neural", heading=0.0, speed=0.6))
    heading, place = ground_frame(rig, acted.frames)
    assert np.linalg.norm(place[-1] - goal) < 0.15
    assert np.abs(heading).max() < 0.45
    lifts = np.diff(heights(rig, acted.frames) > 0.008, axis=0).sum(axis=0) / 2
    assert lifts.min() >= 3


def test_a_path_is_run_at_its_speeds(rig):
    path = [(0, 0, 0), (0, 0, 3), (1, 0, 5), (1, 0, 8), (1, 0, 11), (0, 0, 14), (0, 0, 22)]
    acted = act(rig, 12, cosim.Walk(path=path, speed=[1, 3, 1], model="neural"))
    hips = acted.place("pelvis")
    frame = np.searchsorted(hips[:, 2], 8.0)
    assert hips[frame, 0] == pytest.approx(1.0, abs=0.1)
    assert (hips[frame + 25] - hips[frame - 25])[2] / 0.5 == pytest.approx(3.0, rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["file", "joints", "live"])
@pytest.mark.parametrize("name", ["02_01", "07_01", "35_17"])
def test_it_stays_under_the_head_of_someone_it_never_saw(name, way):
    clip = cosim.Character.read(data(f"cmu/locomotion/{name}.bvh")[0]).clip()
    rig, times = clip.rig, np.arange(0.1, clip.duration, 0.01)
    frames = clip.sample(times)
    heads = rig.to_world(frames).positions[:, rig.joint("head")]
    # The wearer gets up to the clip's speed first, since the avatar begins from a stand.
    velocity = (heads[40] - heads[0]) / 0.4 * (1, 0, 1)
    before = np.cumsum(np.linspace(0, 1, 300) ** 0.8)[:, None] * velocity / 100
    heads = np.vstack([heads[0] - before[-1] + before[:-1], heads])
    track = Track(np.arange(len(heads)) / 100, heads)
    follow = cosim.Follow(None if way == "live" else track, joints=way == "joints")
    start, gaps = rig.standing(heads[0] * (1, 0, 1), np.arctan2(*velocity[::2])), []
    with simulator_of(rig, follow, pose=start) as simulator:
        for head in heads:
            if way == "live":
                follow.move_head(head)
            simulator.step()
            gaps.append(rig.to_world(simulator.pose).positions[0, rig.joint("head")] - head)
    assert np.linalg.norm(np.array(gaps)[299:-50, ::2], axis=1).mean() < 0.1


def test_live_hands_draw_the_wrists_their_way(rig):
    def wrists(lift):
        follow = cosim.Follow(joints=True)
        places = rig.to_world(rig.stance).positions[0]
        head, *hands = places[[rig.joint(own) for own in ("head", "left_wrist", "right_wrist")]]
        with simulator_of(rig, follow) as simulator:
            for frame in range(200):
                follow.move_head(np.add(head, (0, 0, 0.01 * frame)))
                follow.move_hands(*np.add(hands, (0, lift, 0.01 * frame + lift)))
                simulator.step()
            return simulator.world.positions[0, rig.joint("left_wrist"), 1]

    assert wrists(0.4) > wrists(0.0) + 0.005


@pytest.mark.slow
def test_ten_minutes_of_random_steering_and_then_a_stand(rig):
    follow, draw, motion, asked = cosim.Follow(), np.random.default_rng(0), [], []
    with simulator_of(rig, follow, rate=30) as simulator:
        for _ in range(200):
            angle, free = draw.uniform(-np.pi, np.pi), draw.random() < 0.3
            speed = draw.uniform(0.4, 1.0) if free else draw.choice((0.0, 0.6, 1.4, 2.5, 4.0))
            facing = draw.uniform(-np.pi, np.pi) if free else None
            follow.steer(speed * rot.rotate(rot.about(rot.UP, angle), rot.FORWARD), facing)
            frames, events = play(simulator, 90)
            assert not [event for event in events if event.type == "error"]
            motion.append(frames[:, 0])
            asked.append(speed)
        follow.steer((0, 0, 0))
        last = play(simulator, 180)[0][:, 0]
    frames = cosim.Pose(np.concatenate(motion))
    feet, world = heights(rig, frames), rig.to_world(frames)
    assert feet.min() > -0.01
    assert feet.min(axis=1).max() < 0.3
    assert world.positions[:, rig.joint("pelvis"), 1].min() > 0.65
    # In the last second of each wish to move, the body moves and a foot leaves the floor.
    places, moving = ground_frame(rig, frames)[1].reshape(200, 90, 3), np.array(asked) > 0
    assert np.linalg.norm(places[:, -1] - places[:, -31], axis=1)[moving].min() > 0.15
    assert feet.reshape(200, 90, 2)[moving, -30:].max(axis=(1, 2)).min() > 0.008
    assert np.abs(last[-30:] - last[-1]).max() < 1e-6
    assert np.abs(heights(rig, cosim.Pose(last[-1:]))).max() < 0.005


@pytest.mark.parametrize("model", ["neural", "blend"])
def test_a_batch_and_a_checkpoint_change_nothing(rig, model):
    alone = act(rig, 2, cosim.Walk(by=(1, 0, 3), model=model)).motion[:, 0]
    crowd = rig[[0, 0, 0]].scaled(rig.stature * (0.9, 1.0, 1.1))
    with simulator_of(crowd, cosim.Walk(by=(1, 0, 3), model=model)) as simulator:
        first, saved = play(simulator, 100)[0], simulator.create_checkpoint()
        rest = play(simulator, 101)[0]
        simulator.restore_checkpoint(saved)
        assert np.array_equal(play(simulator, 101)[0], rest)
    assert np.allclose(np.concatenate([first, rest])[:, 1], alone, atol=1e-4)
