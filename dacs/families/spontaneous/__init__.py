"""The spontaneous family: breathing, weight shifts and guarding a painful site."""

from dacs.anatomy.entity import ROOT
from dacs.anatomy.registry import Blueprint, Family, Graft
from dacs.families.spontaneous.guard import GuardEffector
from dacs.families.spontaneous.idle import IdleEffector


def _grafts(body: Blueprint) -> list[Graft]:
    return [(ROOT, IdleEffector()), (ROOT, GuardEffector())]


PROVIDES = (Family("spontaneous", _grafts, default=False, ambient=True, rank=4),)
