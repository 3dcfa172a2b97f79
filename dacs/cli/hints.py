"""The options that override a character's joint roles, unit, up axis and animation."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from cosim import RigHints

File = Annotated[
    Path | None, Option("--rig", metavar="FILE", help="A rig file, over NAME.rig.toml beside it.")
]
Roles = Annotated[
    list[str] | None, Option("--role", metavar="ROLE=JOINT", help="Say which joint has a role.")
]
Unit = Annotated[
    str | None,
    Option("--unit", metavar="UNIT", help="The file's: m, dm, cm, mm, inch, cmu, or metres."),
]
Up = Annotated[str | None, Option("--up", metavar="y|z", help="The file's up axis.")]
Animation = Annotated[
    str | None, Option("--animation", metavar="NAME", help="Which of a file's to take.")
]
Onto = Annotated[
    Path | None, Option("--onto", metavar="CHARACTER", help="Put the motion on this character.")
]


def parse(
    file: Path | None, roles: list[str] | None, unit: str | None, up: str | None
) -> "RigHints":
    """Put the flags over a rig file."""
    from cosim import InputError, RigHints

    given = {}
    for text in roles or ():
        role, _, joint = text.partition("=")
        if not joint:
            raise InputError(f"--role {text[:80]}: give both, as in left_wrist=Hand.L")
        given[role.strip()] = joint
    length: str | float | None = unit and unit.lower()
    with suppress(ValueError):
        length = float(unit or "")
    return (RigHints.read(file) if file else RigHints()) | RigHints(
        length, up and up.lower(), given
    )
