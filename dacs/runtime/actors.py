"""Drives a nervous system whose cells live in Ray actors.

Ray places, starts and watches the actors. A call through Ray costs a millisecond, so the signals
of a frame go from actor to actor over ZeroMQ.
"""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields
from typing import Any

import psutil
import zmq

from cosim import wire
from cosim.body.rig import Rig
from cosim.errors import CosimError, InputError, RunError
from dacs.nodes.view import View
from dacs.runtime.circuit import Board
from dacs.runtime.links import Keys, Links
from dacs.runtime.ray_session import ray_session
from dacs.runtime.wiring import Cell

ACTOR_MEMORY, RAY_MEMORY = 200 * 2**20, 700 * 2**20  # measured sizes, rounded up [B]
_START_TIMEOUT, _START_PER_ACTOR = 120.0, 5.0  # a host may have to compile first [s]
_PATIENCE = 200  # before asking Ray whether the actors live [ms]


@dataclass(frozen=True)
class Actor:
    """A live Ray actor: its name, process and host, and the nodes that it runs."""

    name: str
    pid: int
    host: str
    nodes: tuple[str, ...]


class ActorCircuit:
    """The same as a Circuit, spread over actors.

    Args:
        cells: The nervous system.
        homes: For each cell, the name of its actor.
        rig: The bodies.
        rate: Frames a second.
        address: A running cluster, or None for a Ray of its own.
        link_timeout: How long a frame may take before the run ends [s].
    """

    def __init__(
        self,
        cells: Sequence[Cell],
        homes: Mapping[str, str],
        rig: Rig,
        rate: float,
        address: str | None,
        link_timeout: float,
    ) -> None:
        self.board = Board(cells, len(rig))
        self.actors: list[Actor] = []
        self._homes, self._link_timeout = homes, link_timeout
        self._stations: dict[str, Any] = {}
        self._epoch = self._frame = 0
        names = list(dict.fromkeys(homes.values()))
        self._start_timeout = _START_TIMEOUT + _START_PER_ACTOR * len(names)
        if address is None:
            check_memory(len(names), psutil.virtual_memory().available - RAY_MEMORY)
        with ExitStack() as stack:
            stack.enter_context(ray_session(address))
            stack.callback(self._kill)
            keys = Keys()
            places = self._start(names, (cells, homes, rig, rate, keys), address is not None)
            links = Links(keys)
            stack.callback(links.close)
            self._inboxes = [links.connect(zmq.PUSH, place["inbox"]) for place in places]
            self._reports = links.connect(zmq.PULL, *(place["outbox"] for place in places))
            self._open = stack.pop_all()

    def step(self, view: View) -> None:
        """Make one frame, and put every cell's output on the board."""
        self._frame += 1
        content = [getattr(view, field.name) for field in fields(view)]
        message = wire.pack([self._epoch, self._frame, "", content])
        for inbox in self._inboxes:
            inbox.send(message)
        waiting = set(self._stations)
        failures: dict[str, str] = {}
        timeout = self._link_timeout if self._frame > 1 else self._start_timeout
        deadline = time.monotonic() + timeout
        while waiting:
            if not self._reports.poll(_PATIENCE):
                self._check(waiting, time.monotonic() > deadline, timeout)
                continue
            epoch, frame, name, report = wire.unpack(self._reports.recv())
            if (epoch, frame) == (self._epoch, self._frame):
                waiting.discard(name)
                failures |= report["failures"]
                for cell, data in report["outputs"].items():
                    self.board.write(cell, data)
        if failures:
            raise CosimError(next(failures[cell] for cell in self._homes if cell in failures))

    def save(self) -> dict[str, Any]:
        """Return each cell's state by name."""
        states: dict[str, Any] = {}
        for packed in self._ask("save", timeout=self._link_timeout).values():
            states |= wire.unpack(packed)
        return {cell: states[cell] for cell in self._homes}

    def load(self, states: Mapping[str, Any], outputs: Mapping[str, bytes]) -> None:
        """Roll every cell back, and begin a new epoch."""
        self._epoch += 1
        self._ask("load", wire.pack([states, outputs]), timeout=self._link_timeout)
        for name, data in outputs.items():
            self.board.write(name, data)

    def close(self) -> None:
        """End the actors, and Ray too if it was started for them."""
        self._open.close()

    def _start(self, names: list[str], setup: tuple[Any, ...], spread: bool) -> list[Any]:
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        from dacs.runtime.station import Station

        hosts = [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
        hosts.sort(key=lambda node: node["NodeManagerAddress"])
        if spread:
            least = min(node["Resources"].get("memory", 0.0) for node in hosts)
            check_memory(len(names), least * len(hosts))
        remote: Any = ray.remote(Station)
        for number, name in enumerate(names):
            where = NodeAffinitySchedulingStrategy(hosts[number % len(hosts)]["NodeID"], soft=False)
            options = remote.options(num_cpus=0, scheduling_strategy=where)
            self._stations[name] = options.remote(name, *setup)
        places = self._ask("describe", timeout=self._start_timeout)
        inboxes = {name: place["inbox"] for name, place in places.items()}
        self._ask("serve", inboxes, timeout=self._start_timeout)
        for name, place in places.items():
            nodes = tuple(cell for cell, home in self._homes.items() if home == name)
            self.actors.append(Actor(name, place["pid"], place["host"], nodes))
        return list(places.values())

    def _ask(
        self, method: str, *arguments: Any, timeout: float, all: bool = True
    ) -> dict[str, Any]:
        """Call every actor through Ray, and raise if one is dead or, with `all`, silent."""
        import ray

        calls = {
            name: getattr(station, method).remote(*arguments)
            for name, station in self._stations.items()
        }
        ready, _ = ray.wait(list(calls.values()), num_returns=len(calls), timeout=timeout)
        answers = {}
        for name, call in calls.items():
            if call in ready:
                try:
                    answers[name] = ray.get(call)
                except ray.exceptions.RayError as error:
                    how = "died" if self.actors else f"did not start: {_last_line(error)}"
                    raise RunError(f"the actor {name} {how}") from error
        if all and (silent := [name for name in calls if name not in answers]):
            raise RunError(f"the actor {silent[0]} gave no answer in {timeout:g} s")
        return answers

    def _check(self, waiting: set[str], overdue: bool, timeout: float) -> None:
        """Raise if an actor has died. Once the frame is overdue, say who holds it up."""
        places = self._ask("describe", timeout=1.0, all=False)
        if not overdue:
            return
        late = [name for name in self._stations if name in waiting]
        name = next((name for name in self._stations if name not in places), late[0])
        source = places[name]["awaited"] if name in places else ""
        fault = f"heard nothing from {source}" if source else "gave no answer"
        raise RunError(f"the actor {name} {fault} in {timeout:g} s")

    def _kill(self) -> None:
        import ray

        while self._stations:
            ray.kill(self._stations.popitem()[1])


def check_memory(actors: int, available: float) -> None:
    """Refuse actors that cannot fit into so many bytes."""
    if actors * ACTOR_MEMORY > available:
        raise InputError(
            f"{actors} actors need about {actors * ACTOR_MEMORY / 2**30:.1f} GB, and "
            f"{max(available, 0) / 2**30:.1f} GB are free beside Ray itself. "
            "Use the placement 'limb' or 'inline', or wire fewer limbs and senses"
        )


def _last_line(error: Exception) -> str:
    return str(error).strip().splitlines()[-1]
