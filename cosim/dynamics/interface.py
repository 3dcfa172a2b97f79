"""What MMUs send to a physical body, and what they can sense of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cosim.arrays import Records, record
from cosim.body.rig import SITES
from cosim.dynamics.links import LINKS
from cosim.errors import InputError, unknown

DYNAMICS = ("kinematic", "physical")
PINNABLE = ("left_foot", "right_foot", "left_hand", "right_hand", "pelvis", "chest", "head")
ANCHORS = ("world", "body")
MUSCLE_GROUPS = ("trunk", "neck", "left_arm", "right_arm", "left_leg", "right_leg")
ASLEEP, UPRIGHT, FALLING, FALLEN, RISING = range(5)
"""The modes of a body. In the last three it is down, and follows a posture instead of the plan."""
DRIVEN = 5.0
"""An object of this mass or more goes on pushing what it has struck [kg]; an estimate."""
SUSTAINED = 0.1
"""The time constant that smooths the force of objects on a site [s]."""

FORCE = record(
    row=int,  # in the batch
    site=int,  # an index into SITES
    force=3,  # in the world [N]
    start=float,  # [s]; what lies outside the frame is ignored
    end=float,
    fades=int,  # 1 if it weakens as a limb or the head recedes, as a push does
)
CONTROL = record(
    tone=len(MUSCLE_GROUPS),  # co-contraction, from 0 to 1
    fatigue=len(MUSCLE_GROUPS),  # the share of strength that is lost
    taken=2,  # 1 where a reflex takes that arm, so that its hand cannot lean on anything
    steers=float,  # 1 while a balance controller gives `reaction`, and 2 once it has given up
    reaction=3,  # the ground's horizontal force on the body, over its mass [m/s²]
    following=3,  # the velocity with which the offsets follow the centre of mass [m/s]
    followed=3,  # how far they have moved the pelvis to follow it [m]
    travel=3,  # how far earlier steps have left the body from its plan [m]
    braking=2,  # how hard each leg pulls back a foot that slips, from 0 to 1
    faints=float,  # 1 makes it collapse, and keeps its muscles limp
    # The rest are for a body that is down.
    posture=(len(LINKS), 3),  # as `cosim.dynamics.postures` writes it [rad]
    activation=len(MUSCLE_GROUPS),  # how hard they pull toward it, from 0 (limp) to 1
    grasps=2,  # 1 where that hand holds on to whatever it is at
    rises=float,  # 1 while it gets up, with its pelvis turned by the posture, and 2 once it is up
    clears=4,  # 1 for each limb, in the order of MUSCLE_GROUPS, that is then kept off the ground
)
"""The commands to one body's muscles in one frame. Those of several MMUs are combined."""
PROPRIOCEPTION = record(
    mode=int,
    seated=int,  # 1 while a seat, the knees or a pin bear the pelvis
    held=2,  # 1 for each hand that grips the other, leans on something or is pinned
    sway=3,  # of the centre of mass from where the intent has it [m]
    shifted=3,  # how far offsets have moved the intent's centre of mass [m]
    velocity=3,  # of the centre of mass, relative to the plan [m/s]
    efforts=len(MUSCLE_GROUPS),  # each group's greatest added torque, as a share of its limit
    pressed=len(SITES),  # the sustained force of objects on each site [N]
    strength=float,  # as in its `Dynamics`
    fainted=int,
    rose=float,  # when it last got up [s], or 0
    caught=2,  # for a foot that an obstacle holds back, the height of that above the ground [m]
    slipping=2,  # how fast each foot slides [m/s]
    floor=float,  # the floor's height, while the body is down [m]
    touching=len(SITES),  # then also 1 for each site that is on the floor or on an object
)


@dataclass(frozen=True, kw_only=True)
class Dynamics:
    """The options of a physical body.

    Attributes:
        pins: Sites that keep their planned motion, each in the "world" or relative to the "body".
            They are among hands, feet, pelvis, chest and head. Only a hand can be pinned to the
            body, which means to the chest.
        falls: Whether it can lose its balance. If not, it is held upright over its feet.
        exaggerate: A factor on the effect of forces. With 0, nothing disturbs the body.
        strength: A factor on all its muscles, from 0.2 to 2.
    """

    pins: Mapping[str, str] = field(default_factory=dict, hash=False)
    falls: bool = True
    exaggerate: float = 1.0
    strength: float = 1.0

    def __post_init__(self) -> None:
        for site, anchor in self.pins.items():
            if site not in PINNABLE:
                raise InputError(unknown("site that can be pinned", site, PINNABLE))
            if anchor not in ANCHORS:
                raise InputError(unknown("anchor of a pin", anchor, ANCHORS))
            if anchor == "body" and not site.endswith("hand"):
                raise InputError(f"only a hand can be pinned to the body, not the {site}")
        if not 0 <= self.exaggerate <= 5:
            raise InputError(f"an exaggeration must be from 0 to 5, got {self.exaggerate:g}")
        if not 0.2 <= self.strength <= 2:
            raise InputError(f"a strength must be from 0.2 to 2, got {self.strength:g}")


def dynamics_of(given: "str | Dynamics") -> Dynamics | None:
    """Return the options that "physical" stands for, or None for "kinematic"."""
    if isinstance(given, Dynamics):
        return given
    if given not in DYNAMICS:
        raise InputError(unknown("dynamics", given, DYNAMICS))
    return Dynamics() if given == "physical" else None


def check_commands(forces: Sequence[Records], controls: Sequence[Records], size: int) -> None:
    """Raise unless they are finite FORCE and CONTROL records for a batch of some size."""
    for own in forces:
        if own.dtype != FORCE or not np.isfinite(own["force"].sum() + own["start"].sum()):
            raise InputError("forces must be finite FORCE records")
        if np.isnan(own["end"].sum()):
            raise InputError("a force needs an end, which may be infinite")
        if len(own) and not (
            own["row"].view(np.uint64).max() < size
            and own["site"].view(np.uint64).max() < len(SITES)
        ):
            raise InputError(f"a force needs a row below {size}, and a site below {len(SITES)}")
    for own in controls:
        if own.dtype != CONTROL or own.shape != (size,) or not np.isfinite(own.view(float).sum()):
            raise InputError(f"controls must be {size} finite CONTROL records")
