"""Experiments on the standard body, measured on its motion and its muscles as in a laboratory."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

import cosim
from cosim.arrays import Floats
from cosim.body.rig import SIDES
from dacs.nodes.nerve import COUPLING
from dacs.simulation.play import play
from dacs.simulation.reactions import VISIBLE, crossing
from dacs.simulation.scenario import Avatar, PlanStep, Scenario
from dacs.simulation.simulation import Simulation
from dacs.simulation.take import Take
from dacs.stimuli import BRIEF, Heat, Hit, Sound, Stimulus

START, _FINE = 0.1, 400.0  # of a stimulus [s]; frames a second where onsets count
_PALM = (0.2, 1.0, 0.36)  # [m]


def withdrawal_onset(touch: Stimulus) -> float:
    """Return the time until the stimulated site has moved 5 mm [ms]."""
    return _onset(_take([touch], 0.5, _FINE), touch.site)


def withdrawal_speed() -> float:
    """Return the peak speed of a hand that is held out and touches 100 °C [m/s]."""
    take = _take([Heat("left_hand", 100, start=START)], 1, plan=_resting())
    return float(np.linalg.norm(np.diff(take.path("left_hand"), axis=0), axis=1).max() * take.rate)


def crossed_lag() -> float:
    """Return by how much the other leg's soleus follows the flexors of a struck foot [ms]."""
    take = _take([Hit("left_foot", 300, start=START, origin="below")], 0.4, 1000)
    return _firing(take, "right_leg.effector.soleus") - _firing(
        take, "left_leg.effector.leg_flexor"
    )


def startle_onset(site: str) -> float:
    """Return the time from a bang of 120 dB until a site has moved 5 mm [ms]."""
    return _onset(_take([Sound(120, start=START)], 0.4, _FINE), site)


def startle_lag(first: str, second: str) -> float:
    """Return by how much one startle effector's flexors follow another's [ms]."""
    take = _take([Sound(120, start=START)], 0.3, 1000)
    return _firing(take, f"ears.{second}.flexor") - _firing(take, f"ears.{first}.flexor")


def habituation() -> float:
    """Return the number of the first bang, in a series 5 s apart, with under half the startle."""
    sizes = _startles([Sound(115, start=START + 5 * k) for k in range(8)])
    return float(1 + np.argmax(np.append(sizes, 0.0) < sizes[0] / 2))


def potentiation() -> float:
    """Return how many times as large a startle is a few seconds after a burn."""
    bang = Sound(100, start=START + 4)
    return float(_startles([bang], Heat("left_hand", 120, start=START))[0] / _startles([bang])[0])


def looming_onset() -> float:
    """Return the time from when a ball is thrown from 3 m until the head has moved 5 mm [ms]."""
    thrown: dict[str, Any] = {"velocity": (0.0, 2.2, -7.0), "thrown_at": START}
    ball = cosim.SceneObject(cosim.Sphere(0.1), (0.0, 1.6, 3.0), mass=0.4, **thrown)
    return _onset(_take([], 0.45, _FINE, scene={"ball": ball}), "head")


def burn_time(material: str, temperature: float) -> float:
    """Return the time to a burn of the first degree, for a hand that is kept on a plate [s]."""
    scenario = _scenario([], 90, 20, _plate(material, temperature), _resting(), exaggerate=0.0)
    return _until(scenario, "burn")


def pain_threshold(rate: float) -> float:
    """Return the temperature [°C] at which a hand leaves a thermode that changes by °C/s."""
    with Simulation(_scenario([], 60, 20, _plate("copper", 33), _resting())) as simulation:
        while simulation.time < 60 and all(e.type != "reflex" for e in simulation.step()):
            simulation.scene["plate"]["temperature"] = 33 + rate * simulation.time
        return float(simulation.scene["plate"]["temperature"][0])


def endurance(palm: tuple[float, float, float], effort: float) -> float:
    """Return how long a palm holds the load that takes a share of the arm's strength [s]."""

    def holding(mass: float, duration: float) -> Scenario:
        load = cosim.SceneObject(cosim.Sphere(0.03), (palm[0], palm[1] + 0.03, palm[2]), mass=mass)
        plan = {
            "hold": PlanStep(partial(cosim.Hold, "left", palm, "up")),
            "take": PlanStep(_TakeLoad),
        }
        return _scenario([], duration, 20, {"load": load}, plan)

    masses = (10.0, 11.0)
    efforts = [play(holding(m, 0.2)).takes["a"].levels["muscles.effort.effort"][-1] for m in masses]
    mass = masses[0] + (effort - efforts[0]) / (efforts[1] - efforts[0])
    return _until(holding(float(mass), 600), "detached")


def stepping_impulse() -> float:
    """Return the least push in the back, for 150 ms, that makes a foot leave the floor [N s]."""
    return BRIEF * _least(lambda force: _foot_off(force) < np.inf, 50.0, 600.0)


def foot_off() -> float:
    """Return the time to foot-off, for a push 20% above the stepping threshold [ms]."""
    return _foot_off(1.2 * stepping_impulse() / BRIEF)


def postural_latency() -> float:
    """Return the time from a push in the back until the calf's muscles are excited [ms]."""
    take = _take([Hit("chest", 120, start=START, origin="back")], 0.3, 1000)
    return _firing(take, "posture.effector.calf") - 1000 * COUPLING


def sidestep() -> float:
    """Return how far a walker's foot lands from its path after a side push of 12 N s [cm]."""
    plan = {"go": PlanStep(partial(cosim.Walk, (0, 0, 9), speed=1.25))}
    take = _take([Hit("pelvis", 120, start=2.3, duration=0.1, origin="left")], 4, plan=plan)
    return 100 * float(np.abs([take.offset(f"{s}_foot")[:, 0] for s in SIDES]).max())


class _TakeLoad(cosim.MMU):
    def do_step(self, state: cosim.State) -> cosim.Result:
        return cosim.Result(manipulations=[cosim.Attach("load", "left_wrist")], done=True)


def _scenario(
    stimuli: Sequence[Stimulus],
    duration: float,
    rate: float = 100,
    scene: Any = None,
    plan: Any = None,
    **avatar: Any,
) -> Scenario:
    avatars = {"a": Avatar(cosim.Character.of(cosim.hanim()), **avatar)}
    return Scenario(
        avatars=avatars,
        duration=duration,
        rate=rate,
        stimuli=stimuli,
        scene=scene or {},
        plan=plan or {},
    )


def _take(stimuli: Sequence[Stimulus], duration: float, rate: float = 100, **more: Any) -> Take:
    return play(_scenario(stimuli, duration, rate, **more)).takes["a"]


def _resting() -> dict[str, PlanStep]:
    return {"rest": PlanStep(partial(cosim.Hold, "left", _PALM))}


def _plate(material: str, temperature: float) -> dict[str, cosim.SceneObject]:
    at = (_PALM[0], _PALM[1] - 0.01, _PALM[2] + 0.02)
    return {
        "plate": cosim.SceneObject(
            cosim.Box(0.1, 0.02, 0.1), at, temperature=temperature, material=material
        )
    }


def _until(scenario: Scenario, type: str) -> float:
    """Return the time of the first event of a type, or the scenario's duration [s]."""
    with Simulation(scenario) as simulation:
        while simulation.time < scenario.duration and all(
            e.type != type for e in simulation.step()
        ):
            pass
        return simulation.time


def _moved(take: Take, site: str) -> Floats:
    return np.asarray(np.linalg.norm(take.offset(site), axis=1))


def _onset(take: Take, site: str) -> float:
    frame = crossing(_moved(take, site), VISIBLE)
    return np.inf if frame is None else 1000 * (frame / take.rate - START)


def _firing(take: Take, muscle: str) -> float:
    """Return the time from the stimulus until a muscle is first active [ms]."""
    return float(1000 * (np.argmax(take.activations[muscle] > 0) / take.rate - START))


def _startles(bangs: Sequence[Sound], *more: Stimulus) -> Floats:
    starts = [bang.start or 0.0 for bang in bangs]
    moved = _moved(_take([*bangs, *more], starts[-1] + 1, 50), "head")
    return np.array([moved[round(50 * start) :][:50].max() for start in starts])


def _foot_off(force: float) -> float:
    take = _take([Hit("chest", force, start=START, origin="back")], 1.5)
    return min(_onset(take, f"{side}_foot") for side in SIDES)


def _least(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Return about the least value for which something holds, by bisection."""
    for _ in range(8):
        low, high = (low, middle) if holds(middle := (low + high) / 2) else (middle, high)
    return high
