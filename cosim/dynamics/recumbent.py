"""The muscles of a body that is down, which pull it toward a posture. Gains are estimates.

Nothing is fed forward, so its own limbs bear its weight. Only a rising body is assisted.
"""

import math

from cosim.arrays import Record, Records
from cosim.body.scalar import (
    Quat,
    X,
    about,
    along,
    clamp,
    dot,
    from_rotvec,
    inverse,
    mul,
    norm,
    place,
    quat,
    rotate,
    scale,
    store,
    sub,
    to_rotvec,
    unit,
    vec,
)
from cosim.dynamics.engine import STEP_UP
from cosim.dynamics.interface import RISING
from cosim.dynamics.kinematics import capsule_of
from cosim.dynamics.links import (
    FEET,
    FIRST_HINGES,
    HANDS,
    HEAD,
    PARENTS,
    PELVIS,
    ROOT_FREEDOMS,
    SHINS,
    THIGHS,
)
from cosim.dynamics.muscles import LONGEST_STEP, RIGID
from cosim.dynamics.supports import leg_length
from cosim.jit import helper
from cosim.scene.ballistics import GRAVITY

_SPAN = 0.45  # the error at which a muscle gives all that its activation allows [rad]
_VISCOUS, _PASSIVE = 0.06, 3.0  # damping: over an active muscle's limit [s], over inertia [1/s]
_BRISK, _BRAKING = (7.0, 3.0), 40.0  # the speeds [rad/s], falling or rising, where damping grows
_ECCENTRIC = 1.3  # how much more a muscle bears than it lifts
# What turns a rising pelvis, for each kg and metre of leg: stiffness, damping and limit [N m].
_RIGHTING, _STEADYING, _STRONGEST = 30.0, 4.5, 8.0
_CLEARANCE, _LIFTS = 0.07, (0.2, 0.5)  # a hand or a foot is lifted [m], by these body weights
_FLUNG = (8.0, 2.2)  # the top speed of an arm, in a fall and while getting up [m/s]
SUPPORTS = HANDS + FEET + SHINS
_DRAGGED, _MOVING = 0.015, 0.3  # a support that slides this far [m] is lifted for this long [s]


@helper
def pull_to_posture(
    state: Record, step: Record, muscles: Records, control: Record, mass: float, dt: float
) -> None:
    """Write the torques toward a CONTROL record's posture, as stable PD controllers."""
    placed = step["predicted"]
    step["qfrc_applied"][:ROOT_FREEDOMS], step["dof_armature"][:ROOT_FREEDOMS] = 0.0, 0.0
    if state["mode"] == RISING:
        _right_pelvis(state, step, control, mass * leg_length(placed), dt)
    for link in range(1, len(placed)):
        first, last = FIRST_HINGES[link], FIRST_HINGES[link + 1]
        own, above = quat(placed[link]), quat(placed[PARENTS[link]])
        goal = scale(vec(control["posture"][link]), muscles[ROOT_FREEDOMS + first]["share"])
        if link in HANDS:
            # The forearm may be twisted in the pose, so measure from the elbow's own plane.
            upper = quat(placed[PARENTS[PARENTS[link]]])
            above = mul(upper, about(X, _bend(upper, above)))
        error = to_rotvec(mul(mul(above, from_rotvec(goal)), inverse(own)))
        for hinge in range(first, last):
            k, is_single = ROOT_FREEDOMS + hinge, last - first == 1
            gap = goal[0] - _bend(above, own) if is_single else dot(error, vec(step["axes"][hinge]))
            step["qfrc_applied"][k], step["dof_armature"][k] = _pull(
                muscles[k], control, gap, state["velocity"][k], state["mode"] == RISING, dt
            )


@helper
def slow_arms(state: Record, step: Record, links: Records, dt: float) -> None:
    """Brake arms that are flung faster than a person would move them."""
    for k in range(HEAD + 1, THIGHS[0]):
        centre = vec(links[k]["centre"])
        moved = sub(place(step["predicted"][k], centre), place(state["links"][k], centre))
        excess = max(norm(moved) / dt - _FLUNG[int(state["mode"] == RISING)], 0.0)
        force = step["xfrc_applied"][k]
        store(force, along(vec(force), unit(moved), -links[k]["mass"] * excess / dt))


@helper
def clear_limbs(
    state: Record, step: Record, links: Records, control: Record, mass: float, dt: float
) -> None:
    """Lift the hands and feet that a rising body moves, and any support that it begins to drag."""
    for limb in range(len(SUPPORTS)):
        k, dragged = SUPPORTS[limb], state["dragged"][SUPPORTS[limb]]
        dragged[0] = dragged[0] * (1.0 - dt) + state["dragging"][k] * dt
        dragged[1] = _MOVING if dragged[0] > _DRAGGED else max(dragged[1] - dt, 0.0)
        dragged[0] *= dragged[0] <= _DRAGGED
        state["lifts"][k] = STEP_UP * min(2.0 * dragged[1] / _MOVING, 1.0)
        if limb < len(control["clears"]) and state["mode"] == RISING:
            start, end = capsule_of(links[k], step["predicted"][k])
            height = min(start[1], end[1]) - links[k]["radius"] - step["grounds"][k]
            share = control["clears"][limb] * clamp(1.0 - height / _CLEARANCE, 0.0, 1.0)
            step["xfrc_applied"][k, 1] += share * _LIFTS[limb // 2] * GRAVITY * mass
    state["dragging"][:] = 0.0


@helper
def _pull(
    muscle: Record, control: Record, gap: float, speed: float, rises: bool, dt: float
) -> tuple[float, float]:
    """Return a hinge's torque and armature."""
    if muscle["inertia"] == 0.0:
        return 0.0, RIGID
    group = muscle["group"]
    active = clamp(control["activation"][group], 0.0, 1.0) * (control["faints"] <= 0.0)
    most = muscle["limit"] * active * (1.0 - clamp(control["fatigue"][group], 0.0, 0.9))
    excess = max(abs(speed) / _BRISK[int(rises)] - 1.0, 0.0)
    stiffness, passive = most / _SPAN, (_PASSIVE + _BRAKING * excess) * muscle["inertia"]
    damping = math.sqrt(stiffness * muscle["inertia"]) + _VISCOUS * most
    torque = stiffness * gap - damping * speed
    most *= _ECCENTRIC if torque * speed < 0.0 else 1.0
    armature = muscle["armature"] + LONGEST_STEP * (damping + passive + dt * stiffness)
    return clamp(torque, -most, most) - passive * speed, armature


@helper
def _right_pelvis(state: Record, step: Record, control: Record, size: float, dt: float) -> None:
    own = quat(step["predicted"][PELVIS])
    error = to_rotvec(mul(inverse(own), from_rotvec(vec(control["posture"][PELVIS]))))
    for axis in range(3):
        torque = _RIGHTING * error[axis] - _STEADYING * state["velocity"][3 + axis]
        step["qfrc_applied"][3 + axis] = size * clamp(torque, -_STRONGEST, _STRONGEST)
        step["dof_armature"][3 + axis] = size * LONGEST_STEP * (_STEADYING + dt * _RIGHTING)


@helper
def _bend(upper: Quat, lower: Quat) -> float:
    """Return an elbow's or a knee's angle about the upper link's X axis."""
    _, y, z = rotate(inverse(upper), rotate(lower, (0.0, 1.0, 0.0)))
    return math.atan2(z, y)
