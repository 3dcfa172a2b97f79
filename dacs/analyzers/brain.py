"""The root analyzer: modulates reflex gains by habituation, sensitisation, stress and fear.

All numbers here are estimates.
"""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records, record
from cosim.body.rig import ARMS, SIDES, Rig, parent_site
from cosim.body.scalar import ZERO, vec
from cosim.errors import InputError, unknown
from cosim.jit import helper, kernel
from dacs.analyzers.habituation import HABIT, Organs, hear_organs, organ_gain, organs_of
from dacs.analyzers.limb import LimbAnalyzer
from dacs.channels import (
    ARM_GAINS,
    BODY_GAIN,
    BUSY,
    EXERTION,
    HELD,
    MILD_REACTIONS,
    STRESS,
    Channel,
)
from dacs.nodes.deviates import deviate
from dacs.nodes.node import Analyzer, Inputs, NodeState, Sender
from dacs.nodes.physique import LEFT_HAND, RIGHT_HAND, is_holding
from dacs.nodes.view import View
from dacs.signals import add_up, emit, set_channel, set_signal, strength_of

TEMPERAMENTS = {"calm": 0.7, "average": 1.0, "nervous": 1.4}
"""Factors on every reaction."""
SPREADING = 0.35
"""How long a red stimulus is relayed to the trunk and the head [s]."""
LASTING, BEARABLE = 1.2, 3.0
"""The threat duration that triggers a retreat [s], and the ache that overrides suppression."""
_HABITUATION = 0.12  # the fraction of limb gain lost with each harmless stimulus
_HALF_LIVES = (30.0, 15.0, 10.0, 4.0, 120.0)  # of stress, fear, soreness, hurt and habits [s]
_MOST_LIMBS = 32  # the most limbs whose reactions are tracked
_MIND = record(
    stress=float,  # these four are from 0 to 1
    fear=float,
    sore=float,
    hurt=float,
    hurt_site=int,
    habit=float,  # habituation to skin stimuli
    harmless=float,  # the counts last received
    holding=int,
    reactions=int,
    spreading_until=float,  # [s]
    threatened=float,  # duration of the current threat [s]
    resolve=2,  # each arm's voluntary suppression in this frame
)


@dataclass(frozen=True)
class Brain(Analyzer):
    """The root analyzer, which sets the reflex gains of limbs and sense organs.

    Its inputs are the limbs, as children, and the organs, as peers. It can emit "retreat".

    Attributes:
        hears: Unused; the tree defines its inputs.
        temperament: One of TEMPERAMENTS.
        variation: The standard deviation of the log gain between people. That between one person's
            reactions is half as large.
        retreats: Whether it triggers a step away from a persistent hazard.
    """

    hears: tuple[str, ...] = ()
    temperament: str = "average"
    variation: float = 0.0
    retreats: bool = False
    _arms: ClassVar[tuple[int, ...]] = (-1, -1)  # `connected` sets these two
    _organs: ClassVar[Organs] = ()
    levels, events = ("stress", "fear", "habituation", "sensitisation"), ("retreat",)

    def __post_init__(self) -> None:
        if self.temperament not in TEMPERAMENTS:
            raise InputError(unknown("temperament", self.temperament, TEMPERAMENTS))
        if not 0 <= self.variation <= 1:
            raise InputError(f"a variation must be from 0 to 1, got {self.variation:g}")

    def connected(self, below: Sequence[Sender | None], beside: Sequence[Sender]) -> "Brain":
        """Find the input indices of the arms, and of the organs that habituate."""
        organs = tuple(
            (line, analyzer.gain, analyzer.habituation)
            for line, (analyzer, _) in enumerate(beside)
            if isinstance(analyzer, LimbAnalyzer)
            and isinstance(analyzer.gain, Channel)
            and analyzer.habituation
        )
        # A subclass may have a constructor of its own, so `replace` would not do.
        brain = copy(self)
        vars(brain).update(_arms=tuple(_arm_among(below, side) for side in SIDES), _organs=organs)
        return brain

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state, with no stress, pain or habituation."""
        return {
            "sites": rig.sites,
            "mind": np.zeros(len(rig), _MIND),
            "episodes": np.zeros((len(rig), _MOST_LIMBS), np.int64),
            "habits": np.zeros((len(rig), len(self._organs)), HABIT),
        }

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Update the state from the inputs, and output the gains."""
        organs = organs_of(self._organs, *[gain.resolve(view.slots) for _, gain, _ in self._organs])
        own = (state["mind"], state["episodes"], state["habits"], self._arms, organs)
        factor = TEMPERAMENTS[self.temperament]
        nature = (factor, view.temperaments, float(self.variation), self.retreats)
        heard = (inputs.below, inputs.beside, view.stimuli("directive"))
        scene = (state["sites"], view.planned, *view.around, view.holders, view.keys)
        given: tuple[Any, ...] = (*own, *nature, *heard, *scene, view.time, view.dt, out)
        _think(*given)


def _arm_among(senders: Sequence[Sender | None], side: str) -> int:
    """Return the index of the first sender whose sensors are all on one arm, or -1."""
    arm = {site for site in ARMS if site.startswith(side)}
    felt = (set(map(parent_site, sender.sites)) if sender else set() for sender in senders)
    return next((line for line, sites in enumerate(felt) if sites and sites <= arm), -1)


@kernel
def _think(
    minds: Records,
    episodes: Ints,
    habits: Records,
    arms: tuple[int, int],
    organs: Records,
    temperament: float,
    temperaments: Floats,
    variation: float,
    retreats: bool,
    below: Records,
    beside: Records,
    directives: Records,
    sites: Records,
    planned: Floats,
    solids: Records,
    worlds: Ints,
    holders: Ints,
    keys: Ints,
    now: float,
    dt: float,
    out: Records,
) -> None:
    for k in range(len(directives)):
        arm = int(directives[k]["site"] > LEFT_HAND)
        minds[directives[k]["row"]]["resolve"][arm] = directives[k]["value"]
    keeps = (
        0.5 ** (dt / _HALF_LIVES[0]),
        0.5 ** (dt / _HALF_LIVES[1]),
        0.5 ** (dt / _HALF_LIVES[2]),
        0.5 ** (dt / _HALF_LIVES[3]),
        0.5 ** (dt / _HALF_LIVES[4]),
    )
    for row in range(len(out)):
        mind, signal = minds[row], out[row]
        _forget(mind, habits[row], keeps)
        _hear_limbs(mind, habits[row], episodes[row], below, row, now, signal)
        hear_organs(mind, habits[row], organs, beside, row)
        exertion = 0.0
        for k in range(len(beside)):
            exertion = max(exertion, float(beside[k, row]["gains"][EXERTION.slot]))
        set_channel(signal, EXERTION.slot, exertion)
        if retreats:
            _watch_hazards(mind, below, row, dt, signal)
        nature = temperament * (temperaments[row] if len(temperaments) else 1.0)
        if variation > 0.0:
            nature *= math.exp(
                variation
                * (deviate(keys[row], 0) + 0.5 * deviate(keys[row], 1 + mind["reactions"]))
            )
        holds = (
            is_holding(sites[row, LEFT_HAND], planned[row], solids[worlds[row]], holders[row]),
            is_holding(sites[row, RIGHT_HAND], planned[row], solids[worlds[row]], holders[row]),
        )
        _set_gains(mind, nature, arms, below, row, holds, signal)
        for k in range(len(organs)):
            habit = habits[row, k]["level"]
            set_channel(
                signal, organs[k]["slot"], organ_gain(organs[k], habit, nature, mind["fear"])
            )
            signal["levels"][2] = max(signal["levels"][2], habit)


@helper
def _forget(mind: Record, habits: Records, keeps: tuple[float, ...]) -> None:
    mind["stress"] *= keeps[0]
    mind["fear"] *= keeps[1]
    mind["sore"] *= keeps[2]
    mind["hurt"] *= keeps[3]
    mind["habit"] *= keeps[4]
    for k in range(len(habits)):
        habits[k]["level"] *= keeps[4]


@helper
def _hear_limbs(
    mind: Record,
    habits: Records,
    episodes: Ints,
    below: Records,
    row: int,
    now: float,
    signal: Record,
) -> None:
    """Update pain, stress and habituation, and relay the strongest new red stimulus."""
    harmless, holding = 0.0, 0
    if 0.0 < mind["spreading_until"] <= now:
        set_signal(signal, ZERO, 0.0, 0, mind["spreading_until"])
        mind["spreading_until"] = 0.0
    for k in range(min(len(below), len(episodes))):
        limb = below[k, row]
        harmless += limb["gains"][MILD_REACTIONS.slot]
        holding += int(limb["gains"][HELD.slot])
        if limb["episode"] != episodes[k] and limb["intensity"] > 0.0:
            _suffer(mind, habits, limb["intensity"], limb["site"])
            mind["stress"] += 0.35 * (1.0 - mind["stress"])
            if limb["intensity"] >= signal["intensity"]:
                set_signal(signal, vec(limb["vector"]), limb["intensity"], 0, limb["time"])
                signal["lag"], signal["site"] = limb["lag"], limb["site"]
                mind["spreading_until"] = limb["time"] + SPREADING
        if limb["ache"] > 0.0:
            _suffer(mind, habits, limb["ache"], limb["site"])
        episodes[k] = limb["episode"]
    if harmless > mind["harmless"] and mind["hurt"] < 0.05:
        mind["habit"] += _HABITUATION * (1.0 - mind["habit"])
    mind["reactions"] += holding < mind["holding"]
    mind["harmless"], mind["holding"] = harmless, holding
    if signal["intensity"] == 0.0:
        signal["site"] = mind["hurt_site"]
    signal["ache"] = math.floor(mind["hurt"] * 32.0) / 32.0


@helper
def _suffer(mind: Record, habits: Records, intensity: float, site: int) -> None:
    """Apply pain: it sensitises every reflex, and causes dishabituation."""
    pain = strength_of(intensity)
    if pain >= mind["hurt"]:
        mind["hurt"], mind["hurt_site"] = pain, site
    mind["sore"], mind["fear"] = max(mind["sore"], math.sqrt(pain)), max(mind["fear"], pain)
    mind["stress"] = max(mind["stress"], 0.4 * pain)
    mind["habit"] = min(mind["habit"], 1.0 - pain)
    for k in range(len(habits)):
        habits[k]["level"] = min(habits[k]["level"], 1.0 - pain)


@helper
def _watch_hazards(mind: Record, below: Records, row: int, dt: float, signal: Record) -> None:
    """Emit "retreat" once a threat has lasted long enough."""
    mind["threatened"] = (mind["threatened"] + dt) * add_up(below, row).threat
    if mind["threatened"] >= LASTING:
        mind["threatened"] = -LASTING  # allow time for the step
        emit(signal, 0)


@helper
def _set_gains(
    mind: Record,
    nature: float,
    arms: tuple[int, int],
    below: Records,
    row: int,
    holds: tuple[bool, bool],
    signal: Record,
) -> None:
    """Set the limbs' gains. An arm that holds something or withdraws is busy."""
    levels = signal["levels"]
    keen = nature * (1.0 + 0.45 * mind["sore"] + 0.15 * mind["stress"]) * (1.0 - mind["habit"])
    for arm in range(2):
        busy, resolve = holds[arm], mind["resolve"][arm]
        if arms[arm] >= 0:
            busy |= below[arms[arm], row]["gains"][HELD.slot] > 0.0
            resolve *= below[arms[arm], row]["ache"] < BEARABLE
        set_channel(signal, ARM_GAINS[0].slot + arm, keen * (1.0 - resolve) - 1.0)
        set_channel(signal, BUSY[0].slot + arm, 1.0 * busy)
        mind["resolve"][arm] = 0.0
    set_channel(signal, BODY_GAIN.slot, keen - 1.0)
    set_channel(signal, STRESS.slot, mind["stress"])
    levels[0], levels[1] = mind["stress"], mind["fear"]
    levels[2], levels[3] = mind["habit"], mind["sore"]
