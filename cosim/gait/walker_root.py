"""The root and the posture of a reactive walk, and its takeover from a footstep plan."""

import math

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.scalar import Y, about, along, clamp, ease, norm, rotate, scale, store, sub, vec
from cosim.body.springs import spring
from cosim.gait.footstep_plan import USUAL_FROUDE
from cosim.gait.footsteps import level_of, place_foot
from cosim.gait.poser import needed_drop
from cosim.gait.step_timing import move_feet
from cosim.gait.stride import Root, last_step, pose_trunk, root_at
from cosim.gait.walker import RESPONSE, TURN_RATE, acceleration_of, is_standing, period_of, wrapped
from cosim.jit import helper, kernel
from cosim.scene.ballistics import GRAVITY

_LONGEST_STEP = 1 / 50  # [s]
_TWIST = 1.0  # how far the root may turn from the feet [rad]
# The natural frequencies of the ground's height and of `sink` [rad/s].
_RISING, _SINKING = 14.0, 16.0
_SIDESTEPPING = 4.5  # a speed aside has the cadence of a speed this many times as great
_DELTA = 0.01  # of finite differences [s]


@kernel
def take_over(walk: Record, track: Floats, steps: Records, now: float, walker: Record) -> None:
    """Give a WALKER record the state that a footstep plan has at a time [s]."""
    time = clamp(now - walk["began"], 0.0, walk["duration"])
    root, before = root_at(walk, track, time), root_at(walk, track, time - _DELTA)
    store(walker["place"], (root.x, root.floor, root.z))
    store(walker["velocity"], ((root.x - before.x) / _DELTA, 0.0, (root.z - before.z) / _DELTA))
    walker["time"], walker["heading"] = walk["began"] + time, root.heading
    walker["spin"], walker["phase"] = (root.heading - before.heading) / _DELTA, root.phase
    walker["running"], walker["duty"], walker["sink"] = root.running, root.duty, root.sink
    walker["gaining"], walker["turning"] = root.gaining, root.turning
    walker["going"] = 0.5 - math.sin(math.asin(1.0 - 2.0 * root.amount) / 3.0)  # undoes `ease`
    walker["pace"], walker["climbing"] = max(root.speed, walker["slowest"]), 0.0
    walker["sinking"], walker["lag"][:] = (root.sink - before.sink) / _DELTA, 0.0
    for k in range(2):
        number = last_step(walk, track, steps, k, time)
        for later in range(2):
            own, given = walker["steps"][k, later], steps[min(number + 2 * later, len(steps) - 1)]
            own["lands"] = walk["began"] + given["lands"]
            own["lifts"] = walk["began"] + given["lifts"]
            own["place"][0] = given["place"][0]
            own["place"][1] = given["place"][1]
            own["heading"] = given["heading"]
            own["strike"] = given["strike"]
            own["push"] = given["push"]
            own["roll"] = given["roll"]
            own["rise"] = given["rise"]
            own["clearance"] = given["clearance"]
            own["kick"] = given["kick"]
            own["running"] = given["running"]
            own["floor"], own["slope"], own["humps"][:] = root.floor, 0.0, 0.0
            # A step whose heel has yet to rise is decided anew.
            if (
                later
                or time <= given["lifts"] - given["rise"]
                or (time == 0.0 and root.speed < 0.3)
            ):
                own["lifts"] = math.inf


@kernel
def advance(build: Record, walker: Record, solids: Records, now: float, posture: Record) -> None:
    """Walk on to a time [s], following the command. `posture` is working memory."""
    count = math.ceil((now - walker["time"]) / _LONGEST_STEP - 1e-9)
    dt = (now - walker["time"]) / max(count, 1)
    for _ in range(count):
        move_feet(build, walker, solids, dt, posture["feet"][0])
        _move_root(walker, dt)
        _keep_time(build, walker, dt)
        _move_hips(build, walker, dt, posture)
        walker["time"] += dt


@helper
def is_at_rest(walker: Record) -> bool:
    """Say whether a walker has come back to its stance."""
    return bool(walker["going"] == 0.0 and is_standing(walker) and abs(walker["climbing"]) < 0.01)


@kernel
def pose_walkers(builds: Records, walkers: Records, rows: Ints, time: float, out: Records) -> None:
    """Fill (R,) POSTURE records for some rows at a time [s], which may lie a little ahead."""
    for index in range(len(rows)):
        _pose(builds[rows[index]], walkers[rows[index]], time, 1.0, out[index])


@kernel
def _pose(build: Record, walker: Record, time: float, sunk: float, posture: Record) -> None:
    later, amount = max(time - walker["time"], 0.0), ease(walker["going"])
    x, y, z = along(vec(walker["place"]), vec(walker["velocity"]), later)
    root = Root(
        x,
        y + later * walker["climbing"],
        z,
        walker["heading"] + later * walker["spin"],
        norm(vec(walker["velocity"])),
        walker["phase"] + later / period_of(walker, build["leg"]),
        walker["running"],
        walker["duty"],
        sunk * (walker["sink"] + later * walker["sinking"]),
        amount,
        # A climber leans forward, as if to speed up.
        walker["gaining"] + 0.8 * max(walker["climbing"], 0.0) * amount,
        walker["turning"],
    )
    pose_trunk(build, root, posture)
    for k in range(2):
        steps = walker["steps"][k]
        place_foot(
            build["sides"][k], steps[0], steps[1], walker["time"] + later, posture["feet"][k]
        )


@helper
def _move_root(walker: Record, dt: float) -> None:
    velocity, steps = vec(walker["velocity"]), walker["steps"]
    wanted = along(
        vec(walker["command"]), vec(walker["lag"]), ease(norm(vec(walker["command"])) / 0.3)
    )
    change = scale(sub(wanted, velocity), 1.0 / RESPONSE)
    most = acceleration_of(norm(velocity)) * (0.3 + 0.7 * ease(walker["going"]))
    after = along(velocity, change, dt * min(1.0, most / max(norm(change), 1e-9)))
    store(walker["velocity"], after)
    store(walker["place"], along(vec(walker["place"]), after, dt))
    turn = wrapped(walker["facing"] - walker["heading"])
    # It turns no farther than the feet that bear it allow.
    twists = steps[0, 0]["heading"] - walker["heading"], steps[1, 0]["heading"] - walker["heading"]
    free = clamp(turn, min(min(twists) - _TWIST, 0.0), max(max(twists) + _TWIST, 0.0))
    spin = clamp(4.0 * free, -TURN_RATE, TURN_RATE)
    walker["spin"] -= (spin - walker["spin"]) * math.expm1(-16.0 * dt)
    walker["heading"] += walker["spin"] * dt
    share, amount = -math.expm1(-6.0 * dt), ease(walker["going"])
    walker["gaining"] += share * (
        amount * (norm(after) - norm(velocity)) / (dt * GRAVITY) - walker["gaining"]
    )
    walker["turning"] += share * (amount * clamp(turn, -0.6, 0.6) - walker["turning"])


@helper
def _keep_time(build: Record, walker: Record, dt: float) -> None:
    """Update the cadence and the duty factor, and lock the phase to the next landing."""
    speed, leg, steps = norm(vec(walker["velocity"])), build["leg"], walker["steps"]
    usual = USUAL_FROUDE * math.sqrt(GRAVITY * leg)
    # Steps aside are short, and so quick. Someone who brakes keeps their cadence for a while.
    aside = abs(rotate(about(Y, -walker["heading"]), vec(walker["command"]))[0])
    pace = max(speed, walker["slowest"], min(_SIDESTEPPING * aside, walker["pace"] + 4.0 * dt))
    walker["pace"] = max(pace, walker["pace"] - 0.5 * dt)
    period, share = period_of(walker, leg), -math.expm1(-dt / 0.15)
    walker["running"] += share * (
        ease((speed / math.sqrt(GRAVITY * leg) - 0.69) / 0.04) - walker["running"]
    )
    walking = clamp(0.595 - 0.09 * (speed - usual) / usual, 0.54, 0.65)
    flying = min(0.42 * leg / (period * max(speed, 0.1)), 0.4)
    walker["duty"] = walking + walker["running"] * (flying - walking)
    error, soonest = 0.0, math.inf
    for k in range(2):
        if steps[k, 0]["lifts"] < math.inf and steps[k, 1]["lands"] < soonest:
            soonest = steps[k, 1]["lands"]
            error = (
                wrapped(math.pi * (k - (soonest - walker["time"]) / period - walker["phase"]))
                / math.pi
            )
    walker["phase"] += dt / period + error * (min(6.0 * dt, 1.0) if walker["going"] else 1.0)
    walker["going"] = clamp(
        walker["going"] + (dt / 0.25 if soonest < math.inf else -dt / 0.4), 0.0, 1.0
    )


@helper
def _move_hips(build: Record, walker: Record, dt: float, posture: Record) -> None:
    """Follow the ground's height, and sink before a leg would overextend."""
    steps, soon = walker["steps"], walker["time"] + 2.0 / _RISING
    if walker["uneven"]:
        left = level_of(steps[0, 0], steps[0, 1], soon)
        right = level_of(steps[1, 0], steps[1, 1], soon)
        height = 0.5 * (left + right) - 0.25 * abs(left - right)
        walker["place"][1], walker["climbing"] = spring(
            walker["place"][1], walker["climbing"], height, _RISING, dt
        )
    needed = 0.0
    for later in (0.05, 0.11, 0.17):
        _pose(build, walker, walker["time"] + later * (1.0 - 0.4 * walker["running"]), 0.0, posture)
        needed = max(needed, needed_drop(build, posture))
    walker["sink"], walker["sinking"] = spring(
        walker["sink"], walker["sinking"], needed, _SINKING, dt
    )
