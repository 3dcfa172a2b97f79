"""The command that runs studies."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dacs.cli.plugins import Plugins


def sweep(
    study: Annotated[str, Argument(help="A YAML file, or a shipped study such as stove-study.")],
    out: Annotated[
        Path | None,
        Option(
            "--out", "-o", metavar="DIR", help="By default a new one. An unfinished one goes on."
        ),
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Begin again in DIR.")] = False,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Such as trials=100.")
    ] = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="By default one a core; 0 runs without Ray.")
    ] = None,
    address: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Spread the workers over this Ray cluster.")
    ] = None,
    trial: Annotated[
        int | None, Option(metavar="INDEX", help="Run only this one, and write it as a run.")
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Run the trials of a study, and write their table, a report and any data set."""
    from dacs.cli import report
    from dacs.jobs.run import run_into
    from dacs.output.destination import make_folder
    from dacs.scenario.document import parse_overrides
    from dacs.studies.study import Study
    from dacs.studies.sweep import sweep as run_study
    from dacs.viewer.summary import list_troubles, summarise

    report.announce_compilation()
    loaded = Study(study, parse_overrides(settings or []))
    if trial is not None:
        result = run_into(loaded.scenario(trial), out, overwrite)
        print(*summarise(result), f"Open {result.folder}/index.html", sep="\n")
        for line in list_troubles(result):
            print(line, file=sys.stderr)
        raise Exit(bool(result.errors))
    out = out or make_folder(None, loaded.name, [])
    print(f"{len(loaded):,} trials. If it is stopped, go on with --out {out}", file=sys.stderr)
    with report.progress("Trials") as tell_progress:
        found = run_study(
            loaded,
            out,
            workers=workers,
            address=address,
            overwrite=overwrite,
            progress=tell_progress,
        )
    report.print_recoveries(found.recoveries)
    failed = [row for row in found.rows if row["error"]]
    if failed:
        first = f"trial {failed[0]['trial']}: {failed[0]['error']}"
        print(f"warning: {len(failed):,} trials failed, such as {first}", file=sys.stderr)
    if "earlier_fingerprints" in json.loads((found.folder / "summary.json").read_bytes()):
        cause = "another version of dacs ran some trials; --overwrite runs them all with this one"
        print(f"warning: {cause}", file=sys.stderr)
    resumed = f", {found.resumed:,} of them from before" * bool(found.resumed)
    print(f"{len(found.rows):,} trials{resumed}. Open {found.folder}/report.html")
    raise Exit(len(failed) == len(found.rows))
