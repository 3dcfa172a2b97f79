"""Finds the ground under a body, and stands a body on it."""

from typing import NamedTuple

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Records
from cosim.body import rotations as rot
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.gait.foot_placement import find_stance
from cosim.gait.poser import POSTURE, build_of, pose_gait
from cosim.gait.walker import WALKER
from cosim.gait.walker_root import pose_walkers
from cosim.scene.ground import FLAT, HIGHEST_STEP, ground_heights
from cosim.scene.paths import KERB
from cosim.scene.scene import Scene

_AROUND = 0.2 * np.array([0 * rot.UP, rot.LEFT, -rot.LEFT, rot.FORWARD, -rot.FORWARD])


class Footing(NamedTuple):
    """(R,) the ground under some bodies."""

    heights: Floats  # of the ground [m]
    floors: Floats  # of the floor under that [m]
    borne: Mask  # where there is a support
    uneven: Mask  # where the height varies within 0.2 m


def footing_at(scene: Scene, worlds: Ints, places: Floats) -> Footing:
    """Find the ground at (R, 3) places. One with no support near it is on a floor of its own."""
    over, none = places[:, None] + _AROUND + HIGHEST_STEP * rot.UP, np.full(len(places), -np.inf)
    heights, given = ground_heights(scene.solids, worlds, none, over), places[:, 1]
    floors = given * (given < -KERB)
    borne = np.asarray(
        (heights > np.maximum(given - HIGHEST_STEP, floors + FLAT)[:, None]).any(axis=1)
    )
    floors = np.where(borne, floors, given)
    heights = np.where(borne[:, None], np.maximum(heights, floors[:, None]), floors[:, None])
    return Footing(heights[:, 0], floors, borne, np.ptp(heights, axis=1) > 1e-4)


def walkers_at(
    builds: Records, scene: Scene, worlds: Ints, places: Floats, headings: Floats, shifts: bool
) -> Records:
    """Return (R,) WALKER records that stand at (R, 3) places, or with `shifts` on a tread."""
    walkers = np.zeros(len(places), WALKER)
    walkers["place"], walkers["heading"], walkers["pace"] = places, headings, 1.0
    footing = footing_at(scene, worlds, places)
    walkers["place"][:, 1] = np.where(footing.uneven, places[:, 1], footing.heights)
    walkers["floor"] = footing.floors
    for build, walker, world in zip(builds, walkers, worlds, strict=True):
        find_stance(build, walker, scene.solids[world], shifts)
    return walkers


def standing_on(rig: Rig, scene: Scene, worlds: Ints, places: Floats, headings: Floats) -> Pose:
    """Return the stance at (A, 3) places, with the feet on whatever support is there."""
    heights, _, _, uneven = footing_at(scene, worlds, places)
    pose = rig.standing(np.column_stack([places[:, 0], heights, places[:, 2]]), headings)
    if (rows := np.flatnonzero(uneven)).size:
        builds, postures = build_of(rig)[rows], np.zeros(len(rows), POSTURE)
        walkers = walkers_at(builds, scene, worlds[rows], places[rows], headings[rows], True)
        pose_walkers(builds, walkers, np.arange(len(rows)), 0.0, postures)
        pose.data[rows] = pose_gait(rig[rows], postures).data
    return pose
