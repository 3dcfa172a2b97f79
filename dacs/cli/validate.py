"""The commands that validate dacs against human data."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer(help="Measure dacs against people.", no_args_is_help=True)


@app.command("cosim")
def validate_cosim(
    folder: Annotated[Path, Argument(metavar="DIR", help="BVH files, here and below.")],
    as_json: Annotated[bool, Option("--json", help="Print the means as JSON.")] = False,
    prior: Annotated[
        Path | None, Option(metavar="FILE", help="A swivel prior in place of the shipped one.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="For the cuts and the joins.")] = 0,
) -> None:
    """Measure merging, blending and IK, after section 5.1 of Gaisbauer et al."""
    from cosim import Prior
    from dacs.cli import report
    from dacs.validation.cosimulation import validate_cosim as measure

    report.announce_compilation()
    chosen = None if prior is None else Prior.read(prior)
    with report.progress("Clips") as show:
        found = measure(folder, seed=seed, prior=chosen, progress=show)
    if as_json:
        print(json.dumps(found.summary(), indent=2))
    else:
        report.print_validation(found)


@app.command("reflexes")
def validate_reflexes(
    # The other two commands need a folder. This one takes one too, and ignores it.
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="Not needed.", hidden=True)
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the rows as JSON.")] = False,
) -> None:
    """Measure the standard body's reflexes against human figures."""
    from dataclasses import asdict

    from dacs.cli import report
    from dacs.validation.reflexes import validate_reflexes as measure

    report.announce_compilation()
    with report.progress("Experiments") as show:
        rows = measure(show)
    if as_json:
        print(json.dumps([asdict(row) for row in rows], indent=2))
    else:
        report.print_rows(rows)


@app.command("locomotion")
def validate_locomotion(
    folder: Annotated[Path, Argument(metavar="DIR", help="BVH files, here and below.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON and nothing else.")] = False,
    weights: Annotated[
        Path | None, Option(metavar="FILE", help="A model in place of the shipped one.")
    ] = None,
) -> None:
    """Steer the locomotion network along three courses, and compare its feet with captured ones."""
    from dacs.cli import report
    from dacs.validation.locomotion import validate_locomotion as measure

    report.announce_compilation()
    with report.progress("Clips") as show:
        found = measure(folder, weights, show)
    if as_json:
        print(json.dumps(found, indent=2))
    else:
        report.print_locomotion(found)
