"""Loads a character's rig and motion in metres with +Y up, and converts back to its file."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from cosim.arrays import Floats
from cosim.body import axes
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.clip import Clip, starts_with_calibration
from cosim.body.pose import Pose
from cosim.body.rig import Rig
from cosim.body.rigging import build_rig
from cosim.body.roles import find_roles
from cosim.body.sites import Site, add_sites
from cosim.errors import InputError
from cosim.formats.bvh import Bvh
from cosim.formats.figures import Figure, Limit
from cosim.formats.guesses import guess_unit, guess_up, stands_on_y, uncollapsed
from cosim.formats.hints import RigHints
from cosim.formats.sources import Document, Source, read_source

_POSSIBLE = (0.3, 5.0)  # statures [m]
_TO_Y_UP = {"y": rot.IDENTITY, "z": rot.about(rot.LEFT, -np.pi / 2)}


@dataclass(frozen=True, eq=False)
class Character:
    """A rig and its motion, with the file that they were read from.

    Attributes:
        bvh: The file's content, untouched.
        metres_per_unit: The length of the file's unit.
        up: The file's up axis, "y" or "z".
        rig: The body in metres.
        frames: Every frame of the file, in metres with +Y up.
        calibration: Whether frame 0 is a calibration pose, which playback skips.
        path: The file, if there is one.
        document: The whole glTF or H-Anim file. `bvh` then holds its skeleton and one animation.
        animations: The names of all animations in the file.
        neutral: The frame with the neutral standing pose, or "zero" for the zero pose.
        limits: The joint limits that the file declares, by joint index.
        size: The factor by which it has been scaled.
    """

    bvh: Bvh
    metres_per_unit: float
    up: str
    rig: Rig
    frames: Pose
    calibration: bool
    path: Path | None = None
    document: "Document | None" = None
    animations: tuple[str, ...] = ()
    neutral: int | str = "zero"
    limits: Mapping[int, Limit] = field(default_factory=dict)
    size: float = 1.0

    @classmethod
    def read(
        cls,
        path: str | Path,
        hints: RigHints | None = None,
        *,
        animation: str | None = None,
        rest: bool = False,
    ) -> "Character":
        """Read a BVH, glTF, FBX or H-Anim file, and detect its joint roles, unit and up axis.

        Args:
            path: The file.
            hints: Override the hints in a rig file beside it, such as `walk.rig.toml`.
            animation: The name of the animation to read, if there are several.
            rest: Whether to read only the skeleton if there are several and none is named.
        """
        return cls.recognise(read_source(Path(path), animation, not rest), Path(path), hints)

    @classmethod
    def recognise(cls, source: Source, path: Path, hints: RigHints | None = None) -> "Character":
        """Build a character from an already parsed file, as `read` does."""
        hints, (document, bvh, names) = RigHints.beside(path) | (hints or RigHints()), source
        bvh = bvh if document else uncollapsed(bvh, path)
        hints = RigHints(roles=document.roles) | hints if document else hints
        try:
            with warnings.catch_warnings(record=True) as doubts:
                warnings.simplefilter("always")
                character = cls._recognise(bvh, path, hints, document.unit if document else None)
        except InputError as error:
            raise type(error)(error.cause, path) from error
        for doubt in doubts:
            warnings.warn(f"{path}: {doubt.message}", doubt.category, stacklevel=2)
        limits = document.limits if document else {}
        return replace(character, document=document, animations=tuple(names), limits=limits)

    @classmethod
    def of(cls, rig: Rig) -> "Character":
        """Build a character without a file from a rig's first body, in metres with +Y up."""
        offsets, tips = np.round(rig.stance.translations[0], 6), np.round(rig.tips[0], 6)
        offsets[0] = 0.0
        skeleton = replace(rig.skeleton, offsets=offsets, tips=tips)
        return cls(Bvh.blank(skeleton), 1.0, "y", rig[0], rig.stance[:0], False)

    @property
    def is_pose(self) -> bool:
        """Whether the file is a pose to hold and not a motion."""
        return len(self.frames) <= 2

    def clip(self) -> Clip:
        """Return the motion to play: without a calibration frame, or the pose to hold."""
        if not len(self.frames):
            return Clip(self.rig, self.rig.stance, self.bvh.fps)
        frames = self.frames[-1:] if self.is_pose else self.frames[int(self.calibration) :]
        return Clip(self.rig, frames, self.bvh.fps)

    def scaled(self, stature: float) -> "Character":
        """Return the character at another height [m]. Its file keeps its unit."""
        factor = stature / float(self.rig.stature[0])
        old, frames = self.bvh.skeleton, self.frames.copy()
        frames.translations[:] *= factor
        bvh = replace(
            self.bvh,
            skeleton=replace(old, offsets=old.offsets * factor, tips=old.tips * factor),
            end_sites=tuple(tuple(end * factor for end in ends) for ends in self.bvh.end_sites),
        )
        rig, size = self.rig.scaled(stature), self.size * factor
        return replace(self, bvh=bvh, rig=rig, frames=frames, size=size)

    def with_sites(self, sites: Sequence[Site]) -> "Character":
        """Return a copy with additional sites."""
        return replace(self, rig=add_sites(self.rig, sites)) if sites else self

    def figure(self, name: str) -> Figure:
        """Return the file's meshes, if any, bound in the zero pose, in metres with +Y up."""
        skeleton, surfaces = self.bvh.skeleton, []
        if self.document:
            surfaces = self.document.surfaces(
                replace(skeleton, offsets=skeleton.offsets / self.size)
            )
        turn, scale = _TO_Y_UP[self.up], self.metres_per_unit * self.size
        return Figure(
            name, self.rig.skeleton, self.zero_pose, [own.placed(turn, scale) for own in surfaces]
        )

    def beside(self, figure: Figure) -> Figure:
        """Convert another figure to the unit and axes of this character's file."""
        turn, scale = rot.inverse(_TO_Y_UP[self.up]), 1 / self.metres_per_unit
        return replace(
            figure,
            rest=self._in_file_units(figure.rest),
            surfaces=[own.placed(turn, scale) for own in figure.surfaces],
            motions={name: self._in_file_units(own) for name, own in figure.motions.items()},
        )

    @property
    def facing(self) -> Floats:
        """(3,) facing direction in the first frame, or else at rest, in the file's axes."""
        first = self.frames[:1] if len(self.frames) else self.zero_pose
        ahead = rot.about(rot.UP, self.rig.heading(self.rig.to_world(first))[0])
        return rot.rotate(rot.multiply(rot.inverse(_TO_Y_UP[self.up]), ahead), rot.FORWARD)

    @property
    def zero_pose(self) -> Pose:
        """Its zero pose in metres, with +Y up."""
        return _from_file(self.bvh.skeleton.zero_pose(), self.up, self.metres_per_unit)

    def edited(self, frames: Pose) -> Bvh:
        """Return the file with edited or appended frames. Unchanged values are kept exactly."""
        return self.bvh.with_poses(self._to_file(frames, self.frames))

    def animated(self, frames: Pose, fps: float, after: Bvh | None = None) -> Bvh:
        """Return the file's hierarchy with a new motion, with angles continuous with `after`."""
        values = self.bvh.values[:0] if after is None else after.values[-1:]
        empty = replace(self.bvh, values=values, frame_time=1 / fps)
        return empty.with_poses(self._to_file(frames))

    def offsets(self, base: Pose, frames: Pose) -> Bvh:
        """Return the hierarchy with the additive offsets from `base` to `frames` as its motion.

        A joint's rotation offset is in its own space, and its translation in its parent's.
        """
        first, last = self._to_file(base, self.frames), self._to_file(frames, self.frames)
        turns = rot.multiply(rot.inverse(first.rotations), last.rotations)
        empty = replace(self.bvh, values=self.bvh.values[:0])
        return empty.with_poses(Pose.of(turns, last.translations - first.translations))

    def frames_of(self, bvh: Bvh) -> Pose:
        """Return a motion of the file's hierarchy in metres, with +Y up."""
        return _from_file(bvh.poses(), self.up, self.metres_per_unit)

    def _to_file(self, frames: Pose, like: Pose | None = None) -> Pose:
        """Convert to file units. A 6-channel pelvis's ancestors keep still, or follow `like`."""
        frames, skeleton = self._in_file_units(frames), self.bvh.skeleton
        *above, pelvis = skeleton.lineage(self.rig.joint("pelvis"))
        if above and len(self.bvh.channels[pelvis]) == 6 and len(frames):
            kept = (
                self._in_file_units(like)
                if like is not None and len(like)
                else skeleton.zero_pose()
            )
            wanted = frames.to_world(skeleton.parents).data[:, pelvis]
            rows = np.minimum(np.arange(len(frames)), len(kept) - 1)
            frames.data[:, above] = kept.data[rows][:, above]
            parent = frames.to_world(skeleton.parents).data[:, above[-1]]
            frames.data[:, pelvis] = tf.relative(parent, wanted)
        return frames

    def _in_file_units(self, frames: Pose) -> Pose:
        frames = frames.moved(rot.inverse(_TO_Y_UP[self.up]), 0.0)
        frames.translations[:] /= self.metres_per_unit
        return frames

    @classmethod
    def _recognise(cls, bvh: Bvh, path: Path, hints: RigHints, stated: float | None) -> "Character":
        """`stated` is the unit of a format that has one [m], and with it a rest pose."""
        skeleton, frames = bvh.skeleton, bvh.poses()
        roles = find_roles(skeleton, frames, hints.roles, hints.ahead)
        sample = frames[:: len(frames) // 200 + 1] if len(frames) else skeleton.zero_pose()
        world = sample.to_world(skeleton.parents)
        unit = hints.metres_per_unit or guess_unit(axes.stature_of(world[-1:], roles), stated)
        rest = skeleton.zero_pose().to_world(skeleton.parents)
        up = hints.up or (
            "y" if stated and stands_on_y(rest, roles) else guess_up(world, roles, unit)
        )
        frames = _from_file(frames, up, unit)
        metric = replace(skeleton, offsets=skeleton.offsets * unit, tips=skeleton.tips * unit)
        neutral = axes.neutral_of(metric, roles, frames) if hints.neutral is None else hints.neutral
        if not isinstance(neutral, str) and neutral >= len(frames):
            raise InputError(
                f"the neutral pose is frame {neutral}, but it has {len(frames)} frames"
            )
        rig = build_rig(metric, frames, roles=roles, neutral=neutral, hinges=hints.hinges)
        if not _POSSIBLE[0] <= (stature := rig.stature[0]) <= _POSSIBLE[1]:
            raise InputError(f"with a unit of {unit:g} m the body is {stature:.3g} m tall")
        calibration = starts_with_calibration(rig, frames, bvh.fps)
        return cls(bvh, unit, up, rig, frames, calibration, path, neutral=neutral)


def _from_file(frames: Pose, up: str, unit: float) -> Pose:
    """Convert a file's poses to metres with +Y up, in place, since long captures are large."""
    frames.data[:, :1] = Pose(frames.data[:, :1]).moved(_TO_Y_UP[up], 0.0).data
    frames.translations[:] *= unit
    return frames
