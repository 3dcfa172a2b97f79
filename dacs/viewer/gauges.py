"""What the lab shows of a nervous system, and how that is read from recorded frames."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim import Pose, Rig
from cosim.body.rig import SITES, site_index
from dacs.anatomy.entity import ControlEntity
from dacs.simulation.recording import Columns, Snapshot
from dacs.simulation.take import locate_sites

Readings = NDArray[np.float32]


class Parts(NamedTuple):
    """Readings, by kind.

    Attributes:
        felt: (..., S) each sensor's intensity.
        passed: (..., E) 1 where an entity's signal passed its gate.
        driven: (..., M) for each entity with effectors, its most active muscle.
        away: (..., 1) how far any site is from its planned path [m].
    """

    felt: Readings
    passed: Readings
    driven: Readings
    away: Readings


@dataclass(frozen=True)
class Gauges:
    """The names of an avatar's readings.

    Attributes:
        entities: Each entity, parents first, and the index of the one that it reports to, or -1.
        sensors: Each sensor's name, the index of its entity, and that of its site in SITES.
        drivers: The entities that have effectors.
    """

    entities: list[tuple[str, int]]
    sensors: list[tuple[str, int, int]]
    drivers: list[str]

    @property
    def width(self) -> int:
        """How many readings there are."""
        return len(self.sensors) + len(self.entities) + len(self.drivers) + 1

    def split(self, readings: Readings) -> Parts:
        """Take (..., width) readings apart."""
        ends = np.cumsum([len(self.sensors), len(self.entities), len(self.drivers)])
        return Parts(*np.split(readings, ends, axis=-1))


class Meter:
    """Turns a batch's recorded frames into readings.

    Attributes:
        gauges: Their names.
    """

    def __init__(self, body: ControlEntity, columns: Columns) -> None:
        signals = columns.names["intensities"]
        links = _links(body) if signals else []
        names = [name for name, *_ in links]
        owners = [name.partition(".effector")[0] for name in columns.names["activations"]]
        self.gauges = Gauges(
            [(name, names.index(above) if above else -1) for name, above, _ in links],
            [
                (name, names.index(name.rpartition(".")[0]), site_index(sensor.site))
                for name, sensor in columns.sensors.items()
            ],
            list(dict.fromkeys(owners)),
        )
        self._sensors = [signals.index(name) for name in columns.sensors]
        self._analyzers = [signals.index(f"{name}.analyzer") for name in names]
        self._least = np.array([least for *_, least in links])
        self._muscles = np.array([owners.index(own) for own in self.gauges.drivers], dtype=int)

    def read(self, frame: Snapshot, rig: Rig) -> Readings:
        """Return (R, width) readings of R avatars, or of R frames of a rig of one."""
        signals, sent = frame["intensities"], frame["intensities"][:, self._analyzers]
        sites = locate_sites(rig.sites, rig.to_world(Pose(frame["motion"])).data)
        parts = (
            signals[:, self._sensors],
            (sent > 0) & (sent >= self._least),
            np.maximum.reduceat(frame["activations"], self._muscles, axis=1),
            np.linalg.norm(sites - frame["planned"][:, : len(SITES)], axis=2).max(
                axis=1, keepdims=True
            ),
        )
        return np.concatenate(parts, axis=1, dtype=np.float32)


def _links(body: ControlEntity) -> list[tuple[str, str, float]]:
    """Return each entity, parents first, with the entity it reports to and its gate threshold."""
    direct, links = dict(body.peers), [(body.name, "", np.inf)]

    def add(parent: ControlEntity) -> None:
        for child in parent.children:
            # An organ reports directly to the brain, not to the limb that contains it.
            own = not child.reports and child.name in direct
            above, gate = (body, direct[child.name]) if own else (parent, child.gate)
            links.append((child.name, above.name, gate.threshold))
            add(child)

    add(body)
    return links
