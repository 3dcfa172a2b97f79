"""A trial as a data set clip: its motion, its stimulus-free twin's motion, and labels."""

import math
from importlib.metadata import version
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import cosim
from cosim.errors import InputError
from dacs.output import smpl
from dacs.output.joints import joint_arrays
from dacs.simulation.result import RunResult
from dacs.simulation.scenario import Scenario
from dacs.studies import fall_labels
from dacs.studies.schema import DatasetEntry

FORMAT = 1
Clip: TypeAlias = dict[str, NDArray[Any]]
PHASES = ("none", "felt", "pulling", "moving", "returning")
_MOTION = {
    "positions": "(N, F, J, 3) joints in the world [m]",
    "rotations": "(N, F, J, 4) each joint in its parent's space, wxyz; the root in the world",
    "contacts": "(N, F, 2) whether the left and the right foot stand",
}
_LABELS = {
    "stimulus": "(N, F) whether any sensor is above its threshold",
    "muscle_onset": "(N, F) true in the first frame in which a reaction's muscles pull",
    "visible_onset": "(N, F) true in the first frame in which its site is 5 mm from its path",
    "peak": "(N, F) true where that site is furthest from its path",
    "recovery": "(N, F) true in the first frame in which the reaction is over",
    "phase": "(N, F) a place in `phases`: the latest reaction's, which the labels above divide",
}
_ABOUT = {
    "trial": "(N,) the row in trials.csv",
    "valid": "(N,) false for a trial that failed, whose arrays are zeros",
    "negative": "(N,) whether its stimuli were brought below their thresholds",
}


class Dataset:
    """Builds a study's data set clips, which all have the same array shapes."""

    def __init__(self, base: Scenario, entry: DatasetEntry) -> None:
        if len(base.members) != 1:
            raise InputError(f"a data set needs one avatar, not {len(base.members)}")
        own, self._as_smpl = base.character_of(*base.members).rig.skeleton, entry.skeleton == "smpl"
        self._joints = smpl.JOINTS if self._as_smpl else own.names
        self._parents = smpl.PARENTS if self._as_smpl else tuple(own.parents.tolist())
        self._frames, self._rate, self._falls = base.frames, base.rate, entry.falls
        if self._falls and self._frames < 3:
            raise InputError("virtual IMUs need three frames or more")

    def blank(self) -> Clip:
        """Return the arrays of one clip, all zero."""
        frames, joints = self._frames, len(self._joints)
        motion: Clip = {
            "positions": np.zeros((frames, joints, 3), np.float32),
            "rotations": np.zeros((frames, joints, 4), np.float32),
            "contacts": np.zeros((frames, 2), bool),
        }
        labels: Clip = {
            name: np.zeros(frames, np.int8 if name == "phase" else bool) for name in _LABELS
        }
        labels |= fall_labels.blank_labels(frames) if self._falls else {}
        return motion | {f"twin_{name}": own.copy() for name, own in motion.items()} | labels

    def clip(self, result: RunResult, twin: RunResult) -> Clip:
        """Return the arrays of one trial."""
        clip, (take,), (calm,) = self.blank(), result.takes.values(), twin.takes.values()
        fits = self._as_smpl or take.character.rig.skeleton.names == self._joints
        if not fits or (len(take.motion), take.rate) != (self._frames, self._rate):
            raise InputError("the clips of a data set need one duration, rate and skeleton")
        for prefix, own in (("", take), ("twin_", calm)):
            played = cosim.Clip(own.character.rig, own.motion, own.rate)
            for name, values in joint_arrays(played, self._as_smpl).items():
                clip[prefix + name][:] = values
        for name in take.sensors:
            clip["stimulus"] |= take.intensities[name] > 0
        for reaction in result.reactions:
            after = (0.0, reaction.latency, reaction.onset, reaction.recovery_time)
            times = (math.inf if own is None else reaction.stimulus_time + own for own in after)
            felt, pulls, seen, over = (
                math.ceil(min(t * take.rate - 1e-3, self._frames)) for t in times
            )
            gone = take.offset(reaction.site)[felt : max(over, felt + 1)]
            peak = felt + int(np.linalg.norm(gone - gone[0], axis=1).argmax())
            peak = max(peak, seen)
            for phase, first in enumerate((felt, pulls, seen, peak), start=1):
                clip["phase"][first:over] = phase
            marks = {"muscle_onset": pulls, "visible_onset": seen, "peak": peak, "recovery": over}
            for name, frame in marks.items():
                clip[name][frame : frame + 1] = True
        return clip | (fall_labels.fall_labels(result) if self._falls else {})

    def manifest(self) -> dict[str, Any]:
        """Return what a reader of the shards needs to know."""
        twins = {f"twin_{name}": "the same without any stimulus" for name in _MOTION}
        return {
            "format": FORMAT,
            "versions": {name: version(name) for name in ("dacs", "numpy", "scipy", "numba")},
            "origin": "Simulated. The labels are measured on the model's motion, not made by hand.",
            "units": {"length": "m", "time": "s", "rotation": "unit quaternion, wxyz"},
            "axes": {"up": "+y", "forward": "+z", "left": "+x", "handedness": "right"},
            "rate": self._rate,
            "frames": self._frames,
            "skeleton": "smpl" if self._as_smpl else "own",
            "rest_pose": "a T-pose" if self._as_smpl else "the skeleton's zero pose",
            "joints": self._joints,
            "parents": self._parents,
            "phases": PHASES,
            "arrays": _ABOUT
            | _MOTION
            | twins
            | _LABELS
            | (fall_labels.ARRAYS if self._falls else {}),
        } | (fall_labels.ABOUT if self._falls else {})
