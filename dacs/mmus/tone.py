"""Converts a family's motor records into commands for the muscles of physical bodies."""

from collections.abc import Iterable

import numpy as np

from cosim.arrays import Floats, Ints, Mask, Record, Records
from cosim.body.rig import SIDES
from cosim.body.scalar import store, vec
from cosim.dynamics.interface import ASLEEP, CONTROL, MUSCLE_GROUPS
from cosim.jit import helper, kernel
from dacs.effectors.muscles import BRACE
from dacs.nodes.node import Effector, PostureEffector
from dacs.runtime.system import NervousSystem

_PARTS = {"legs": ("left_leg", "right_leg"), "trunk": ("trunk",), "head": ("neck",)}
# What a node's level of each name does to the muscle groups. The factors are estimates.
_LEVELS = {
    "stress": ("tone", MUSCLE_GROUPS, 0.8),
    "fear": ("tone", MUSCLE_GROUPS, 0.8),
    "arm_fatigue": ("fatigue", ("left_arm", "right_arm"), 1.0),
    "trunk_fatigue": ("fatigue", ("trunk",), 1.0),
    "leg_fatigue": ("fatigue", ("left_leg", "right_leg"), 1.0),
}
_DIRECT = frozenset(("posture", "activation", "grasps", "braking"))  # motor fields to pass on
_REACHING = 0.75  # a hand whose goal has more than this weight is taken


class MuscleCommands:
    """Makes the CONTROL records of one family.

    Args:
        system: The nervous system.
        outputs: The family's effectors, each with its (A,) motor records.
        is_first: Whether it also passes on the whole system's stress, fear and fatigue.
    """

    def __init__(
        self, system: NervousSystem, outputs: Iterable[tuple[Effector, Records]], is_first: bool
    ) -> None:
        self._system, self._is_first = system, is_first
        self._outputs = [(node, motors, _groups_of(node)) for node, motors in outputs]
        found = [
            (system.buffer.slots[cell.name], k, *_LEVELS[level])
            for cell in system.cells
            for k, level in enumerate(cell.node.levels)
            if level in _LEVELS and not isinstance(cell.node, Effector)
        ]
        self._levels = np.array([own[:2] for own in found], np.int64).reshape(-1, 2)
        self._effects = np.zeros((len(found), 2, len(MUSCLE_GROUPS)))
        for effect, (*_, kind, groups, factor) in zip(self._effects, found, strict=True):
            effect[int(kind == "fatigue")] = factor * np.isin(MUSCLE_GROUPS, groups)

    def controls(self, bodies: Records, moving: bool) -> list[Records]:
        """Return (A,) records, if there is anything to command.

        Args:
            bodies: The PROPRIOCEPTION records.
            moving: Whether any of its effectors has a claim.
        """
        system, awake = self._system, None
        forces, travel = system.forces, system.root_offset.offsets
        if self._is_first and (forces is not None or np.count_nonzero(bodies["mode"])):
            awake = bodies["mode"] != ASLEEP
            awake[[] if forces is None else forces["row"]] = True
        elif not moving and (travel is None or not self._is_first):
            return []
        controls = np.zeros(len(bodies), CONTROL)
        if awake is not None:
            _modulate(system.buffer.signals, self._levels, self._effects, awake, controls)
        if self._is_first and travel is not None:
            controls["travel"] = travel
        for node, motors, groups in self._outputs if moving else ():
            for name in _DIRECT.intersection(motors.dtype.names or ()):
                controls[name] += motors[name]
            if not isinstance(node, PostureEffector):
                _turn(motors, groups, controls)
            elif "steers" in (motors.dtype.names or ()):
                _steer(motors, controls)
            else:
                _pose(motors, groups, controls)
        return [controls]


def _groups_of(node: Effector) -> Floats:
    """Return 1 for each of MUSCLE_GROUPS that an effector drives."""
    if isinstance(node, PostureEffector):
        names = [group for part in node.parts for group in _PARTS[part]]
    else:
        names = [f"{s}_arm" for s in SIDES if f"{s}_shoulder" in node.roles]
    return np.isin(MUSCLE_GROUPS, names).astype(float)


@kernel
def _modulate(
    signals: Records, levels: Ints, effects: Floats, awake: Mask, controls: Records
) -> None:
    for k in range(len(levels)):
        for row in range(len(controls)):
            level = signals[levels[k, 0], row]["levels"][levels[k, 1]] * awake[row]
            for group in range(effects.shape[2]):
                controls[row]["tone"][group] += level * effects[k, 0, group]
                controls[row]["fatigue"][group] += level * effects[k, 1, group]


@helper
def _brace(motor: Record, groups: Floats, control: Record) -> None:
    """Add an effector's co-contraction, which is the activation that all its muscles share."""
    shared = 1.0 * (len(motor["activations"]) > 0)
    for activation in motor["activations"]:
        shared = min(shared, activation / BRACE)
    for group in range(len(groups)):
        control["tone"][group] = max(control["tone"][group], groups[group] * shared)


@kernel
def _turn(motors: Records, groups: Floats, controls: Records) -> None:
    for row in range(len(motors)):
        if motors[row]["claim"] > 0.0:
            _brace(motors[row], groups, controls[row])
            for side in range(2):
                controls[row]["taken"][side] += groups[2 + side] * (not motors[row]["secondary"])


@kernel
def _pose(motors: Records, groups: Floats, controls: Records) -> None:
    for row in range(len(motors)):
        if motors[row]["claim"] > 0.0:
            _brace(motors[row], groups, controls[row])
            for side in range(2):
                controls[row]["taken"][side] += motors[row]["hands"][side, 4] > _REACHING


@kernel
def _steer(motors: Records, controls: Records) -> None:
    for row in range(len(motors)):
        motor, control = motors[row], controls[row]
        if motor["claim"] > 0.0:
            control["steers"] = motor["steers"]
            store(control["reaction"], vec(motor["reaction"]))
            store(control["following"], vec(motor["following"]))
            store(control["followed"], vec(motor["followed"]))
            for group in range(len(control["tone"])):
                control["tone"][group] = max(control["tone"][group], motor["tone"])
