"""Looming detection by time to contact."""

import math
from dataclasses import dataclass

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.rig import Rig
from cosim.body.scalar import (
    ZERO,
    Vec,
    Y,
    along,
    dot,
    inverse,
    mul,
    norm,
    origin,
    quat,
    rotate,
    scale,
    sub,
    unit,
    vec,
)
from cosim.jit import helper, kernel
from cosim.scene.ballistics import GRAVITY
from cosim.scene.shapes import point_distance, segment_distance, velocity_at
from dacs.nodes.ground_speed import pace_state, travel
from dacs.nodes.nerve import Nerve
from dacs.nodes.node import Inputs, NodeState, Sensor
from dacs.nodes.physique import HEAD, PELVIS, middle_of, physique_of
from dacs.nodes.view import View
from dacs.signals import set_signal

ASIDE, UP, DOWN = math.radians(95), math.radians(60), math.radians(72)
"""The angular limits of the field of view. The width is the CIE's; the others are estimates."""
DEFENDED = 0.1
"""What will miss the head or the trunk by less than this is a threat [m]; an estimate."""
_SLOWEST, _ALARMING = 0.7, 3.0  # the speeds at which an object begins to count, and fully [m/s]


@dataclass(frozen=True)
class SightSensor(Sensor):
    """Senses the inverse time to contact of a visible object with the head or the trunk [1/s].

    The field of view has a source. The thresholds, the delay and the margins are estimates.
    """

    site: str = "head"
    threshold: float = 1 / 0.8
    red: float = 1 / 0.4
    sense, unit, family = "sight", "/s", "protection"

    @property
    def nerve(self) -> Nerve:
        """The delay from the retina to the midbrain."""
        return Nerve(pause=0.1)

    def create_state(self, rig: Rig) -> NodeState:
        """Return the sensor's initial state for each body."""
        return {"body": physique_of(rig), "sites": rig.sites, "pace": pace_state(len(rig))}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Output the most urgent object's direction of flight, and the site that it would hit."""
        own = (state["body"], state["sites"], state["pace"], self.threshold, self.red)
        _look(*own, *view.around, view.previous, view.planned, view.time, view.dt, out)


@kernel
def _look(
    bodies: Records,
    sites: Records,
    paces: Records,
    threshold: float,
    red: float,
    solids: Records,
    worlds: Ints,
    previous: Floats,
    planned: Floats,
    now: float,
    dt: float,
    out: Records,
) -> None:
    for row in range(len(out)):
        around, most, way, threat = solids[worlds[row]], 0.0, ZERO, 0
        own = travel(paces[row], sites[row], planned[row], dt)
        for k in range(len(around)):
            velocity = velocity_at(around[k], origin(around[k]["was"]), dt)
            # What has just been let go still has the hand's speed, but will only fall.
            _, height, drop = vec(around[k]["fall"])
            dropped = drop != 0.0 and height - around[k]["transform"][5] < 0.02
            if norm(velocity) < _SLOWEST or around[k]["holder"] != 0 or dropped:
                continue
            time, site = _time_to_contact(
                around[k], sub(velocity, own), sites[row], planned[row], 1 / threshold
            )
            intensity = min((1.0 / max(time, 1e-3) - threshold) / (red - threshold), 2.0)
            intensity *= min(norm(velocity) / _ALARMING, 1.0)
            threat |= intensity > 0.0
            if intensity > most and _sees(bodies[row], sites[row], previous[row], around, k):
                most, way, out[row]["site"] = intensity, unit(velocity), site
        # A finite-difference velocity belongs to the midpoint between the two frames.
        set_signal(out[row], scale(way, most), most, threat, now - 0.5 * dt)


@helper
def _time_to_contact(
    solid: Record, velocity: Vec, sites: Records, planned: Floats, horizon: float
) -> tuple[float, int]:
    """Return the time to contact [s], or infinity, and the threatened site."""
    soonest, which, nearest, start = math.inf, HEAD, DEFENDED, origin(solid["transform"])
    drop = 0.5 * GRAVITY * (solid["flying"] or solid["fall"][2] > 0.0)
    for site in range(PELVIS, HEAD + 1):
        middle, time = middle_of(sites[site], planned), 0.0
        for _ in range(4):
            at = along(along(start, velocity, time), Y, -drop * time * time)
            going = along(velocity, Y, -2.0 * drop * time)
            time += dot(sub(middle, at), going) / max(dot(going, going), 1e-9)
        radius = sites[site]["segment"]["radius"]
        if 0.0 < time < horizon + (solid["bound"] + radius) / max(norm(velocity), 1e-9):
            shift = along(scale(velocity, time), Y, -drop * time * time)
            miss = point_distance(solid, sub(middle, shift))[0] - radius
            if miss < nearest:
                gap = max(point_distance(solid, middle)[0] - radius, 0.0)
                soonest, which, nearest = time * gap / norm(sub(middle, start)), site, miss
    return soonest, which


@helper
def _sees(body: Record, sites: Records, previous: Floats, solids: Records, index: int) -> bool:
    """Return whether a solid is in the field of view and not occluded by another."""
    eyes = middle_of(sites[HEAD], previous)
    face = mul(quat(previous[body["head"]]), quat(body["head_frame"]))
    distance, normal = point_distance(solids[index], eyes)
    x, y, z = rotate(inverse(face), scale(normal, -1.0))
    if abs(math.atan2(x, z)) > ASIDE or not -math.sin(DOWN) <= y <= math.sin(UP):
        return False
    for other in range(len(solids)):
        if (
            other != index
            and segment_distance(solids[other], eyes, along(eyes, normal, -distance))[0] < 0.0
        ):
            return False
    return True
