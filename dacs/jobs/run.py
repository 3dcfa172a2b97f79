"""Runs a scenario, and writes the result."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cosim.errors import InputError
from dacs.output.destination import destination
from dacs.output.folder import file_names, write_folder
from dacs.scenario.load import load_scenario
from dacs.simulation.play import play
from dacs.simulation.result import RunFailed, RunResult
from dacs.simulation.scenario import Scenario


def run(
    scenario: Scenario | str | Path,
    out: str | Path | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    format: str = "bvh",
) -> RunResult:
    """Run a scenario to its end.

    Args:
        scenario: A scenario, its file, or the name of a shipped one.
        out: The folder for its files; by default none are written.
        overrides: Values to change in the file, such as `{"scene.burner.temperature": 60}`.
        overwrite: Whether results that are in `out` may be replaced.
        format: The format of the motion files: "bvh", or "glb" or "x3d", which include the scene.

    Raises:
        InputError: The scenario or the folder cannot be used.
        RunError: An actor or a link failed. The frames so far are written, unless that would
            replace earlier results.
    """
    if not isinstance(scenario, Scenario):
        scenario = load_scenario(scenario, overrides)
    elif overrides:
        raise InputError("overrides change a file; use dataclasses.replace on a Scenario")
    return _play(scenario) if out is None else run_into(scenario, Path(out), overwrite, format)


def write_run(
    result: RunResult, out: str | Path, *, overwrite: bool = False, format: str = "bvh"
) -> RunResult:
    """Write a run's folder, as `run` does, and return the result with that folder."""
    if not len(result.frame_times):
        raise InputError("the run has no frame to write")
    scenario = result.scenario
    with destination(Path(out), scenario.name, file_names(scenario, format), overwrite) as place:
        write_folder(result, place.draft, format)
        place.publish()
        return replace(result, folder=place.folder)


def run_into(
    scenario: Scenario, out: Path | None, overwrite: bool, format: str = "bvh"
) -> RunResult:
    """Run a scenario and write its files, by default to a new `runs/<name>-NNN`."""
    with destination(out, scenario.name, file_names(scenario, format), overwrite) as place:
        try:
            result = _play(scenario, place.draft)
        except RunFailed as failure:
            if failure.result is None or place.earlier:
                raise
            write_folder(failure.result, place.draft, format, str(failure))
            place.publish()
            cause = f"{failure}; the frames before that are in {place.folder}"
            raise RunFailed(cause, replace(failure.result, folder=place.folder)) from failure
        write_folder(result, place.draft, format)
        place.publish()
        return replace(result, folder=place.folder)


def _play(scenario: Scenario, folder: Path | None = None) -> RunResult:
    if scenario.shards == 1:
        return play(scenario, folder=folder)
    from dacs.shards.driver import play_shards  # slow to import

    return play_shards(scenario, folder)
