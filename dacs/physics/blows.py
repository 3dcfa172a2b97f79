"""Turns scripted hits and contacts into forces on physical bodies."""

import numpy as np

from cosim.arrays import Floats, Ints, Records
from cosim.body.scalar import scale, store
from cosim.dynamics.interface import ASLEEP, DRIVEN, FORCE
from cosim.jit import kernel
from cosim.scene.shapes import moves
from dacs.nodes.physique import FIRST_LEG
from dacs.nodes.stimulus import push_direction
from dacs.nodes.view import View

SHARP = 0.035
"""A hit that is no longer than this delivers its whole impulse. A longer one is a push [s]."""


def take_forces(view: View, blows: Records, contacts: Records, sites: Records) -> Records:
    """Return the FORCE records of some STIMULUS records, which end with those of the contacts.

    The body gives way by itself, so the nodes' copies lose their `push` and `speed`.
    """
    forces = np.zeros(len(blows), FORCE)
    _take(
        blows,
        contacts,
        sites,
        view.planned,
        view.solids,
        view.worlds,
        view.bodies,
        view.time,
        forces,
    )
    return forces[forces["force"].any(axis=1)]


@kernel
def _take(
    blows: Records,
    contacts: Records,
    sites: Records,
    planned: Floats,
    solids: Records,
    worlds: Ints,
    bodies: Records,
    now: float,
    forces: Records,
) -> None:
    scripted = len(blows) - len(contacts)
    for k in range(len(blows)):
        blow, row, push = blows[k], blows[k]["row"], blows[k]["push"]
        if k >= scripted:
            solid = solids[worlds[row], contacts[k - scripted]["object"]]
            # A waking body meets heavy objects in MuJoCo, and a moving one wakes it. The
            # intent already keeps the arms out of those that stand still.
            if not (solid["flying"] or 0.0 < solid["mass"] < DRIVEN):
                push *= (
                    bodies[row]["mode"] == ASLEEP and not moves(solid) and blow["site"] >= FIRST_LEG
                )
        way, own = push_direction(blow, sites[row, blow["site"]], planned[row]), forces[k]
        own["row"], own["site"] = row, blow["site"]
        own["start"], own["end"] = blow["start"], blow["end"]
        own["fades"] = k < scripted and blow["end"] - blow["start"] > SHARP
        store(own["force"], scale(way, push * (blow["start"] < now - 1e-9)))
        blow["push"] = blow["speed"] = 0.0
