"""Steers the locomotion network along three test paths, and measures the resulting motion."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy.ndimage import uniform_filter1d

import cosim
from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body.clip import ground_frame
from cosim.errors import InputError, RunError
from cosim.formats.library import find_clips, read_clips, subject_of
from cosim.gait.features import PREVIEW
from cosim.gait.model import GaitModel, shipped_model
from cosim.gait.state import RATE as STATE_RATE
from cosim.gait.step_initiation import LINGERING
from cosim.ik.grounding import soles
from cosim.mmus.steered import Steered
from dacs.training.captures import at_rate, stretches

RATE = 60
_HEIGHT, _BIN, _LEAST = 0.025, 0.5, 1.0  # contact height [m]; speed bin [m/s]; time in a bin [s]
_MOVING = 0.3  # a speed's error counts from this speed on [m/s]


class Skate(NamedTuple):
    """Per frame: body speed [m/s], foot contact weight, and contact-weighted foot speed."""

    speeds: Floats
    touching: Floats
    sliding: Floats


def courses() -> dict[str, Floats]:
    """Return (F, 2) where the body should be in each frame. Each starts and ends at rest."""
    turn, along = np.linspace(0, 2 * np.pi, 2000), np.linspace(0, 24, 2000)
    eight = np.column_stack([2.5 * np.sin(2 * turn), 5.0 * np.sin(turn)])
    slalom = np.column_stack([0.6 * (1 - np.cos(2 * np.pi * along / 8)), along])
    ramp = np.interp(np.arange(22 * RATE) / RATE, (0.5, 9.5, 11.5, 20.5), (0, 4, 4, 0))
    found = {"eight": _driven(eight, 1.3), "slalom": _driven(slalom, 1.4)}
    return found | {"ramp": np.column_stack([0 * ramp, np.cumsum(ramp) / RATE])}


class _OnCourse(Steered):
    def __init__(self, course: Floats, weights: GaitModel, locking: bool) -> None:
        ways = np.diff(course, axis=0, append=course[-1:])
        moving = np.flatnonzero(np.hypot(*ways.T) > 1e-6)
        headings = np.interp(range(len(ways)), moving, np.unwrap(np.arctan2(*ways[moving].T)))
        self.roots, self.locking = np.column_stack([course, headings]), locking
        self.use(weights)
        self.urged = 0

    def given(self, rows: Ints, gaits: Records) -> Floats:
        self.urged += int(gaits["lingered"][0] == LINGERING)
        return super().given(rows, gaits)

    def plan(
        self, state: cosim.State, place: Floats, heading: Floats, velocity: Floats, free_foot: Ints
    ) -> Floats:
        self.set_out(state, place, heading, velocity, free_foot)
        return np.full(len(place), np.inf)

    def wanted(self, rows: Ints, times: Floats, roots: Floats) -> tuple[Floats, Floats, Mask]:
        frames = (np.round((times + later) * RATE).astype(int) for later in (0, PREVIEW))
        now, ahead = (self.roots[own.clip(0, len(self.roots) - 1)] for own in frames)
        return now, ahead, (now == self.roots[-1]).all(axis=1)


def run_course(course: Floats, weights: GaitModel, locking: bool = True) -> tuple[cosim.Pose, int]:
    """Return the built-in body's motion along a test path, and its count of step initiations."""
    rig, mmu = cosim.hanim(), _OnCourse(course, weights, locking)
    start, frames = rig.standing(np.insert(course[0], 1, 0.0), mmu.roots[0, 2]), []
    with cosim.CoSimulator(
        rig, rate=RATE, instructions=[cosim.Instruction("go", mmu)], pose=start
    ) as own:
        for _ in course:
            if errors := [event for event in own.step() if event.type == "error"]:
                raise RunError(f"the network failed: {errors[0].details['message']}")
            frames.append(own.pose.data[0])
    return cosim.Pose(np.array(frames)), mmu.urged


def skate_of(rig: cosim.Rig, motion: cosim.Pose) -> Skate:
    """Measure foot skate as in Zhang et al. (2018): lowest-point speed, weighted by height.

    Captures have no exact floor, so it is taken as the 10th percentile of each point's height.
    """
    points, speeds = soles(rig, rig.to_world(motion)), _speeds(ground_frame(rig, motion)[1][:, ::2])
    heights = points[1:, ..., 1] - np.percentile(points[..., 1], 10, axis=0)
    lowest = heights.argmin(axis=2)[..., None]
    slides = np.linalg.norm(np.diff(points, axis=0)[..., ::2], axis=-1) * RATE
    height, slide = (np.take_along_axis(own, lowest, axis=2)[..., 0] for own in (heights, slides))
    weights = 2.0 - 2.0 ** np.clip(height / _HEIGHT, 0.0, 1.0)
    return Skate(speeds, weights.sum(axis=1), (weights * slide).sum(axis=1))


def validate_locomotion(
    folder: str | Path,
    weights: GaitModel | str | Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Any]:
    """Measure foot skate and tracking error, as `dacs validate locomotion --json` prints them.

    Args:
        folder: BVH clips. The people that the model was trained on are left out, if any remain.
        weights: A model or its file; by default the shipped one.
        progress: Called with the number of clips read and the total.
    """
    own = weights or shipped_model()
    model = own if isinstance(own, GaitModel) else GaitModel.read(own)
    captured, subjects, unseen = _captured(folder, model, progress)
    rig, each, made, raw = cosim.hanim(), {}, [], []
    for name, course in courses().items():
        motion, urged = run_course(course, model)
        places, wanted = ground_frame(rig, motion)[1][:, ::2], _speeds(course)
        gaps = shapely.distance(shapely.LineString(course), shapely.points(places))
        errors = np.abs(_speeds(places) / np.maximum(wanted, _MOVING) - 1)[wanted > _MOVING]
        each[name] = {
            "path_error_cm": 100 * np.mean(gaps),
            "speed_error_percent": 100 * errors.mean(),
        }
        each[name]["lag_cm"] = 100 * np.linalg.norm(places - course, axis=1).mean()
        each[name]["urged_steps"] = urged
        made.append(skate_of(rig, motion))
        raw.append(skate_of(rig, run_course(course, model, locking=False)[0]))
    tables = [_by_speed(own) for own in (made, raw, captured)]
    # Weight all three alike: by the network's foot contact time in each shared speed bin.
    common = np.min([table[0] for table in tables], axis=0) >= _LEAST * RATE * 0.25
    if not common.any():
        raise InputError("its clips have too little walking or running to compare with", folder)
    shares = tables[0][0][common] / tables[0][0][common].sum()
    skates = (100 * shares @ (table[1][common] / table[0][common]) for table in tables)
    found = {key: np.mean([own[key] for own in each.values()]) for key in each["ramp"]}
    found |= zip(
        ("foot_skate_cm_s", "raw_foot_skate_cm_s", "captured_foot_skate_cm_s"), skates, strict=True
    )
    return {key: round(float(value), 2) for key, value in found.items()} | {
        "courses": {n: {k: round(float(v), 2) for k, v in own.items()} for n, own in each.items()},
        "speeds_compared_m_s": [
            [_BIN * k, _BIN * (k + 1)] for k in np.flatnonzero(common).tolist()
        ],
        "subjects": subjects,
        "left_out_of_training": unseen,
    }


def _captured(
    folder: str | Path, model: GaitModel, progress: Callable[[int, int], None]
) -> tuple[list[Skate], int, bool]:
    """Return the clips' foot skate, the number of subjects, and whether they were held out."""
    paths, found = find_clips(folder), dict[str, list[Skate]]()
    for done, character in enumerate(read_clips(paths), start=1):
        motion = at_rate(character.clip(), RATE)
        for first, states in stretches(character):
            frames = slice(
                round(first * RATE / STATE_RATE),
                round((first + len(states) - 1) * RATE / STATE_RATE),
            )
            found.setdefault(subject_of(character), []).append(
                skate_of(character.rig, motion[frames])
            )
        progress(done, len(paths))
    unseen = [subject for subject in found if subject not in model.about.get("subjects", ())]
    return (
        [own for subject in unseen or found for own in found[subject]],
        len(unseen or found),
        bool(unseen),
    )


def _by_speed(skates: list[Skate]) -> Floats:
    """Return (2, N) the sums of touching and of sliding in each bin of speed."""
    speeds, *sums = (np.concatenate([np.zeros(0), *(own[k] for own in skates)]) for k in range(3))
    return np.array([np.histogram(speeds, np.arange(0, 6, _BIN), weights=own)[0] for own in sums])


def _speeds(places: Floats) -> Floats:
    """Return (F - 1,) speeds over half a second, which evens out those within a step."""
    velocities = uniform_filter1d(np.diff(places, axis=0) * RATE, RATE // 2, axis=0, mode="nearest")
    return np.asarray(np.hypot(*velocities.T))


def _driven(path: Floats, speed: float) -> Floats:
    """Return (F, 2) positions along a path, from rest up to a speed [m/s] and to rest again."""
    along = np.append(0.0, np.cumsum(np.hypot(*np.diff(path, axis=0).T)))
    end = 0.5 + along[-1] / speed
    speeds = np.interp(
        np.arange((end + 2.5) * RATE) / RATE, (0.5, 1.5, end, end + 1), (0, speed, speed, 0)
    )
    return np.column_stack([np.interp(np.cumsum(speeds) / RATE, along, own) for own in path.T])
