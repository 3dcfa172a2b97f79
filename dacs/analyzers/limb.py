"""Deciding when a limb withdraws, which way, and for how long.

Pulling away ends the stimulus, so an analyzer without memory would drop the limb back into the
hazard. This one holds it clear. Its times and rates are estimates.
"""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np

from cosim.arrays import Ints, Record, Records, record
from cosim.body.rig import SITES, Rig
from cosim.body.scalar import ZERO, Vec, add, along, norm, not_against, scale, store, unit, vec
from cosim.jit import helper, kernel
from dacs.nodes.node import Analyzer, Inputs, NodeState
from dacs.nodes.view import View
from dacs.signals import (
    ELSEWHERE,
    EXERTION,
    HARMLESS,
    HOLDING,
    LEFT_BUSY,
    RED,
    RIGHT_BUSY,
    Sum,
    add_up,
    say,
    set_gain,
    strength_of,
)

VOLLEY = 0.05  # news of one event arrives from near and far segments within this time [s]
GAP = 0.1  # a stimulus after this much silence is a new one [s]
PATIENCE = 0.4  # a stimulus that lasts longer than this makes the reaction grow [s]
GROWTH = 0.05  # it then grows by this much more than the intensity felt [1/s]
HOLD, HOLD_PER_STRENGTH = 0.3, 0.5  # the wait between the end of danger and the return [s]
MOST = 20.0  # the limb is at its hardest long before this intensity
_JOINING = 0.55  # the most that a part which joins in makes of another's stimulus

_MILD = 0.3  # the brain gets used to what is weaker than this; an estimate
_MEMORY = record(
    episodes=int,
    holding=int,
    began=float,  # of the latest episode [s]
    gain=float,
    strongest=float,  # what was felt in it, at most
    earlier=3,  # the reaction that was under way when it began
    lingering=3,  # the way out of a hazard that was still there then
    vector=3,
    intensity=float,
    threat=int,
    silent_since=float,  # [s]; infinite while something is felt
    safe_since=float,  # the same, and while a threat lasts
)


@dataclass(frozen=True)
class LimbAnalyzer(Analyzer):
    """Lets the most stimulated segment lead, and remembers the hazard.

    Attributes:
        latch: Keep the peak intensity and its direction until the hazard is gone. Without it the
            effector gets the present stimulus, as in Gutierrez et al.
        gain: Which of the brain's gains it obeys, such as `signals.LEFT_ARM`. It hears them from
            its parent, or else from its first peer.
        joins_in: Whether it also answers what the brain passes down from other sites.
        sites: Its own sites, for that.
    """

    latch: bool = True
    _: KW_ONLY
    gain: int = ELSEWHERE
    joins_in: bool = False
    sites: tuple[str, ...] = ()

    def create_state(self, rig: Rig) -> NodeState:
        """Start with nothing to remember."""
        foreign = np.array([self.joins_in and site not in self.sites for site in SITES], np.int64)
        return {
            "memory": np.zeros(len(rig), _MEMORY),
            "foreign": foreign,
            "silent": np.zeros(1, np.int64),
        }

    def rests(self, state: NodeState, view: View) -> bool:
        """It does while no limb is held, unless a subclass does more."""
        return type(self).step is LimbAnalyzer.step and bool(state["silent"][0])

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Send the reaction that the limb should now have."""
        heard = (inputs.below, inputs.above if len(inputs.above) else inputs.beside)
        own = (state["memory"], state["foreign"], self.latch, self.gain)
        state["silent"][0] = _analyze(*own, *heard, view.time, view.dt, out)


@kernel
def _analyze(
    memories: Records,
    foreign: Ints,
    latch: bool,
    gain: int,
    below: Records,
    above: Records,
    now: float,
    dt: float,
    out: Records,
) -> bool:
    silent = True
    for row in range(len(out)):
        felt, memory, signal = add_up(below, row), memories[row], out[row]
        signal["ache"], boost = felt.ache, 0.0
        if len(above):
            boost = _pass_on(above[0, row], below, row, gain, signal)
            if felt.strongest == 0.0 and above[0, row]["intensity"] > 0.0:
                felt = _joined_in(above[0, row], felt) if foreign[above[0, row]["site"]] else felt
        if not memory["holding"] and (felt.strongest == 0.0 or boost <= -1.0):
            signal["site"] = felt.site if felt.ache > 0.0 else signal["site"]
            continue
        time, present, silent = felt.time, ZERO, False
        if felt.strongest > 0.0:
            present = scale(felt.vector, felt.strongest / felt.total)
            if not memory["holding"] or felt.time - memory["silent_since"] > GAP:
                _begin(memory, felt, max(boost, -0.99), signal)
            if _aim(memory, felt, present) or not latch:
                signal["site"] = felt.site
            if latch and now > memory["began"] + PATIENCE:
                _grow(memory, felt, present, min(dt, now - memory["began"] - PATIENCE))
                time = now
        _watch(memory, felt)
        release = memory["safe_since"] + HOLD + HOLD_PER_STRENGTH * strength_of(memory["intensity"])
        if release <= now:
            memory["holding"], signal["episode"], signal["time"] = 0, 0, release
            say(signal, ZERO, 0.0, 0, release)
            set_gain(signal, HOLDING, 0.0)
            set_gain(signal, HARMLESS, signal["gains"][HARMLESS] + (memory["intensity"] < _MILD))
        elif latch:
            say(signal, vec(memory["vector"]), memory["intensity"], felt.threat, time)
        else:
            say(signal, present, felt.strongest, felt.threat, time)
    return silent


@helper
def _pass_on(brain: Record, below: Records, row: int, gain: int, signal: Record) -> float:
    """Tell the effectors which arms are busy and the brain of exertion, and return the boost."""
    if brain["revision"]:
        for which in (LEFT_BUSY, RIGHT_BUSY):
            set_gain(signal, which, brain["gains"][which])
    if len(below) and below[0, row]["revision"]:
        set_gain(signal, EXERTION, below[0, row]["gains"][EXERTION])
    return float(brain["gains"][gain])


@helper
def _joined_in(brain: Record, felt: Sum) -> Sum:
    """Return a share of another site's stimulus. In red it would come back to the brain as news."""
    intensity = _JOINING * strength_of(brain["intensity"] - 0.5 * RED)
    vector = scale(vec(brain["vector"]), intensity / brain["intensity"])
    return Sum(
        vector, intensity, intensity, brain["site"], brain["lag"], 0, brain["time"], felt.ache
    )


@helper
def _begin(memory: Record, felt: Sum, boost: float, signal: Record) -> None:
    if not memory["holding"]:
        store(memory["vector"], ZERO)
        memory["intensity"], memory["threat"] = 0.0, 0
    store(memory["earlier"], memory["vector"])
    store(memory["lingering"], unit(vec(memory["vector"])) if memory["threat"] else ZERO)
    memory["episodes"] += 1
    set_gain(signal, HOLDING, 1.0)
    memory["holding"], memory["began"] = 1, felt.time
    memory["gain"], memory["strongest"] = 1.0 + boost, 0.0
    signal["episode"], signal["time"], signal["lag"] = memory["episodes"], felt.time, felt.lag


@helper
def _aim(memory: Record, felt: Sum, present: Vec) -> bool:
    """Take the present stimulus as the one to flee, if it is the worst so far."""
    in_volley = felt.time < memory["began"] + VOLLEY and felt.strongest == memory["strongest"]
    if not (felt.strongest > memory["strongest"] or in_volley):
        return False
    away = not_against(scale(present, memory["gain"]), vec(memory["lingering"]))
    vector = add(vec(memory["earlier"]), away)
    intensity = max(memory["intensity"], felt.strongest * memory["gain"])
    if norm(vec(memory["earlier"])) > 0.0:
        intensity = max(intensity, norm(vector))
    memory["strongest"] = felt.strongest
    _keep(memory, vector, intensity)
    return True


@helper
def _grow(memory: Record, felt: Sum, present: Vec, duration: float) -> None:
    """Pull harder, and steer by what is felt now."""
    more = (GROWTH + felt.strongest) * duration * min(memory["gain"], 1.0)
    vector = along(vec(memory["vector"]), present, more / felt.strongest)
    _keep(memory, vector, memory["intensity"] + more)


@helper
def _keep(memory: Record, vector: Vec, intensity: float) -> None:
    share = min(1.0, MOST / intensity)
    store(memory["vector"], scale(vector, share))
    memory["intensity"] = intensity * share


@helper
def _watch(memory: Record, felt: Sum) -> None:
    """Note since when nothing is felt, and since when nothing threatens either."""
    silent, memory["threat"] = felt.strongest == 0.0, felt.threat
    memory["silent_since"] = min(memory["silent_since"], felt.time) if silent else math.inf
    safe = silent and not felt.threat
    memory["safe_since"] = min(memory["safe_since"], felt.time) if safe else math.inf
