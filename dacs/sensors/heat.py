"""Feeling heat."""

from dataclasses import dataclass

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.rig import Rig
from cosim.body.scalar import Vec, clamp, norm, origin, place, sub, unit, vec
from cosim.errors import InputError, unknown
from cosim.jit import helper, kernel
from cosim.scene.scene import AMBIENT
from cosim.scene.shapes import may_reach, segment_distance
from dacs.nodes.nerve import PAIN_FIBRE, Nerve
from dacs.nodes.node import Inputs, NodeState, Sensor
from dacs.nodes.touch import feel, feel_touches, inward, report, skin_of
from dacs.nodes.view import View

SOURCES = ("surface", "point")
_CONTACT = 0.002  # skin this close to a surface touches it [m]
_SLACK = 1e-9  # [s]


@dataclass(frozen=True)
class HeatSensor(Sensor):
    """The temperature at a site [°C], from hot objects and scripted touches.

    Attributes:
        source: "surface" measures from an object's surface to the nearest skin of the segment.
            "point" measures from its centre to the middle of the site, as Gutierrez et al. do.
    """

    threshold: float = 40.0
    red: float = 80.0
    source: str = "surface"
    sense = "heat"
    unit = "°C"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.source not in SOURCES:
            raise InputError(unknown("heat source model", self.source, SOURCES))

    @property
    def nerve(self) -> Nerve:
        """Burning pain travels on thin, slow fibres."""
        return Nerve(self.site, PAIN_FIBRE)

    def create_state(self, rig: Rig) -> NodeState:
        """Lay the sensor on each body's skin."""
        return {"skin": skin_of(self, rig)}

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Report the heat on the skin, and whether the planned pose would meet any."""
        _sense(
            state["skin"],
            self.source == "point",
            view.touches(self.sense),
            view.solids,
            view.worlds,
            view.felt,
            view.planned,
            view.time,
            view.dt,
            out,
        )


@kernel
def _sense(
    skins: Records,
    from_point: bool,
    touches: Records,
    solids: Records,
    worlds: Ints,
    felt: Floats,
    planned: Floats,
    now: float,
    dt: float,
    out: Records,
) -> None:
    feel_touches(skins, touches, planned)
    for row in range(len(skins)):
        skin, threat = skins[row], 0
        for k in range(solids.shape[1]):
            solid = solids[worlds[row], k]
            if solid["temperature"] <= skin["threshold"] or solid["heat_from"] > now + _SLACK:
                continue
            temperature, away = _heat(solid, skin, felt[row], from_point)
            feel(skin, temperature, away)
            if temperature > skin["threshold"] and solid["heat_from"] > now - dt + _SLACK:
                skin["edge"] = max(skin["edge"], min(solid["heat_from"], now))
            if not threat and _heat(solid, skin, planned[row], from_point)[0] > skin["threshold"]:
                threat = 1
        report(skin, threat, now, out[row])


@helper
def _heat(solid: Record, skin: Record, world: Floats, from_point: bool) -> tuple[float, Vec]:
    """Return the temperature that a solid gives the skin, and the way out of it."""
    segment = skin["site"]["segment"]
    joint, full = world[segment["joint"]], solid["heat_radius"] + _CONTACT
    if from_point:
        gap = sub(place(joint, vec(skin["site"]["point"])), origin(solid["transform"]))
        distance, away = norm(gap), unit(gap)
    else:
        start, end = place(joint, vec(segment["start"])), place(joint, vec(segment["end"]))
        if not may_reach(solid, start, end, segment["radius"] + full + solid["heat_falloff"]):
            return AMBIENT, (0.0, 0.0, 0.0)
        distance, away, _ = segment_distance(solid, start, end)
        distance -= segment["radius"]
    if norm(away) == 0.0:
        away = inward(skin, world)
    loss = clamp((distance - full) / max(solid["heat_falloff"], 1e-9), 0.0, 1.0)
    return solid["temperature"] - loss * (solid["temperature"] - AMBIENT), away
