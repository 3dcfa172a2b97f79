"""Running a scenario to its end."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from cosim import Event, Pose
from cosim.errors import RunError
from dacs.scenario.recording import Camera, Reel, block_for
from dacs.scenario.result import Result, RunFailed, result_of
from dacs.scenario.scenario import Scenario
from dacs.scenario.simulation import Simulation
from dacs.scenario.spool import Spool


def play(
    scenario: Scenario, host: Callable[[int], Pose] | None = None, folder: Path | None = None
) -> Result:
    """Step a scenario through all its frames.

    Args:
        scenario: What to run.
        host: Gives the pose beneath each frame.
        folder: Where a long run is kept meanwhile; by default among the temporary files.
    """
    return _play([scenario], host, folder, in_memory=False)[0]


def play_together(scenarios: Sequence[Scenario]) -> list[Result]:
    """Run scenarios as the worlds of one batch, in memory. See `Simulation` for what may differ."""
    return _play(scenarios, None, None, in_memory=True)


def _play(
    worlds: Sequence[Scenario],
    host: Callable[[int], Pose] | None,
    folder: Path | None,
    in_memory: bool,
) -> list[Result]:
    frames, failure = worlds[0].frames, None
    events: list[list[Event]] = [[] for _ in worlds]
    with Simulation(*worlds) as simulation:
        cameras, now = [Camera(batch) for batch in simulation.batches], simulation.scene.solids
        like, times = [camera.frame() for camera in cameras], np.zeros(frames)
        block = frames if in_memory else block_for([*like, {"": now}], frames, folder)
        reels = [Reel(c.columns, own, block, folder) for c, own in zip(cameras, like, strict=True)]
        solids = Spool(now, block, folder)
        for frame in range(frames):
            began = time.perf_counter()
            try:
                news = simulation.step(host(frame) if host else None)
            except RunError as error:
                failure = error
                break
            times[frame] = time.perf_counter() - began
            for event in news:
                events[simulation.world_of(event)].append(event)
            solids.append(now)
            for camera, reel in zip(cameras, reels, strict=True):
                reel.append(camera.frame())
        waiting: list[list[Event]] = [[] for _ in worlds]
        for event in () if failure else simulation.waiting():
            waiting[simulation.world_of(event)].append(event)
        crew = simulation.actors, simulation.recoveries
    places: list[dict[str, tuple[Reel, int]]] = [{} for _ in worlds]
    for reel in reels:
        for row, (name, world) in enumerate(
            zip(reel.columns.avatars, reel.columns.worlds, strict=True)
        ):
            places[world][name] = reel, row
    made = times[: len(solids)]
    results = [
        result_of(own, places[k], events[k], waiting[k], (solids, k), made, *crew)
        for k, own in enumerate(worlds)
    ]
    if failure:
        cause = f"{failure} at {len(made) / worlds[0].rate:g} s"
        raise RunFailed(cause, results[0] if len(made) else None) from failure
    return results
