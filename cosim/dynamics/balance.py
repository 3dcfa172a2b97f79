"""The horizontal motion of an upright body's centre of mass, as a linear inverted pendulum.

The plan is taken to be balanced, so the pendulum is the deviation from it. The ground gives it only
what a centre of pressure can. A balance controller may supply that. Without one, the tone of the
ankles keeps the centre of pressure under the feet. Sizes and gains are estimates.
"""

import math

from cosim.arrays import Floats, Record, Records
from cosim.body.scalar import (
    ZERO,
    Vec,
    Y,
    about,
    add,
    along,
    clamp,
    inverse,
    level,
    norm,
    origin,
    quat,
    rotate,
    scale,
    store,
    sub,
    twist,
    vec,
)
from cosim.dynamics.kinematics import centre_of
from cosim.dynamics.links import FEET, PELVIS, THIGHS
from cosim.dynamics.supports import leg_length
from cosim.jit import helper
from cosim.scene.ballistics import GRAVITY

_TOES, _HEEL, _EDGE = 0.125, 0.08, 0.04  # the support area around a foot [leg lengths]
_UPPER_BODY, _LEGS = 0.6, 0.25  # the shares of the mass that move with it, and with the hips
_ANKLE_LAG = 0.08  # [s]
_HELD = 8.0  # the natural frequency of a body that is held upright [rad/s]
_TOPPLED, _HOPELESS = 0.12, 0.45  # the sway, and the capture point past the feet [leg lengths]
_SHIFTING, _SUDDEN = 4.0, 30.0  # how fast a new posture moves the centre of mass [rad/s, m/s²]


@helper
def follow_offsets(
    state: Record, step: Record, links: Records, control: Record, gain: float, dt: float
) -> None:
    """Keep the centre of mass from moving at once with this frame's offsets.

    A flinch cannot move it, so the hips go the other way. It catches up by a critically damped
    spring, which stands for the shift of weight that goes with any change of posture.
    """
    # What moves the legs is the ground's doing, so only the upper body counts.
    upper, past = links[: THIGHS[0]], state["shifts"]
    moved = level(sub(centre_of(upper, step["intent"]), centre_of(upper, step["plan"])))
    hips = level(sub(origin(step["intent"][PELVIS]), origin(step["plan"][PELVIS])))
    moved = along(scale(moved, _UPPER_BODY), hips, _LEGS)
    moved = along(moved, vec(control["followed"]), -gain * (_UPPER_BODY + _LEGS))
    kick = ZERO
    if state["frames"] >= 2:
        kick = scale(add(along(moved, vec(past[1]), -2.0), vec(past[0])), 1.0 / dt)
        kick = scale(kick, min(1.0, _SUDDEN * dt / max(norm(kick), 1e-12)))
    store(past[0], vec(past[1]))
    store(past[1], moved)
    store(state["shifting"], along(scale(vec(state["shifting"]), math.exp(-dt)), kick, 1.0))
    store(state["lagging"], sub(vec(state["lagging"]), kick))
    kick = along(kick, sub(vec(control["following"]), vec(state["following"])), gain)
    store(state["following"], vec(control["following"]))
    store(state["velocity"], sub(vec(state["velocity"]), kick))


@helper
def ground_reaction(state: Record, step: Record, control: Record, falls: bool, dt: float) -> Vec:
    """Return the ground's horizontal force over the body's mass [m/s²]."""
    if control["steers"]:
        store(state["pressure"], ZERO)
        return vec(control["reaction"])
    sway, velocity = vec(state["sway"]), vec(state["swaying"])
    if not falls:
        wanted = along(scale(sway, -_HELD * _HELD), velocity, -2.0 * _HELD)
        return scale(wanted, min(1.0, state["frames"] * dt / _ANKLE_LAG) ** 2)
    rate = _rate(step["plan"])
    wanted = _within_support(step["intent"], scale(along(sway, velocity, 1.0 / rate), 2.0))
    pressure = vec(state["pressure"])
    pressure = along(pressure, sub(wanted, pressure), 1.0 - math.exp(-dt / _ANKLE_LAG))
    store(state["pressure"], pressure)
    return scale(sub(sway, pressure), rate * rate)


@helper
def advance_sway(state: Record, acceleration: Vec, dt: float) -> None:
    """Integrate the pendulum, and the lag behind the offsets, over one step."""
    after = along(vec(state["swaying"]), acceleration, dt)
    moved = sub(after, vec(state["following"]))
    store(state["sway"], along(vec(state["sway"]), moved, dt))
    store(state["swaying"], after)
    lag, lagging = vec(state["lag"]), vec(state["lagging"])
    catching_up = add(lagging, vec(state["shifting"]))
    lagging = along(lagging, along(scale(lag, _SHIFTING), catching_up, 2.0), -_SHIFTING * dt)
    store(state["lag"], along(lag, lagging, dt))
    store(state["lagging"], lagging)


@helper
def topples(state: Record, step: Record, control: Record) -> bool:
    """Say whether the body has lost its balance."""
    if control["steers"]:
        return bool(control["steers"] > 1.0)
    leg, sway = leg_length(step["plan"]), vec(state["sway"])
    capture = along(sway, vec(state["swaying"]), 1.0 / _rate(step["plan"]))
    beyond = norm(sub(capture, _within_support(step["intent"], capture)))
    return beyond > _HOPELESS * leg or (beyond > 0.0 and norm(sway) > _TOPPLED * leg)


@helper
def _rate(placed: Floats) -> float:
    return math.sqrt(GRAVITY / (1.15 * leg_length(placed)))


@helper
def _within_support(placed: Floats, point: Vec) -> Vec:
    """Clamp an offset from the middle of the feet to the rectangle around them."""
    turn, leg = about(Y, twist(quat(placed[PELVIS]))), leg_length(placed)
    apart = rotate(inverse(turn), sub(origin(placed[FEET[0]]), origin(placed[FEET[1]])))
    x, _, z = rotate(inverse(turn), point)
    wide, long = 0.5 * abs(apart[0]) + _EDGE * leg, 0.5 * abs(apart[2])
    z = clamp(z, -long - _HEEL * leg, long + _TOES * leg)
    return rotate(turn, (clamp(x, -wide, wide), 0.0, z))
