"""The entry point. Each command imports lazily, so that help appears quickly."""

import atexit
import gc
import os
import signal
import sys
import warnings

import typer

from dacs.cli import clips, lab, run, studies, tools, train, validate

app = typer.Typer(
    help="Reflexes for virtual humans.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

app.command()(run.run)
app.command()(clips.react)
app.command()(clips.convert)
app.command()(clips.compose)
app.command()(clips.inspect)
app.command()(lab.view)
app.command()(studies.sweep)
app.command()(tools.serve)
app.command()(tools.keys)
app.command()(tools.schema)
app.add_typer(validate.app, name="validate")
app.add_typer(train.app, name="train")


def main() -> None:
    """Run a command. The exit status is 0, 2 for bad input, or 1 for a run that failed."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    # Exit by an exception, so that a run stops its actors and removes its temporary files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Imports make many objects and no garbage, so the usual collections would only cost time.
    gc.set_threshold(200_000, 20)
    atexit.register(gc.freeze)  # or the interpreter would collect everything before it exits
    os.environ.setdefault("MUJOCO_GL", "disable")  # no command draws with MuJoCo
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except Exception as error:
        from cosim.errors import CosimError, InputError

        if not isinstance(error, CosimError):
            raise
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
