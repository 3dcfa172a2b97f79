"""Supervises named Ray actors, and replaces those that die or stop responding.

Ray takes a minute to declare a host dead, and keeps offering it meanwhile. So the supervisor has
its own timeout, and keeps replacements off hosts that have failed.
"""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any, Self

import psutil

from cosim.errors import CosimError, InputError, RunError
from dacs.anatomy import registry
from dacs.cluster import code_shipping
from dacs.cluster.ray_session import ray_session
from dacs.cluster.status import Actor, Recovery

ACTOR_MEMORY, RAY_MEMORY = 200 * 2**20, 700 * 2**20  # measured sizes, rounded up [B]
ATTEMPTS = 3
"""An actor that fails this often at one frame ends the run."""
_START, _START_PER_ACTOR = 120.0, 5.0  # a host may have to compile first [s]
_PATIENCE = 0.2  # wait before pinging the actors [s]


class Lost(Exception):  # noqa: N818
    """Some actors have failed. `causes` says how, by name."""

    def __init__(self, causes: Mapping[str, str]) -> None:
        super().__init__(dict(causes))
        self.causes = dict(causes)


class ActorSpec:
    """The Ray actor that wraps a worker. The worker is built after the user's code is unpacked."""

    def __init__(self, files: dict[str, bytes], registered: bytes) -> None:
        from ray import cloudpickle

        code_shipping.unpack(files)
        if items := cloudpickle.loads(registered):
            registry.adopt(items)
        self._worker: Any = None

    def ping(self) -> tuple[int, str]:
        """Return this actor's process id and host."""
        import ray

        return os.getpid(), ray.util.get_node_ip_address()  # type: ignore[no-untyped-call]

    def build(self, maker: bytes) -> None:
        """Build the worker from the driver's pickled factory."""
        from ray import cloudpickle

        self._worker = cloudpickle.loads(maker)()

    def call(self, method: str, *arguments: Any) -> Any:
        """Call one of the worker's methods."""
        return getattr(self._worker, method)(*arguments)


class Supervisor:
    """Starts, monitors and replaces the actors of one run. Close it to stop them.

    Args:
        title: The actors' name in process lists.
        address: A running cluster, or None to start a local Ray.
        timeout: How long an actor may be silent [s].
        size: The number of actors, if known.

    Attributes:
        actors: Those that have started, by name.
        recoveries: Those that were replaced.
        cores: The total number of CPU cores on the hosts.
    """

    def __init__(self, title: str, address: str | None, timeout: float, size: int = 0) -> None:
        self.actors: dict[str, Actor] = {}
        self.recoveries: list[Recovery] = []
        self.timeout, self.start_timeout = timeout, _START + _START_PER_ACTOR * size
        self._handles: dict[str, Any] = {}
        self._makers: dict[str, bytes] = {}
        self._homes: dict[str, str] = {}
        self._faults: Counter[str] = Counter()
        self._pings: dict[str, tuple[Any, float]] = {}
        if address is None:
            check_memory(size, psutil.virtual_memory().available - RAY_MEMORY)
        files = code_shipping.pack()
        with ExitStack() as stack:
            stack.enter_context(ray_session(address))
            import ray

            self._ray: Any = ray
            self._shipped_code = files, self._ray.cloudpickle.dumps(registry.added())
            self._remote = self._ray.remote(type(title, (ActorSpec,), {}))
            hosts = [own["Resources"] for own in self._hosts()]
            self.cores = round(sum(own.get("CPU", 0) for own in hosts)) or _own_cores()
            if address is not None:
                check_memory(size, len(hosts) * min(own.get("memory", 0.0) for own in hosts))
            stack.callback(lambda: [ray.kill(own) for own in self._handles.values()])
            self._open = stack.pop_all()

    def spawn(self, makers: Mapping[str, Callable[[], Any]]) -> None:
        """Start an actor around each worker, spread over the hosts."""
        from ray import cloudpickle

        self._makers |= {name: cloudpickle.dumps(make) for name, make in makers.items()}  # type: ignore[no-untyped-call]
        try:
            self._start(makers)
        except Lost as lost:
            self.replace(lost, 0)

    def send(self, name: str, method: str, *arguments: Any) -> Any:
        """Call a worker asynchronously, and return the future for `wait`."""
        return self._handles[name].call.remote(method, *arguments)

    def ask(self, method: str, *arguments: Any, timeout: float | None = None) -> dict[str, Any]:
        """Call every worker, and return their answers. Raise Lost if some fail or are late."""
        return self._all(
            {name: self.send(name, method, *arguments) for name in self._handles}, timeout
        )

    def wait(self, calls: Mapping[str, Any]) -> dict[str, Any]:
        """Return the results of finished calls, by actor. Raise Lost if any has failed."""
        ready = self._ray.wait(list(calls.values()), timeout=_PATIENCE)[0]
        answers = {name: self._get(name, call) for name, call in calls.items() if call in ready}
        if not answers:
            self.watch()
        return answers

    def watch(self) -> None:
        """Raise Lost if any actor has died, or has left a ping unanswered for too long."""
        causes, now = dict[str, str](), time.monotonic()
        for name, handle in self._handles.items():
            if name not in self._pings:
                self._pings[name] = handle.ping.remote(), now
        calls = [call for call, _ in self._pings.values()]
        ready = self._ray.wait(calls, num_returns=len(calls), timeout=0.05)[0]
        for name, (call, sent) in list(self._pings.items()):
            if call in ready:
                del self._pings[name]
                try:
                    self._get(name, call)
                except Lost as lost:
                    causes |= lost.causes
            elif now - sent > (most := self.timeout if name in self.actors else self.start_timeout):
                causes[name] = f"gave no answer in {most:g} s"
        if causes:
            raise Lost(causes)

    def replace(self, lost: Lost, frame: int, attempts: int = ATTEMPTS) -> list[str]:
        """Restart failed actors and return their names, or raise if one keeps failing."""
        causes, replaced = lost.causes, dict[str, str]()
        while True:
            for name, cause in causes.items():
                old = self.actors.pop(name, None) or Actor(name, 0, "")
                self.recoveries.append(Recovery(name, cause, frame, old.pid, old.host))
                if (
                    sum((own.actor, own.frame) == (name, frame) for own in self.recoveries)
                    >= attempts
                ):
                    self.actors[name] = old
                    raise RunError(f"the actor {name} {cause}, having failed {attempts} times")
                self._ray.kill(self._handles[name])
                self._faults[self._homes.pop(name)] += 1
            replaced |= causes
            try:
                self._start(causes)
                return list(replaced)
            except Lost as again:
                # Those that were still starting are started again too.
                causes = {n: c for n, c in causes.items() if n not in self.actors} | again.causes

    def close(self) -> None:
        """End the actors, and Ray too if it was started for them."""
        self._open.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, names: Iterable[str]) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        here, builds = self._ray.get_runtime_context().get_node_id(), {}
        hosts = [own["NodeID"] for own in self._hosts()]
        for name in names:
            load = Counter(self._homes.values())
            # Failures never count against the driver's own host, which is known to be up.
            home = min(hosts, key=lambda id: (self._faults[id] * (id != here), load[id]))
            where = NodeAffinitySchedulingStrategy(home, soft=False)
            options = self._remote.options(num_cpus=0, max_concurrency=3, scheduling_strategy=where)
            self._handles[name], self._homes[name] = options.remote(*self._shipped_code), home
            self._pings.pop(name, None)
            builds[name] = self._handles[name].build.remote(self._makers[name])
        waiting = [name for name in self._handles if name not in self.actors]
        self._all(builds, self.start_timeout, watching=False)
        places = self._all(
            {n: self._handles[n].ping.remote() for n in waiting}, self.start_timeout, False
        )
        self.actors |= {name: Actor(name, *place) for name, place in places.items()}
        self.actors = {name: self.actors[name] for name in self._makers}

    def _all(
        self, calls: Mapping[str, Any], timeout: float | None, watching: bool = True
    ) -> dict[str, Any]:
        """Wait for every call to end, so that all failures are known at once."""
        answers, causes, waiting = {}, dict[str, str](), dict(calls)
        deadline = time.monotonic() + (timeout or float("inf"))
        while waiting and time.monotonic() < deadline:
            ready = self._ray.wait(
                list(waiting.values()), num_returns=len(waiting), timeout=_PATIENCE
            )[0]
            for name in [name for name, call in waiting.items() if call in ready]:
                try:
                    answers[name] = self._get(name, waiting.pop(name))
                except Lost as lost:
                    causes |= lost.causes
            if waiting and watching and not causes:
                self.watch()
            elif causes and watching:
                raise Lost(causes)
        if causes := causes | dict.fromkeys(waiting, f"gave no answer in {timeout or 0:g} s"):
            raise Lost(causes)
        return {name: answers[name] for name in calls}

    def _get(self, name: str, call: Any) -> Any:
        errors = self._ray.exceptions
        try:
            # A large answer still has to be fetched from its host.
            return self._ray.get(call, timeout=max(self.timeout, 5.0))
        except errors.RayTaskError as error:
            if isinstance(error.cause, CosimError):
                raise error.cause from None
            raise RunError(f"the actor {name} failed: {error.cause!r}") from error
        except errors.RayError as error:
            died = isinstance(error, errors.ActorDiedError | errors.WorkerCrashedError)
            raise Lost({name: "died" if died else "could not be reached"}) from error

    def _hosts(self) -> list[dict[str, Any]]:
        hosts = [node for node in self._ray.nodes() if node["Alive"]]
        return sorted(hosts, key=lambda node: node["NodeManagerAddress"])


def check_memory(actors: int, available: float) -> None:
    """Raise if the actors do not fit into the available memory [B]."""
    if actors * ACTOR_MEMORY > available:
        raise InputError(
            f"{actors} actors need about {actors * ACTOR_MEMORY / 2**30:.1f} GB, and "
            f"{max(available, 0) / 2**30:.1f} GB are free beside Ray itself. Use fewer workers or "
            "shards, the placement 'limb' or 'inline', or fewer limbs and senses"
        )


def _own_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
