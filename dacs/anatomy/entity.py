"""The control entity: one type for a segment, a limb and the body."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field

from dacs.nodes.nerve import Gate, Nerve
from dacs.nodes.node import Analyzer, Effector, Sensor


@dataclass(frozen=True)
class ControlEntity:
    """Sensors, an analyzer, effectors and child entities.

    Attributes:
        name: Its name, which no other entity of the tree has.
        analyzer: Hears its sensors and its children, and commands its effectors.
        sensors: Its own sensors, at most one for each sense.
        effectors: Its own effectors.
        children: The entities below it.
        gate: What its signal must pass on the way to its parent.
        nerve: The way between it and its parent or its peers.
        listens: Whether its analyzer hears its parent's.
        peers: The entities that its analyzer hears across the tree, each through a gate.
    """

    name: str
    analyzer: Analyzer
    _: KW_ONLY
    sensors: Sequence[Sensor] = ()
    effectors: Sequence[Effector] = ()
    children: Sequence["ControlEntity"] = ()
    gate: Gate = field(default_factory=Gate)
    nerve: Nerve = field(default_factory=Nerve)
    listens: bool = False
    peers: Sequence[tuple[str, Gate]] = ()

    def walk(self) -> Iterator["ControlEntity"]:
        """Yield every entity of the tree, children first."""
        for child in self.children:
            yield from child.walk()
        yield self
