"""The three kinds of node: a frozen description, state in arrays, and one step function."""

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
"""All that a node knows of its avatars: named arrays, with a row for each."""


class Inputs(NamedTuple):
    """The (N, A) signals that have reached a node, past gates and nerves.

    Attributes:
        below: For an analyzer, from its sensors and then its children. For an effector, from
            its analyzer.
        above: From the parent's analyzer, a frame late, if the entity listens to it.
        beside: From the analyzers of its peers, a frame late.
    """

    below: Records
    above: Records
    beside: Records


@dataclass(frozen=True)
class Node(ABC):
    """A part of a nervous system. It knows nothing of where it runs.

    Attributes:
        family: The reflex family whose MMU sends its events, and applies an effector's offsets.
        levels: The names of up to four values that it reports to the trace and in its events.
        events: The types of the events that it can `tell`.
        only_answers: Whether it need not be stepped in a frame in which nothing reaches it.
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
        """Return the state at rest for a batch of bodies. Checkpoints save it."""
        return {}

    def rests(self, state: NodeState, view: View) -> bool:
        """Say that a step would change nothing in this frame, so that it can be left out."""
        return False

    @abstractmethod
    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Make one frame: update `state`, and the (A,) records of the last frame in `out`."""


@dataclass(frozen=True)
class Sensor(Node):
    """Feels one quantity at one site, and fills in a signal's vector and intensity.

    Attributes:
        site: Where it is, such as "left_hand".
        threshold: The value up to which it is silent.
        red: The value at which the red zone begins.
        sense: What it feels, as scenarios and events name it.
        unit: The unit of its values.
    """

    site: str
    threshold: float = 0.0
    red: float = 1.0
    sense: ClassVar[str]
    unit: ClassVar[str] = ""

    def __post_init__(self) -> None:
        site_index(self.site)
        if not 0 <= self.threshold < self.red < math.inf:
            raise InputError(
                f"{type(self).__name__} needs 0 <= threshold < red, "
                f"got {self.threshold:g} and {self.red:g}"
            )

    @property
    def nerve(self) -> Nerve:
        """The way to its analyzer."""
        return Nerve(self.site)

    def value(self, intensity: float, levels: Sequence[float] = ()) -> float:
        """Return the value that gives an intensity, while it reports some levels."""
        return self.threshold + intensity * (self.red - self.threshold)


class Sender(NamedTuple):
    """An entity that an analyzer hears: its analyzer, and the sites of all sensors below it."""

    analyzer: "Analyzer"
    sites: frozenset[str]


@dataclass(frozen=True)
class Analyzer(Node):
    """Makes one signal of many."""

    def connected(self, below: Sequence[Sender | None], beside: Sequence[Sender]) -> "Analyzer":
        """Return the analyzer to run, given the sender of each line of its `Inputs`.

        It is called when the tree is built. A sensor's line has None.
        """
        return self


@dataclass(frozen=True)
class Effector(Node):
    """Turns its analyzer's signal into offsets on joints.

    Attributes:
        muscles: The names of the activations that it reports.
        opens: Whether an arm that it turns lets go of what it holds in a red reaction.
    """

    muscles: ClassVar[tuple[str, ...]] = ()
    opens: ClassVar[bool] = True

    @property
    @abstractmethod
    def roles(self) -> tuple[str, ...]:
        """The joints that it turns."""

    @property
    def grips(self) -> tuple[str, ...]:
        """The sides whose fingers it closes, each as far as its entry of "closures" says."""
        return ()

    @property
    def nerve(self) -> Nerve:
        """The way from its analyzer."""
        return Nerve()

    @property
    def output(self) -> np.dtype[np.void]:
        """The record that its step fills."""
        return motor(len(self.roles), len(self.muscles), len(self.grips))


@dataclass(frozen=True)
class PostureEffector(Effector):
    """Shifts and bends the trunk, and places feet and hands. Feet that it leaves alone stay put.

    Attributes:
        parts: What it takes: "legs", "trunk" or "head". It takes an arm while that has a goal.
        opens: Whether those arms let go of what they hold in a red reaction.
        interrupts: Whether instructions are told that it has taken their joints.
    """

    parts: ClassVar[tuple[str, ...]] = ()
    opens: ClassVar[bool] = False
    interrupts: ClassVar[bool] = True

    @property
    def roles(self) -> tuple[str, ...]:
        """It turns no joint itself."""
        return ()

    @property
    def output(self) -> np.dtype[np.void]:
        """The record that its step fills."""
        return posture_motor(len(self.muscles))
