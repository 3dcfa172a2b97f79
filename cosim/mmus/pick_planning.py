"""Plans the two halves of a pick: the reach with its grip, and the lift to the body."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cosim.arrays import Floats, Mask, Records
from cosim.body import rotations as rot
from cosim.body import transforms as tf
from cosim.body.rig import Rig
from cosim.mmus.end_poses import PIVOT, YAW, Bearing, Taking
from cosim.mmus.hand_motion import frame_of
from cosim.mmus.loads import carried, counterpoise
from cosim.mmus.path_search import Move
from cosim.mmus.rehearsal import Frames, Rehearsal
from cosim.mmus.transit import lifting


def grip_for_both_ends(
    taking: Taking, suits: Callable[[Frames], bool], stances: Floats | None = None
) -> tuple[Floats, float]:
    """Return `taking.best`, among the kinds of grip that suit the destination if any does."""
    taking.barred.clear()
    first = found = taking.best(stances)
    while found[1] == 0 and taking.kind(found[0]) not in taking.barred:
        if suits(taking.frames(found[0][None])[0]):
            return found
        taking.barred.append(taking.kind(found[0]))
        found = taking.best(stances)
    return first


def plan_reach(usual: Move, taking: Taking, suits: Callable[[Frames], bool]) -> Move:
    """Return the usual reach if it is clean and its grip suits the destination, or else another."""

    def regripped() -> Move:
        frames = taking.frames(grip_for_both_ends(taking, suits)[0][None])[0]
        postures = np.vstack([usual.postures[:2], frames.postures])
        return replace(usual, ends=frames.wrists[0, usual.rehearsal.hands], postures=postures)

    return usual.planned(regripped) if suits(usual.last()) else regripped().planned()


def plan_lift(
    rehearsal: Rehearsal, wrists: Floats, turn: Floats, arcs: Floats, posture: Floats
) -> Move:
    """Return the lift of a rehearsal's load from where it is to the body.

    Args:
        rehearsal: The avatar with its load.
        wrists: (2, 7) their transforms on the load.
        turn: (4,) the load's upright rotation relative to the stance.
        arcs: (1, 8) the usual path.
        posture: (3,) the posture at the start.
    """
    rig, load, hands = rehearsal.rig, rehearsal.load, rehearsal.hands[None]
    chest = tf.compose(rehearsal.stance, frame_of(rig, rig.to_world(rehearsal.pose), "chest"))
    postures = np.vstack([posture, np.zeros(3), counterpoise(rig, load, hands)])

    def move(turn: Floats, pivot: float) -> Move:
        ends = load["transform"], tf.compose(chest, at_chest(rig, load, turn[None], hands))
        return Move(rehearsal, *ends, arcs, postures, lifting, False, wrists, pivot)

    def regripped() -> Move:
        x, _ = Bearing(rehearsal, load, wrists, turn, np.zeros(3)).best()
        return move(rot.multiply(rot.about(rot.UP, x[YAW]), turn), x[PIVOT])

    return move(turn, 0.0).planned(regripped)


def lift_after(reach: Move, load: Records) -> Move:
    """Return the lift that would follow a reach for a (1,) load."""
    rehearsal, last = reach.rehearsal.holding(load), reach.last()
    wrists, turn = tf.relative(load["transform"], last.wrists[0]), rehearsal.stance
    turn = tf.relative(turn, load["transform"][0])[:4]
    return plan_lift(rehearsal, wrists, turn, np.eye(1, 8, 1) * 0.04, reach.postures[2])


def at_chest(rig: Rig, loads: Records, turns: Floats, hands: Mask) -> Floats:
    """Return (R, 7) where loads are carried, in the chest's frame."""
    stance = frame_of(rig, rig.to_world(rig.stance), "chest")
    return tf.relative(stance, carried(rig, loads, turns, hands))
