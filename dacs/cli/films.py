"""The options of a film, which several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from cosim.errors import InputError

if TYPE_CHECKING:
    from dacs.simulation.result import RunResult
    from dacs.viewer.film import Shot

File = Annotated[Path | None, Option(metavar="FILE", help="Also draw a .gif, or a .png filmstrip.")]
Span = Annotated[str | None, Option(metavar="FROM:TO", help="The film's times, as in 2s:4.5s.")]
Camera = Annotated[
    str | None, Option(metavar="SIDE", help="Film from the front, back, left, right or above.")
]


def parse(
    film: Path | None, span: str | None, camera: str | None, coming: Path | None
) -> "Shot | None":
    """Check the options before anything is simulated. `coming` is a folder yet to be made."""
    if film is None:
        if span or camera:
            raise InputError("--span and --camera are options of a film; add --film FILE")
        return None
    from dacs.scenario.units import TIME
    from dacs.viewer.film import Shot, check_film

    if span is not None and span.count(":") != 1:
        raise InputError(f"--span takes two times, as in 2s:4.5s, not {span!r:.40}")
    times = [TIME.parse(own) for own in span.split(":")] if span else None
    check_film(film, coming, shot := Shot((times[0], times[1]) if times else None, camera))
    return shot


def write(result: "RunResult", film: Path, shot: "Shot | None") -> None:
    """Draw the film."""
    from dacs.viewer.film import write_film  # slow to import

    write_film(result, film, shot)
