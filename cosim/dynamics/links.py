"""The rigid links of a physical body: their tree, degrees of freedom, masses and inertias.

Masses, centres and radii of gyration are de Leva's (1996) for men. How the head's mass is shared
with the neck, and the upper trunk's with the clavicles, is an estimate.
"""

import numpy as np

from cosim.arrays import Floats, Records, record
from cosim.body import rotations as rot
from cosim.body.per_rig import per_rig
from cosim.body.pose import WorldPose
from cosim.body.rig import SEGMENTS, SIDES, SITES, TRUNK, Rig, part_of

_LIMBS = (("clavicle", "upper_arm", "forearm", "hand"), ("thigh", "shin", "foot"))
LINKS = (*TRUNK, *(f"{side}_{part}" for parts in _LIMBS for side in SIDES for part in parts))
PELVIS, ABDOMEN, RIBS, CHEST, NECK, HEAD = range(6)
CLAVICLES, UPPER_ARMS, FOREARMS, HANDS, THIGHS, SHINS, FEET = (
    (LINKS.index(f"left_{part}"), LINKS.index(f"right_{part}")) for own in _LIMBS for part in own
)
PARENTS = np.array(
    [CHEST if k in CLAVICLES else PELVIS if k in THIGHS else k - 1 for k in range(len(LINKS))]
)
LINK_OF_SITE = np.array([LINKS.index(site.replace("shoulder", "clavicle")) for site in SITES])
_NEAREST = {RIBS: CHEST, NECK: HEAD}  # these two have no site of their own
SITE_OF_LINK = np.array([list(LINK_OF_SITE).index(_NEAREST.get(k, k)) for k in range(len(LINKS))])

# Each link but the pelvis has up to three hinges in series, about its anatomical axes.
_AXES = {"pelvis": (), "clavicle": (1, 2), "forearm": (0,), "shin": (0,)}
HINGE_LINKS, HINGE_AXES = np.array(
    [(k, axis) for k, name in enumerate(LINKS) for axis in _AXES.get(part_of(name), (0, 1, 2))]
).T.copy()
FIRST_HINGES = np.searchsorted(HINGE_LINKS, range(len(LINKS) + 1))
"""Link k has the hinges from FIRST_HINGES[k] up to FIRST_HINGES[k + 1]."""
HINGES = len(HINGE_LINKS)
ROOT_FREEDOMS = 6
FREEDOMS = ROOT_FREEDOMS + HINGES

LINK = record(
    joint=int,  # the skeleton's joint that carries it
    frame=4,  # its anatomical axes in that joint's space; all else is along those axes
    moves=int,  # 0 if the skeleton has no joint of its own for it
    mass=float,  # [kg]
    centre=3,  # of mass [m]
    inertia=3,  # about that [kg m²]
    start=3,  # the ends of its capsule's axis [m]
    end=3,
    radius=float,  # [m]
)

# The share of body mass [%], the centre, and the radii of gyration about X, Y and Z. The trunk's
# centres are heights from the hips (0) to the shoulders (1), and its radii are in statures. A
# limb's are both fractions of its length.
_TABLE = {
    "pelvis": (11.17, 0.11, (0.0461, 0.0491, 0.0515)),
    "abdomen": (8.165, 0.40, (0.0352, 0.0579, 0.0506)),
    "ribs": (8.165, 0.62, (0.0352, 0.0579, 0.0506)),
    "chest": (13.96, 0.93, (0.0445, 0.0647, 0.0702)),
    "neck": (1.2, 0.5, (0.022, 0.02, 0.022)),
    "head": (5.74, 0.5, (0.044, 0.0364, 0.0423)),
    "clavicle": (1.0, 0.5, (0.025, 0.025, 0.025)),
    "upper_arm": (2.71, 0.5772, (0.269, 0.158, 0.285)),
    "forearm": (1.62, 0.4574, (0.265, 0.121, 0.276)),
    "hand": (0.61, 0.3624, (0.235, 0.184, 0.288)),
    "thigh": (14.16, 0.4095, (0.329, 0.149, 0.329)),
    "shin": (4.33, 0.4395, (0.246, 0.102, 0.251)),
    "foot": (1.37, 0.4415, (0.245, 0.257, 0.124)),
}
_LENGTHS = {"hand": 0.108, "foot": 0.152}  # in statures, where a capsule is shorter than its link


@per_rig
def links_of(rig: Rig) -> Records:
    """Return the (A, L) LINK records, in the order of LINKS."""
    links, stance = np.zeros((len(rig), len(LINKS)), LINK), rig.to_world(rig.stance)
    hips, shoulders = (
        stance.positions[:, [rig.joint(f"{side}_{part}") for side in SIDES]].mean(axis=1)
        for part in ("hip", "shoulder")
    )
    for k, (name, link) in enumerate(zip(LINKS, links.T, strict=True)):
        part, size = part_of(name), rig.stature
        share, centre, radii = _TABLE[part]
        if k in CLAVICLES:
            segment = _shoulder(rig, stance, name.partition("_")[0])
        else:
            segment = rig.segments[:, SEGMENTS.index(name)]
        joint, back = int(segment["joint"][0]), rot.inverse(segment["frame"])
        start, end = (rot.rotate(back, segment[own]) for own in ("start", "end"))
        link["joint"], link["frame"], link["radius"] = joint, segment["frame"], segment["radius"]
        link["start"], link["end"], link["mass"] = start, end, share / 100 * rig.masses
        link["centre"] = start + (0.5 if k <= CHEST else centre) * (end - start)
        if k <= CHEST:
            height = hips[:, 1] + centre * (shoulders - hips)[:, 1]
            link["centre"][:, 1] = height - stance.positions[:, joint, 1]
        elif k > HEAD and k not in CLAVICLES:
            size = (
                _LENGTHS[part] * size if part in _LENGTHS else np.linalg.norm(end - start, axis=1)
            )
        link["inertia"] = link["mass"][:, None] * np.outer(size, radii) ** 2
    links["moves"] = _moving(rig, links["joint"][0].tolist())
    return links


def _shoulder(rig: Rig, stance: WorldPose, side: str) -> Records:
    """Return the (A,) SEGMENT records of a shoulder's skin, on the clavicle if there is one."""
    segment = rig.site(f"{side}_shoulder")["segment"].copy()
    joint = segment["joint"] = rig.roles.get(f"{side}_clavicle", segment["joint"][0])
    segment["frame"] = rot.inverse(stance.rotations[:, joint])
    way = stance.positions[:, rig.joint(f"{side}_shoulder")] - stance.positions[:, joint]
    segment["start"] = segment["end"] = rot.rotate(segment["frame"], way)
    return np.asarray(segment)


def _moving(rig: Rig, joints: list[int]) -> list[bool]:
    """Say which links have a joint of their own, which carries no other branch of the body."""
    lineage = rig.skeleton.lineage
    legs = {joint for k in THIGHS for joint in lineage(joints[k])[:-1]}
    trunk = legs | {*lineage(joints[HEAD])}
    return [
        k == PELVIS
        or (joint not in joints[:k] and joint not in (trunk if k in CLAVICLES else legs))
        for k, joint in enumerate(joints)
    ]


def centre_of_mass(rig: Rig, world: WorldPose) -> Floats:
    """Return the (A, 3) centres of mass [m]. A rig of one serves any number of rows."""
    links = links_of(rig)
    joints = links["joint"][0]
    turns = rot.multiply(world.rotations[:, joints], links["frame"])
    points = world.positions[:, joints] + rot.rotate(turns, links["centre"])
    return np.asarray((points * links["mass"][..., None]).sum(axis=1) / rig.masses[:, None])
