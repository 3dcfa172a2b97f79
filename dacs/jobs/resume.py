"""Plays a clip that pauses while its body is down, and goes on from where that stands up."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from cosim import Clip, PlayClip
from cosim.arrays import Floats
from cosim.core.body import LOST
from dacs.simulation.play import Recorder
from dacs.simulation.result import RunResult
from dacs.simulation.scenario import GET_UP, MAX_FRAMES, PlanStep, Scenario
from dacs.simulation.simulation import Simulation

_LONGEST = 20.0  # that a fall and getting up may take [s]
_JOINING = 0.6  # the run goes on at least this long after getting up, for the transition [s]


def play_resuming(scenario: Scenario, motion: Clip, falls: int) -> tuple[RunResult, Floats]:
    """Run a scenario of one avatar on top of a clip, for longer by the time that it is down.

    Args:
        scenario: What to run, at a whole multiple of the clip's rate.
        motion: The clip.
        falls: The most falls to allow time for.

    Returns:
        The run, and (F,) the clip's own time in each of its frames [s].
    """
    rate, stride = scenario.rate, round(scenario.rate / motion.fps)
    longest = min(scenario.duration + falls * _LONGEST, (MAX_FRAMES - 1) / rate)
    # The clip goes on from its frame `held` when the run reaches its frame `resumed`.
    times, held, resumed, last = [], 0, 0.0, scenario.frames - 1.0
    with Simulation(replace(scenario, duration=longest)) as simulation:
        recorder = Recorder(simulation)
        for frame in range(simulation.scenario.frames):
            times.append((held * stride + max(frame - resumed, 0)) / rate)
            for event in recorder.step(None if resumed else motion.sample(np.array(times[-1:]))):
                if event.type == LOST:
                    held = min(round(times[-1] * motion.fps), len(motion.frames) - 1)
                    resumed = last = math.inf
                elif (event.source, event.type) == (GET_UP, "end"):
                    resumed = (frame // stride + 1) * stride
                    rest = replace(motion, frames=motion.frames[held:])
                    step = PlanStep(partial(PlayClip, rest, "hold"), on_interrupt="abort")
                    simulation.assign(f"resume{frame}", replace(step, start=resumed / rate))
                    left = max(len(rest.frames) - 1, math.ceil(_JOINING * motion.fps))
                    last = max(resumed + left * stride, scenario.frames - 1)
            if frame >= last:
                break
        (result,) = recorder.results()
    whole = replace(scenario, duration=(len(times) - 1) / rate)
    result = replace(result, scenario=whole, takes=replace(result.takes, scenario=whole))
    return result, np.array(times)
