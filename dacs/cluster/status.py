"""Status records of a run's Ray actors."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Actor:
    """A live Ray actor: its name, process and host, and the nodes that it runs."""

    name: str
    pid: int
    host: str
    nodes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Recovery:
    """An actor that was replaced.

    Attributes:
        actor: Its name.
        cause: Such as "died".
        frame: The frame that was being computed; in a study, the first trial of its batch.
        pid: The failed process's id.
        host: The failed process's host.
    """

    actor: str
    cause: str
    frame: int
    pid: int
    host: str
