"""A BVH file's content in its own units, axes and channels."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.pose import Pose
from cosim.body.skeleton import Skeleton
from cosim.errors import InputError
from cosim.formats.euler import follow_euler

POSITIONS = ("Xposition", "Yposition", "Zposition")
ROTATIONS = ("Xrotation", "Yrotation", "Zrotation")
_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Bvh:
    """A hierarchy and its motion.

    Attributes:
        skeleton: The hierarchy, in the file's units.
        channels: Each joint's channel names, in order.
        end_sites: The offsets of each joint's End Sites.
        values: (F, C) one row a frame; angles in degrees.
        frame_time: Time between frames [s].
        rigid: Joints whose position channels are kept, but do not move them.
    """

    skeleton: Skeleton
    channels: tuple[tuple[str, ...], ...]
    end_sites: tuple[tuple[Floats, ...], ...]
    values: Floats
    frame_time: float
    rigid: frozenset[int] = frozenset()

    @classmethod
    def blank(cls, skeleton: Skeleton) -> "Bvh":
        """Return a file with no frames, with the usual channels for a skeleton."""
        turns = ("Zrotation", "Xrotation", "Yrotation")
        channels = (POSITIONS + turns, *[turns] * (len(skeleton.names) - 1))
        tips = zip(skeleton.tips, np.asarray(skeleton.tips.any(axis=1)), strict=True)
        ends = tuple((tip,) if is_end else () for tip, is_end in tips)
        return cls(skeleton, channels, ends, np.zeros((0, sum(map(len, channels)))), 0.01)

    @property
    def fps(self) -> float:
        """Frame rate, corrected for the rounding in a frame time such as .0083333."""
        whole = round(1 / self.frame_time)
        return float(whole) if abs(whole * self.frame_time - 1) < 5e-4 else 1 / self.frame_time

    def poses(self) -> Pose:
        """Return one pose per frame. Position channels replace a joint's offset."""
        poses = self.skeleton.zero_pose()[np.zeros(len(self.values), dtype=int)]
        for joint, (places, turns) in enumerate(self._columns()):
            for axis, column in places.items():
                poses.translations[:, joint, "XYZ".index(axis)] = self.values[:, column]
            angles = np.radians(self.values[:, list(turns.values())])
            poses.rotations[:, joint] = rot.from_euler("".join(turns), angles)
        return poses

    def with_poses(self, poses: Pose) -> "Bvh":
        """Return a copy with a new motion. Unchanged channels keep their exact values.

        Frames past the end of the file are compared with its last frame.
        """
        known = self.values if len(self.values) else np.zeros((1, self.values.shape[1]))
        values = known[np.minimum(np.arange(len(poses)), len(known) - 1)]
        before = replace(self, values=values).poses()
        turned = rot.angle_between(before.rotations, poses.rotations) > 1e-9
        for joint, (places, turns) in enumerate(self._columns()):
            for axis, column in places.items():
                new = poses.translations[:, joint, "XYZ".index(axis)]
                moved = np.abs(new - values[:, column]) > 1e-9
                values[moved, column] = np.round(new[moved], _DECIMALS)
            if not turned[:, joint].any():
                continue
            if len(turns) < 3:
                name = self.skeleton.names[joint]
                raise InputError(f"joint {name!r} needs three rotation channels to hold the motion")
            columns, changed = list(turns.values()), turned[:, joint]
            follow = partial(
                follow_euler, "".join(turns), poses.rotations[:, joint], values[:, columns]
            )
            angles = follow(changed)
            # Added frames keep the whole turns that a joint has wound up, and do not jump back.
            if np.abs(np.diff(angles[len(known) - 1 :], axis=0)).max(initial=0.0) > 90.0:
                angles = follow(changed := changed | (np.arange(len(poses)) >= len(known)))
            values[np.ix_(np.flatnonzero(changed), np.array(columns))] = np.round(
                angles[changed], _DECIMALS
            )
        return replace(self, values=values)

    def filled(self, poses: Pose) -> "Bvh":
        """Return a copy with a motion, and position channels on the joints that need them."""
        skeleton = self.skeleton
        size = np.linalg.norm(skeleton.offsets[1:], axis=1).max(initial=0.0)
        shifts = np.abs(poses.translations - skeleton.offsets).max(axis=(0, 2), initial=0.0)
        below = np.array([len(skeleton.descendants(joint)) for joint in range(len(shifts))])
        moves = (shifts > 1e-4 * size) | (below > 0.8 * below[0])
        moves[0] = True
        channels = tuple(POSITIONS * bool(own) + self.channels[0][3:] for own in moves)
        empty = np.zeros((0, sum(map(len, channels))))
        return replace(self, channels=channels, values=empty).with_poses(poses)

    def write(self, path: Path, more: Iterable[Floats] = (), count: int = 0) -> None:
        """Write the file, then `count` more frames from the chunks in `more`, without loss."""
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{line}\n" for line in ["HIERARCHY", *self._joint_lines(0, "")])
            file.write(f"MOTION\nFrames: {len(self.values) + count}\n")
            file.write(f"Frame Time: {_numbers(np.array([self.frame_time]))}\n")
            for part in chain([self.values], more):
                file.writelines(f"{_numbers(row)}\n" for row in part)

    def _columns(self) -> list[tuple[dict[str, int], dict[str, int]]]:
        """For each joint, the column of each position axis and of each rotation axis."""
        found, start = [], 0
        for joint, names in enumerate(self.channels):
            moves = POSITIONS * (joint not in self.rigid)
            places = {n[0]: start + k for k, n in enumerate(names) if n in moves}
            turns = {n[0]: start + k for k, n in enumerate(names) if n in ROTATIONS}
            found.append((places, turns))
            start += len(names)
        return found

    def _joint_lines(self, joint: int, indent: str) -> list[str]:
        inner, channels = indent + "\t", self.channels[joint]
        lines = [
            f"{indent}{'JOINT' if joint else 'ROOT'} {self.skeleton.names[joint]}",
            f"{indent}{{",
            f"{inner}OFFSET {_numbers(self.skeleton.offsets[joint])}",
            " ".join([f"{inner}CHANNELS {len(channels)}", *channels]),
        ]
        for child in np.flatnonzero(self.skeleton.parents == joint):
            lines += self._joint_lines(int(child), inner)
        for end in self.end_sites[joint]:
            lines += [f"{inner}End Site", f"{inner}{{", f"{inner}\tOFFSET {_numbers(end)}"]
            lines.append(f"{inner}}}")
        return [*lines, f"{indent}}}"]


def _numbers(values: Floats) -> str:
    text = " ".join(map(repr, (values + 0.0).tolist()))
    # Some importers cannot read exponents.
    if "e" in text:
        return " ".join(np.format_float_positional(value, trim="0") for value in values + 0.0)
    return text
