"""The temperature field around a warm object that has no material."""

import math

from cosim.arrays import Floats, Ints, Mask, Record, Records
from cosim.body.scalar import ZERO, Vec, along, clamp, norm, origin, place, sub, unit, vec
from cosim.jit import helper, kernel
from cosim.scene.scene import AMBIENT
from cosim.scene.shapes import may_reach, point_distance, segment_distance
from dacs.nodes.physique import ends_of
from dacs.nodes.stimulus import inward

CONTACT = 0.002  # skin this close to a surface touches it [m]


@kernel
def near_heat(
    skins: Records,
    from_point: Mask,
    solids: Records,
    worlds: Ints,
    previous: Floats,
    planned: Floats,
    near: Mask,
) -> bool:
    """Mark each of (N, A) sensors that an object may warm in any row, and say whether any is."""
    near[:], coolest, found = False, math.inf, False
    for n in range(len(skins)):
        coolest = min(coolest, skins[n, 0]["threshold"])
    for row in range(len(worlds)):
        for k in range(solids.shape[1]):
            solid = solids[worlds[row], k]
            for n in range(
                len(skins) * (solid["effusivity"] > 0.0 or solid["temperature"] > coolest)
            ):
                if not near[n]:
                    skin = skins[n, row]
                    near[n] = solid["effusivity"] > 0.0 or from_point[n]
                    near[n] |= _is_near(solid, skin, previous[row])
                    near[n] |= _is_near(solid, skin, planned[row])
                    found |= near[n]
    return found


@helper
def _is_near(solid: Record, skin: Record, world: Floats) -> bool:
    start, end = ends_of(skin["site"], world)
    return may_reach(solid, start, end, skin["site"]["segment"]["radius"] + _range(solid, skin))


@helper
def _range(solid: Record, skin: Record) -> float:
    """Return how far from a solid its field is above the skin's threshold [m]."""
    share = (solid["temperature"] - skin["threshold"]) / max(solid["temperature"] - AMBIENT, 1e-9)
    return float(solid["heat_radius"] + CONTACT + solid["heat_falloff"] * share)


@helper
def threatens(solid: Record, skin: Record, world: Floats, from_point: bool) -> bool:
    """Return whether the field exceeds the threshold in a pose. Cheap tests come first."""
    if not from_point:
        if not _is_near(solid, skin, world):
            return False
        (start, end), radius = ends_of(skin["site"], world), skin["site"]["segment"]["radius"]
        if (
            point_distance(solid, along(start, sub(end, start), 0.5))[0]
            < _range(solid, skin) + radius
        ):
            return True
    return bool(field_at(solid, skin, world, from_point)[0] > skin["threshold"])


@helper
def field_at(solid: Record, skin: Record, world: Floats, from_point: bool) -> tuple[float, Vec]:
    """Return the temperature of a solid's field at the skin, and the escape direction."""
    full = solid["heat_radius"] + CONTACT
    if from_point:
        joint = world[skin["site"]["segment"]["joint"]]
        gap = sub(place(joint, vec(skin["site"]["point"])), origin(solid["transform"]))
        distance, away = norm(gap), unit(gap)
    else:
        distance, away = gap_to(solid, skin, world, _range(solid, skin))
        if distance == math.inf:
            return AMBIENT, ZERO
    if norm(away) == 0.0:
        away = inward(skin["site"], world)
    loss = clamp((distance - full) / max(solid["heat_falloff"], 1e-9), 0.0, 1.0)
    return solid["temperature"] - loss * (solid["temperature"] - AMBIENT), away


@helper
def gap_to(solid: Record, skin: Record, world: Floats, within: float) -> tuple[float, Vec]:
    """Return the distance from a solid to the skin [m], or infinity, and the escape direction."""
    (start, end), radius = ends_of(skin["site"], world), skin["site"]["segment"]["radius"]
    if not may_reach(solid, start, end, radius + within):
        return math.inf, ZERO
    distance, away, _ = segment_distance(solid, start, end)
    return distance - radius, away
