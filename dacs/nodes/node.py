"""Node base classes. A node is a frozen configuration, array state and a step function."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from cosim.arrays import Records
from cosim.body.rig import Rig, site_index
from cosim.errors import InputError
from dacs.channels import Channel
from dacs.nodes.nerve import Nerve
from dacs.nodes.view import View
from dacs.signals import motor, posture_motor

NodeState: TypeAlias = dict[str, Records]
"""A node's state: named arrays with one row per avatar."""


class Inputs(NamedTuple):
    """A node's (N, A) input signals, after gates and nerve delays.

    Attributes:
        below: For an analyzer, from its sensors and then its children. For an effector, from
            its analyzer.
        above: From the parent's analyzer, one frame later, if the entity listens to it.
        beside: From the analyzers of its peers, one frame later.
    """

    below: Records
    above: Records
    beside: Records


@dataclass(frozen=True)
class Node(ABC):
    """The base class of sensors, analyzers and effectors. A node can run in any process.

    Attributes:
        family: The reflex family whose MMU sends its events, and applies an effector's offsets.
        levels: The names of up to four values that it reports to the trace and in its events.
        events: The event types that it can `emit`.
        only_answers: Whether its step can be skipped in frames in which no input changes.
    """

    family: ClassVar[str] = "withdrawal"
    levels: ClassVar[tuple[str, ...]] = ()
    events: ClassVar[tuple[str, ...]] = ()
    only_answers: ClassVar[bool] = False

    @property
    def channels(self) -> Sequence[Channel]:
        """The channels that it reads or writes. The built-in ones need not be listed."""
        return ()

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state for a batch of bodies. Checkpoints save it."""
        return {}

    def rests(self, state: NodeState, view: View) -> bool:
        """Return whether this frame's step would change nothing, and so can be skipped."""
        return False

    @abstractmethod
    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Advance one frame: update `state` and `out`, which holds the last (A,) output."""


@dataclass(frozen=True)
class Sensor(Node):
    """Measures one quantity at one site, and outputs a signal's vector and intensity.

    Attributes:
        site: Where it is, such as "left_hand".
        threshold: The value up to which the intensity is 0.
        red: The value at which the intensity is 1 and the red zone begins.
        sense: The name of the sense in scenarios and events.
        unit: The unit of its values.
        also_feels: Other senses, whose stimuli it feels at any site.
    """

    site: str
    threshold: float = 0.0
    red: float = 1.0
    sense: ClassVar[str]
    unit: ClassVar[str] = ""
    also_feels: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        site_index(self.site)
        if not 0 <= self.threshold < self.red < math.inf:
            raise InputError(
                f"{type(self).__name__} needs 0 <= threshold < red, "
                f"got {self.threshold:g} and {self.red:g}"
            )

    @property
    def nerve(self) -> Nerve:
        """The afferent nerve, to its analyzer."""
        return Nerve(self.site)

    def value(self, intensity: float, levels: Sequence[float] = ()) -> float:
        """Convert an intensity back to a value in `unit`, given the reported levels."""
        return self.threshold + intensity * (self.red - self.threshold)


class Sender(NamedTuple):
    """The source of an analyzer's input: an entity's analyzer, and its subtree's sensor sites."""

    analyzer: "Analyzer"
    sites: frozenset[str]


@dataclass(frozen=True)
class Analyzer(Node):
    """Combines its input signals into one output signal."""

    def connected(self, below: Sequence[Sender | None], beside: Sequence[Sender]) -> "Analyzer":
        """Return the analyzer to run, given the sender of each row of its `Inputs`.

        It is called when the tree is built. The sender is None for a sensor's row.
        """
        return self


@dataclass(frozen=True)
class Effector(Node):
    """Converts its analyzer's signal into joint rotation offsets.

    Attributes:
        muscles: The names of the activations that it reports.
        opens: Whether an arm that it moves drops what it holds in a red reaction.
    """

    muscles: ClassVar[tuple[str, ...]] = ()
    opens: ClassVar[bool] = True

    @property
    @abstractmethod
    def roles(self) -> tuple[str, ...]:
        """The roles of the joints that it rotates."""

    @property
    def grips(self) -> tuple[str, ...]:
        """The sides whose fingers it closes or spreads, by the output's "closures"."""
        return ()

    @property
    def nerve(self) -> Nerve:
        """The efferent nerve, from its analyzer."""
        return Nerve()

    @property
    def output(self) -> np.dtype[np.void]:
        """The dtype of its output record."""
        return motor(len(self.roles), len(self.muscles), len(self.grips))


@dataclass(frozen=True)
class PostureEffector(Effector):
    """Outputs trunk offsets and hand and foot targets for whole-body IK.

    A foot without an offset stays at its planned position.

    Attributes:
        parts: The parts that it claims: "legs", "trunk" or "head". It also claims an arm while that
            has an IK target.
        opens: Whether those arms drop what they hold in a red reaction.
        interrupts: Whether instructions are notified when it claims their joints.
    """

    parts: ClassVar[tuple[str, ...]] = ()
    opens: ClassVar[bool] = False
    interrupts: ClassVar[bool] = True

    @property
    def roles(self) -> tuple[str, ...]:
        """Empty, because it rotates no joint directly."""
        return ()

    @property
    def output(self) -> np.dtype[np.void]:
        """The dtype of its output record."""
        return posture_motor(len(self.muscles), len(self.grips))
