"""The option that loads plug-ins."""

from pathlib import Path
from typing import Annotated

from typer import Option


def _load(paths: list[Path] | None) -> None:
    for path in paths or ():
        from dacs.plugins import load_plugin

        load_plugin(path)


Plugins = Annotated[
    list[Path] | None,
    Option(
        "--plugin",
        metavar="FILE.py",
        callback=_load,
        help="Run this file first, to register senses, reflexes or motions.",
    ),
]
