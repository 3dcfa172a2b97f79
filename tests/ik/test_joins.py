"""How PlayClip and Idle take over from another motion."""

import numpy as np
import pytest
from ik.posing import ENDS, apart, at, bent, degrees, facing, goals_of, many, play, t_posed

import cosim
from cosim import Idle, Instruction, PlayClip
from cosim.body import rotations as rot
from cosim.ik.grounding import soles

START, EASE = 0.6, 0.5


def swaying(rig, pace, width, raised):
    """Return 3 s of swinging arms and knee bends, on feet that stand `width` [m] wider."""
    rig, wave = many(rig, 601), np.sin(2 * np.pi * pace * np.arange(601) / 200)[:, None]
    pose = rig.stance.copy()
    pose.translations[:, 0] += wave * (0.04, 0.03, 0) - (0, 0.1, 0)
    bent(rig, pose, "left_shoulder", wave * (40, 0, 0) + (-raised, 0, 20))
    bent(rig, pose, "right_elbow", wave * (30, 0, 0) - (50, 0, 0))
    feet = [
        cosim.Constraint(
            goal.role, goal.position + sign * width * np.array([0.5, 0, 0.5]), goal.rotation
        )
        for goal, sign in zip(goals_of(rig, rig.stance, ENDS[2:]), (1, -1), strict=True)
    ]
    return cosim.Clip(rig[0], cosim.solve_ik(rig, pose, feet)[0], 200.0)


def joined(rig, then, rate=100, seconds=1.5):
    first = Instruction("first", PlayClip(swaying(rig, 0.9, 0.25, 70), from_here=False), end=START)
    return play(rig, [first, Instruction("then", then, start="first:end")], seconds, rate)


def kinks(rig, motion, rate):
    """Return the greatest change of any joint's velocity in each frame [m/s]."""
    return (
        np.linalg.norm(np.diff(rig.to_world(motion).positions, 2, axis=0), axis=2).max(axis=1)
        * rate
    )


def slide(rig, motion):
    points = soles(rig, rig.to_world(motion))
    steps = np.linalg.norm(np.diff(points[..., ::2], axis=0), axis=-1).min(axis=2)
    return steps[points[1:, ..., 1].min(axis=2) < 0.01].sum()


NEXT = {
    "clip": lambda rig, **options: PlayClip(swaying(rig, 0.6, 0.0, 0), ease=EASE, **options),
    "idle": lambda rig: Idle(EASE),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", NEXT)
def test_a_join_has_no_jump_in_velocity(body, kind):
    # A jump stays as large at any rate, while a smooth change shrinks with the frames.
    coarse, fine = (
        kinks(body, joined(body, NEXT[kind](body), rate), rate).max() for rate in (50, 200)
    )
    assert fine < 0.45 * coarse


def test_a_linear_join_does_jump(rig):
    coarse, fine = (
        kinks(rig, joined(rig, NEXT["clip"](rig, blend="linear"), rate), rate).max()
        for rate in (50, 200)
    )
    assert fine > 0.7 * coarse


@pytest.mark.parametrize("kind", NEXT)
def test_a_join_uses_its_window_and_ends_without_a_snap(body, kind):
    first, last = round(100 * START), round(100 * (START + EASE))
    motion = joined(body, NEXT[kind](body))[first:]
    wanted = swaying(body, 0.6, 0.0, 0).frames[::2] if kind == "clip" else many(body, 100).stance
    left = degrees(motion.rotations, wanted.rotations[: len(motion)])[:, 1:].max(axis=1)
    assert left[0] > 40
    assert 0.2 < left[(last - first) // 2] / left[0] < 0.8
    closing = -np.diff(left[: last - first + 2])
    assert 0 < closing[-1] < 0.1 * closing.max()
    assert left[last - first + 1 :].max() < 1e-6


def test_planted_feet_slide_far_less_than_in_a_crossfade(body):
    ours, linear = (
        slide(body, joined(body, NEXT["clip"](body, blend=b))) for b in ("inertial", "linear")
    )
    assert ours < 0.1 * linear
    assert slide(body, joined(body, Idle())) < 0.1 * linear


def test_a_clip_as_recorded_plays_exactly(body):
    clip = swaying(body, 1, 0.1, 0)
    motion = play(body, [Instruction("it", PlayClip(clip, from_here=False))], 0.3)
    np.testing.assert_array_equal(motion.data, clip.frames.data[:61:2])


def test_a_clip_of_another_skeleton_plays_from_where_the_avatar_stands(rig):
    start = rig.standing((3, 0, -2), 2.0)
    motion = play(rig, [Instruction("it", PlayClip(swaying(t_posed(), 1, 0, 0)))], 0.5, pose=start)
    assert np.abs(rig.heading(rig.to_world(motion)) - 2.0).max() < 0.01
    assert apart(at(rig, motion, "left_ankle"), at(rig, start, "left_ankle")).max() < 0.03
    assert np.ptp(at(rig, motion, "left_wrist"), axis=0).max() > 0.1


def test_a_clip_for_one_arm_comes_and_goes_and_leaves_the_rest(rig):
    def motion(rate):
        wave = Instruction(
            "wave",
            PlayClip(swaying(rig, 1, 0.2, 90), parts=["left_arm"], ease=0.3),
            start=0.2,
            end=1.2,
        )
        return play(rig, [Instruction("idle", Idle()), wave], 1.8, rate)

    made, others = motion(50), cosim.mask(rig, "left_arm") == 0
    assert np.abs(made.data[:, others] - rig.stance.data[:, others]).max() < 1e-6
    assert at(rig, made, "left_wrist")[:, 1].max() > 1.5
    assert np.abs(made.data[-1] - rig.stance.data[0]).max() < 1e-6
    assert kinks(rig, motion(200), 200).max() < 0.45 * kinks(rig, made, 50).max()


def test_a_loop_goes_on_from_where_its_lap_ended(rig):
    frames = swaying(rig, 2, 0, 0).frames[:100].copy()
    frames.translations[:, 0, 2] += np.arange(100) / 200
    motion = play(rig, [Instruction("it", PlayClip(cosim.Clip(rig, frames, 200.0), "loop"))], 1.6)
    np.testing.assert_allclose(np.diff(motion.translations[:, 0, 2]), 0.01, atol=1e-3)


def test_idle_takes_over_where_a_clip_above_it_left_the_avatar(rig):
    frames = many(rig, 101).standing(
        np.outer(rot.ease(np.linspace(0, 1, 101)), (1, 0, 1)), rot.ease(np.linspace(0, 1, 101))
    )
    plan = [
        Instruction("idle", Idle()),
        Instruction("go", PlayClip(cosim.Clip(rig, frames, 100.0))),
    ]
    motion = play(rig, plan, 1.8)
    assert apart(at(rig, motion, "pelvis")[100:], at(rig, frames, "pelvis")[-1]).max() < 0.02
    assert degrees(facing(rig, motion, "pelvis")[-1], facing(rig, frames, "pelvis")[-1]) < 0.1


@pytest.mark.parametrize("kind", NEXT)
def test_a_joined_row_equals_it_alone(rig, kind):
    def last(bodies):
        first = Instruction("first", PlayClip(swaying(rig, 0.9, 0.25, 70)), end=0.1)
        plan = [first, Instruction("then", NEXT[kind](rig), start="first:end")]
        return play(bodies, plan, 0.4).data.tobytes()

    assert last(cosim.hanim([1.6, 1.9, 1.75])) == last(cosim.hanim(1.6))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda clip: PlayClip(clip, "lop"), "loop"),
        (lambda clip: PlayClip(clip, blend="cubic"), "inertial"),
        (lambda clip: PlayClip(clip, ease=np.nan), "ease"),
        (lambda clip: PlayClip(clip, ease_out=-1), "ease_out"),
        (lambda clip: PlayClip(clip, parts=[]), "part"),
        (lambda clip: Idle(np.inf), "ease"),
    ],
)
def test_bad_options_are_refused(rig, make, message):
    with pytest.raises(cosim.InputError, match=message):
        make(cosim.Clip(rig, rig.stance, 30.0))
