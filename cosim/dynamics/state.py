"""The records of a physical body: its state, and what one MuJoCo step takes and gives."""

import numpy as np

from cosim.arrays import record
from cosim.body.rig import SITES
from cosim.dynamics.interface import MUSCLE_GROUPS, PINNABLE
from cosim.dynamics.links import (
    ABDOMEN,
    CHEST,
    CLAVICLES,
    FEET,
    FIRST_HINGES,
    FOREARMS,
    FREEDOMS,
    HANDS,
    HEAD,
    HINGES,
    LINKS,
    NECK,
    SHINS,
    THIGHS,
    UPPER_ARMS,
)

PINNED_LINKS = np.array([LINKS.index(site) for site in PINNABLE])
FOOT_PINS, HAND_PINS, SEAT = (0, 1), (2, 3), 4
"""Indices into PINNABLE."""
FREE, WORLD = -2, -1
"""What a pin can be anchored to, besides a link."""
OBSTACLES = 8
"""How many objects a body can touch at once."""


def _limb_limits(side: int) -> list[tuple[int, int]]:
    leg = [(THIGHS[side],) * 2] * 3 + [(SHINS[side],) * 2] + [(FEET[side],) * 2] * 3
    shoulder = (CLAVICLES[side], UPPER_ARMS[side])
    return leg + [shoulder] * 3 + [(FOREARMS[side],) * 2] + [(HANDS[side],) * 2] * 3


LIMIT_HINGES = FIRST_HINGES[
    np.add([(ABDOMEN, CHEST)] * 3 + [(NECK, HEAD)] * 3 + _limb_limits(0) + _limb_limits(1), (0, 1))
]
"""The range of hinges that move each joint limit: spine, neck, then each side's leg and arm."""
FIRST_WEIGHTS = np.r_[0, np.cumsum(np.diff(LIMIT_HINGES))]
"""Where each limit's weights on its hinges begin, in a list of them all."""

BUILD = record(
    mass=float,  # [kg]
    stature=float,  # [m]
    world=int,
    holder=int,
    falls=int,
    gain=float,  # the exaggeration
    strength=float,
)
_POSES = (len(LINKS), 7)
PIN = record(
    anchor=int,  # FREE, WORLD or a link
    broken=int,  # 1 once a leaning hand has come away
    slack=6,  # its link's offset from the goal: a shift [m] and a rotation vector [rad]
    slackening=6,  # how fast that changes
    grounded=float,  # rises to 1 while the ground holds a displaced foot, which is otherwise lifted
    swept=int,  # 2 while a blow overcomes a foot's friction, and then 1 while it flies on
)
FOOTING = record(
    stance=float,  # from 0 to 1: how surely the intent has the foot planted
    velocity=3,  # of its toe in the intent [m/s]
    astray=int,  # 1 from a trip or a slip until its pin has no slack left
    caught=int,  # 1 more than the index of the obstacle that holds it back, or 0
    plane=4,  # that obstacle's face: a horizontal normal, and its offset [m]
    top=float,  # and the height of its top [m]
    slides=int,  # 1 more than the index of the object that it slides on, or 0
    friction=float,  # under it
    slid=2,  # the distance [m] and the peak speed [m/s] of its slip so far
)
STATE = record(
    mode=int,
    shift=3,  # the deviation from the intent: of the pelvis in the world [m],
    turn=4,  # in its own axes,
    angles=HINGES,  # and of each hinge [rad]
    velocity=FREEDOMS,
    sway=3,  # the inverted pendulum: its offset from the intent [m], and its velocity [m/s]
    swaying=3,
    pressure=3,  # the centre of pressure that ankle tone holds [m]
    residual=3,  # the acceleration that cancels the forces which the pendulum leaves out [m/s²]
    following=3,  # as in the last CONTROL
    shifts=(2, 3),  # how far offsets had moved the centre of mass in the last two frames [m]
    shifting=3,  # how fast they move it [m/s]
    lag=3,  # how much of that the body has yet to follow [m], and its rate [m/s]
    lagging=3,
    frames=int,  # since it woke
    calm=float,  # the time without disturbance, or at rest after a fall [s]
    fading=float,  # the time spent blending the deviation to zero [s]
    falling=float,  # the time since it collapsed [s]
    floor=float,  # the floor's height, in a fall [m]
    raised=int,  # 1 if it began above that, on a support
    descents=len(LINKS),  # then also how fast each link sinks [m/s], and 1 where it is down
    down=len(LINKS),
    dragging=len(LINKS),  # how fast each slid on the floor in the last step [m/s]
    dragged=(len(LINKS), 2),  # how far a rising body's supports have slid [m]; a lift's rest [s]
    lifts=len(LINKS),  # how far each is kept off the floor while it moves [m]
    grips=(2, 5),  # where each hand holds on [m], the pull on it [N], and 1, or -1 once it is lost
    travelling=3,  # the velocity of the pelvis along the floor [m/s]
    spin=3,  # the angular momentum that a slip has given the body, over its mass [m²/s]
    flung=float,  # how much of that the arms have taken up
    feet=np.dtype((FOOTING, 2)),
    passing=np.dtype((np.int64, OBSTACLES)),  # 1 more than each object that it passes through
    tone=len(MUSCLE_GROUPS),
    pins=np.dtype((PIN, len(PINNABLE))),
    onsets=len(SITES),  # where along a force each site was when that began [m]; NaN without one
    recessions=len(SITES),  # and where it was in the last step
    bounds=(len(LIMIT_HINGES), 2),  # the joint limits, widened to hold the intent [rad]
    links=_POSES,  # the simulated links in the world
)
STEP = record(
    # The first fields are copied to MuJoCo's arrays of the same names.
    body_pos=(len(LINKS), 3),
    body_quat=(len(LINKS), 4),
    jnt_axis=(HINGES, 3),
    dof_armature=FREEDOMS,
    wrap_prm=int(FIRST_WEIGHTS[-1]),
    tendon_range=(len(LIMIT_HINGES), 2),
    eq_data=(len(PINNABLE), 12),
    eq_obj2id=len(PINNABLE),
    eq_active=len(PINNABLE),
    qpos=FREEDOMS + 1,
    qvel=FREEDOMS,
    qfrc_applied=FREEDOMS,
    xfrc_applied=(len(LINKS), 6),
    geom_type=OBSTACLES,
    geom_size=(OBSTACLES, 3),
    geom_aabb=(OBSTACLES, 6),
    geom_rbound=OBSTACLES,
    geom_pos=(OBSTACLES, 3),
    geom_quat=(OBSTACLES, 4),
    geom_contype=OBSTACLES,
    geom_friction=(OBSTACLES, 3),
    qacc=FREEDOMS,  # MuJoCo's answer
    intent=_POSES,  # the links in the intent, in the plan, and as the step predicts them
    plan=_POSES,
    predicted=_POSES,
    axes=(HINGES, 3),  # of the predicted hinges, in the world
    intended=FREEDOMS,  # the intent's own velocity
    obstacles=np.dtype((np.int64, OBSTACLES)),  # the objects within reach, and how many
    near=int,
    matted=int,  # 1 if it has fallen onto a thin object, which then gives the floor its friction
    pushed=3,  # the outside forces that tip the body [N]
    struck=float,  # the size of those that are hits and loads, and not contacts [N]
    grounds=len(LINKS),  # the ground's height under each link of a body that is down [m]
    landings=len(LINKS),  # the speeds at which links have met the floor in this frame [m/s]
    trips=np.dtype((np.int64, 2)),  # for each foot, FOOTING's `caught` if that began in this frame
    slips=(2, 3),  # and its `slides` and `slid`, if a slip has ended
    disturbed=int,  # 1 if a force, an object or a pin acts in this frame
)
