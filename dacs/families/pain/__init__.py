"""The pain family: the behaviour that outlasts a withdrawal. It shakes, clutches and limps."""

from collections.abc import Iterator

from cosim.body.rig import SIDES
from dacs.anatomy.entity import ROOT
from dacs.anatomy.registry import Blueprint, Family, Graft
from dacs.families.pain.guard import GuardEffector
from dacs.families.pain.limp import LimpEffector
from dacs.families.pain.shake import ShakeEffector

VARIATION = 0.15
"""The brain's variation in an avatar that acts, unless it states its own."""


def _grafts(body: Blueprint) -> Iterator[Graft]:
    for side in SIDES:
        yield f"{side}_arm", ShakeEffector(side)
    yield ROOT, GuardEffector()
    yield ROOT, LimpEffector()


PROVIDES = (Family("pain", _grafts, default=False, rank=4),)
