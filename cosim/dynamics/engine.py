"""One body's MuJoCo model, and a step of it.

A step is linearised implicit Euler. MuJoCo gets the predicted end of the step, and finds the
accelerations that remove the errors of pins, joint limits and contacts there. The intent is written
into the model's link offsets, so that the joint coordinates are deviations from it. MuJoCo keeps
nothing between steps, so bodies of the same build share an engine in each thread.
"""

from typing import Any

import mujoco
import numpy as np

from cosim.arrays import Floats, Ints, Record, Records
from cosim.body.rig import part_of
from cosim.dynamics.interface import RISING, UPRIGHT
from cosim.dynamics.links import HINGE_AXES, HINGE_LINKS, LINKS, PARENTS
from cosim.dynamics.state import LIMIT_HINGES, OBSTACLES, PINNED_LINKS, STEP
from cosim.scene.ballistics import GRAVITY
from cosim.scene.materials import FRICTION

FLOOR_GEOM, FIRST_OBSTACLE = 0, len(LINKS) + 1
"""The geoms are the floor, each link's capsule, and then the obstacles."""
CONTACT_MARGIN = 0.01
"""Obstacles join the solve from this far off [m]."""
WORLD_BIT = 1
"""The collision type of the floor and of obstacles."""

_TRUNK, _LEFT_ARM, _RIGHT_ARM, _LEFT_LEG, _RIGHT_LEG = (2**k for k in range(1, 6))
BORNE = 0.5
"""The share of a rising body's weight that its own limbs bear."""
STEP_UP = 0.025
"""How high a rising body lifts a support that would otherwise be dragged [m]."""
FIRM_GRIP = 4.0
"""The friction under a rising body, whose postures would otherwise drag its supports."""
_FLOOR_MARGIN = 0.045  # a link that a landing whips down must already be in the solve [m]
SLIDING = 0.5
"""The friction under a falling body, whose clothes slide more easily than shoes; an estimate."""
_SKIN_MARGIN = 0.003  # without one, a link that rests on another would chatter [m]
# The impedance of friction over that of a contact, and the solver's tolerance. The first pair keeps
# a limb from creeping out of a clamp, and the second is quick for a lying body's many contacts.
_PRECISE, _QUICK = (200.0, 1e-9), (10.0, 1e-6)
_LIMIT_MARGIN = 0.12  # a joint limit joins the solve from this far off [rad]
# How far one hinge may deviate [rad]. The middle one of three stays clear of gimbal lock.
_REACH = {"clavicle": (0.0, 0.35, 0.35), "abdomen": (0.6, 0.5, 0.5), "ribs": (0.6, 0.5, 0.5)}
_REACH |= {"chest": (0.6, 0.5, 0.5), "neck": (0.9, 0.8, 0.6), "head": (0.9, 0.8, 0.6)}
_WIDE = (2.8, 1.2, 2.8)
# The impedances of joint limits, pins, the floor and other contacts. The softer gives way.
_HARD, _FIRM, _STIFF, _SOFT = ((own, own, 0.001, 0.5, 2.0) for own in (0.9999, 0.9997, 0.995, 0.97))
_GRIP = (0.75, 0.75, *_SOFT[2:])  # a hand's hold gives way to the object that it holds
_COPIED = (STEP.names or ())[: (STEP.names or ()).index("geom_type")]
_GEOM_FIELDS = [name for name in STEP.names or () if name.startswith("geom_")]


class Engine:
    """The model and the working memory for bodies with the same (L,) LINK records.

    Attributes:
        model: Its `MjModel`.
        data: Its `MjData`.
    """

    def __init__(self, links: Records) -> None:
        self.model = model = _specify(links).compile()
        self.data = data = mujoco.MjData(model)
        # The world is body 0, and the pelvis has joint 0.
        parts = dict.fromkeys(("body_pos", "body_quat", "xfrc_applied"), slice(1, len(LINKS) + 1))
        parts |= {"jnt_axis": slice(1, None)}
        self._arrays = [
            getattr(model if hasattr(model, name) else data, name)[parts.get(name, ...)]
            for name in _COPIED
        ]
        self._geoms = [getattr(model, name)[FIRST_OBSTACLE:] for name in _GEOM_FIELDS]
        self._types, self._qacc = model.geom_contype, data.qacc
        self._mode = -1

    def linearise(self, sources: "Sources", row: int, near: bool, mode: int) -> None:
        """Load one row of STEP records, and have MuJoCo find its constraints."""
        for array, source in zip(self._arrays, sources.arrays, strict=True):
            array[...] = source[row]
        if near:
            for array, source in zip(self._geoms, sources.geoms, strict=True):
                array[...] = source[row]
        else:
            self._types[FIRST_OBSTACLE:] = 0
        if mode != self._mode:
            self._set_mode(mode)
        mujoco.mj_step1(self.model, self.data)

    def contacts(self) -> tuple[Ints, Ints, Floats, Floats]:
        """Return each contact's geoms, first constraint, position and frame."""
        found = self.data.contact
        # Strided views would make Numba compile its kernels once for each layout.
        return found.geom.copy(), found.efc_address.copy(), found.pos.copy(), found.frame.copy()

    def scale_friction(self, factors: Floats) -> None:
        """Multiply each contact's friction."""
        self.data.contact.friction[:, :2] *= factors[:, None]
        self.data.contact.mu[:] *= factors

    def solve(self, sources: "Sources", row: int) -> None:
        """Solve for the accelerations, once `data.efc_aref` has been set."""
        mujoco.mj_step2(self.model, self.data)
        sources.qacc[row] = self._qacc

    def _set_mode(self, mode: int) -> None:
        # An upright body's muscles bear its weight, as part of what the intent needs.
        weight, options = {UPRIGHT: 0.0, RISING: BORNE}.get(mode, 1.0), self.model.opt
        self._types[FLOOR_GEOM], options.gravity[1] = WORLD_BIT * (weight > 0), -GRAVITY * weight
        self.model.geom_friction[FLOOR_GEOM, 0] = FIRM_GRIP if mode == RISING else SLIDING
        self.model.eq_solimp[:] = _FIRM if mode == UPRIGHT else _GRIP
        options.impratio, options.tolerance = _PRECISE if mode == UPRIGHT else _QUICK
        self._mode = mode


class Sources:
    """Views of the fields of (A,) STEP records, which are slow to look up one by one."""

    def __init__(self, steps: Records) -> None:
        self.arrays, self.qacc = [steps[name] for name in _COPIED], steps["qacc"]
        self.geoms = [steps[name] for name in _GEOM_FIELDS]


def _specify(links: Records) -> Any:
    spec, flags = mujoco.MjSpec(), mujoco.mjtDisableBit
    spec.memory, spec.compiler.degree = 2**19, False
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.iterations, spec.option.gravity = 30, (0.0, 0.0, 0.0)
    for flag in ("WARMSTART", "MIDPHASE", "ISLAND", "SENSOR", "ACTUATION", "MULTICCD", "AUTORESET"):
        spec.option.disableflags |= int(getattr(flags, f"mjDSBL_{flag}"))
    spec.option.disableflags |= int(flags.mjDSBL_SPRING) | int(flags.mjDSBL_DAMPER)
    spec.default.geom.friction, spec.default.geom.solimp = (FRICTION, 0.0, 0.0), _SOFT
    outside = {"contype": WORLD_BIT, "conaffinity": 0, "margin": CONTACT_MARGIN, "priority": 1}
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=(0, 0, 1),
        quat=(1, -1, 0, 0),
        solimp=_STIFF,
        **outside | {"margin": _FLOOR_MARGIN},
    )
    bodies: list[Any] = []
    for k, link in enumerate(links):
        bodies.append(_add_link(bodies[PARENTS[k]] if k else spec.worldbody, k, link))
    scene = spec.worldbody.add_body(mocap=True)
    for _ in range(OBSTACLES):
        # A pose of its own keeps the compiler from tying a geom to its body's frame.
        scene.add_geom(size=(0.1, 0, 0), pos=(0, -9, 0), quat=(1, 1, 0, 0), mass=0, **outside)
    for k in PINNED_LINKS:
        kinds = {"type": mujoco.mjtEq.mjEQ_WELD, "objtype": mujoco.mjtObj.mjOBJ_BODY}
        spec.add_equality(name1=LINKS[k], name2="world", solimp=_FIRM, **kinds)
    # A fixed tendon is a linear form of joint angles, which is what a linearised joint limit is.
    for first, last in LIMIT_HINGES:
        tendon = spec.add_tendon(range=(-1, 1), margin=_LIMIT_MARGIN, solimp_limit=_HARD)
        for hinge in range(first, last):
            tendon.wrap_joint(f"hinge{hinge}", 1.0)
    return spec


def _add_link(parent: Any, k: int, link: Record) -> Any:
    inertial = {"mass": link["mass"], "ipos": link["centre"], "inertia": link["inertia"]}
    offset = (0.0, 0.1, 0.0)  # replaced in every step
    body = parent.add_body(name=LINKS[k], pos=offset, explicitinertial=True, **inertial)
    if not k:
        body.add_freejoint(align=False)
    for hinge in np.flatnonzero(np.equal(HINGE_LINKS, k)):
        reach = _REACH.get(part_of(LINKS[k]), _WIDE)[axis := HINGE_AXES[hinge]]
        own = {"axis": np.eye(3)[axis], "range": (-reach, reach), "solimp_limit": _HARD}
        body.add_joint(
            name=f"hinge{hinge}", armature=0.01 * link["mass"], margin=_LIMIT_MARGIN, **own
        )
    own_type, meets = _collisions(LINKS[k])
    end = link["end"] + (0.0, 1e-6, 0.0)  # a capsule needs a length
    shape = {
        "margin": _SKIN_MARGIN,
        "size": (link["radius"], 0, 0),
        "fromto": (*link["start"], *end),
    }
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_CAPSULE, contype=own_type, conaffinity=meets, **shape)
    return body


def _collisions(name: str) -> tuple[int, int]:
    """Return a link's collision type, and the types that it meets."""
    part, is_left = part_of(name), name.startswith("left")
    if part in ("forearm", "hand"):
        meets = WORLD_BIT | _TRUNK | _LEFT_LEG | _RIGHT_LEG
        return (_LEFT_ARM, meets | _RIGHT_ARM) if is_left else (_RIGHT_ARM, meets)
    if part in ("thigh", "shin", "foot"):
        return (_LEFT_LEG, WORLD_BIT | _RIGHT_LEG) if is_left else (_RIGHT_LEG, WORLD_BIT)
    # An upper arm always touches the trunk. The shoulder's limits keep it outside.
    return 0 if part in ("clavicle", "upper_arm", "neck") else _TRUNK, WORLD_BIT
