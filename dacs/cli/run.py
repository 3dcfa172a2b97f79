"""The command that runs a scenario."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dacs.cli import films
from dacs.cli.plugins import Plugins

Placement = Annotated[
    str | None,
    Option(metavar="inline|limb|node", help="Where the nodes run. It changes no result."),
]


def run(
    scenario: Annotated[str, Argument(help="A YAML file, or a shipped scenario such as stove.")],
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="DIR", help="By default a new runs/<name>-NNN."),
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace results in DIR.")] = False,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="PATH=VALUE", help="Such as scene.burner.temperature=60."),
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Replace the scenario's seed.")] = None,
    placement: Placement = None,
    address: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Spread the actors over this Ray cluster.")
    ] = None,
    shards: Annotated[int, Option(metavar="N", help="Spread the avatars over N Ray actors.")] = 1,
    format: Annotated[
        str, Option(metavar="bvh|glb|x3d", help="Of the motion. GLB and X3D hold the scene too.")
    ] = "bvh",
    film: films.File = None,
    span: films.Span = None,
    camera: films.Camera = None,
    plugins: Plugins = None,
) -> None:
    """Simulate a scenario, and write its motion, events, trace and page."""
    from dacs.cli import report
    from dacs.jobs.run import run_into
    from dacs.scenario.document import parse_overrides
    from dacs.scenario.load import load_scenario
    from dacs.viewer.summary import list_troubles, summarise

    report.announce_compilation()
    flags = {"seed": seed, "placement": placement}
    overrides = parse_overrides(settings or []) | {k: v for k, v in flags.items() if v is not None}
    loaded = replace(load_scenario(scenario, overrides), address=address, shards=shards)
    shot = films.parse(film, span, camera, out)
    if loaded.placement != "inline" or shards > 1:
        print("Starting Ray actors.", file=sys.stderr)
    result = run_into(loaded, out, overwrite, format.lower())
    if result.actors:
        report.print_actors(result)
    report.print_recoveries(result.recoveries)
    print(*summarise(result), sep="\n")
    frames, median = len(result.frame_times), result.frame_ms["median"]
    print(f"{frames} frames, {median:.2f} ms each (median). Open {result.folder}/index.html")
    if film:
        films.write(result, film, shot)
    for line in list_troubles(result):
        print(line, file=sys.stderr)
    if result.errors:
        raise Exit(1)
