"""Test cases of one body with one stimulus, and functions that simulate them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cosim import MMU, Attach, Character, Move, Result, SceneObject, Sphere, State, Track, hanim
from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.rig import BODY_MASS_INDEX
from cosim.body.scalar import Vec, vec
from cosim.mmus.hold import Hold
from dacs.anatomy.entity import ControlEntity
from dacs.simulation.play import play
from dacs.simulation.result import RunResult
from dacs.simulation.scenario import Avatar, PlanStep, Scenario
from dacs.simulation.take import Take
from dacs.stimuli import Stimulus

_OTHER = {"left": "right", "right": "left"}
_LOOMING = 4.0  # [m/s]


@dataclass(frozen=True)
class Loom(Stimulus):
    """A looming ball that stops when its inverse time to contact reaches the value [1/s]."""

    sense = "sight"


@dataclass(frozen=True)
class Load(Stimulus):
    """A weight put into an outstretched hand. It needs at most the value [%] of arm strength."""

    sense = "effort"


@dataclass(frozen=True)
class Case:
    """A test case: the built-in body at the origin, facing +Z, and one stimulus.

    Attributes:
        touch: The stimulus. Its origin is a direction in the world, or None.
        stature: The body's height [m].
        hand: Where the palm on the stimulated side is held, as fractions of stature outward, up and
            forward; None for a hanging arm.
        palm: The direction that this palm faces.
        sway: The amplitude of a 1 Hz twisting of the chest [rad].
        dynamics: "kinematic" or "physical".
    """

    touch: Stimulus
    stature: float = 1.75
    hand: Vec | None = None
    palm: str = "down"
    sway: float = 0.0
    dynamics: str = "kinematic"

    @property
    def side(self) -> str:
        """The stimulated side, or "left" for the midline. `hand` applies to this side."""
        return "right" if self.touch.site.startswith("right") else "left"

    @property
    def on_midline(self) -> bool:
        """Whether the site is on neither side."""
        return not self.touch.site.startswith(tuple(_OTHER))

    def with_value(self, value: float) -> "Case":
        """Return a copy with another stimulus value."""
        return replace(self, touch=replace(self.touch, value=value))

    def mirrored(self) -> "Case":
        """Return a copy with left and right exchanged."""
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


class _TakeLoad(MMU):
    def __init__(self, load: str, side: str) -> None:
        self.load, self.role = load, f"{side}_wrist"

    def do_step(self, state: State) -> Result:
        palm = state.rig.locate(
            self.role.replace("wrist", "hand"), state.frame_context.initial_world[state.rows]
        )
        return Result(
            manipulations=[Move(self.load, palm), Attach(self.load, self.role)], done=True
        )


def _prop(case: Case, at: Floats) -> SceneObject:
    """Return the scene object for a loom or a load, for a body at the position `at`."""
    touch, rig = case.touch, hanim(case.stature)
    if isinstance(touch, Load):
        mass = touch.value / 100 * 0.2 * BODY_MASS_INDEX * case.stature - 3.0
        return SceneObject(Sphere(0.01), vec(at - rot.UP), mass=max(mass, 1e-3))
    segment, start = rig.site(touch.site)[0]["segment"], touch.start or 0.0
    middle = rig.to_world(rig.stance).locate(
        segment["joint"], (segment["start"] + segment["end"]) / 2
    )[0]
    toward = rot.unit(touch.origin if isinstance(touch.origin, tuple) else rot.FORWARD)
    near = 0.1 + segment["radius"] + 1.05 * _LOOMING / max(touch.value, 0.1)
    path = at + middle + np.outer([near + _LOOMING * touch.duration, near], toward)
    return SceneObject(Sphere(0.1), track=Track(np.array([start, start + touch.duration]), path))


def scenario_of(
    body: ControlEntity, cases: Sequence[Case], duration: float, rate: float = 100.0
) -> Scenario:
    """Return a scenario with an avatar for each case: "a0", "a1" and so on.

    Where cases need objects, all but the first stand far off, so that none meets another's.
    """
    avatars, plan, stimuli, scene = {}, {}, [], {}
    apart = any(isinstance(case.touch, Loom | Load) for case in cases)
    for number, case in enumerate(cases):
        name, place = f"a{number}", 100.0 * number * apart * rot.LEFT
        avatars[name] = Avatar(
            Character.of(hanim(case.stature)), at=vec(place), nerves=body, dynamics=case.dynamics
        )
        if isinstance(case.touch, Loom | Load):
            scene[f"prop{number}"] = _prop(case, place)
        else:
            stimuli.append(replace(case.touch, avatar=name))
        if isinstance(case.touch, Load):
            take = partial(_TakeLoad, f"prop{number}", case.side)
            plan[f"take{number}"] = PlanStep(take, avatar=name, start=case.touch.start or 0.0)
        if case.sway:
            plan[f"sway{number}"] = PlanStep(partial(_Sway, case.sway), avatar=name)
        if case.hand:
            at = np.multiply(case.hand, (1 if case.side == "left" else -1, 1, 1)) * case.stature
            plan[f"hold{number}"] = PlanStep(
                partial(Hold, case.side, at + place, case.palm), avatar=name
            )
    return Scenario(
        avatars=avatars, duration=duration, rate=rate, stimuli=stimuli, plan=plan, scene=scene
    )


def simulate(
    body: ControlEntity, *cases: Case, duration: float = 1.0, rate: float = 100.0
) -> list[Take]:
    """Return each case's take, run at the origin. A failed instruction is an AssertionError."""
    if any(isinstance(case.touch, Loom | Load) for case in cases):
        return [together(body, [case], duration, rate)[0] for case in cases]
    return together(body, cases, duration, rate)


def together(
    body: ControlEntity, cases: Sequence[Case], duration: float = 1.0, rate: float = 100.0
) -> list[Take]:
    """Run cases side by side in one batch."""
    return list(outcome(body, cases, duration, rate).takes.values())


def outcome(body: ControlEntity, cases: Sequence[Case], duration: float, rate: float) -> RunResult:
    """Run cases in one batch, and return the whole result."""
    result = play(scenario_of(body, cases, duration, rate))
    if result.errors:
        raise AssertionError(f"{result.errors[0].source}: {result.errors[0].details['message']}")
    return result
