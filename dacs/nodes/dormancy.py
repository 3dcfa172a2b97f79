"""Lets a circuit pass over the nodes that have nothing to do, without asking each in each frame."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from dacs.nodes.node import NodeState
from dacs.nodes.view import View

Exposure: TypeAlias = Callable[[View], Iterable[int]]
"""Returns the indices of those in a group of nodes that the world may act on in a frame."""


class Dormant:
    """A node whose step changes nothing while its state is "silent", until news arrives.

    A subclass that overrides `step` is stepped in every frame.
    """

    @classmethod
    def _exposure(cls, nodes: Sequence[Any], states: Sequence[NodeState]) -> Exposure:
        """Return the test for some nodes of this class. By default only their inputs wake them."""
        return lambda view: ()


def on_any(sense: str, count: int) -> Exposure:
    """Wake all of a group at any stimulus of a sense."""
    return lambda view: range(count if len(view.stimuli(sense)) else 0)


def on_site(sense: str, states: Sequence[NodeState]) -> Exposure:
    """Wake each of a group of sensors at a stimulus on the site of its "skin"."""
    sites = [int(own["skin"]["index"][0]) for own in states]

    def stimulated(view: View) -> Iterable[int]:
        if not len(touches := view.stimuli(sense)):
            return ()
        touched = set(touches["site"].tolist())
        return [k for k, site in enumerate(sites) if site in touched]

    return stimulated


def is_dormant(node: Any) -> bool:
    """Say whether a node's `step` comes from a class that declares itself `Dormant`."""
    return Dormant in next(own for own in type(node).__mro__ if "step" in vars(own)).__bases__
