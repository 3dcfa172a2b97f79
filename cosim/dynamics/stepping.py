"""The kernels of a physical body's frame: waking, predicting a step, finishing it, and sleeping."""

import math

from cosim.arrays import Floats, Ints, Mask, Record, Records, record
from cosim.body.scalar import (
    IDENTITY,
    ZERO,
    add,
    along,
    ease,
    from_rotvec,
    level,
    norm,
    origin,
    quat,
    scale,
    store,
    sub,
    to_rotvec,
    vec,
)
from cosim.dynamics.balance import advance_sway, follow_offsets, ground_reaction, topples
from cosim.dynamics.contacts import touches, write_obstacles
from cosim.dynamics.forces import CARRIED, apply_force, apply_loads, clear_forces, is_overloaded
from cosim.dynamics.interface import ASLEEP, FALLEN, FALLING, UPRIGHT
from cosim.dynamics.kinematics import (
    advance,
    centre_of,
    deviate,
    place_links,
    shape_model,
    write_coordinates,
)
from cosim.dynamics.limits import set_limits
from cosim.dynamics.links import FREEDOMS, HANDS, HINGES
from cosim.dynamics.muscles import contract, follow_tone
from cosim.dynamics.pins import choose_anchors, measure_slack, write_welds
from cosim.dynamics.state import FOOT_PINS, FREE, HAND_PINS, SEAT
from cosim.dynamics.supports import is_obstacle, sole_height
from cosim.jit import helper, kernel
from cosim.scene.shapes import may_reach, moves

BUILD = record(
    mass=float,  # [kg]
    stature=float,  # [m]
    world=int,
    holder=int,
    falls=int,
    gain=float,  # the exaggeration
)
_SETTLED, _CALM, _FADE = 0.02, 0.1, 0.3  # a deviation that may fade [rad]; the wait, the fade [s]
_RESTING, _RESTED = 0.03, 0.3  # a fallen body's links are slower than this [m/s] for so long [s]
_HARDEST = 60.0  # the greatest acceleration that contacts and pins give the pendulum [m/s²]


@kernel
def may_wake(
    builds: Records, pelvis: int, world: Floats, solids: Records, modes: Ints, rows: Mask
) -> bool:
    """Mark the bodies that are awake, near a moving object, or heavily loaded. Say if any is."""
    found = False
    for row in range(len(builds)):
        build, at = builds[row], origin(world[row, pelvis])
        rows[row] |= modes[row] != ASLEEP
        for index in range(solids.shape[1] * (not rows[row])):
            solid = solids[build["world"], index]
            if solid["holder"] == build["holder"]:
                rows[row] |= solid["mass"] > CARRIED * build["mass"]
            elif moves(solid) and is_obstacle(solid, build["holder"]):
                rows[row] |= may_reach(solid, at, at, build["stature"])
        found |= rows[row]
    return found


@kernel
def begin_frame(
    bodies: tuple[Records, Records, Records, Records, Records, Records],
    joints: tuple[Records, Records, Ints],
    worlds: tuple[Floats, Floats, Floats, Floats],
    solids: Records,
    forces: Records,
    rows: Mask,
    before: Floats,
    dt: float,
) -> None:
    """Wake the marked bodies that are disturbed, and unmark the others.

    Args:
        bodies: The STATE, STEP, LINK, BUILD, CONTROL and PROPRIOCEPTION records.
        joints: The RANGE and ARM records, and the anchors of the user's pins.
        worlds: (A, J, 7) the intent and the plan in the world, then both in the last frame.
        solids: The scene.
        forces: This frame's FORCE records.
        rows: (A,) the marks.
        before: (L, 7) working memory.
        dt: The frame's length [s].
    """
    states, steps, all_links, builds, controls, _ = bodies
    (ranges, arms, wanted), (intent, plan, last_intent, last_plan) = joints, worlds
    for row in range(len(rows)):
        steps[row]["disturbed"] = 0
    for k in range(len(forces)):
        steps[forces[k]["row"]]["disturbed"] = 1
    for row in range(len(rows)):
        if not rows[row]:
            continue
        state, step, links, build = states[row], steps[row], all_links[row], builds[row]
        control, own = controls[row], solids[build["world"]]
        place_links(links, intent[row], ZERO, step["intent"])
        if state["mode"] >= FALLING:
            place_links(links, intent[row], ZERO, step["plan"])
            shape_model(step, step["intent"], dt)
        else:
            place_links(links, plan[row], vec(control["travel"]), step["plan"])
            place_links(links, last_plan[row], vec(control["travel"]), before)
            scene = (own, build["holder"])
            step["disturbed"] |= choose_anchors(
                state, step, links, before, wanted, control, scene, dt
            )
            if state["mode"] == ASLEEP:
                rows[row] = step["disturbed"] or _is_met(step, links, own, build)
                if not rows[row]:
                    follow_tone(state, control, dt)
                    continue
                _wake(state, links, last_intent[row])
            place_links(links, last_intent[row], ZERO, before)
            shape_model(step, before, dt)
            follow_offsets(state, step, links, control, build["gain"], dt)
        follow_tone(state, control, dt)
        set_limits(state, step, ranges[row], arms[row], intent[row], True)
        state["frames"] += 1


@helper
def _is_met(step: Record, links: Records, solids: Records, build: Record) -> bool:
    """Say whether a moving object has reached a sleeping body, or a load is too heavy for it."""
    for index in range(len(solids)):
        solid = solids[index]
        if solid["holder"] == build["holder"]:
            if is_overloaded(links, step["plan"], solid, build["mass"]):
                return True
        elif moves(solid) and is_obstacle(solid, build["holder"]):
            if touches(links, step["intent"], solid, -0.002):
                return True
    return False


@helper
def _wake(state: Record, links: Records, last: Floats) -> None:
    state["mode"], state["frames"], state["calm"], state["fading"] = UPRIGHT, 0, 0.0, 0.0
    _scale_deviation(state, 0.0)
    store(state["turn"], IDENTITY)
    state["following"][:], state["onsets"][:] = 0.0, math.nan
    place_links(links, last, ZERO, state["links"])


@kernel
def predict(
    bodies: tuple[Records, Records, Records, Records, Records, Records],
    joints: tuple[Records, Records, Records, Ints],
    poses: tuple[Floats, Floats, Floats],
    solids: Records,
    forces: Records,
    rows: Ints,
    start: float,
    dt: float,
) -> None:
    """Coast to the end of a step from `start` [s], and write what MuJoCo needs there.

    `joints` are the RANGE, ARM and MUSCLE records, and the skeleton's parents. `poses` are the
    (A, J, 7) intent, and the local and world results.
    """
    states, steps, all_links, builds, controls, senses = bodies
    (ranges, arms, muscles, parents), (intent, local, world) = joints, poses
    for row in rows:
        state, step, links, build = states[row], steps[row], all_links[row], builds[row]
        advance(state, state["velocity"], dt)
        deviate(state, step, links, parents, (intent[row], local[row], world[row]))
        place_links(links, world[row], ZERO, step["predicted"])
        write_coordinates(state, step)
        set_limits(state, step, ranges[row], arms[row], world[row], False)
        contract(state, step, muscles[row], controls[row], senses[row]["efforts"], dt)
        write_obstacles(step, links, solids[build["world"]], build["holder"], build["stature"])
        clear_forces(state, step)
        apply_loads(step, links, solids[build["world"]], build["holder"], build["mass"])
        senses[row]["pressed"][:] = 0.0
    for k in range(len(forces)):
        row = forces[k]["row"]
        scales = (builds[row]["mass"], builds[row]["gain"])
        apply_force(states[row], steps[row], all_links[row], forces[k], scales, start, dt)
    for row in rows:
        state, step, build = states[row], steps[row], builds[row]
        write_welds(state, step, dt)
        if _sways(state):
            reaction = ground_reaction(state, step, controls[row], build["falls"], dt)
            store(step["pushed"], along(vec(step["pushed"]), reaction, build["mass"]))
            root = step["qfrc_applied"]
            store(root, along(vec(root), reaction, build["mass"] * build["gain"]))


@kernel
def correct(
    bodies: tuple[Records, Records, Records, Records, Records, Records],
    joints: tuple[Records, Records, Records, Ints],
    poses: tuple[Floats, Floats, Floats],
    rows: Ints,
    dt: float,
) -> None:
    """Finish a step with MuJoCo's accelerations, and write the pose. The rest is as in `predict`."""
    states, steps, all_links, builds, controls, _ = bodies
    (muscles, parents), (intent, local, world) = joints[2:], poses
    for row in rows:
        state, step, links, build = states[row], steps[row], all_links[row], builds[row]
        for k in range(FREEDOMS):
            step["qacc"][k] *= muscles[row, k]["inertia"] > 0.0
            state["velocity"][k] += dt * step["qacc"][k]
        advance(state, step["qacc"], dt * dt)
        if state["mode"] == UPRIGHT:
            _fade(state, step, controls[row], dt)
        deviate(state, step, links, parents, (intent[row], local[row], world[row]))
        place_links(links, world[row], ZERO, step["predicted"])
        if state["mode"] == UPRIGHT:
            _carry_centre(state, step, links, build, local[row], world[row], dt)
        else:
            _come_to_rest(state, step, dt)
        place_links(links, world[row], ZERO, state["links"])
        for k in FOOT_PINS:
            if state["pins"][k]["swept"]:
                measure_slack(state["links"], step, state["pins"][k], k, dt)


@kernel
def end_frame(
    bodies: tuple[Records, Records, Records, Records, Records, Records],
    forces: Records,
    rows: Ints,
) -> None:
    """Change each body's mode if it is due, and write what it senses of itself."""
    states, steps, all_links, builds, controls, senses = bodies
    for row in rows:
        state, step, sensed = states[row], steps[row], senses[row]
        for site in range(len(state["onsets"])):
            if not (step["disturbed"] and _is_pushed(forces, row, site)):
                state["onsets"][site] = math.nan
        if state["mode"] == UPRIGHT and state["fading"] >= _FADE:
            state["mode"], sensed["efforts"][:] = ASLEEP, 0.0
        elif _sways(state) and builds[row]["falls"] and topples(state, step, controls[row]):
            _collapse(state, step, all_links[row])
        elif state["mode"] == FALLING and state["calm"] >= _RESTED:
            state["mode"] = FALLEN
        sways = _sways(state)
        sensed["mode"], sensed["seated"] = state["mode"], state["mode"] == UPRIGHT and not sways
        store(sensed["sway"], vec(state["sway"]) if sways else ZERO)
        store(sensed["velocity"], vec(state["swaying"]) if sways else ZERO)
        left, right = state["pins"][HAND_PINS[0]]["anchor"], state["pins"][HAND_PINS[1]]["anchor"]
        grip = left == HANDS[1] or right == HANDS[0]
        store(sensed["held"], (1.0 * (grip or left != FREE), 1.0 * (grip or right != FREE)))


@helper
def _is_pushed(forces: Records, row: int, site: int) -> bool:
    found = False
    for k in range(len(forces)):
        found |= forces[k]["row"] == row and forces[k]["site"] == site
    return found


@helper
def _sways(state: Record) -> bool:
    return bool(state["mode"] == UPRIGHT and state["pins"][SEAT]["anchor"] == FREE)


@helper
def _carry_centre(
    state: Record,
    step: Record,
    links: Records,
    build: Record,
    local: Floats,
    world: Floats,
    dt: float,
) -> None:
    """Put the centre of mass where the pendulum has it, so that pinned feet cannot push the body."""
    found = level(sub(centre_of(links, step["predicted"]), centre_of(links, step["intent"])))
    if not _sways(state):
        store(state["lag"], found)
        state["sway"][:], state["swaying"][:], state["lagging"][:] = 0.0, 0.0, 0.0
        return
    pushed = scale(vec(step["pushed"]), 1.0 / build["mass"])
    advance_sway(state, scale(pushed, min(1.0, _HARDEST / max(norm(pushed), 1e-9))), dt)
    shift = sub(along(vec(state["lag"]), vec(state["sway"]), build["gain"]), found)
    store(state["shift"], add(vec(state["shift"]), shift))
    store(state["velocity"], along(vec(state["velocity"]), shift, 1.0 / dt))
    store(local[0, 4:], add(origin(local[0]), shift))
    for joint in range(len(world)):
        store(world[joint, 4:], add(origin(world[joint]), shift))


@helper
def _fade(state: Record, step: Record, control: Record, dt: float) -> None:
    """Blend a deviation that has all but died away to exactly zero."""
    size = max(norm(vec(state["shift"])), norm(to_rotvec(quat(state["turn"]))))
    size = max(size, 5.0 * norm(vec(state["sway"])), 2.0 * norm(vec(state["swaying"])))
    for hinge in range(HINGES):
        size = max(size, abs(state["angles"][hinge]))
    if step["disturbed"] or control["steers"] or (size > _SETTLED and not state["fading"]):
        state["calm"] = state["fading"] = 0.0
        return
    state["calm"] += dt
    if state["calm"] > _CALM:
        before = 1.0 - ease(state["fading"] / _FADE)
        state["fading"] += dt
        _scale_deviation(state, (1.0 - ease(state["fading"] / _FADE)) / max(before, 1e-12))


@helper
def _scale_deviation(state: Record, share: float) -> None:
    store(state["turn"], from_rotvec(scale(to_rotvec(quat(state["turn"])), share)))
    for values in (state["shift"], state["sway"], state["swaying"], state["pressure"]):
        store(values, scale(vec(values), share))
    for values in (state["lag"], state["lagging"]):
        store(values, scale(vec(values), share))
    for k in range(FREEDOMS):
        state["velocity"][k] *= share
    for hinge in range(HINGES):
        state["angles"][hinge] *= share


@helper
def _collapse(state: Record, step: Record, links: Records) -> None:
    """Leave the body to gravity. The intent stops here, so its velocity becomes the body's own."""
    state["mode"], state["calm"] = FALLING, 0.0
    soles = sole_height(links, state["links"], 0), sole_height(links, state["links"], 1)
    state["floor"] = min(soles[0], soles[1], 0.0)
    for k in range(FREEDOMS):
        state["velocity"][k] += step["intended"][k]


@helper
def _come_to_rest(state: Record, step: Record, dt: float) -> None:
    fastest = 0.0
    for k in range(len(state["links"])):
        fastest = max(fastest, norm(sub(origin(step["predicted"][k]), origin(state["links"][k]))))
    state["calm"] = state["calm"] + dt if fastest < _RESTING * dt else 0.0
