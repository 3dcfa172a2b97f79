"""The spontaneous family: breathing, weight shifts and guarding a painful site."""

from dacs.anatomy.entity import ROOT
from dacs.anatomy.registry import Blueprint, Family, Graft
from dacs.families.pain.guard import GuardEffector
from dacs.families.spontaneous.idle import IdleEffector


def _grafts(body: Blueprint) -> list[Graft]:
    guards = [] if "pain" in body.families else [GuardEffector(shakes_first=False)]
    return [(ROOT, own) for own in (IdleEffector(), *guards)]


PROVIDES = (Family("spontaneous", _grafts, default=False, ambient=True, rank=5),)
