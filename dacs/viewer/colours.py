"""The colours of avatars, objects and firing sensors."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cosim.arrays import Floats, Record, Records
from cosim.body.rig import SITES
from dacs.signals import RED
from dacs.viewer.eyes import PAINLESS, STARTLING
from dacs.viewer.pieces import Colour

YELLOW_TINT, RED_TINT = (255, 204, 20), (236, 36, 30)
TINTED = (*SITES, "ear", "eye")
"""What a sensor can tint."""
AFTERGLOW = 0.35
"""How long a tint takes to fade, so that a brief stimulus is seen [s]."""
# No shirt is yellow or red, which would hide a tint.
_SHIRTS = [(66, 116, 170), (58, 148, 122), (142, 100, 178), (120, 140, 70), (64, 160, 190)]
_SHIRTS += [(188, 116, 160), (110, 118, 132), (84, 88, 176)]
_COLD, _OFF, _WET = (206, 210, 216), (84, 84, 92), (150, 176, 200)
_GLOW = np.array([(20, *_OFF), (40, 110, 66, 60), (80, 226, 62, 24), (150, 255, 140, 36)])


def shirts(numbers: ArrayLike) -> Floats:
    """Return the (..., 3) colours of avatars by their numbers."""
    return np.asarray(np.array(_SHIRTS, float)[np.asarray(numbers) % len(_SHIRTS)])


def tinted_by(sense: str, site: int) -> int | None:
    """Return the index in TINTED of what a sensor tints, or None for a sense inside the body."""
    if sense in STARTLING:
        return len(SITES) + STARTLING.index(sense)
    return None if sense in PAINLESS else site


def tints(intensities: NDArray[np.float32]) -> Floats:
    """Return tints for the (W, ...) intensities over AFTERGLOW, latest last. Yellow is negative."""
    fades = np.sqrt(np.linspace(1, 0, len(intensities), endpoint=False))[::-1]
    felt = np.moveaxis(intensities, 0, -1)
    red, yellow = (np.max(own * fades, axis=-1) for own in (felt >= RED, felt > 0))
    return np.asarray(np.where(red > 0, red, -yellow))


def colour_of(solid: Record, time: float) -> Colour:
    """Return an object's colour at a time [s]."""
    red, green, blue = colours_of(solid, time).tolist()
    return red, green, blue


def colours_of(solids: Records, times: float | Floats) -> NDArray[np.uint8]:
    """Return the (..., 3) colours of SOLID records at times [s]. Hot things glow."""
    heat = solids["temperature"]
    glow = np.stack([np.interp(heat, _GLOW[:, 0], own) for own in _GLOW.T[1:]], axis=-1)
    cold = (heat <= _GLOW[0, 0]) & (solids["heat_radius"] + solids["heat_falloff"] == 0)
    # A film on the floor would not show in the grey of other objects.
    film = cold & (solids["half"][..., 1] < 0.003) & (solids["half"][..., 0] > 0.1)
    waiting = np.asarray(times < solids["heat_from"])
    cases = [own[..., None] for own in (film, cold, waiting)]
    return np.select(cases, [_WET, _COLD, _OFF], glow).astype(np.uint8)
