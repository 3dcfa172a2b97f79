"""Lets a circuit skip idle nodes, without polling each of them in every frame."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from dacs.nodes.node import NodeState
from dacs.nodes.view import View

Exposure: TypeAlias = Callable[[View], Iterable[int]]
"""Returns the indices, within a group of nodes, of those that a frame's view may affect."""


class Dormant:
    """A node that is skipped until an input changes, or its `_exposure` selects it.

    Its `step` sets `state["silent"][0]` to 1 if a further step would change nothing. Only the class
    that defines `step` can promise that, so it must have `Dormant` as a direct base. A subclass
    that overrides `step` without that is stepped like any other node.
    """

    @classmethod
    def _exposure(cls, nodes: Sequence[Any], states: Sequence[NodeState]) -> Exposure:
        """Return the wake-up test for nodes of this class and one sense. The default wakes none."""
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
