"""The commands that fit models to motion capture."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

app = typer.Typer(help="Fit a model to motion capture.", no_args_is_help=True)


@app.command("swivel")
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


@app.command("locomotion")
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


def _new(out: Path, overwrite: bool) -> Path:
    from cosim.errors import InputError

    if out.is_file() and not overwrite:
        raise InputError("this file exists; --overwrite replaces it", out)
    return out
