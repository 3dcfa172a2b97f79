"""The rig: a skeleton with joint roles, anatomical axes, collision capsules and skin sites."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cosim.arrays import Floats, Records, record
from cosim.body import rotations
from cosim.body.pose import Pose, WorldPose
from cosim.body.skeleton import Skeleton
from cosim.errors import InputError, unknown

STATURE = 1.75
"""The height of the built-in body [m]. Distances that are given for an adult scale from it."""

BODY_MASS_INDEX = 23.0
"""The default body mass divided by stature squared [kg/m²]; an estimate."""

SIDES = ("left", "right")
TRUNK = ("pelvis", "abdomen", "ribs", "chest", "neck", "head")
LEGS = tuple(f"{side}_{part}" for side in SIDES for part in ("thigh", "shin", "foot"))
ARMS = tuple(f"{side}_{part}" for side in SIDES for part in ("upper_arm", "forearm", "hand"))
SEGMENTS = TRUNK + LEGS + ARMS
SITES = (*ARMS, *LEGS, "left_shoulder", "right_shoulder", "pelvis", "abdomen", "chest", "head")

SEGMENT = record(
    joint=int,  # the joint that carries it; all else is in that joint's space
    frame=4,  # anatomical axes: +X left, +Y up or toward the trunk, +Z forward
    start=3,  # the ends of its capsule's axis [m]
    end=3,
    radius=float,  # [m]
)
SITE = record(
    segment=SEGMENT,  # the capsule of skin that the site covers
    point=3,  # its centre on the skin [m]
    normal=3,  # the surface normal there
)


@dataclass(frozen=True, eq=False)
class Rig:
    """A batch of bodies that share a joint tree and roles. One body is a batch of one.

    Attributes:
        skeleton: The names and the tree. Each row's own bone offsets are in `stance`.
        roles: The joint for each role, such as "left_elbow".
        stature: (A,) body height [m].
        stance: A relaxed standing pose at the origin, facing +Z.
        tips: (A, J, 3) end sites [m].
        arms: (A, 2) `arm.ARM` records, left then right.
        segments: (A, S) SEGMENT records, in the order of SEGMENTS.
        sites: (A, N) SITE records, in the order of SITES.
        added: The (A,) SITE records of further sites, by names such as "pelvis/tail".
        mass: (A,) body mass [kg], or None for the default. Read it through `masses`.
    """

    skeleton: Skeleton
    roles: Mapping[str, int]
    stature: Floats
    stance: Pose
    tips: Floats
    arms: Records
    segments: Records
    sites: Records
    added: Mapping[str, Records] = field(default_factory=dict)
    mass: Floats | None = None

    def __len__(self) -> int:
        return len(self.stature)

    def __getitem__(self, rows: ArrayLike) -> "Rig":
        """Select rows by a list of indices, which may repeat."""
        chosen = np.arange(len(self))[np.atleast_1d(rows)]
        # Indexing would copy records field by field.
        arrays = {name: getattr(self, name).take(chosen, axis=0) for name in _PER_ROW}
        added = {name: own[chosen] for name, own in self.added.items()}
        mass = None if self.mass is None else self.mass[chosen]
        return replace(self, stance=self.stance[chosen], added=added, mass=mass, **arrays)

    @staticmethod
    def stack(rigs: Sequence["Rig"]) -> "Rig":
        """Concatenate rigs with the same joint tree into one batch."""
        if len(rigs) == 1:
            return rigs[0]
        if not all(rig.matches(rigs[0]) for rig in set(rigs)):
            raise InputError("only bodies with the same joints can share a batch")
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(rig, name) for rig in rigs]) for name in _PER_ROW
        }
        stance = Pose(np.concatenate([rig.stance.data for rig in rigs]))
        added = {name: np.concatenate([rig.site(name) for rig in rigs]) for name in rigs[0].added}
        if any(rig.mass is not None for rig in rigs):
            arrays["mass"] = np.concatenate([rig.masses for rig in rigs])
        return replace(rigs[0], stance=stance, added=added, **arrays)

    @property
    def masses(self) -> Floats:
        """(A,) body mass [kg]."""
        return BODY_MASS_INDEX * self.stature**2 if self.mass is None else self.mass

    def weighing(self, mass: ArrayLike) -> "Rig":
        """Return the same bodies with other masses [kg]."""
        masses = np.broadcast_to(np.asarray(mass, dtype=float), len(self)).copy()
        if not np.all((masses > 0) & np.isfinite(masses)):
            raise InputError(f"a mass must be above 0 kg, got {masses.min():g}")
        return replace(self, mass=masses)

    def matches(self, other: "Rig") -> bool:
        """Say whether two rigs can share a batch: the same joints carry the same segments."""
        carriers = np.array_equal(self.segments["joint"][0], other.segments["joint"][0])
        return carriers and self.skeleton.matches(other.skeleton)

    def scaled(self, stature: ArrayLike) -> "Rig":
        """Return the same bodies at other heights [m]."""
        heights = np.broadcast_to(np.asarray(stature, dtype=float), len(self)).copy()
        if not np.all((heights > 0) & np.isfinite(heights)):
            raise InputError(f"a stature must be above 0 m, got {heights.min():g}")
        rig = replace(self[np.arange(len(self))], stature=heights)
        lengths = [rig.stance.translations, rig.tips, rig.sites["point"]]
        lengths += [rig.arms["hand_length"], rig.arms["radii"]]
        lengths += [own["point"] for own in rig.added.values()]
        for capsules in (
            rig.segments,
            *(own["segment"] for own in (rig.sites, *rig.added.values())),
        ):
            lengths += [capsules["start"], capsules["end"], capsules["radius"]]
        factors = heights / self.stature
        for array in lengths:
            np.multiply(array.T, factors, out=array.T)
        return rig

    def joint(self, role: str) -> int:
        """Return the index of the joint that has a role, or else that name in the skeleton."""
        if role in self.roles:
            return self.roles[role]
        if role not in self.skeleton.names:
            raise InputError(unknown("role", role, [*self.roles, *self.skeleton.names]))
        return self.skeleton.names.index(role)

    def arm(self, side: str) -> Records:
        """Return the (A,) ARM records of "left" or "right"."""
        if side not in SIDES:
            raise InputError(unknown("side", side, SIDES))
        return np.ascontiguousarray(self.arms[:, SIDES.index(side)])

    def site(self, name: str) -> Records:
        """Return the (A,) SITE records of a skin region, such as "left_hand"."""
        return np.ascontiguousarray(self.all_sites[:, self.site_column(name)])

    @property
    def all_sites(self) -> Records:
        """(A, N + K) SITE records: `sites`, and then the added ones."""
        return np.column_stack([self.sites, *self.added.values()]) if self.added else self.sites

    def site_column(self, name: str) -> int:
        """Return a site's index in `all_sites`."""
        if name not in (names := (*SITES, *self.added)):
            raise InputError(unknown("site", name, names))
        return names.index(name)

    def added_number(self, name: str) -> int:
        """Return 0 for one of SITES, and for an added site its number, counted from 1."""
        return max(self.site_column(name) + 1 - len(SITES), 0)

    def frame(self, role: str) -> tuple[int, Floats]:
        """Return the joint that drives a role's segment, and (A, 4) anatomical axes in its space.

        A wrist drives the hand, and an ankle or a toe the foot. The name of a joint without a role
        gives that joint's own axes.
        """
        side, _, part = role.rpartition("_")
        if role in self.roles and part in _CARRIES:
            name = f"{side}_{_CARRIES[part]}" if side else _CARRIES[part]
            segment = self.segments[:, SEGMENTS.index(name)]
            return int(segment["joint"][0]), segment["frame"]
        if role == "chest":
            return self.joint(role), self.arms["chest_frame"][:, 0]
        return self.joint(role), np.tile(rotations.IDENTITY, (len(self), 1))

    def facing(self, world: WorldPose, role: str) -> Floats:
        """Return (A, 4) the anatomical frame of a role's segment in the world."""
        joint, frame = self.frame(role)
        return rotations.multiply(world.rotations[:, joint], frame)

    def to_world(self, pose: Pose) -> WorldPose:
        """Run forward kinematics."""
        return pose.to_world(self.skeleton.parents)

    def locate(self, site: str, world: WorldPose) -> Floats:
        """Return a site's (A, 3) world positions. A rig of one serves any number of rows."""
        records = self.site(site)
        return world.locate(records["segment"]["joint"][0], records["point"])

    def heading(self, world: WorldPose) -> Floats:
        """Return the (A,) angles [rad] about +Y that the pelvis faces; 0 is +Z."""
        pelvis = self.segments[:, 0]
        turned = world.rotations[:, pelvis["joint"][0]]
        return rotations.heading(rotations.multiply(turned, pelvis["frame"]))

    def standing(self, at: ArrayLike = (0.0, 0.0, 0.0), facing: ArrayLike = 0.0) -> Pose:
        """Return the stance at (A, 3) floor positions, with (A,) headings [rad] about +Y."""
        return self.stance.moved(rotations.about(rotations.UP, facing), at)


_CARRIES = {
    **{"pelvis": "pelvis", "neck": "neck", "head": "head"},
    **{"shoulder": "upper_arm", "elbow": "forearm", "wrist": "hand"},
    **{"hip": "thigh", "knee": "shin", "ankle": "foot", "toe": "foot"},
}
_PER_ROW = ("stature", "tips", "arms", "segments", "sites")


def part_of(name: str) -> str:
    """Return the name of a site or a segment without its side."""
    return parent_site(name).removeprefix("left_").removeprefix("right_")


def parent_site(name: str) -> str:
    """Return the built-in parent of an added site such as "pelvis/tail", or the site itself."""
    return name.partition("/")[0]


def site_index(name: str) -> int:
    """Return the index in SITES of a site, or of an added site's parent."""
    if not isinstance(name, str) or parent_site(name) not in SITES:
        raise InputError(unknown("site", name, SITES))
    return SITES.index(parent_site(name))
