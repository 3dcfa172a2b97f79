"""Which joint is which, for skeletons with CMU, Mixamo or H-Anim names."""

import re
from itertools import pairwise

from cosim.body.rig import SIDES
from cosim.body.skeleton import Skeleton
from cosim.errors import InputError

# CMU and Mixamo names first, then H-Anim 2 and H-Anim 1; {S} is "Left" and {s} is "l".
_CENTRE = {"pelvis": ("Hips", "humanoid_root", "HumanoidRoot"), "head": ("Head", "skullbase")}
_PAIRED = {
    "clavicle": ("{S}Shoulder", "{s}_sternoclavicular"),
    "shoulder": ("{S}Arm", "{s}_shoulder"),
    "elbow": ("{S}ForeArm", "{s}_elbow"),
    "wrist": ("{S}Hand", "{s}_radiocarpal", "{s}_wrist"),
    "hip": ("{S}UpLeg", "{s}_hip"),
    "knee": ("{S}Leg", "{s}_knee"),
    "ankle": ("{S}Foot", "{s}_talocrural", "{s}_ankle"),
    "toe": (
        "{S}ToeBase",
        "{S}Toe",
        "{s}_metatarsophalangeal_2",
        "{s}_metatarsophalangeal",
        "{s}_midtarsal",
    ),
}
_OPTIONAL = ("clavicle", "toe")
_CHAINS = (("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"))


def find_roles(skeleton: Skeleton) -> dict[str, int]:
    """Map roles to joints, ignoring case and prefixes such as "mixamorig:"."""
    wanted: dict[str, tuple[str, ...]] = dict(_CENTRE)
    for side in SIDES:
        for part, names in _PAIRED.items():
            wanted[f"{side}_{part}"] = tuple(n.format(S=side.title(), s=side[0]) for n in names)
    roles = {}
    for role, names in wanted.items():
        if (joint := _find(skeleton, role, names)) is not None:
            roles[role] = joint
        elif not role.endswith(_OPTIONAL):
            raise InputError(
                f"no joint for the role {role}. Skeletons need CMU, Mixamo or H-Anim names: "
                f"call that joint {' or '.join(map(repr, names))}"
            )
    _check_chains(skeleton, roles)
    return roles | _trunk_roles(skeleton, roles)


def _find(skeleton: Skeleton, role: str, names: tuple[str, ...]) -> int | None:
    for name in names:
        pattern = re.compile(rf"(^|[\W_]){name}$", re.IGNORECASE)
        found = [joint for joint, own in enumerate(skeleton.names) if pattern.search(own)]
        if len(found) > 1:
            first, second = (skeleton.names[joint] for joint in found[:2])
            raise InputError(f"both {first!r} and {second!r} could be {role}; rename one")
        if found:
            return found[0]
    return None


def _check_chains(skeleton: Skeleton, roles: dict[str, int]) -> None:
    for side in SIDES:
        for chain in _CHAINS:
            for upper, lower in pairwise(roles[f"{side}_{part}"] for part in chain):
                if upper not in skeleton.lineage(lower):
                    names = skeleton.names
                    raise InputError(f"{names[lower]!r} should hang below {names[upper]!r}")


def _trunk_roles(skeleton: Skeleton, roles: dict[str, int]) -> dict[str, int]:
    """The chest is where the arms part, and the neck leads from there to the head."""
    left, right = (skeleton.lineage(roles[f"{side}_shoulder"]) for side in SIDES)
    chest = max(set(left) & set(right))
    above = [joint for joint in skeleton.lineage(roles["head"]) if joint not in left]
    return {"chest": chest, "neck": above[0] if above else roles["head"]}
