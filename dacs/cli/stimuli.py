"""Stimuli as they are written on the command line."""

from collections.abc import Sequence
from dataclasses import replace

from cosim import Character
from cosim.body.scalar import Vec, vec
from cosim.errors import InputError
from dacs.runs.react import check_time
from dacs.runtime.stimuli import Heat, Hit, Touch
from dacs.scenario.fields import parse_force, parse_temperature
from dacs.scenario.frame import Frame
from dacs.scenario.units import TIME, Quantity, split


def parse_stimuli(
    heats: Sequence[str], hits: Sequence[str], character: Character, loop: int
) -> list[Touch]:
    """Read the values of --heat and --hit, each SITE:VALUE@TIME[:FROM], for a clip."""
    times = Quantity("time", {"s": 1.0, "f": 1 / character.bvh.fps} | TIME.units)
    stimuli: list[Touch] = []
    for option, texts, kind, parse, example in (
        ("--heat", heats, Heat, parse_temperature, "right_hand:120C@1.0s"),
        ("--hit", hits, Hit, parse_force, "left_forearm:300N@42f:left"),
    ):
        for text in texts:
            try:
                site, value, time, origin = _parts(text, example)
                start = times.parse(time, bare=None)
                check_time(start, character, loop)
                touch = kind(site, parse(value, None), start=start)
                stimuli.append(
                    replace(touch, origin=_origin(origin, character)) if origin else touch
                )
            except InputError as error:
                raise InputError(f"{option} {text[:80]}: {error}") from error
    return stimuli


def _parts(text: str, example: str) -> tuple[str, str, str, str]:
    what, _, when = text.partition("@")
    site, _, value = what.partition(":")
    time, _, origin = when.partition(":")
    if not (site and value and time):
        raise InputError(f"give a site, a value and a time, as in {example}")
    return site.strip(), value.strip(), time, origin.strip()


def _origin(text: str, character: Character) -> str | Vec:
    """A direction in the world is in the file's own axes."""
    if not text.startswith("world:"):
        return text
    parts = [split(part, "coordinate") for part in text.removeprefix("world:").split(",")]
    if len(parts) != 3 or any(unit for _, unit in parts):
        raise InputError("a direction in the world is three plain numbers, as in world:1,0,0")
    return vec(Frame(1.0, character.up).directions([number for number, _ in parts]))
