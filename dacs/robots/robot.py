"""A robot in a scenario: where it stands, what moves it, and when it stops."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cosim import SceneObject
from cosim.arrays import Floats, Ints
from cosim.body import transforms as tf
from cosim.body.scalar import IDENTITY, ZERO, Quat, Vec, quat, vec
from cosim.errors import InputError, unknown
from dacs.robots.joint_log import JointLog
from dacs.robots.model import RobotModel

ON_CONTACT = ("continue", "stop")
FORCE_LIMIT = 50.0
"""By default, how hard a robot that stops on contact pushes before it does [N]; an estimate."""
_Z_UP = np.array([math.sqrt(0.5), -math.sqrt(0.5), 0, 0, 0, 0, 0])


class RobotState(NamedTuple):
    """What a robot's controller knows. Places are in the world, with +Y up.

    Attributes:
        time: The time of the latest frame [s].
        joints: The names of its N joints.
        positions: (N,) their positions [rad or m].
        velocities: (N,) their velocities [rad/s or m/s].
        tool: (3,) the position of its tool [m].
        jacobian: (3, N) the tool's velocity for a unit velocity of each joint.
        separation: The least distance from a moving part to anyone's skin [m].
        nearest: (3,) the point in that person's body which is nearest [m].
        override: The share of its speed that its stopping rules allow now, from 0 to 1.
    """

    time: float
    joints: tuple[str, ...]
    positions: Floats
    velocities: Floats
    tool: Floats
    jacobian: Floats
    separation: float
    nearest: Floats
    override: float


@dataclass(frozen=True)
class RobotPart(SceneObject):
    """An object of the scene that a robot moves."""


@dataclass(frozen=True, eq=False)
class Robot:
    """A robot. Its parts join the scene as `<id>.<link>`.

    Attributes:
        model: Its description.
        at: The position of the description's origin [m].
        rotation: Its rotation, `wxyz`, after the description's +Z has been turned up.
        joints: A log that it follows. With a controller, it only starts from the first row.
        controller: Takes a `RobotState` in each frame, and returns (N,) joint velocities.
        loop: Whether the log repeats.
        speed: A factor on the speed of the log or the controller.
        start: When it begins to move [s].
        phase: The log's time at which it begins [s].
        payload: A point mass at its tool [kg].
        tool: The link that carries it; by default the last one behind the most joints.
        on_contact: Whether to "continue" or to "stop" when it touches someone.
        force_limit: How hard it pushes on what blocks it [N]. By default that is FORCE_LIMIT if it
            stops on contact, and otherwise all that its joints can give.
        stop_within: It stops while anyone is nearer than this [m].
        slow_within: It slows to the share `slow_speed` while anyone is nearer than this [m].
        reaction_time: From a detection until it begins to brake [s].
        stopping_time: How long it brakes from full speed [s].
        restart_time: How long the way must be clear before it goes on [s].
    """

    model: RobotModel
    _: KW_ONLY
    at: Vec = ZERO
    rotation: Quat = IDENTITY
    joints: JointLog | None = None
    controller: Callable[[RobotState], ArrayLike] | None = None
    loop: bool = False
    speed: float = 1.0
    start: float = 0.0
    phase: float = 0.0
    payload: float = 0.0
    tool: str | None = None
    on_contact: str = "continue"
    force_limit: float | None = None
    stop_within: float = 0.0
    slow_within: float = 0.0
    slow_speed: float = 0.25
    reaction_time: float = 0.1
    stopping_time: float = 0.3
    restart_time: float = 1.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, int | float) and not 0 <= value < math.inf:
                raise InputError(f"a robot's {name} must be 0 or more, got {value}")
        if not np.isfinite([*self.at, *self.rotation]).all() or self.force_limit == 0:
            raise InputError("a robot needs a finite place, and a force_limit above 0 N")
        if self.slow_speed > 1 or 0 < self.slow_within <= self.stop_within:
            raise InputError("slow_within must exceed stop_within, and slow_speed be at most 1")
        if self.on_contact not in ON_CONTACT:
            raise InputError(unknown("answer to a contact", self.on_contact, ON_CONTACT))
        self.model.link(self.tool)
        for name in self.joints.joints if self.joints else ():
            if name not in self.model.joints:
                raise InputError(unknown("joint", name, self.model.joints))
        if self.loop and self.joints:
            self.joints.check_loop(self.model)

    @cached_property
    def base(self) -> Floats:
        """The (7,) transform from the description's frame to the world."""
        return tf.compose(np.array([*self.rotation, *self.at], float), _Z_UP)

    @cached_property
    def logged(self) -> Ints:
        """The indices of the log's joints."""
        return np.array(
            [*map(self.model.joints.index, self.joints.joints if self.joints else ())], int
        )

    def positions_at(self, clock: float) -> Floats:
        """Return (N,) the joints' positions after the log has run for some seconds."""
        positions = self.model.rest.copy()
        if self.joints:
            positions[self.logged] = self.joints.at(self.phase + clock, self.loop)
        return positions

    def parts(self, id: str) -> dict[str, SceneObject]:
        """Return its parts where they begin, by their names in the scene."""
        from dacs.robots.linkage import Linkage  # MuJoCo is slow to import

        places = Linkage(self).place(self.positions_at(0.0))
        return {
            f"{id}.{part.name}": RobotPart(part.shape, vec(own[4:]), quat(own))
            for part, own in zip(self.model.parts, places, strict=True)
        }


def thing_of(name: str) -> str:
    """Return the entry that an object belongs to. A mesh or a robot has many objects."""
    return name.partition(".")[0]
