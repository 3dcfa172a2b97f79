"""The control entity: one type for a segment, a limb and the body."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from cosim.body.sites import Site
from dacs.nodes.nerve import Gate, Nerve
from dacs.nodes.node import Analyzer, Effector, Sensor

ROOT = "body"
"""The name of the standard body's top entity, whose analyzer is the brain."""
ACROSS = Nerve(pause=0.017)
"""The way between the brain and an organ; an estimate."""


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
        reports: Whether its parent hears it.
        hears: Sensors of entities before it in the tree that its analyzer hears as its own, by
            names such as "left_hand.heat".
        sites: The sites that it adds to the body, for sensors to lie on.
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
    reports: bool = True
    hears: Sequence[str] = ()
    sites: Sequence[Site] = ()

    def walk(self) -> Iterator["ControlEntity"]:
        """Yield every entity of the tree, children first."""
        for child in self.children:
            yield from child.walk()
        yield self

    def named_sensors(self) -> dict[str, Sensor]:
        """Return every sensor of the tree by its name as a node."""
        return {
            f"{entity.name}.{own.sense}": own for entity in self.walk() for own in entity.sensors
        }

    def added_sites(self) -> list[Site]:
        """Return the sites that the whole tree adds to the body."""
        return [site for entity in self.walk() for site in entity.sites]

    def families(self) -> list[str]:
        """Return the reflex families that the tree has effectors of."""
        return list({own.family: None for entity in self.walk() for own in entity.effectors})


def organ(name: str, sensor: Sensor, analyzer: Analyzer) -> ControlEntity:
    """Return an entity that speaks with the brain, and not with the limb that holds it."""
    links: dict[str, Any] = {"nerve": ACROSS, "peers": [(ROOT, Gate())], "reports": False}
    return ControlEntity(name, analyzer, sensors=[sensor], **links)
