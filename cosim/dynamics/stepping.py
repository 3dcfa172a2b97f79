"""The steps of a waking body: a prediction for MuJoCo, and the correction with its answer."""

import math

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.scalar import (
    ZERO,
    add,
    along,
    level,
    norm,
    origin,
    scale,
    store,
    sub,
    vec,
)
from cosim.dynamics.balance import advance_sway, ground_reaction, topples
from cosim.dynamics.falls import collapse, find_ground, has_fallen, watch_fall, write_grips
from cosim.dynamics.footing import (
    has_no_footing,
    keep_footing,
    lose_footing,
    supported,
)
from cosim.dynamics.forces import apply_force, apply_loads
from cosim.dynamics.interface import ASLEEP, FALLEN, FALLING, RISING, SUSTAINED, UPRIGHT
from cosim.dynamics.kinematics import (
    advance,
    centre_of,
    deviate,
    place_links,
    write_coordinates,
)
from cosim.dynamics.limits import set_limits
from cosim.dynamics.links import FREEDOMS, HANDS, PELVIS
from cosim.dynamics.muscles import contract, limit_speeds
from cosim.dynamics.obstacles import write_obstacles
from cosim.dynamics.pins import decay_slack, follow_foot, write_welds
from cosim.dynamics.recumbent import clear_limbs, pull_to_posture, slow_arms
from cosim.dynamics.sleep import FADE, fade
from cosim.dynamics.slips import advance_spin
from cosim.dynamics.state import FOOT_PINS, FREE, HAND_PINS, SEAT
from cosim.jit import helper, kernel, threaded_kernel
from cosim.scene.ballistics import GRAVITY

_VIOLENT = 1.5  # a stagger that is faster than this flings the arms [m/s]
_HARDEST = 60.0  # the greatest acceleration that contacts and pins give the pendulum [m/s²]


@threaded_kernel
def predict(
    bodies: tuple[Records, Records, Records, Records, Records, Records],
    joints: tuple[Records, Records, Records, Ints],
    poses: tuple[Floats, Floats, Floats],
    scene: tuple[Records, Floats, Floats],
    forces: Records,
    rows: Ints,
    start: float,
    dt: float,
) -> None:
    """Coast to the end of a step from `start` [s], and write what MuJoCo needs there.

    `joints` are the RANGE, ARM and MUSCLE records, and the skeleton's parents. `poses` are the
    (A, J, 7) intent, and the local and world results. `scene` is the solids,
    (W, O, 7) where they began, and their friction.
    """
    states, steps, all_links, builds, controls, senses = bodies
    (ranges, arms, muscles, parents), (intent, local, world) = joints, poses
    solids, given, frictions = scene
    for row in rows:
        state, step, links, build = states[row], steps[row], all_links[row], builds[row]
        advance(state, state["velocity"], dt)
        deviate(state, step, links, parents, (intent[row], local[row], world[row]))
        place_links(links, world[row], ZERO, step["predicted"])
        write_coordinates(state, step)
        set_limits(state, step, ranges[row], arms[row], world[row], False)
        step["xfrc_applied"][:], step["pushed"][:] = 0.0, 0.0
        if state["mode"] == UPRIGHT:
            contract(state, step, muscles[row], controls[row], senses[row]["efforts"], dt)
        else:
            find_ground(state, step, links, solids[build["world"]])
            pull_to_posture(state, step, muscles[row], controls[row], build["mass"], dt)
            clear_limbs(state, step, links, controls[row], build["mass"], dt)
        if state["mode"] != UPRIGHT or norm(vec(state["swaying"])) > _VIOLENT:
            slow_arms(state, step, links, dt)
        own = build["world"]
        write_obstacles(state, step, links, build, (solids[own], given[own], frictions[own]))
        apply_loads(step, links, solids[build["world"]], build["holder"], build["mass"])
        for site in range(len(senses[row]["pressed"])):
            senses[row]["pressed"][site] *= 1.0 - dt / SUSTAINED
    for k in range(len(forces)):
        row = forces[k]["row"]
        scales = (builds[row]["mass"], builds[row]["gain"])
        apply_force(states[row], steps[row], all_links[row], forces[k], scales, start, dt)
    for row in rows:
        state, step, build = states[row], steps[row], builds[row]
        if state["mode"] != UPRIGHT:
            write_grips(state, step, controls[row], build)
            continue
        step["struck"] = norm(vec(step["pushed"]))
        decay_slack(state, dt)
        ground = (solids[build["world"]], frictions[build["world"]])
        step["disturbed"] |= keep_footing(
            state, step, all_links[row], build, controls[row], ground, dt
        )
        advance_spin(state, step, all_links[row], build["mass"], dt)
        write_welds(state, step, all_links[row], ground[0], dt)
        if _sways(state):
            reaction = ground_reaction(state, step, controls[row], build["falls"], dt)
            reaction = supported(state, step, reaction)
            store(step["pushed"], along(vec(step["pushed"]), reaction, build["mass"]))
            root, reaction = (
                step["qfrc_applied"],
                along(vec(state["residual"]), reaction, build["gain"]),
            )
            store(root, along(vec(root), reaction, build["mass"]))


@threaded_kernel
def correct(
    bodies: tuple[Records, Records, Records, Records, Records, Records],
    joints: tuple[Records, Records, Records, Ints],
    poses: tuple[Floats, Floats, Floats],
    rows: Ints,
    dt: float,
) -> None:
    """Finish a step with MuJoCo's accelerations, and write the pose. See `predict`."""
    states, steps, all_links, builds, controls, senses = bodies
    (muscles, parents), (intent, local, world) = joints[2:], poses
    for row in rows:
        state, step, links, build = states[row], steps[row], all_links[row], builds[row]
        limit_speeds(state, step, muscles[row], dt)
        for k in range(FREEDOMS):
            state["velocity"][k] += dt * step["qacc"][k]
        advance(state, step["qacc"], dt * dt)
        if state["mode"] == UPRIGHT:
            fade(state, step, controls[row], dt)
        deviate(state, step, links, parents, (intent[row], local[row], world[row]))
        place_links(links, world[row], ZERO, step["predicted"])
        if state["mode"] == UPRIGHT:
            _carry_centre(state, step, links, build, local[row], world[row], dt)
        else:
            watch_fall(state, step, links, senses[row], dt)
        place_links(links, world[row], ZERO, state["links"])
        for k in FOOT_PINS:
            follow_foot(state, step, k, dt)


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
        _change_mode(state, step, all_links[row], builds[row], controls[row])
        if state["mode"] == ASLEEP:
            sensed["efforts"][:], sensed["pressed"][:], sensed["touching"][:] = 0.0, 0.0, 0.0
        for side in range(2):
            foot, pin = state["feet"][side], state["pins"][side]
            sensed["caught"][side] = foot["top"] * (foot["caught"] > 0)
            sensed["slipping"][side] = norm(level(vec(pin["slackening"]))) * (foot["slides"] > 0)
        sensed["floor"] = step["grounds"][PELVIS] if state["mode"] >= FALLING else state["floor"]
        sensed["fainted"] = controls[row]["faints"] > 0.0
        sways = _sways(state)
        sensed["mode"], sensed["seated"] = state["mode"], state["mode"] == UPRIGHT and not sways
        store(sensed["sway"], vec(state["sway"]) if sways else ZERO)
        links = all_links[row]
        shifted = level(sub(centre_of(links, step["intent"]), centre_of(links, step["plan"])))
        store(sensed["shifted"], scale(shifted, 1.0 / max(builds[row]["gain"], 1e-3)))
        store(sensed["velocity"], vec(state["swaying"]) if sways else ZERO)
        left, right = state["pins"][HAND_PINS[0]]["anchor"], state["pins"][HAND_PINS[1]]["anchor"]
        grip = left == HANDS[1] or right == HANDS[0]
        store(sensed["held"], (1.0 * (grip or left != FREE), 1.0 * (grip or right != FREE)))


@helper
def _change_mode(
    state: Record, step: Record, links: Records, build: Record, control: Record
) -> None:
    mode, rises = state["mode"], control["rises"] * (control["faints"] <= 0.0)
    if mode == UPRIGHT:
        lost = _sways(state) and (
            topples(state, step, control) or has_no_footing(state, step, build["strength"])
        )
        if control["faints"] > 0.0 or (lost and build["falls"]):
            collapse(state, step, links)
            lose_footing(state, step, build["stature"])
        elif state["fading"] >= FADE:
            state["mode"] = ASLEEP
    elif mode == FALLING:
        state["mode"] = FALLEN if has_fallen(state, control) else FALLING
    else:
        state["mode"] = ASLEEP if rises > 1.0 else RISING if rises > 0.0 else FALLEN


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
    """Put the centre of mass where the pendulum has it, so that pinned feet cannot push it."""
    found = level(sub(centre_of(links, step["predicted"]), centre_of(links, step["intent"])))
    if not _sways(state):
        store(state["lag"], found)
        state["sway"][:], state["swaying"][:], state["lagging"][:] = 0.0, 0.0, 0.0
        return
    pushed = scale(vec(step["pushed"]), 1.0 / build["mass"])
    most = _HARDEST + step["struck"] / build["mass"]
    advance_sway(state, scale(pushed, min(1.0, most / max(norm(pushed), 1e-9))), dt)
    shift = sub(along(vec(state["lag"]), vec(state["sway"]), build["gain"]), found)
    # The next step anticipates this correction, which would otherwise drag pins and contacts along.
    residual = along(vec(state["residual"]), shift, 0.4 / (dt * dt))
    store(state["residual"], scale(residual, min(1.0, GRAVITY / max(norm(residual), 1e-9))))
    store(state["shift"], add(vec(state["shift"]), shift))
    store(state["velocity"], along(vec(state["velocity"]), shift, 1.0 / dt))
    store(local[0, 4:], add(origin(local[0]), shift))
    for joint in range(len(world)):
        store(world[joint, 4:], add(origin(world[joint]), shift))
