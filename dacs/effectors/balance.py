"""Keeping balance: by the ankles, then the hips, then steps.

The body's departure from its plan is a linear inverted pendulum. The plan itself is taken to be
balanced, so only a push sets this going. Gains and sizes are estimates.
"""

import math
from dataclasses import dataclass

import numpy as np

from cosim.arrays import Floats, Record, Records
from cosim.body.rig import Rig
from cosim.body.scalar import (
    ZERO,
    Quat,
    Vec,
    Y,
    add,
    along,
    clamp,
    cross,
    dot,
    ease,
    inverse,
    norm,
    origin,
    rotate,
    scale,
    store,
    sub,
    unit,
    vec,
)
from cosim.errors import InputError, unknown
from cosim.jit import helper, kernel
from cosim.scene.falling import GRAVITY
from dacs.effectors.drive import send_hand
from dacs.effectors.footing import (
    CLEARANCE,
    STEP_TIME,
    SWAY,
    catch,
    support,
    swing,
    tidy,
    walk_on,
    watch_feet,
)
from dacs.nodes.nerve import COUPLING, MOTOR_FIBRE, SYNAPSE, Nerve
from dacs.nodes.node import Inputs, NodeState, PostureEffector
from dacs.nodes.physique import (
    PELVIS,
    facing,
    hands_at_work,
    level,
    middle_of,
    physique_of,
)
from dacs.nodes.tissue import TO_TRUNK, impulse_of
from dacs.nodes.touch import push_direction
from dacs.nodes.view import View
from dacs.signals import LEFT_BUSY, tell

ROOT_MOTIONS = ("auto", "rejoin", "free")
_STEP = 1 / 240  # at most [s]
_STIFF = 0.7  # the share of a sway that the ankles' own stiffness holds
_HOMING, _HOMING_SPEED = 4.0, 0.5  # [1/s], [m/s]
_HIPS = 0.022  # what they add to a foot, in statures
_MOST_BEND, _BEND_RATE = 0.42, 11.0  # [rad], [rad/s]
_HOPELESS = (0.85, 0.5)  # how far past the feet a capture point is lost: standing, walking [legs]
# A walker also steps sooner and pushes off harder. The plan's timing is kept, so that is modelled
# as this share of what the foot lacks. So is the help that a body gets in place of a fall.
_STRIDING = 0.85
_WALKING, _CLOSE, _AT_REST = 0.45, 0.3, 0.004  # [s], [s], [m]
_SLIGHT = 0.07  # an alarm that leaves the arms alone
_JOLT = 150.0  # a blow that takes the hands from their work [N]
_MOST_STEPS = 3  # quick ones, after one push
_STEPPED, _LOST = range(2)


@dataclass(frozen=True)
class BalanceEffector(PostureEffector):
    """It tells of each "step", and of "balance_lost" when no step would do.

    Attributes:
        root_motion: After a stagger the body will "rejoin" its plan, or stay "free" of it. With
            "auto" it goes back to a walk or to what its hands were doing, and otherwise stays.
        steps: Whether it may move the feet.
    """

    root_motion: str = "auto"
    steps: bool = True
    family, parts, events = "balance", ("legs", "trunk"), ("step", "balance_lost")
    muscles = ("calf", "tibialis", "left_abductor", "right_abductor", "hip_bender", "stepper")

    def __post_init__(self) -> None:
        if self.root_motion not in ROOT_MOTIONS:
            raise InputError(unknown("root motion", self.root_motion, ROOT_MOTIONS))

    @property
    def nerve(self) -> Nerve:
        """The motor nerve, and the time that a muscle takes to pull."""
        return Nerve("left_shin", MOTOR_FIBRE, SYNAPSE + COUPLING)

    def create_state(self, rig: Rig) -> NodeState:
        """Start in balance."""
        return {"sway": np.zeros(len(rig), SWAY), "body": physique_of(rig), "sites": rig.sites}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Move each body that has been pushed."""
        own = (state["sway"], state["body"], state["sites"], ROOT_MOTIONS.index(self.root_motion))
        heard = (inputs.below, view.touches("force"))
        _step(*own, self.steps, *heard, view.planned, view.time, view.dt, out)


@kernel
def _step(
    sways: Records,
    bodies: Records,
    sites: Records,
    root_motion: int,
    steps: bool,
    commands: Records,
    blows: Records,
    planned: Floats,
    now: float,
    dt: float,
    out: Records,
) -> None:
    for k in range(len(blows)):
        row = blows[k]["row"]
        _take(sways[row], out[row], bodies[row], sites[row], blows[k], planned[row], now, dt)
    for row in range(len(out)):
        sway, motor, body, command = sways[row], out[row], bodies[row], commands[0, row]
        if not motor["claim"]:
            sway["episode"] = command["episode"]
            continue
        if command["episode"] and command["episode"] != sway["episode"]:
            sway["answers"], sway["episode"] = (
                min(sway["answers"], command["time"]),
                command["episode"],
            )
            motor["time"], motor["lag"], motor["site"] = command["time"], command["lag"], PELVIS
            motor["episode"], motor["secondary"], motor["intensity"] = (
                motor["episode"] + 1,
                0,
                command["intensity"],
            )
        for k in range(2):
            # An arm that has had other things to do stays out of the whole stagger.
            busy = command["gains"][LEFT_BUSY + k] > 0.0 or sway["busy"][k] > 0.0
            sway["busy"][k] = min(sway["busy"][k] + 5.0 * dt * busy, 1.0)
        watch_feet(sway, sites[row], planned[row], now, dt)
        turn, count = facing(body, planned[row]), math.ceil(dt / _STEP - 1e-9)
        stance = level(
            sub(origin(planned[row, body["ankle"][0]]), origin(planned[row, body["ankle"][1]]))
        )
        walking = now < sway["walked"] + _WALKING
        returns = root_motion == 1 or (root_motion == 0 and (walking or sway["working"] > 0))
        for step in range(count):
            time = now - dt + step * dt / count
            _sway(sway, motor, body, turn, stance, (walking, returns, steps), time, dt / count)
        sway["push"][:], sway["pushed"][:] = 0.0, 0.0
        _write(sway, motor, body, planned[row], turn, now)


@helper
def _take(
    sway: Record,
    motor: Record,
    body: Record,
    sites: Records,
    blow: Record,
    world: Floats,
    now: float,
    dt: float,
) -> None:
    speed = impulse_of(blow, now, dt) * TO_TRUNK[blow["site"]] / body["mass"]
    push = scale(level(push_direction(blow, sites[blow["site"]], world)), speed)
    if norm(push) < 1e-9:
        return
    start, end, times = max(blow["start"], now - dt), min(blow["end"], now), sway["pushed"]
    if times[1] > times[0]:
        start, end = min(start, times[0]), max(end, times[1])
    store(times, (start, end))
    lever = sub(middle_of(sites[blow["site"]], world), origin(world[body["pelvis"]]))
    sway["side"] = rotate(inverse(facing(body, world)), lever)[0]
    store(sway["push"], add(vec(sway["push"]), push))
    if not motor["claim"]:
        # What is too weak to be felt is still steadied, a little later.
        sway["answers"], sway["seen"], sway["walked"], sway["lost"] = start + 0.25, 0, -math.inf, 0
        motor["claim"], motor["secondary"] = 1.0, 1
        sway["working"], sway["busy"][:] = hands_at_work(body, world), 0.0
    if blow["push"] * TO_TRUNK[blow["site"]] > _JOLT:
        sway["carried"] = 1  # an arm whose hand kept its place would be pulled taut
    if blow["start"] >= now - dt:
        sway["lost"] = 0
    sway["closing"], sway["staggers"] = 0.0, 0


@helper
def _sway(
    sway: Record,
    motor: Record,
    body: Record,
    turn: Quat,
    stance: Vec,
    modes: tuple[bool, bool, bool],
    time: float,
    dt: float,
) -> None:
    first, last, rate = sway["pushed"][0], sway["pushed"][1], math.sqrt(GRAVITY / body["leg"])
    share = max(min(last, time + dt) - max(first, time), 0.0) / max(last - first, 1e-9)
    place, velocity = vec(sway["place"]), along(vec(sway["velocity"]), vec(sway["push"]), share)
    capture, hips = along(place, velocity, 1.0 / rate), ZERO
    pressure = support(sway, body, turn, stance, scale(place, _STIFF))
    if time >= sway["answers"] - 1e-9:
        pressure, hips = _answer(sway, motor, body, turn, stance, modes, capture, time, dt)
    beyond = sub(capture, support(sway, body, turn, stance, capture))
    excess = norm(beyond) - body["leg"] * (0.1 if not modes[2] else _HOPELESS[int(modes[0])])
    if excess > 0.0:
        # It would fall. Falls are not simulated, so it is held up.
        velocity = along(velocity, unit(beyond), -excess * rate)
    if (excess > 0.0 or sway["staggers"] > _MOST_STEPS) and not sway["lost"]:
        sway["lost"] = 1
        tell(motor, _LOST)
    after = along(velocity, sub(place, pressure), rate * rate * dt)
    store(sway["place"], along(place, add(velocity, after), 0.5 * dt))
    store(sway["velocity"], after)
    spring = along(scale(sub(hips, vec(sway["bend"])), _BEND_RATE), vec(sway["bending"]), -2.0)
    store(sway["bending"], along(vec(sway["bending"]), spring, _BEND_RATE * dt))
    store(sway["bend"], along(vec(sway["bend"]), vec(sway["bending"]), dt))
    sway["alarm"] += (
        (sway["hurried"] + norm(hips) - sway["alarm"]) * dt * (9.0 if sway["hurried"] else 3.5)
    )
    _settle(sway, motor, modes[1], dt)


@helper
def _answer(
    sway: Record,
    motor: Record,
    body: Record,
    turn: Quat,
    stance: Vec,
    modes: tuple[bool, bool, bool],
    capture: Vec,
    time: float,
    dt: float,
) -> tuple[Vec, Vec]:
    """Return the centre of pressure, and the way that the trunk should tip [rad]."""
    (walking, returns, steps), rate = modes, math.sqrt(GRAVITY / body["leg"])
    home = (
        vec(sway["feet"][sway["lead"]]) if not walking else ZERO if returns else vec(sway["home"])
    )
    way = scale(sub(home, capture), _HOMING)
    wanted = along(
        capture,
        way,
        -min(1.0, _HOMING_SPEED * (0.7 if walking else 1.0) / max(norm(way), 1e-9)) / rate,
    )
    pressure = support(sway, body, turn, stance, wanted)
    beyond = sub(capture, support(sway, body, turn, stance, capture))
    # Near the edge of the feet, throwing the trunk the way of the fall pushes the hips back.
    short, reach = sub(wanted, pressure), _HIPS * body["stature"]
    used = min(norm(short) / reach, 1.0) * ease(
        1.0 - norm(sub(capture, pressure)) / reach * (norm(beyond) < 1e-9)
    )
    used *= not sway["swing"] or sway["hurried"]
    pressure = along(
        pressure, unit(short), reach * used * (1.0 - 0.5 * norm(vec(sway["bend"])) / _MOST_BEND)
    )
    if (walking and steps) or sway["lost"]:
        pressure = along(pressure, sub(wanted, pressure), _STRIDING)
    if walking and steps:
        if norm(sub(capture, home)) > 0.05 and not returns:
            store(sway["home"], capture)
        landing = along(capture, sub(wanted, capture), 0.2)
        walk_on(sway, body, home if norm(sub(capture, home)) < 0.035 else landing, dt)
    elif steps and not sway["swing"]:
        if norm(beyond) > 0.8 * reach:
            catch(sway, turn, beyond, time)
        else:
            tidy(sway, body, turn, capture, returns, time)
        if sway["swing"]:
            tell(motor, _STEPPED)
    if sway["swing"]:
        left = max(sway["step_began"] + STEP_TIME - time, 0.0)
        swing(
            sway,
            body,
            turn,
            along(pressure, sub(capture, pressure), math.exp(rate * left)),
            time + dt,
        )
    x, _, z = rotate(inverse(turn), scale(sub(pressure, vec(sway["feet"][sway["lead"]])), 6.0))
    effort = (max(z, 0.0), max(-z, 0.0), max(x, 0.0), max(-x, 0.0), used, 1.0 * (sway["swing"] > 0))
    for k in range(len(effort)):
        motor["activations"][k] = min(effort[k], 1.0)
    return pressure, scale(
        unit(short), _MOST_BEND * used * (0.4 if walking or sway["swing"] else 1.0)
    )


@helper
def _settle(sway: Record, motor: Record, returns: bool, dt: float) -> None:
    """Take the last of the sway to zero, and hand over what the steps have left."""
    foot, left = vec(sway["feet"][0]), sub(vec(sway["place"]), vec(sway["feet"][0]))
    if not sway["closing"]:
        moving = norm(left) + 0.3 * norm(vec(sway["velocity"])) + 0.3 * norm(vec(sway["bend"]))
        apart = foot != vec(sway["feet"][1]) or sway["swing"] or (returns and foot != ZERO)
        if apart or moving + 0.05 * sway["alarm"] > _AT_REST or sway["pushed"][1] > 0.0:
            return
    before, sway["closing"] = 1.0 - ease(sway["closing"] / _CLOSE), sway["closing"] + dt
    share = (1.0 - ease(sway["closing"] / _CLOSE)) / max(before, 1e-12)
    store(sway["place"], along(foot, left, share))
    for k in range(3):
        sway["velocity"][k] *= share
        sway["bend"][k] *= share
        sway["bending"][k] *= share
    sway["alarm"] *= share
    if share == 0.0:
        store(motor["drift"], add(vec(motor["drift"]), foot))
        sway["place"][:], sway["feet"][:], sway["home"][:] = 0.0, 0.0, 0.0
        motor["claim"], motor["activations"][:], sway["carried"] = 0.0, 0.0, 0


@helper
def _write(
    sway: Record, motor: Record, body: Record, world: Floats, turn: Quat, now: float
) -> None:
    place, bend, leg = vec(sway["place"]), vec(sway["bend"]), body["leg"]
    first, apart = vec(sway["feet"][0]), sub(vec(sway["feet"][1]), vec(sway["feet"][0]))
    feet = along(first, apart, 0.5)
    feet = along(
        feet,
        apart,
        0.7 * clamp(dot(sub(place, feet), apart) / (dot(apart, apart) + 1e-4), -0.5, 0.5),
    )
    # The whole body tips over its ankles, but less and less so as the legs catch up.
    tip = scale(sub(place, feet), 0.7 / leg)
    tip = scale(tip, 1.0 / math.hypot(1.0, norm(tip) / 0.12))
    store(motor["shift"], along(along(place, bend, -0.14 * leg), Y, -0.03 * leg * sway["alarm"]))
    store(motor["bends"][0], cross(Y, along(tip, bend, 0.45)))
    store(motor["bends"][1], cross(Y, scale(bend, 0.55)))
    for k in range(2):
        share = (
            clamp((now - sway["step_began"]) / sway["step_time"], 0.0, 1.0)
            if sway["swing"] == k + 1
            else 0.0
        )
        lift = CLEARANCE * leg * math.sin(math.pi * share) ** 1.5 * (share < 1.0)
        store(motor["feet"][k], (*along(vec(sway["feet"][k]), Y, lift), 0.0))
        out = rotate(turn, scale((0.17 * (1 - 2 * k), -0.17, 0.13), body["stature"]))
        weight = 0.75 * clamp(sway["alarm"] - _SLIGHT, 0.0, 0.93) * (1.0 - ease(sway["busy"][k]))
        weight = max(weight, 1e-9 * sway["carried"])  # any weight takes the arm from the plan
        send_hand(
            motor, k, body["chest"], world, add(origin(world[body["shoulder"][k]]), out), weight
        )
