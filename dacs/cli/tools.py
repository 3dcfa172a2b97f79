"""The commands that serve MMUs, describe scenarios, measure the product and fit its models."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

validate = typer.Typer(help="Measure dacs against people.", no_args_is_help=True)
train = typer.Typer(help="Fit a model to motion capture.", no_args_is_help=True)


def serve(
    places: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH]...", help="More MMUs: *.mmu.json files, or folders with such."),
    ] = None,
    host: Annotated[str, Option(help="Any but loopback needs --keys.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 is any free one.")] = 5570,
    keys: Annotated[
        Path | None, Option(metavar="DIR", help="The folder that 'dacs keys' made.")
    ] = None,
) -> None:
    """Offer MMUs and services to other processes, until it is interrupted."""
    from dacs.cli import report
    from dacs.mmus.served import serve as start

    report.announce_compilation()
    address = f"[{host}]:{port}" if ":" in host and "[" not in host else f"{host}:{port}"
    with start(*places or (), address=address, keys=keys) as server:
        for name, own in server.descriptions.items():
            print(f"{name:<12} {own.description}")
        print(f"Serving on tcp://{server.address}{' with CURVE keys' * bool(keys)}", flush=True)
        server.wait()


def keys(folder: Annotated[Path, Argument(metavar="DIR", help="Where to put them.")]) -> None:
    """Make the CURVE keys for 'dacs serve' and its clients."""
    from cosim.remote import make_keys

    make_keys(folder)
    print(f"Wrote {folder}. The server needs server.key_secret and client.key;")
    print("a client needs client.key_secret and server.key.")


def schema() -> None:
    """Print the JSON Schema of scenario files, for editors."""
    from dacs.scenario.json_schema import scenario_schema

    print(json.dumps(scenario_schema(), indent=1))


@validate.command("cosim")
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


@validate.command("reflexes")
def validate_reflexes(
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


@train.command("swivel")
def train_swivel(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="BVH files, here and below.")],
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The JSON file to write.")],
    hold_out: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="Leave out everyone with a file such as '07_*'."),
    ] = None,
    credit: Annotated[str, Option(metavar="TEXT", help="Where the motion came from.")] = "",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace FILE.")] = False,
) -> None:
    """Fit the prior that says which way elbows and knees point."""
    from cosim.files import replacing
    from dacs.cli import report
    from dacs.training.swivel import train_swivel as fit_to

    report.announce_compilation()
    with replacing(_new(out, overwrite)) as draft:
        print("Reading the clips and fitting.", file=sys.stderr)
        fit = fit_to(*folders, hold_out=hold_out or (), credit=credit)
        fit.prior.write(draft)
    for model, error in fit.errors.items():
        unseen = f", {fit.held_out_errors[model]:.1f}° held out" if fit.held_out_errors else ""
        print(f"{model:<13} swivel error {error:.1f}° as fitted{unseen}")
    print(f"Wrote {out}, fitted to {len(fit.prior.subjects)} subjects")


@train.command("locomotion")
def train_locomotion(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="BVH files, here and below.")],
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The file to write.")] = Path(
        "locomotion.npz"
    ),
    hold_out: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="Leave out everyone with such a file; by default a fifth."),
    ] = None,
    credit: Annotated[str, Option(metavar="TEXT", help="Where the motion came from.")] = "",
    steps: Annotated[int, Option(metavar="N", help="Of gradient descent.")] = 9_000,
    experts: Annotated[int, Option(metavar="N", help="How many the gate blends.")] = 4,
    width: Annotated[int, Option(metavar="N", help="Of their hidden layers.")] = 160,
    gate: Annotated[str, Option(metavar="body|feet", help="What the gate sees.")] = "body",
    future: Annotated[int, Option(metavar="N", help="Present and future samples, 1 to 6.")] = 6,
    seed: Annotated[int, Option(metavar="N", min=0, help="For all that is drawn.")] = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace FILE.")] = False,
) -> None:
    """Train the locomotion network. If it is stopped, the same command goes on."""
    from cosim.files import replacing
    from dacs.cli import report
    from dacs.training.locomotion import train_locomotion as fit_to

    report.announce_compilation()
    checkpoint = _new(out, overwrite).with_name(f"{out.stem}.checkpoint.npz")
    sizes: dict[str, Any] = {"steps": steps, "experts": experts, "width": width, "seed": seed}
    sizes |= {"gate": gate, "future": future}
    with replacing(out) as draft, report.progress("Clips, then steps") as show:
        options: dict[str, Any] = {"checkpoint": checkpoint, "reading": show, "progress": show}
        model = fit_to(*folders, hold_out=hold_out or (), credit=credit, **sizes, **options)
        model.write(draft)
    checkpoint.unlink(missing_ok=True)
    about = model.about
    unseen = f", {about['held_out_loss']:.3f} held out" if about["held_out_loss"] else ""
    print(f"Loss {about['loss']:.3f} as trained{unseen}")
    print(f"Wrote {out}, from {about['minutes']} minutes of {len(about['subjects'])} subjects")


@validate.command("locomotion")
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


def _new(out: Path, overwrite: bool) -> Path:
    from cosim.errors import InputError

    if out.is_file() and not overwrite:
        raise InputError("this file exists; --overwrite replaces it", out)
    return out
