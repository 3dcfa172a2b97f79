"""A face's morph animation, from a run's events: blinks, winces, expressions and speech.

The shapes' weights are estimates.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.core.events import ENDINGS
from cosim.formats.figures import Motions
from cosim.formats.gltf import Gltf
from cosim.formats.gltf_morphs import Morphs, plain
from dacs.output.visemes import CLOSED, visemes
from dacs.viewer.eyes import BLINK, PAINLESS, STARTLING, WINCE, envelope

Marker = Mapping[str, Any]
_RATE = 100  # a blink is too quick for a clip's own frames
_PAIN = {"yellow": 0.55, "red": 1.0}
_FADE = 0.3  # [s]

# Each movement as ARKit's blend shapes, where * stands for both sides, and as VRM's expressions.
_SHAPES: dict[str, tuple[dict[str, float], dict[str, float]]] = {
    "blink": ({"eyeblink*": 1}, {"blink": 1}),
    # The action units of pain, after Prkachin: lowered brows, narrowed eyes and a raised lip.
    "wince": (
        {"browdown*": 0.8, "eyesquint*": 0.9, "cheeksquint*": 0.6, "eyeblink*": 0.4}
        | {"nosesneer*": 0.6, "mouthupperup*": 0.5, "mouthstretch*": 0.4},
        {"angry": 0.5, "sad": 0.4, "blink": 0.5},
    ),
    "aa": ({"jawopen": 0.6}, {"aa": 1}),
    "ih": ({"jawopen": 0.2, "mouthstretch*": 0.3}, {"ih": 1}),
    "ee": ({"jawopen": 0.3, "mouthsmile*": 0.25, "mouthstretch*": 0.3}, {"ee": 1}),
    "oh": ({"jawopen": 0.4, "mouthfunnel": 0.6}, {"oh": 1}),
    "ou": ({"jawopen": 0.1, "mouthpucker": 0.8}, {"ou": 1}),
    "ff": ({"mouthrolllower": 0.6, "mouthupperup*": 0.2}, {"ih": 0.3}),
    CLOSED: ({"mouthpress*": 0.5}, {}),
    # The lexemes of BML 1.0. One with LEFT or RIGHT in it moves that side of these.
    "obliquebrows": ({"browinnerup": 1}, {"sad": 0.6}),
    "raisebrows": ({"browouterup*": 1, "browinnerup": 0.6}, {"surprised": 0.5}),
    "lowerbrows": ({"browdown*": 1}, {"angry": 0.7}),
    "raisemouthcorners": ({"mouthsmile*": 1}, {"happy": 0.7}),
    "lowermouthcorners": ({"mouthfrown*": 1}, {"sad": 0.7}),
    "openmouth": ({"jawopen": 1}, {"aa": 1}),
    "openlips": ({"mouthupperup*": 0.6, "mouthlowerdown*": 0.6}, {"ih": 0.7}),
    "wideneyes": ({"eyewide*": 1}, {"surprised": 0.7}),
    "closeeyes": ({"eyeblink*": 1}, {"blink": 1}),
}
_OPENING = (
    "jawopen",
    "mouthupperup",
    "mouthlowerdown",
    "mouthfunnel",
    "aa",
    "ih",
    "ee",
    "oh",
    "ou",
)


def faces_of(document: Gltf, motions: Motions) -> dict[str, Morphs]:
    """Return the morph animation that each motion's markers give a character, if it has a face."""
    shapes = set(document.shapes)
    return {
        name: _face(extras.get("markers", ()), (len(bvh.values) - 1) / bvh.fps, shapes)
        for name, (bvh, extras) in motions.items()
        if shapes and len(bvh.values) > 1
    }


def _face(markers: Sequence[Marker], duration: float, shapes: Collection[str]) -> Morphs:
    """Return the weights of those of a character's shapes that one avatar's events move."""
    times = np.linspace(0, duration, max(round(duration * _RATE), 1) + 1)
    movements = defaultdict[str, Floats](lambda: np.zeros(len(times)))
    for name, weights in _movements(markers, times):
        movements[name] = np.maximum(movements[name], weights)
    found = defaultdict[str, Floats](lambda: np.zeros(len(times)))
    for name, weights in movements.items():
        for shape, size in _shapes(name, shapes).items():
            found[shape] += size * weights
    # The lips meet on m, b and p, whatever else the face does.
    for shape in (
        own for own in found if own.removesuffix("left").removesuffix("right") in _OPENING
    ):
        found[shape] *= 1 - movements[CLOSED]
    return Morphs(times, {shape: np.minimum(own, 1.0) for shape, own in found.items() if own.any()})


def _movements(markers: Sequence[Marker], times: Floats) -> Iterator[tuple[str, Floats]]:
    for index, own in enumerate(markers):
        since = times - own["time"]
        if own["type"] == "stimulus" and own.get("zone") in _PAIN:
            if own["sense"] in STARTLING:
                yield "blink", envelope(since, *BLINK)
            elif own["sense"] not in PAINLESS:
                yield "wince", _PAIN[own["zone"]] * envelope(since, *WINCE)
        elif own["type"] in ("face", "say"):
            later = (e for e in markers[index:] if e["source"] == own["source"])
            when = {e["type"]: e["time"] - own["time"] for e in reversed([*later])}
            end = min((when[type] for type in ENDINGS if type in when), default=np.inf)
            if own["type"] == "say":
                spoken = visemes(own["text"], own["words"], own["duration"], since)
                yield from (
                    (name, w * rot.ease(1 + (end - since) / 0.1)) for name, w in spoken.items()
                )
            else:
                relax = min(when.get("relax", end), end, times[-1] + _FADE)
                span = (when.get("attack_peak", _FADE), relax, max(min(end, 1e9), relax + _FADE))
                yield plain(own["lexeme"]), own["amount"] * envelope(since, 0.0, *span)


def _shapes(movement: str, known: Collection[str]) -> dict[str, float]:
    """Return a movement as a character's shapes. Any other lexeme may name one of those."""
    sides = [side for side in ("left", "right") if side in movement]
    both = f"{movement.replace(sides[0], '')}s" if sides else movement
    if both not in _SHAPES:
        return {movement: 1.0} if movement in known else {}
    arkit, vrm = _SHAPES[both]
    arkit = {
        name.replace("*", side): size
        for name, size in arkit.items()
        for side in sides or ("left", "right")
    }
    chosen = arkit if any(name in known for name in arkit) else vrm
    return {name: size for name, size in chosen.items() if name in known}
