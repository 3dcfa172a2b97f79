"""Thermal nociception: sensing painful heat and cold.

An object with a material heats the skin by conduction and radiation, and receptors below the
surface respond. One without a material is sensed at once, through a temperature field that falls
off with distance.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records, record
from cosim.body.rig import Rig
from cosim.body.scalar import ZERO, along, store, unit, vec
from cosim.errors import InputError, unknown
from cosim.jit import helper, kernel
from cosim.scene.broad_phase import FAINTEST, glow_of
from dacs.nodes.dormancy import Dormant, Exposure, on_site
from dacs.nodes.nerve import PAIN_FIBRE, SLOW_FIBRE, Nerve
from dacs.nodes.node import Inputs, NodeState, Sensor
from dacs.nodes.stimulus import feel, feel_stimuli, report, skin_of
from dacs.nodes.view import View
from dacs.sensors.heat_field import CONTACT, field_at, gap_to, near_heat, threatens
from dacs.sensors.skin import (
    BURNS,
    LAYERS,
    RECEPTORS,
    RESTING,
    conduct,
    contact_temperature,
    reaches,
)
from dacs.signals import emit

SOURCES = ("surface", "point")
COVERS = {"none": 0.0, "nitrile": 0.0006, "cotton": 0.02, "leather": 0.012, "insulated": 0.08}
"""The thermal resistance of gloves and shoes [m²K/W]; estimates."""
SLOW, FAST, THICK_SKIN, COLD = 41.7, 44.5, 1.3, 15.0
"""Slow and fast fibre thresholds, the extra for palms and soles, and the cold pain threshold [°C].

The gap between fast and slow is from doi:10.1371/journal.pone.0010269; docs/senses.md has the rest.
"""
_COLD_SPAN = 30.0  # from there to red [K]; an estimate
_HURTFUL = 25 * FAINTEST  # radiant heat from which a pose counts as threatened [W/m²]
_SLACK, _SLOT, _SLOTS = 1e-9, 0.125, 32  # [s]; the slow fibres' ring buffer has one value per slot
_FEELING = record(
    layers=LAYERS,
    insulation=float,
    thickness=float,  # what it adds to the thresholds [K]
    away=3,  # direction away from the last source of heat or cold
    slow_delay=float,  # [s]
    aches=_SLOTS,
    slot=int,
    aching_until=float,  # [s]
)


@dataclass(frozen=True)
class HeatSensor(Dormant, Sensor):
    """Senses the temperature at a site [°C], from objects and scripted stimuli. Emits "burn".

    Attributes:
        source: How distance in the temperature field is measured: "surface" from an object's
            surface to the nearest skin, or "point" from its centre to the middle of the site, as in
            Gutierrez et al.
        cover: The glove or shoe: one of COVERS. It insulates only against objects with a material.
    """

    threshold: float = 40.0
    red: float = 80.0
    source: str = "surface"
    cover: str = "none"
    sense, unit = "heat", "°C"
    levels, events = ("skin", "damage", "degree"), ("burn",)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.source not in SOURCES:
            raise InputError(unknown("heat source model", self.source, SOURCES))
        if self.cover not in COVERS:
            raise InputError(unknown("cover", self.cover, COVERS))

    @property
    def nerve(self) -> Nerve:
        """A nociceptive fibre, which is thin and conducts slowly."""
        return Nerve(self.site, PAIN_FIBRE)

    def value(self, intensity: float, levels: Sequence[float] = ()) -> float:
        """Convert an intensity back to a temperature, on the hot or the cold side."""
        cold = len(levels) and levels[0] < COLD
        return COLD - intensity * _COLD_SPAN if cold else super().value(intensity)

    def create_state(self, rig: Rig) -> NodeState:
        """Return the sensor's initial state for each body."""
        feeling = np.zeros(len(rig), _FEELING)
        feeling["insulation"] = COVERS[self.cover]
        feeling["thickness"] = THICK_SKIN * self.site.endswith(("hand", "foot"))
        slow = Nerve(self.site, SLOW_FIBRE).delay(rig) - self.nerve.delay(rig)
        feeling["slow_delay"] = np.clip(slow, _SLOT, (_SLOTS - 2) * _SLOT)
        return {"skin": skin_of(self, rig), "feeling": feeling, "silent": np.zeros(1, np.int64)}

    @classmethod
    def _exposure(cls, nodes: Sequence[Any], states: Sequence[NodeState]) -> Exposure:
        stimulated = on_site(nodes[0].sense, states)
        skins = np.stack([own["skin"] for own in states])
        from_point = np.array([own.source == "point" for own in nodes])
        near = np.empty(len(skins), bool)

        def exposed(view: View) -> Iterable[int]:
            if near_heat(skins, from_point, *view.around, view.previous, view.planned, near):
                return [*stimulated(view), *near.nonzero()[0].tolist()]
            return stimulated(view)

        return exposed

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Output the thermal stimulus, and flag a threat if the planned pose would meet one."""
        own = (state["skin"], state["feeling"], self.source == "point", view.stimuli(self.sense))
        state["silent"][0] = _sense(
            *own, *view.around, view.previous, view.planned, view.time, view.dt, out
        )


@kernel
def _sense(
    skins: Records,
    feelings: Records,
    from_point: bool,
    touches: Records,
    solids: Records,
    worlds: Ints,
    previous: Floats,
    planned: Floats,
    now: float,
    dt: float,
    out: Records,
) -> bool:
    feel_stimuli(skins, touches, planned)
    silent = True
    for row in range(len(skins)):
        skin, feeling, threat, conducts = skins[row], feelings[row], 0, False
        for k in range(solids.shape[1]):
            solid = solids[worlds[row], k]
            if solid["heat_from"] > now + _SLACK:
                continue
            if solid["effusivity"] > 0.0:
                conducts = True
            elif solid["temperature"] > skin["threshold"]:
                temperature, away = field_at(solid, skin, previous[row], from_point)
                feel(skin, temperature, away)
                if temperature > skin["threshold"] and solid["heat_from"] > now - dt + _SLACK:
                    skin["edge"] = max(skin["edge"], min(solid["heat_from"], now))
                if not threat and threatens(solid, skin, planned[row], from_point):
                    threat = 1
        ache, out[row]["levels"][0] = skin["intensity"], RESTING
        if conducts or feeling["layers"]["active"]:
            around = solids[worlds[row]]
            threat |= _warm(skin, feeling, around, previous[row], planned[row], now, dt)
            ache = max(ache, _answer(skin, feeling, out[row]))
        if ache > 0.0 or now < feeling["aching_until"]:
            out[row]["ache"] = _slowly(feeling, ache, now)
        report(skin, threat, now, out[row])
        silent &= not (threat or out[row]["intensity"] or feeling["layers"]["active"])
        silent &= now >= feeling["aching_until"] and out[row]["levels"][0] == RESTING
    return silent


@helper
def _warm(
    skin: Record,
    feeling: Record,
    solids: Records,
    previous: Floats,
    planned: Floats,
    now: float,
    dt: float,
) -> int:
    """Apply conduction and radiation, and return 1 if the planned pose would be hurt."""
    temperature, effusivity, flux, away, threat = RESTING, 0.0, 0.0, ZERO, 0
    for k in range(len(solids)):
        solid = solids[k]
        if solid["effusivity"] == 0.0 or solid["heat_from"] > now + _SLACK:
            continue
        glow, size = glow_of(solid)
        reach = max(size * (math.sqrt(max(glow, 0.0) / FAINTEST) - 1.0), CONTACT)
        met = contact_temperature(solid["temperature"], solid["effusivity"])
        distance, normal = gap_to(solid, skin, previous, reach)
        if distance <= CONTACT:
            if abs(solid["temperature"] - RESTING) >= abs(temperature - RESTING):
                temperature, effusivity = solid["temperature"], solid["effusivity"]
                away = along(away, normal, 1e6)
        elif distance < reach:
            own = glow * (size / (size + distance)) ** 2
            flux, away = flux + own, along(away, normal, own)
        if not threat and (met > FAST or met < COLD or glow > _HURTFUL):
            distance = gap_to(solid, skin, planned, reach)[0]
            threat = int(distance <= CONTACT or glow * (size / (size + distance)) ** 2 > _HURTFUL)
    if away != ZERO:
        store(feeling["away"], unit(away))
    if effusivity > 0.0 or flux > 0.0 or feeling["layers"]["active"]:
        conduct(feeling["layers"], temperature, effusivity, feeling["insulation"], flux, dt)
    return threat


@helper
def _answer(skin: Record, feeling: Record, out: Record) -> float:
    """Update the receptors and the burn degree, and return the slow fibres' input."""
    layers, levels = feeling["layers"], out["levels"]
    surface, deep = RESTING + layers["warmth"][0], RESTING + layers["warmth"][RECEPTORS]
    levels[0], levels[1] = surface, layers["burn"]
    if levels[2] < len(BURNS) and reaches(layers, int(levels[2]) + 1):
        levels[2] += 1.0
        emit(out, 0)
    # The surface temperature reflects the heating rate, which receptors also respond to.
    intensity = (
        (surface - skin["threshold"]) / skin["span"]
        if deep > COLD
        else (COLD - surface) / _COLD_SPAN
    )
    # Gradual heating triggers withdrawal once its slow pain arrives.
    level = (SLOW if out["ache"] > 0.0 else FAST) + feeling["thickness"]
    if deep <= COLD or (deep > level and surface > deep):
        feel(skin, skin["threshold"] + intensity * skin["span"], vec(feeling["away"]))
    return max(intensity, 0.0) if deep <= COLD or deep > SLOW + feeling["thickness"] else 0.0


@helper
def _slowly(feeling: Record, ache: float, now: float) -> float:
    """Push a value into the slow fibres' delay line, and return the one that arrives."""
    aches, slot = feeling["aches"], int(now / _SLOT + _SLACK)
    for passed in range(max(feeling["slot"] + 1, slot - _SLOTS + 1), slot + 1):
        aches[passed % _SLOTS] = 0.0
    feeling["slot"], aches[slot % _SLOTS] = slot, max(aches[slot % _SLOTS], ache)
    if ache > 0.0:
        feeling["aching_until"] = now + feeling["slow_delay"] + 4.0 * _SLOT + 1.0
    return float(aches[(slot - int(feeling["slow_delay"] / _SLOT + 0.5)) % _SLOTS])
