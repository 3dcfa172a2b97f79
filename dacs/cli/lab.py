"""The command that opens the lab."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dacs.cli import hints
from dacs.cli.plugins import Plugins


def view(
    source: Annotated[
        str | None,
        Argument(
            metavar="[SCENARIO|DIR|CLIP]",
            help="A scenario, the folder of a run or a saved scenario, or a clip. "
            "By default a person beside a hot object.",
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="PATH=VALUE", help="Such as avatars.person.count=20."),
    ] = None,
    animation: hints.Animation = None,
    out: Annotated[
        Path, Option("--out", "-o", metavar="DIR", help="Where each saved scenario gets a folder.")
    ] = Path("runs"),
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Whoever can reach it can use the lab.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="The first to try; 0 for any.")] = 8080,
    plugins: Plugins = None,
) -> None:
    """Open a live lab in the browser: burn, poke and startle a body, and save what happened."""
    from dacs.cli import report
    from dacs.lab.lab import open_lab
    from dacs.scenario.document import parse_overrides

    report.announce_compilation()
    overrides = parse_overrides(settings or [])
    with open_lab(
        source, overrides=overrides, animation=animation, host=host, port=port, out=out
    ) as lab:
        if not lab.server.is_local:
            print(f"warning: the lab has no password, and listens on {host}", file=sys.stderr)
        print(f"Open {lab.url} in a browser. Ctrl-C ends the lab.", flush=True)
        with suppress(KeyboardInterrupt):
            lab.serve()
