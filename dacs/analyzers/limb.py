"""The limb analyzer: decides the onset, direction and duration of a withdrawal.

Pulling away ends the stimulus, so an analyzer without memory would drop the limb back into the
hazard. This one holds it clear. Its times and rates are estimates.
"""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache

import numpy as np

from cosim.arrays import Ints, Record, Records, record
from cosim.body.rig import SITES, Rig
from cosim.body.scalar import ZERO, Vec, add, along, norm, not_against, scale, store, unit, vec
from cosim.errors import InputError
from cosim.jit import helper, kernel
from dacs.analyzers.habituation import Habituation
from dacs.channels import ARM_GAINS, BODY_GAIN, BUSY, EXERTION, HELD, MILD_REACTIONS, Channel
from dacs.nodes.dormancy import Dormant
from dacs.nodes.node import Analyzer, Inputs, NodeState
from dacs.nodes.view import View
from dacs.signals import RED, SignalSum, add_up, set_channel, set_signal, strength_of

VOLLEY = 0.05  # one event's signals from near and far segments arrive within this time [s]
GAP = 0.1  # a stimulus after this much silence is a new one [s]
PATIENCE = 0.4  # a stimulus that lasts longer than this makes the reaction grow [s]
GROWTH = 0.05  # growth rate, in addition to the sensed intensity [1/s]
HOLD, HOLD_PER_STRENGTH = 0.3, 0.5  # the wait between the end of danger and the return [s]
MOST = 20.0  # intensity cap; the response saturates well below it
_JOINING = 0.55  # the largest intensity of a secondary reaction to another site's stimulus

_MILD = 0.3  # weaker reactions cause habituation; an estimate
_MEMORY = record(
    episodes=int,
    holding=int,
    began=float,  # of the latest episode [s]
    gain=float,
    strongest=float,  # peak sensed intensity in that episode
    earlier=3,  # the reaction that was under way when it began
    lingering=3,  # the escape direction from a hazard that was still present then
    vector=3,
    intensity=float,
    threat=int,
    silent_since=float,  # [s]; infinite during a stimulus
    safe_since=float,  # the same, and infinite during a threat too
)


@dataclass(frozen=True)
class LimbAnalyzer(Dormant, Analyzer):
    """Commands a withdrawal from the strongest stimulus, and holds it until the hazard is gone.

    Attributes:
        latch: Keep the peak intensity and its direction until the hazard is gone. Without it the
            effector gets the present stimulus, as in Gutierrez et al.
        gain: The channel on which the brain sets its gain, or that channel's slot. The brain is its
            parent, or else its first peer.
        joins_in: Whether it also reacts to stimuli at other sites, which the brain relays.
        sites: Its own sites, which `joins_in` excludes.
        habituation: For an organ with its own `gain` channel, how the brain adapts that gain.
        relays: Additional channels that it forwards from the brain to its effectors.
        hold: A factor on the wait between the end of the danger and the return.
    """

    latch: bool = True
    _: KW_ONLY
    gain: Channel | int = BODY_GAIN.slot
    joins_in: bool = False
    sites: tuple[str, ...] = ()
    habituation: Habituation | None = None
    relays: tuple[Channel, ...] = ()
    hold: float = 1.0

    def __post_init__(self) -> None:
        if self.habituation and (
            isinstance(self.gain, int) or self.gain in (BODY_GAIN, *ARM_GAINS)
        ):
            raise InputError("an analyzer with a habituation needs a Channel of its own as `gain`")

    @property
    def channels(self) -> Sequence[Channel]:
        """The gain channel and the relayed channels."""
        return self.relays if isinstance(self.gain, int) else (self.gain, *self.relays)

    def create_state(self, rig: Rig) -> NodeState:
        """Return the initial state, with no reaction."""
        foreign = np.array([self.joins_in and site not in self.sites for site in SITES], np.int64)
        return {
            "memory": np.zeros(len(rig), _MEMORY),
            "foreign": foreign,
            "silent": np.zeros(1, np.int64),
        }

    def step(self, state: NodeState, view: View, inputs: Inputs, out: Records) -> None:
        """Output the limb's current withdrawal command."""
        heard = (inputs.below, inputs.above if len(inputs.above) else inputs.beside)
        gain = self.gain.resolve(view.slots) if isinstance(self.gain, Channel) else self.gain
        relayed = _relayed(*[channel.resolve(view.slots) for channel in self.relays])
        own = (state["memory"], state["foreign"], self.latch, float(self.hold), gain, relayed)
        state["silent"][0] = _analyze(*own, *heard, view.time, view.dt, out)


@cache
def _relayed(*slots: int) -> Ints:
    return np.array([*(channel.slot for channel in BUSY), *slots], np.int64)


@kernel
def _analyze(
    memories: Records,
    foreign: Ints,
    latch: bool,
    hold: float,
    gain: int,
    relayed: Ints,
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
            _relay(above[0, row], relayed, below, row, signal)
            boost = float(above[0, row]["gains"][gain])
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
        release = memory["safe_since"] + hold * HOLD
        release += hold * HOLD_PER_STRENGTH * strength_of(memory["intensity"])
        if release <= now:
            memory["holding"], signal["episode"], signal["time"] = 0, 0, release
            set_signal(signal, ZERO, 0.0, 0, release)
            set_channel(signal, HELD.slot, 0.0)
            mild = signal["gains"][MILD_REACTIONS.slot] + (memory["intensity"] < _MILD)
            set_channel(signal, MILD_REACTIONS.slot, mild)
        elif latch:
            set_signal(signal, vec(memory["vector"]), memory["intensity"], felt.threat, time)
        else:
            set_signal(signal, present, felt.strongest, felt.threat, time)
    return silent


@helper
def _relay(brain: Record, slots: Ints, below: Records, row: int, signal: Record) -> None:
    """Pass the brain's channels down to the effectors, and the first sensor's exertion up."""
    if brain["revision"]:
        for slot in slots:
            set_channel(signal, slot, brain["gains"][slot])
    if len(below) and below[0, row]["revision"]:
        set_channel(signal, EXERTION.slot, below[0, row]["gains"][EXERTION.slot])


@helper
def _joined_in(brain: Record, felt: SignalSum) -> SignalSum:
    """Attenuate another site's stimulus to below red, so that it cannot loop via the brain."""
    intensity = _JOINING * strength_of(brain["intensity"] - 0.5 * RED)
    vector = scale(vec(brain["vector"]), intensity / brain["intensity"])
    return SignalSum(
        vector, intensity, intensity, brain["site"], brain["lag"], 0, brain["time"], felt.ache
    )


@helper
def _begin(memory: Record, felt: SignalSum, boost: float, signal: Record) -> None:
    if not memory["holding"]:
        store(memory["vector"], ZERO)
        memory["intensity"], memory["threat"] = 0.0, 0
    store(memory["earlier"], memory["vector"])
    store(memory["lingering"], unit(vec(memory["vector"])) if memory["threat"] else ZERO)
    memory["episodes"] += 1
    set_channel(signal, HELD.slot, 1.0)
    memory["holding"], memory["began"] = 1, felt.time
    memory["gain"], memory["strongest"] = 1.0 + boost, 0.0
    signal["episode"], signal["time"], signal["lag"] = memory["episodes"], felt.time, felt.lag


@helper
def _aim(memory: Record, felt: SignalSum, present: Vec) -> bool:
    """Retarget the withdrawal if the stimulus is the strongest so far. Return True if so."""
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
def _grow(memory: Record, felt: SignalSum, present: Vec, duration: float) -> None:
    """Integrate a sustained stimulus into the reaction's intensity and direction."""
    more = (GROWTH + felt.strongest) * duration * min(memory["gain"], 1.0)
    vector = along(vec(memory["vector"]), present, more / felt.strongest)
    _keep(memory, vector, memory["intensity"] + more)


@helper
def _keep(memory: Record, vector: Vec, intensity: float) -> None:
    share = min(1.0, MOST / intensity)
    store(memory["vector"], scale(vector, share))
    memory["intensity"] = intensity * share


@helper
def _watch(memory: Record, felt: SignalSum) -> None:
    """Record when the stimulus ended, and when both it and the threat had ended."""
    silent, memory["threat"] = felt.strongest == 0.0, felt.threat
    memory["silent_since"] = min(memory["silent_since"], felt.time) if silent else math.inf
    safe = silent and not felt.threat
    memory["safe_since"] = min(memory["safe_since"], felt.time) if safe else math.inf
