"""Wakes a physical body at the start of a frame, and fades its deviation so that it can sleep."""

import math

from cosim.arrays import Floats, Ints, Mask, Record, Records
from cosim.body.scalar import (
    IDENTITY,
    ZERO,
    ease,
    from_rotvec,
    norm,
    origin,
    quat,
    scale,
    store,
    to_rotvec,
    vec,
)
from cosim.dynamics.balance import follow_offsets
from cosim.dynamics.footing import is_hazard, keep_footing, watch_feet
from cosim.dynamics.forces import CARRIED, is_overloaded
from cosim.dynamics.interface import ASLEEP, FALLING, UPRIGHT
from cosim.dynamics.kinematics import (
    place_links,
    shape_model,
)
from cosim.dynamics.limits import set_limits
from cosim.dynamics.links import FREEDOMS, HINGES
from cosim.dynamics.muscles import follow_tone
from cosim.dynamics.obstacles import strikes
from cosim.dynamics.pins import choose_anchors
from cosim.dynamics.state import FOOT_PINS
from cosim.dynamics.supports import is_obstacle
from cosim.jit import helper, kernel
from cosim.scene.shapes import may_reach, moves

_SETTLED, _CALM, FADE = 0.02, 0.1, 0.3  # a deviation that may fade [rad]; the wait, the fade [s]


@kernel
def may_wake(
    builds: Records,
    pelvis: int,
    world: Floats,
    solids: Records,
    frictions: Floats,
    modes: Ints,
    rows: Mask,
) -> bool:
    """Mark the bodies that are awake, near a hazard, or heavily loaded. Say if any is."""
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
            elif not solid["holder"]:
                rows[row] |= is_hazard(solid, frictions[build["world"], index], build, at)
        found |= rows[row]
    return found


@kernel
def begin_frame(
    bodies: tuple[Records, Records, Records, Records, Records, Records],
    joints: tuple[Records, Records, Ints],
    worlds: tuple[Floats, Floats, Floats, Floats],
    solids: Records,
    frictions: Floats,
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
        frictions: (W, O) its coefficients of friction.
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
        step["landings"][:], step["trips"][:], step["slips"][:] = 0.0, 0, 0.0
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
            place_links(links, last_intent[row], ZERO, before)
            watch_feet(state, step, links, before, dt)
            if state["mode"] == ASLEEP:
                place_links(links, last_intent[row], ZERO, state["links"])
                ground = (own, frictions[build["world"]])
                stumbles = keep_footing(state, step, links, build, control, ground, dt)
                met = stumbles or control["faints"] > 0.0 or _is_met(step, links, own, build)
                rows[row] = step["disturbed"] or met
                if not rows[row]:
                    continue
                _wake(state, control)
            shape_model(step, before, dt)
            follow_offsets(state, step, links, control, build["gain"], dt)
        follow_tone(state, control, dt)
        if state["mode"] == UPRIGHT:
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
        elif (
            moves(solid)
            and is_obstacle(solid, build["holder"])
            and strikes(links, step["intent"], solid)
        ):
            return True
    return False


@helper
def _wake(state: Record, control: Record) -> None:
    state["mode"], state["frames"], state["calm"], state["fading"] = UPRIGHT, 0, 0.0, 0.0
    _scale_deviation(state, 0.0)
    state["tone"][:] = 0.0
    follow_tone(state, control, math.inf)
    store(state["turn"], IDENTITY)
    state["following"][:], state["onsets"][:] = 0.0, math.nan
    for k in FOOT_PINS:
        state["pins"][k]["swept"] = 0


@helper
def fade(state: Record, step: Record, control: Record, dt: float) -> None:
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
        before = 1.0 - ease(state["fading"] / FADE)
        state["fading"] += dt
        _scale_deviation(state, (1.0 - ease(state["fading"] / FADE)) / max(before, 1e-12))


@helper
def _scale_deviation(state: Record, share: float) -> None:
    store(state["turn"], from_rotvec(scale(to_rotvec(quat(state["turn"])), share)))
    for values in (
        state["shift"],
        state["sway"],
        state["swaying"],
        state["pressure"],
        state["spin"],
    ):
        store(values, scale(vec(values), share))
    for values in (state["lag"], state["lagging"], state["shifting"], state["residual"]):
        store(values, scale(vec(values), share))
    for k in range(FREEDOMS):
        state["velocity"][k] *= share
    for hinge in range(HINGES):
        state["angles"][hinge] *= share
