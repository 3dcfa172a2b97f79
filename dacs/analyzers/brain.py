"""The top of the tree: it remembers, and sets how strongly the rest answers.

That habituation takes a few trials and that fear makes a startle 1.5 to 2 times as large are
reported for people. All numbers here are estimates within that.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from cosim.arrays import Floats, Ints, Record, Records, record
from cosim.body.rig import Rig
from cosim.body.scalar import ZERO, vec
from cosim.errors import InputError, unknown
from cosim.jit import helper, kernel
from cosim.scene.shapes import point_distance
from dacs import signals
from dacs.nodes.node import Analyzer, Inputs, NodeState
from dacs.nodes.physique import LEFT_HAND, RIGHT_HAND, middle_of
from dacs.nodes.view import View
from dacs.signals import add_up, say, set_gain, strength_of, tell

TEMPERAMENTS = {"calm": 0.7, "average": 1.0, "nervous": 1.4}
"""Factors on every reaction."""
SPREADING = 0.35
"""For how long it passes a red stimulus down to the trunk and the head [s]."""
LASTING, BEARABLE = 1.2, 3.0
"""A hazard that stays this long is left [s], and an ache of this intensity breaks any resolve."""
_GRIP = 0.1  # a hand this near to what its avatar holds is taken up with it [m]
_HABITUATION = (0.12, 0.27, 0.2)  # what each harmless touch, bang and near miss takes off
_TOUCH, _BANG, _LOOM = range(3)
_HALF_LIVES = (30.0, 15.0, 10.0, 4.0, 120.0)  # of stress, fear, soreness, hurt and habits [s]
_PARTNERS = ("left_arm", "right_arm", "ears", "eyes", "muscles")  # it knows these by name
_EARS, _EYES, _MUSCLES = range(2, 5)
_MOST_LIMBS = 32  # whose reactions it remembers
_MIND = record(
    stress=float,  # these four are from 0 to 1
    fear=float,
    sore=float,
    hurt=float,
    hurt_site=int,
    habits=3,
    harmless=float,  # the counts that it has last heard
    bangs=int,
    looms=int,
    holding=int,
    reactions=int,
    spreading_until=float,  # [s]
    threatened=float,  # for how long [s]
    resolve=2,  # for each arm, in this frame
)


@dataclass(frozen=True)
class Brain(Analyzer):
    """Hears its limbs, and as peers the ears, the eyes and the muscles. It tells of a "retreat".

    Attributes:
        hears: The names of its children and then of its peers, in order.
        temperament: One of TEMPERAMENTS.
        variation: How far people differ, as the standard deviation of the logarithm of their
            gains. One person's reactions differ by half as much.
        retreats: Whether it orders a step away from a lasting hazard.
    """

    hears: tuple[str, ...] = ()
    temperament: str = "average"
    variation: float = 0.0
    retreats: bool = False
    levels, events = ("stress", "fear", "habituation", "sensitisation"), ("retreat",)

    def __post_init__(self) -> None:
        if self.temperament not in TEMPERAMENTS:
            raise InputError(unknown("temperament", self.temperament, TEMPERAMENTS))
        if not 0 <= self.variation <= 1:
            raise InputError(f"a variation must be from 0 to 1, got {self.variation:g}")

    def create_state(self, rig: Rig) -> NodeState:
        """Start with nothing to remember."""
        links = [self.hears.index(name) if name in self.hears else -1 for name in _PARTNERS]
        return {
            "sites": rig.sites,
            "mind": np.zeros(len(rig), _MIND),
            "episodes": np.zeros((len(rig), _MOST_LIMBS), np.int64),
            "links": np.array(links),
        }

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Take in the news, and send the gains."""
        own = (state["mind"], state["episodes"], state["links"])
        factor = TEMPERAMENTS[self.temperament]
        nature = (factor, view.temperaments, float(self.variation), self.retreats)
        heard = (inputs.below, inputs.beside, view.touches("directive"))
        scene = (state["sites"], view.planned, *view.around, view.holders, view.keys)
        given: tuple[Any, ...] = (*own, *nature, *heard, *scene, view.time, view.dt, out)
        _think(*given)


@kernel
def _think(
    minds: Records,
    episodes: Ints,
    links: Ints,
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
        _forget(mind, keeps)
        _hear_limbs(mind, episodes[row], below, row, now, signal)
        _hear_senses(mind, links, len(below), beside, row, signal)
        if retreats:
            _watch_hazards(mind, below, row, dt, signal)
        nature = temperament * (temperaments[row] if len(temperaments) else 1.0)
        if variation > 0.0:
            nature *= math.exp(
                variation * (_draw(keys[row], 0) + 0.5 * _draw(keys[row], 1 + mind["reactions"]))
            )
        holds = (
            _holds(sites[row, LEFT_HAND], planned[row], solids[worlds[row]], holders[row]),
            _holds(sites[row, RIGHT_HAND], planned[row], solids[worlds[row]], holders[row]),
        )
        _set_gains(mind, nature, links, below, row, holds, signal)


@helper
def _holds(hand: Record, world: Floats, solids: Records, holder: int) -> bool:
    """Return whether a hand is on something that its avatar holds."""
    for k in range(len(solids)):
        held = solids[k]["holder"] == holder
        if held and point_distance(solids[k], middle_of(hand, world))[0] < _GRIP:
            return True
    return False


@helper
def _forget(mind: Record, keeps: tuple[float, ...]) -> None:
    mind["stress"] *= keeps[0]
    mind["fear"] *= keeps[1]
    mind["sore"] *= keeps[2]
    mind["hurt"] *= keeps[3]
    for k in range(3):
        mind["habits"][k] *= keeps[4]


@helper
def _hear_limbs(
    mind: Record, episodes: Ints, below: Records, row: int, now: float, signal: Record
) -> None:
    """Of several new red stimuli, the strongest is passed down."""
    harmless, holding = 0.0, 0
    if 0.0 < mind["spreading_until"] <= now:
        say(signal, ZERO, 0.0, 0, mind["spreading_until"])
        mind["spreading_until"] = 0.0
    for k in range(min(len(below), len(episodes))):
        limb = below[k, row]
        harmless += limb["gains"][signals.HARMLESS]
        holding += int(limb["gains"][signals.HOLDING])
        if limb["episode"] != episodes[k] and limb["intensity"] > 0.0:
            _suffer(mind, limb["intensity"], limb["site"])
            mind["stress"] += 0.35 * (1.0 - mind["stress"])
            if limb["intensity"] >= signal["intensity"]:
                say(signal, vec(limb["vector"]), limb["intensity"], 0, limb["time"])
                signal["lag"], signal["site"] = limb["lag"], limb["site"]
                mind["spreading_until"] = limb["time"] + SPREADING
        if limb["ache"] > 0.0:
            _suffer(mind, limb["ache"], limb["site"])
        episodes[k] = limb["episode"]
    if harmless > mind["harmless"] and mind["hurt"] < 0.05:
        _get_used(mind, _TOUCH)
    mind["reactions"] += holding < mind["holding"]
    mind["harmless"], mind["holding"] = harmless, holding
    if signal["intensity"] == 0.0:
        signal["site"] = mind["hurt_site"]
    signal["ache"] = math.floor(mind["hurt"] * 32.0) / 32.0


@helper
def _suffer(mind: Record, intensity: float, site: int) -> None:
    """Pain makes every reflex keener, and undoes habits."""
    pain = strength_of(intensity)
    if pain >= mind["hurt"]:
        mind["hurt"], mind["hurt_site"] = pain, site
    mind["sore"], mind["fear"] = max(mind["sore"], math.sqrt(pain)), max(mind["fear"], pain)
    mind["stress"] = max(mind["stress"], 0.4 * pain)
    for k in range(3):
        mind["habits"][k] = min(mind["habits"][k], 1.0 - pain)


@helper
def _hear_senses(
    mind: Record, links: Ints, first: int, beside: Records, row: int, signal: Record
) -> None:
    """`links` has the place of each of _PARTNERS in `hears`, where the peers begin at `first`."""
    if links[_EARS] >= 0:
        ears = beside[links[_EARS] - first, row]
        if ears["episode"] > mind["bangs"]:
            mind["bangs"] = ears["episode"]
            mind["stress"] += 0.12 * strength_of(ears["intensity"]) * (1.0 - mind["stress"])
            _get_used(mind, _BANG)
    if links[_EYES] >= 0:
        eyes = beside[links[_EYES] - first, row]
        mind["fear"] = max(mind["fear"], 0.6 * strength_of(eyes["intensity"]))
        if eyes["episode"] > mind["looms"]:
            mind["looms"] = eyes["episode"]
            mind["stress"] += 0.2 * (1.0 - mind["stress"])
            _get_used(mind, _LOOM)
    if links[_MUSCLES] >= 0:
        muscles = beside[links[_MUSCLES] - first, row]
        set_gain(signal, signals.EXERTION, muscles["gains"][signals.EXERTION])


@helper
def _get_used(mind: Record, kind: int) -> None:
    mind["habits"][kind] += _HABITUATION[kind] * (1.0 - mind["habits"][kind])
    mind["reactions"] += kind != _TOUCH


@helper
def _watch_hazards(mind: Record, below: Records, row: int, dt: float, signal: Record) -> None:
    """Tell of a retreat once a hazard has lasted."""
    mind["threatened"] = (mind["threatened"] + dt) * add_up(below, row).threat
    if mind["threatened"] >= LASTING:
        mind["threatened"] = -LASTING  # the step takes its time
        tell(signal, 0)


@helper
def _set_gains(
    mind: Record,
    nature: float,
    links: Ints,
    below: Records,
    row: int,
    holds: tuple[bool, bool],
    signal: Record,
) -> None:
    """An arm that holds something or withdraws is kept from startling and from protecting."""
    habits, levels = mind["habits"], signal["levels"]
    keen = nature * (1.0 + 0.45 * mind["sore"] + 0.15 * mind["stress"]) * (1.0 - habits[_TOUCH])
    for arm in range(2):
        busy, resolve = holds[arm], mind["resolve"][arm]
        if links[arm] >= 0:
            busy |= below[links[arm], row]["gains"][signals.HOLDING] > 0.0
            resolve *= below[links[arm], row]["ache"] < BEARABLE
        set_gain(signal, signals.LEFT_ARM + arm, keen * (1.0 - resolve) - 1.0)
        set_gain(signal, signals.LEFT_BUSY + arm, 1.0 * busy)
        mind["resolve"][arm] = 0.0
    set_gain(signal, signals.ELSEWHERE, keen - 1.0)
    set_gain(
        signal, signals.STARTLE, nature * (1.0 + 0.65 * mind["fear"]) * (1.0 - habits[_BANG]) - 1.0
    )
    set_gain(signal, signals.PROTECTION, nature * (1.0 - habits[_LOOM]) - 1.0)
    set_gain(signal, signals.STRESS, mind["stress"])
    levels[0], levels[1], levels[3] = mind["stress"], mind["fear"], mind["sore"]
    levels[2] = max(habits[_TOUCH], habits[_BANG], habits[_LOOM])


@helper
def _draw(key: int, count: int) -> float:
    """Return a number that is about normal, the same for the same key and count (SplitMix64)."""
    bits = np.uint64(key) + np.uint64(count + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits, total = bits ^ (bits >> np.uint64(31)), 0.0
    for part in range(4):
        total += int((bits >> np.uint64(16 * part)) & np.uint64(0xFFFF)) / 0xFFFF
    return (total - 2.0) * math.sqrt(3.0)
