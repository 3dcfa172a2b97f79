"""The leg analyzer: coordinates flexor withdrawal with crossed extension."""

from dataclasses import dataclass

import numpy as np

from cosim.arrays import Record, Records, record
from cosim.body.rig import Rig
from cosim.body.scalar import ZERO, vec
from cosim.jit import helper, kernel
from dacs.analyzers.limb import LimbAnalyzer
from dacs.channels import HELD, MILD_REACTIONS, STRESS, SUPPORT, WANTS_TO_LIFT
from dacs.nodes.dormancy import Dormant
from dacs.nodes.node import Inputs, NodeState
from dacs.nodes.physique import LEFT_FOOT, RIGHT_FOOT
from dacs.nodes.view import View
from dacs.signals import CHANNELS, OUTPUT, set_channel, set_signal, strength_of

TURN = 0.45
"""When both feet hurt, they alternate, and each is lifted for this long [s]; an estimate."""
_BACKDATED = 0.017  # the most that a role change is backdated: a frame at 60 Hz [s]
_IDLE, _LIFTING, _SUPPORTING = range(3)
_ROLE = record(role=int, since=float, count=int, episode=int, yielded=float)


@dataclass(frozen=True)
class LegAnalyzer(LimbAnalyzer, Dormant):
    """A limb analyzer with a crossed extensor reflex: it bears weight while its peer withdraws.

    Attributes:
        first: Whether it lifts first when both legs are stimulated equally.
    """

    first: bool = False

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state, in double support."""
        own = {"wish": np.zeros(len(rig), OUTPUT), "role": np.zeros(len(rig), _ROLE)}
        return super().create_state(rig) | own

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Output the withdrawal command, unless this leg has to support the body."""
        # Without a parent, LimbAnalyzer treats its first peer as the brain; here that is a leg.
        super().step(state, view, inputs._replace(beside=inputs.above), state["wish"])
        own = (state["role"], state["wish"], self.first)
        state["silent"][0] &= _share_out(*own, inputs.beside, view.time, out)


@kernel
def _share_out(
    roles: Records, wishes: Records, first: bool, beside: Records, now: float, out: Records
) -> bool:
    """Return whether every leg is idle."""
    idle = True
    for row in range(len(out)):
        own, wish, signal, time = roles[row], wishes[row], out[row], wishes[row]["time"]
        signal["ache"], signal["site"], signal["lag"] = wish["ache"], wish["site"], wish["lag"]
        for slot in range(STRESS.slot, CHANNELS * (wish["revision"] > 0)):  # those from the brain
            set_channel(signal, slot, wish["gains"][slot])
        lifts, wants = 0.0, 0.0
        if len(beside):
            lifts, wants = beside[0, row]["intensity"], beside[0, row]["gains"][WANTS_TO_LIFT.slot]
        if not (own["role"] or wish["intensity"] > 0.0 or lifts > 0.0):
            continue
        idle = False
        role = _choose(own, wish["intensity"], lifts, wants, first, now)
        if role == _SUPPORTING:
            time, signal["lag"] = beside[0, row]["time"], beside[0, row]["lag"]
        elif own["role"] == _SUPPORTING:
            time = max(time, beside[0, row]["time"])
        if role != own["role"] or (role == _LIFTING and wish["episode"] != own["episode"]):
            time = max(time, now - _BACKDATED)
            own["role"], own["since"], own["count"] = role, now, own["count"] + 1
            own["episode"], signal["time"] = wish["episode"], time
            signal["episode"] = own["count"] * (role != _IDLE)
        if role == _LIFTING:
            set_signal(
                signal,
                vec(wish["vector"]),
                wish["intensity"],
                wish["threat"],
                max(time, signal["time"]),
            )
        else:
            set_signal(signal, ZERO, 0.0, wish["threat"], max(time, signal["time"]))
        # After a stimulus on the thigh or shin the foot may stay down, so less support is needed.
        share = 1.0 if len(beside) and beside[0, row]["site"] in (LEFT_FOOT, RIGHT_FOOT) else 0.1
        set_channel(signal, SUPPORT.slot, share * strength_of(lifts) * (role == _SUPPORTING))
        set_channel(signal, WANTS_TO_LIFT.slot, 1.0 * (wish["intensity"] > 0.0 and wish["threat"]))
        for slot in (HELD.slot, MILD_REACTIONS.slot):
            set_channel(signal, slot, wish["gains"][slot])
    return idle


@helper
def _choose(own: Record, wish: float, lifts: float, wants: float, first: bool, now: float) -> int:
    """Return a leg's role, given its own intensity, the other's, and whether that wants to lift."""
    if own["role"] != _LIFTING:
        if lifts > 0.0:
            return _SUPPORTING
        # After its own lift, it waits so that the other leg can lift.
        return _LIFTING if wish > 0.0 and now > own["yielded"] else _IDLE
    if lifts > wish or (lifts == wish > 0.0 and not first):
        return _SUPPORTING
    if wants > 0.0 and now > own["since"] + TURN:
        own["yielded"] = now + 0.2
        return _IDLE
    return _LIFTING if wish > 0.0 else _IDLE
