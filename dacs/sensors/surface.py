"""A generic skin sensor for custom senses."""

from collections.abc import Sequence
from dataclasses import dataclass

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.scalar import ZERO, Vec
from cosim.jit import helper, kernel
from cosim.scene.shapes import may_reach, segment_distance
from dacs.nodes.dormancy import Dormant, Exposure
from dacs.nodes.node import Inputs, NodeState, Sensor
from dacs.nodes.physique import ends_of
from dacs.nodes.stimulus import StimulusSensor, feel, feel_stimuli, report
from dacs.nodes.view import View

_CONTACT = 0.003  # skin this close to a surface touches it [m]


@dataclass(frozen=True, kw_only=True)
class SkinSensor(StimulusSensor, Dormant):
    """Senses scripted stimuli of its sense, and contact with objects that have that property."""

    sense: str  # type: ignore[misc]
    unit: str = ""  # type: ignore[misc]

    @classmethod
    def _exposure(cls, nodes: Sequence[Sensor], states: Sequence[NodeState]) -> Exposure:
        stimulated, sense = super()._exposure(nodes, states), nodes[0].sense
        return lambda view: range(len(nodes)) if sense in view.properties else stimulated(view)

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Output the stimulus, and flag a threat if the planned pose would touch a source."""
        values = view.properties.get(self.sense, view.previous[:0, 0].copy())
        scene = (values, view.solids, view.worlds, view.previous, view.planned)
        state["silent"][0] = _sense(state["skin"], view.stimuli(self.sense), *scene, view.time, out)


@kernel
def _sense(
    skins: Records,
    touches: Records,
    values: Floats,
    solids: Records,
    worlds: Ints,
    previous: Floats,
    planned: Floats,
    now: float,
    out: Records,
) -> bool:
    feel_stimuli(skins, touches, planned)
    silent = True
    for row in range(len(skins)):
        skin, world, threat = skins[row], worlds[row], False
        for k in range(solids.shape[1] if len(values) else 0):
            if values[world, k] > skin["threshold"]:
                touching, away = _touches(solids[world, k], skin["site"], previous[row])
                feel(skin, values[world, k] * touching, away)
                threat |= _touches(solids[world, k], skin["site"], planned[row])[0]
        report(skin, int(threat), now, out[row])
        silent &= out[row]["intensity"] == 0.0 and not threat
    return silent


@helper
def _touches(solid: Record, site: Record, world: Floats) -> tuple[bool, Vec]:
    """Return whether a site touches a solid in a (J, 7) pose, and the escape direction."""
    (start, end), reach = ends_of(site, world), site["segment"]["radius"] + _CONTACT
    if not may_reach(solid, start, end, reach):
        return False, ZERO
    distance, away, _ = segment_distance(solid, start, end)
    return distance <= reach, away
