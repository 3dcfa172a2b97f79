"""One body with one stimulus, and how to simulate it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cosim import MMU, Character, Result, State, hanim
from cosim.body import rotations as rot
from cosim.body.scalar import Vec
from cosim.mmus.hold import Hold
from dacs.anatomy.entity import ControlEntity
from dacs.runtime.stimuli import Touch
from dacs.scenario.recording import Take
from dacs.scenario.result import play
from dacs.scenario.scenario import Avatar, Scenario, Step

_OTHER = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class Case:
    """The built-in body at the origin, facing +Z, and a touch.

    Attributes:
        touch: The stimulus. Its origin is a direction in the world, or None.
        stature: The body's height [m].
        hand: Where the palm on the touched side is held, as shares of stature outward, up and
            forward; None for a hanging arm.
        palm: The way that this palm faces.
        sway: How far the chest turns to and fro, once a second [rad].
    """

    touch: Touch
    stature: float = 1.75
    hand: Vec | None = None
    palm: str = "down"
    sway: float = 0.0

    @property
    def side(self) -> str:
        """The side that is touched."""
        return self.touch.site.partition("_")[0]

    def with_value(self, value: float) -> "Case":
        """Return it with a weaker or stronger touch."""
        return replace(self, touch=replace(self.touch, value=value))

    def mirrored(self) -> "Case":
        """Return it with left and right exchanged."""
        touch, origin = self.touch, self.touch.origin
        if isinstance(origin, tuple):
            origin = (-origin[0], origin[1], origin[2])
        elif origin is not None:
            origin = _OTHER.get(origin, origin)
        site = touch.site.replace(self.side, _OTHER[self.side], 1)
        return replace(self, touch=replace(touch, site=site, origin=origin), sway=-self.sway)


class _Sway(MMU):
    def __init__(self, angle: float) -> None:
        self.angle = angle

    def do_step(self, state: State) -> Result:
        pose, chest = state.current, state.rig.joint("chest")
        pose.rotations[:, chest] = rot.about(rot.UP, self.angle * np.sin(2 * np.pi * state.time))
        return Result(pose)


def scenario_of(
    body: ControlEntity, cases: Sequence[Case], duration: float, rate: float = 100.0
) -> Scenario:
    """Return a scenario with an avatar for each case: "a0", "a1" and so on."""
    avatars, plan, stimuli = {}, {}, []
    for number, case in enumerate(cases):
        name = f"a{number}"
        avatars[name] = Avatar(Character.of(hanim(case.stature)), nerves=body)
        stimuli.append(replace(case.touch, avatar=name))
        if case.sway:
            plan[f"sway{number}"] = Step(partial(_Sway, case.sway), avatar=name)
        if case.hand:
            at = np.multiply(case.hand, (1 if case.side == "left" else -1, 1, 1)) * case.stature
            plan[f"hold{number}"] = Step(partial(Hold, case.side, at, case.palm), avatar=name)
    return Scenario(avatars=avatars, duration=duration, rate=rate, stimuli=stimuli, plan=plan)


def simulate(
    body: ControlEntity, *cases: Case, duration: float = 1.0, rate: float = 100.0
) -> list[Take]:
    """Run cases side by side in one batch. A failed instruction is an AssertionError."""
    result = play(scenario_of(body, cases, duration, rate))
    if result.errors:
        raise AssertionError(f"{result.errors[0].source}: {result.errors[0].details['message']}")
    return list(result.takes.values())
