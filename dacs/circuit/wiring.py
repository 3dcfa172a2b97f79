"""Flattens a tree of entities into cells, in execution order."""

from dataclasses import dataclass, replace

from cosim.errors import InputError, unknown
from dacs.anatomy.entity import ControlEntity
from dacs.nodes.nerve import Gate, Nerve
from dacs.nodes.node import Effector, Node, Sender


@dataclass(frozen=True)
class Link:
    """A connection from the cell named `source`, through a gate and a nerve."""

    source: str
    nerve: Nerve
    gate: Gate


@dataclass(frozen=True)
class Cell:
    """A node with its name and input links.

    Attributes:
        name: Such as "left_hand.heat".
        node: The node.
        limb: The child of the root that it belongs to, or the root itself.
        below: Links that carry this frame's signals.
        above: Links from the parent, which carry the last frame's.
        beside: The same from peers.
    """

    name: str
    node: Node
    limb: str
    below: tuple[Link, ...] = ()
    above: tuple[Link, ...] = ()
    beside: tuple[Link, ...] = ()

    @property
    def late(self) -> tuple[Link, ...]:
        """The links that are delivered one frame later."""
        return self.above + self.beside


@dataclass(frozen=True)
class Latency:
    """Scales all nerve delays by `factor`, and adds the delay `added` before each effector [s]."""

    factor: float = 1.0
    added: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.factor <= 10 and 0 <= self.added <= 2):
            raise InputError("a latency is a factor from 0 to 10, or a time from 0 to 2 s")

    def of(self, cell: Cell) -> Cell:
        """Return a cell with its links changed."""
        added, factor = self.added * isinstance(cell.node, Effector), max(self.factor, 1e-9)

        def slowed(nerve: Nerve) -> Nerve:
            return Nerve(nerve.site, nerve.speed / factor, nerve.pause * factor + added)

        def changed(links: tuple[Link, ...]) -> tuple[Link, ...]:
            return tuple(replace(own, nerve=slowed(own.nerve)) for own in links)

        return replace(
            cell, below=changed(cell.below), above=changed(cell.above), beside=changed(cell.beside)
        )


def wire(root: ControlEntity) -> tuple[Cell, ...]:
    """Return a tree's cells in topological order: each after its same-frame inputs."""
    cells = _cells(root, None, root.name, root)
    names = [cell.name for cell in cells]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"the nervous system has two nodes {name!r}")
    for entity in root.walk():
        for name in entity.hears:
            if names.index(name) > names.index(_analyzer(entity.name)):
                raise InputError(f"{entity.name} hears {name}, so it must come later in the tree")
    return tuple(cells)


def _cells(
    entity: ControlEntity, parent: ControlEntity | None, limb: str, root: ControlEntity
) -> list[Cell]:
    cells, below = [], []
    for child in entity.children:
        cells += _cells(child, entity, child.name if entity is root else limb, root)
    for sensor in entity.sensors:
        cells.append(Cell(f"{entity.name}.{sensor.sense}", sensor, limb))
        below.append(Link(cells[-1].name, sensor.nerve, Gate()))
    for name in entity.hears:
        if name not in (sensors := root.named_sensors()):
            raise InputError(f"{entity.name} hears {unknown('sensor', name, sensors)}")
        below.append(Link(name, sensors[name].nerve, Gate()))
    children = [own for own in entity.children if own.reports]
    entities = {own.name: own for own in root.walk()} if entity.peers else {}
    for peer in (peer for peer, _ in entity.peers if peer not in entities):
        raise InputError(unknown("entity", peer, entities))
    analyzer = entity.analyzer.connected(
        [*(None for _ in below), *map(_sender, children)],
        [_sender(entities[peer]) for peer, _ in entity.peers],
    )
    below += [Link(_analyzer(own.name), own.nerve, own.gate) for own in children]
    above = [Link(_analyzer(parent.name), entity.nerve, Gate())] if parent else []
    beside = tuple(Link(_analyzer(peer), entity.nerve, gate) for peer, gate in entity.peers)
    own = _analyzer(entity.name)
    cells.append(Cell(own, analyzer, limb, tuple(below), tuple(above * entity.listens), beside))
    for number, effector in enumerate(entity.effectors, start=1):
        name = f"{entity.name}.effector{number if number > 1 else ''}"
        cells.append(Cell(name, effector, limb, (Link(own, effector.nerve, Gate()),)))
    return cells


def _sender(entity: ControlEntity) -> Sender:
    sites = frozenset(sensor.site for sensor in entity.named_sensors().values())
    return Sender(entity.analyzer, sites)


def _analyzer(entity: str) -> str:
    return f"{entity}.analyzer"
