"""What a run tells of its actors."""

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
        frame: The frame that was being made; in a study, the first trial of its batch.
        pid: The process that it was.
        host: Where that was.
    """

    actor: str
    cause: str
    frame: int
    pid: int
    host: str
