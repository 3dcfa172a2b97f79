"""Parses stimuli given on the command line."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from cosim import Character
from cosim.body.rig import SITES, Rig
from cosim.body.scalar import Vec, vec
from cosim.body.sites import Site
from cosim.errors import InputError, unknown
from dacs.anatomy import registry
from dacs.circuit.wiring import Latency
from dacs.jobs.bake import check_time
from dacs.jobs.throws import Throw
from dacs.scenario import fields
from dacs.scenario.fields import is_impulse, parse_force, parse_impulse, parse_temperature
from dacs.scenario.frame import Frame
from dacs.scenario.senses import quantity_of, scripted_senses
from dacs.scenario.units import LEVEL, SPEED, TIME, Quantity, split
from dacs.stimuli import IMPULSIVE, Heat, Hit, Sound, Stimulus

HEATS = {"light": 50.0, "medium": 70.0, "heavy": 120.0}
"""Named temperatures [°C]: a flick of the wrist, a folding arm, and a red withdrawal."""


def _temperature(text: str, bare: float | None) -> float:
    if text.isalpha() and text not in HEATS:
        raise InputError(f"give a finite temperature such as 120C, or {', '.join(HEATS)}")
    return HEATS[text] if text in HEATS else parse_temperature(text, bare)


_Kind = tuple[Callable[..., Stimulus], Callable[..., float], str]
_KINDS: dict[str, _Kind] = {
    "--heat": (Heat, _temperature, "right_hand:120C@1.0s"),
    "--hit": (Hit, parse_force, "left_forearm:300N@42f:left"),
    "--throw": (Throw, SPEED.parse, "head:8m/s@1.5s:front"),
    "--sound": (Sound, LEVEL.parse, "110dB@2s"),
}


class _Written(NamedTuple):
    """One option's text in its parts. Sites, strengths and directions may be lists."""

    option: str
    text: str
    kind: _Kind
    sites: list[str]
    strengths: list[str]
    time: str
    directions: list[str]


def parse_variants(
    options: Mapping[str, Sequence[str]], character: Character, loop: int
) -> dict[str, list[Stimulus]]:
    """Read the values of --heat, --hit, --throw, --sound and --touch for a clip.

    Each combination of the listed sites, strengths and directions is a variant, named like
    "heavy_left". The lists of several stimuli go in step. Without any, the only name is "".
    """
    written = [_read(option, text) for option, texts in options.items() for text in texts]
    lists = [_names(written, part) for part in ("sites", "strengths", "directions")]
    return {
        "_".join(filter(None, (names[k] for names, k in zip(lists, picks, strict=True)))): [
            _stimulus(own, picks, character, loop) for own in written
        ]
        for picks in product(*(range(len(names)) for names in lists))
    }


def parse_recovery(text: str, character: Character) -> float:
    """Read a time in seconds or frames [s]."""
    with _blaming("--recovery", text):
        return _time(text, character)


def parse_latency(text: str) -> Latency:
    """Read a factor on every delay, or the one time that takes their place."""
    with _blaming("--latency", text):
        return fields.parse_latency(text)


@contextmanager
def _blaming(option: str, text: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{option} {text[:80]}: {error}") from error


def _read(option: str, text: str) -> _Written:
    with _blaming(option, text):
        found, rest = (_KINDS[option], text) if option in _KINDS else _of_sense(text)
    kind, _, example = found
    what, _, when = (f"head:{rest}" if kind is Sound else rest).partition("@")
    site, _, value = what.rpartition(":")  # a bone's name may have a colon too
    time, _, origin = (part.strip() for part in when.partition(":"))
    with _blaming(option, text):
        if not (site and value and time):
            needs = f"{'a site, ' * (kind is not Sound)}a value and a time"
            raise InputError(f"give {needs}, as in {example}")
    directions = [origin] if origin.startswith("world:") else _listed(origin)
    return _Written(
        option,
        text,
        found,
        [own.strip() for own in site.split(",")],
        _listed(value),
        time,
        directions,
    )


def _of_sense(text: str) -> tuple[_Kind, str]:
    """Return the kind of stimulus that a text begins with, and the rest of it."""
    (name, _, rest), senses = text.partition(":"), scripted_senses()
    if not senses:
        raise InputError("no plug-in has added a sense; load one with --plugin")
    if name not in senses:
        raise InputError(unknown("sense", name, senses))
    sense, quantity = senses[name], quantity_of(name, senses[name].unit)
    example = f"{name}:right_hand:{sense.red:g}{sense.unit}@1.0s"
    return (sense.make_stimulus, lambda value, _: quantity.parse(value), example), rest


def _listed(text: str) -> list[str]:
    # A comma after a digit may be a decimal mark, which the value's own message explains.
    return re.split(r"(?<=[^\d\s])\s*,\s*", text.strip())


def _names(written: Sequence[_Written], part: str) -> list[str]:
    """Return the entries of the first list of one part, or one empty name."""
    names = [""]
    for own in (own for own in written if len(getattr(own, part)) > 1):
        listed: list[str] = getattr(own, part)
        names = names if len(names) > 1 else listed
        with _blaming(own.option, own.text):
            if len(listed) != len(names):
                raise InputError(f"it lists {len(listed)} {part}, and another lists {len(names)}")
            if not all(listed) or len(set(names)) < len(names):
                raise InputError(f"one of its {part} is empty, or comes twice")
    return names


def _time(text: str, character: Character) -> float:
    return Quantity("time", {"s": 1.0, "f": 1 / character.bvh.fps} | TIME.units).parse(
        text, bare=None
    )


def _stimulus(own: _Written, picks: Sequence[int], character: Character, loop: int) -> Stimulus:
    (kind, parse, _), lists = own.kind, (own.sites, own.strengths, own.directions)
    place, value, origin = (items[k % len(items)] for items, k in zip(lists, picks, strict=True))
    with _blaming(own.option, own.text):
        check_time(start := _time(own.time, character), character, loop)
        site = _site(place, character.rig)
        stimulus: Stimulus
        if kind is Hit and is_impulse(value):
            force = parse_impulse(value) / IMPULSIVE
            stimulus = kind(site, force, start=start, duration=IMPULSIVE)
        else:
            stimulus = kind(site=site, value=parse(value, None), start=start)
        return replace(stimulus, origin=_origin(origin, character)) if origin else stimulus


def _site(name: str, rig: Rig) -> str:
    """Return a site, or the one on a bone. A bone without any has that of the next above it."""
    sites = (*SITES, *registry.all_of(Site))
    if name in sites:
        return name
    bones = {own.rpartition(":")[2]: joint for joint, own in enumerate(rig.skeleton.names)}
    bones |= {own: joint for joint, own in enumerate(rig.skeleton.names)}
    if name not in bones:
        raise InputError(unknown("site or bone", name, [*bones, *sites]))
    # Without clavicles the shoulders are on the chest's joint too. The chest is later, so it wins.
    carried = dict(zip(rig.sites["segment"]["joint"][0].tolist(), SITES, strict=True))
    carried |= {rig.joint(f"{side}_wrist"): f"{side}_hand" for side in ("left", "right")}
    above = reversed(rig.skeleton.lineage(bones[name]))
    return next((carried[joint] for joint in above if joint in carried), "pelvis")


def _origin(text: str, character: Character) -> str | Vec:
    """A direction in the world is in the file's own axes."""
    if not text.startswith("world:"):
        return text
    parts = [split(part, "coordinate") for part in text.removeprefix("world:").split(",")]
    if len(parts) != 3 or any(unit for _, unit in parts):
        raise InputError("a direction in the world is three plain numbers, as in world:1,0,0")
    return vec(Frame(1.0, character.up).directions([number for number, _ in parts]))
