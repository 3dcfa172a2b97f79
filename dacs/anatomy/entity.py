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
"""The nerve between the brain and a sense organ; an estimate."""


@dataclass(frozen=True)
class ControlEntity:
    """A unit of the nervous system's tree: sensors, an analyzer, effectors and child entities.

    Attributes:
        name: Its name, unique in the tree.
        analyzer: Combines the signals of its sensors and children, and commands its effectors.
        sensors: Its own sensors, at most one for each sense.
        effectors: Its own effectors.
        children: The entities below it.
        gate: The gate on its signal to its parent.
        nerve: The nerve between it and its parent or its peers.
        listens: Whether its analyzer receives the signal of its parent's analyzer.
        peers: Other entities whose signals its analyzer receives, each through a gate.
        reports: Whether its parent receives its signal.
        hears: Sensors of earlier entities in the tree that also feed its analyzer, by names such as
            "left_hand.heat".
        sites: The sites that it adds to the body, to place sensors on.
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
        """Return every sensor of the tree by its node name."""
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
    """Return a sense organ: an entity connected to the brain, and not to its parent limb."""
    links: dict[str, Any] = {"nerve": ACROSS, "peers": [(ROOT, Gate())], "reports": False}
    return ControlEntity(name, analyzer, sensors=[sensor], **links)
