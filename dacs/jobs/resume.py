"""Plays a clip that pauses while its body is down, and goes on from where that stands up."""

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

_RESUME = "resume"
_LONGEST = 20.0  # that a fall and getting up may take [s]
_JOINING = 0.6  # the clip is held at least this long after getting up, for its transition [s]


def play_resuming(scenario: Scenario, motion: Clip, falls: int) -> tuple[RunResult, Floats]:
    """Run a scenario of one avatar on top of a clip, for longer by the time that it is down.

    Returns:
        The run, and (F,) the clip's own time in each of its frames [s].
    """
    rate, last = scenario.rate, round(motion.duration * scenario.rate)
    longest = min(scenario.duration + falls * _LONGEST, (MAX_FRAMES - 1) / rate)
    shown, paused, held, stride = [0], False, None, round(rate / motion.fps)
    with Simulation(replace(scenario, duration=longest)) as simulation:
        recorder, needed = Recorder(simulation), scenario.frames
        while len(recorder) < min(needed, simulation.scenario.frames):
            pose = None if held is not None else motion.sample(np.array([shown[-1] / rate]))
            for event in recorder.step(pose):
                if event.type == LOST and held is None:
                    held = min(shown[-1], last) // stride
                    rest = replace(motion, frames=motion.frames[held:])
                    simulation.assign(_RESUME, PlanStep(partial(PlayClip, rest, "hold")))
                paused = event.type == LOST or (
                    paused and (event.source, event.type) != (GET_UP, "end")
                )
            if held is not None:
                # The run ends on one of the file's frames.
                ahead = max(last - shown[-1], round(_JOINING * rate) * paused)
                needed = max(needed, -(-(len(recorder) + ahead - 1) // stride) * stride + 1)
            shown.append(shown[-1] + (not paused))
        (result,) = recorder.results()
    whole = replace(scenario, duration=(len(result.frame_times) - 1) / rate)
    result = replace(result, scenario=whole, takes=replace(result.takes, scenario=whole))
    return result, np.array(shown[:-1]) / rate
