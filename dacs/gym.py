"""A Gymnasium environment in which an agent drives a robot among people who react to it.

It needs the extra `gym`.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from numpy.typing import NDArray

from cosim import Event
from cosim.errors import InputError, unknown
from dacs.robots.linkage import Linkage
from dacs.robots.robot import Robot, RobotState, thing_of
from dacs.simulation.scenario import Scenario
from dacs.simulation.simulation import Simulation
from dacs.studies.study import Study

__all__ = ["RobotEnv", "RobotVectorEnv"]

Vector = NDArray[np.float32]
_FAR = 10.0  # offsets and distances are observed up to this [m]
_REACHED = 0.05  # [m]
_PER_NEWTON, _PER_REFLEX = 0.01, 0.5


class RobotEnv(gymnasium.Env[Vector, Vector]):
    """One world. The agent brings a robot's tool to one goal after another, and must hurt nobody.

    An action holds each joint's velocity as a share of its top speed. An observation holds the
    joints' positions and velocities, the offsets [m] from the tool to its goal and to the nearest
    person, the separation [m], and the share of its speed that the robot's stopping rules allow.

    Args:
        study: A study, its file or a shipped name. Each episode is one of its trials.
        robot: The id of the robot to drive; by default the first. Goals lie on the path of its log,
            or without a log anywhere within half a radian or metre of its joints' start.
        variant: The study's variant; by default the first.
        frames: How many frames one action lasts.
        overrides: Values to change in the study's file.
    """

    def __init__(
        self,
        study: Study | str | Path = "shared-bench-study",
        robot: str | None = None,
        variant: str | None = None,
        frames: int = 5,
        overrides: Mapping[str, Any] | None = None,
    ) -> None:
        self._study = study if isinstance(study, Study) else Study(study, overrides)
        names = list(self._study.layouts)
        if (variant := variant or names[0]) not in names:
            raise InputError(unknown("variant", variant, names))
        robots, each = self._study.layouts[variant].robots, len(self._study) // len(names)
        if not robots or frames < 1:
            raise InputError("an environment needs a scenario with a robot, and 1 frame or more")
        self._id, self._frames = robot or next(iter(robots)), frames
        if self._id not in robots:
            raise InputError(unknown("robot", self._id, robots))
        self._trials = range(names.index(variant) * each, len(self._study))[:each]
        self._model = model = robots[self._id].model
        self._action, self._goal = np.zeros(len(model.joints)), np.zeros(3)
        self._simulation: Simulation | None = None
        low, high = np.clip(model.ranges.T, -1e3, 1e3)
        fast = model.speeds
        self.action_space = spaces.Box(-1.0, 1.0, fast.shape)
        self.observation_space = spaces.Box(
            np.array([*low, *-fast, *[-_FAR] * 7, 0.0], np.float32),
            np.array([*high, *fast, *[_FAR] * 7, 1.0], np.float32),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        """Begin a trial that the seed chooses."""
        super().reset(seed=seed)
        self.close()
        trial = self._trials[self.np_random.integers(len(self._trials))]
        with self._study.reading():
            self._simulation = Simulation(self._driven(self._study.scenario(trial)))
            self._action = np.zeros_like(self._action)
            # A robot senses the poses of the frame before.
            self._simulation.step()
            self._simulation.step()
        self._draw_goal()
        return self._observe(), {"trial": trial}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        """Hold an action for some frames. The episode ends at a fall, or after the duration.

        The reward is the tool's progress [m], 1 for a goal, −0.01 for each newton of the robot's
        hardest contact, and −0.5 for each reflex.
        """
        if (simulation := self._simulation) is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        if np.shape(action) != self._action.shape or not np.isfinite(action).all():
            raise InputError(f"an action is {len(self._action)} finite numbers")
        self._action, before = np.clip(action, -1.0, 1.0) * self._model.speeds, self._distance()
        with self._study.reading():
            events = [own for _ in range(self._frames) for own in simulation.step()]
        info, left = self._facts(events), self._distance()
        reward = before - left - _PER_NEWTON * info["force"] - _PER_REFLEX * info["reflexes"]
        if reached := left < _REACHED:
            self._draw_goal()
        is_over = simulation.time >= simulation.scenario.duration - 1e-9
        return self._observe(), reward + reached, info["fell"], is_over, info | {"reached": reached}

    def close(self) -> None:
        """End the episode."""
        if self._simulation:
            self._simulation.close()
        self._simulation = None

    def _driven(self, scenario: Scenario) -> Scenario:
        self._robot: Robot = replace(
            scenario.robots[self._id], controller=lambda _: self._action, speed=1.0, start=0.0
        )
        return replace(scenario, robots={**scenario.robots, self._id: self._robot})

    def _state(self) -> RobotState:
        assert self._simulation is not None
        return self._simulation.robot(self._id)

    def _distance(self) -> float:
        return float(np.linalg.norm(self._goal - self._state().tool))

    def _draw_goal(self) -> None:
        """Draw a goal that the tool can reach, and where it is not yet."""
        robot, linkage = self._robot, Linkage(self._robot)
        for _ in range(20):
            if robot.joints and len(robot.joints.times) > 1:
                clock = self.np_random.uniform(0.0, robot.joints.times[-1])
                positions = robot.positions_at(clock - robot.phase)
            else:
                shift = self.np_random.uniform(-0.5, 0.5, len(self._action))
                positions = np.clip(robot.positions_at(0.0) + shift, *self._model.ranges.T)
            linkage.place(positions)
            self._goal = linkage.tool()[0]
            if self._distance() > 2 * _REACHED:
                break

    def _observe(self) -> Vector:
        state, space = self._state(), self.observation_space
        assert isinstance(space, spaces.Box)
        offsets = (self._goal - state.tool, state.nearest - state.tool)
        found = np.hstack(
            [state.positions, state.velocities, *offsets, state.separation, state.override]
        )
        return np.asarray(np.clip(found.astype(space.dtype), space.low, space.high))

    def _facts(self, events: list[Event]) -> dict[str, Any]:
        contacts = [
            own.details
            for own in events
            if own.type == "contact" and thing_of(own.details["object"]) == self._id
        ]
        return {
            "force": max((float(own["force"]) for own in contacts), default=0.0),
            "clamped": any("against" in own for own in contacts),
            "reflexes": sum(own.type == "reflex" for own in events),
            "fell": any(own.type == "balance_lost" for own in events),
        }


class RobotVectorEnv(SyncVectorEnv):
    """Several worlds of one study. Each resets when its own episode ends, or by a `reset_mask`.

    Args:
        num_envs: How many worlds there are.
        study: A study, its file or a shipped name.
        overrides: Values to change in its file.
        autoreset_mode: When a world resets by itself.
        options: The other arguments of `RobotEnv`.
    """

    def __init__(
        self,
        num_envs: int = 1,
        study: Study | str | Path = "shared-bench-study",
        overrides: Mapping[str, Any] | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        shared = study if isinstance(study, Study) else Study(study, overrides)
        makers = [partial(RobotEnv, shared, **options)] * num_envs
        super().__init__(makers, autoreset_mode=autoreset_mode)


gymnasium.register(
    "dacs/Robot-v0", "dacs.gym:RobotEnv", vector_entry_point="dacs.gym:RobotVectorEnv"
)
