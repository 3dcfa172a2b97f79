"""Stimuli as they are written on the command line."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from cosim import Character
from cosim.body.scalar import Vec, vec
from cosim.errors import InputError
from dacs.runs.react import check_time
from dacs.runs.throws import Throw
from dacs.runtime.stimuli import Heat, Hit, Sound, Touch
from dacs.runtime.wiring import Latency
from dacs.scenario.fields import parse_force, parse_temperature
from dacs.scenario.frame import Frame
from dacs.scenario.units import LEVEL, SPEED, TIME, Quantity, split

_KINDS: dict[str, tuple[type[Touch], Callable[..., float], str]] = {
    "--heat": (Heat, parse_temperature, "right_hand:120C@1.0s"),
    "--hit": (Hit, parse_force, "left_forearm:300N@42f:left"),
    "--throw": (Throw, SPEED.parse, "head:8m/s@1.5s:front"),
    "--sound": (Sound, LEVEL.parse, "110dB@2s"),
}


def parse_stimuli(
    options: Mapping[str, Sequence[str]], character: Character, loop: int
) -> list[Touch]:
    """Read the values of --heat, --hit, --throw and --sound for a clip."""
    times = Quantity("time", {"s": 1.0, "f": 1 / character.bvh.fps} | TIME.units)
    stimuli: list[Touch] = []
    for option, texts in options.items():
        kind, parse, example = _KINDS[option]
        for text in texts:
            try:
                site, value, time, origin = _parts(
                    f"head:{text}" if kind is Sound else text, example
                )
                start = times.parse(time, bare=None)
                check_time(start, character, loop)
                touch = kind(site=site, value=parse(value, None), start=start)
                stimuli.append(
                    replace(touch, origin=_origin(origin, character)) if origin else touch
                )
            except InputError as error:
                raise InputError(f"{option} {text[:80]}: {error}") from error
    return stimuli


def split_strengths(hits: Sequence[str]) -> dict[str, list[str]]:
    """Return the values of --hit for each strength in SITE:light,heavy@T; one list if none has."""
    variants = {"": [*hits]}
    for index, text in enumerate(hits):
        what, at, when = text.partition("@")
        site, _, values = what.partition(":")
        # A comma between digits may be a decimal mark, which the force's own message explains.
        if re.search(r"[^\d\s]\s*,", values):
            if "" not in variants:
                raise InputError(f"--hit {text[:80]}: only one hit may list several strengths")
            own = {value.strip(): f"{site}:{value}{at}{when}" for value in values.split(",")}
            variants = {k: [*hits[:index], hit, *hits[index + 1 :]] for k, hit in own.items()}
    return variants


def parse_latency(text: str) -> Latency:
    """Read a factor on every delay, or the one time that takes their place."""
    try:
        number, unit = split(text, "latency")
        return Latency(0.0, TIME.parse(text)) if unit else Latency(number)
    except InputError as error:
        raise InputError(f"--latency {text[:80]}: {error}") from error


def _parts(text: str, example: str) -> tuple[str, str, str, str]:
    what, _, when = text.partition("@")
    site, _, value = what.partition(":")
    time, _, origin = when.partition(":")
    if not (site and value and time):
        raise InputError(f"give {'a site, ' * (':' in example)}a value and a time, as in {example}")
    return site.strip(), value.strip(), time, origin.strip()


def _origin(text: str, character: Character) -> str | Vec:
    """A direction in the world is in the file's own axes."""
    if not text.startswith("world:"):
        return text
    parts = [split(part, "coordinate") for part in text.removeprefix("world:").split(",")]
    if len(parts) != 3 or any(unit for _, unit in parts):
        raise InputError("a direction in the world is three plain numbers, as in world:1,0,0")
    return vec(Frame(1.0, character.up).directions([number for number, _ in parts]))
