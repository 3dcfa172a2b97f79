"""Predicts the swivel angle of elbows and knees with small networks fitted to motion capture.

Each has one hidden layer and a linear skip connection, and outputs the angle directly, so it is
continuous. `dacs train swivel` fits them. The shipped ones credit their data in `swivel.json`.
"""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from cosim.arrays import Floats, Record
from cosim.body.scalar import Quat, X, Y, Z, inverse, mul, rotate
from cosim.errors import InputError
from cosim.files import read_text
from cosim.ik.limb import Aim
from cosim.jit import helper

FORMAT = 1
MODELS = ("arm", "arm_position", "leg")
"""The second is for a hand whose rotation is free."""
ARM, ARM_POSITION, LEG = range(3)
FEATURES, POSITION_FEATURES = 13, 4
_MOST_BYTES = 2**20

Features = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Prior:
    """A learned prior for the swivel angle in IK: which way elbows and knees point.

    Attributes:
        weights: (3, 1 + H, FEATURES + 2) for each of MODELS, the linear term and then each hidden
            unit: its weights on the features, its bias, and its weight in the sum.
        subjects: Fingerprints of the skeletons that it was fitted to.
        credit: Where their motion came from.
    """

    weights: Floats
    subjects: tuple[str, ...] = ()
    credit: str = ""

    @staticmethod
    def read(path: str | Path) -> "Prior":
        """Read a file that `write` made."""
        text = read_text(path := Path(path), _MOST_BYTES)
        try:
            saved = json.loads(text)
            if saved["format"] != FORMAT:
                raise ValueError(f"its format is {saved['format']!r:.20}")
            weights = np.array([saved["models"][name] for name in MODELS], dtype=float)
            if weights.shape[2:] != (FEATURES + 2,) or not np.isfinite(weights).all():
                raise ValueError(f"each unit needs {FEATURES + 2} finite numbers")
            return Prior(weights, tuple(saved["subjects"]), saved["credit"])
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"not a swivel prior of format {FORMAT}: {error}", path) from error

    def write(self, path: Path) -> None:
        """Save it as JSON."""
        models = dict(zip(MODELS, self.weights.round(5).tolist(), strict=True))
        saved = {"format": FORMAT, "credit": self.credit, "subjects": self.subjects}
        text = json.dumps(saved | {"models": models}).replace("], ", "],\n")
        path.write_text(f"{text}\n", encoding="utf-8")


@cache
def shipped_prior() -> Prior:
    """Return the prior that IK uses unless it is given another."""
    return Prior.read(Path(__file__).with_name("swivel.json"))


@helper
def features(limb: Record, length: float, aim: Aim, end: Quat) -> Features:
    """Return a goal's features, mirrored to the left side: direction, flexion and end axes."""
    side, (x, y, z) = limb["side"], aim.axis
    seen = mul(inverse(aim.frame), end)
    seen = (seen[0], seen[1], side * seen[2], side * seen[3])
    bent = 2.0 * (1.0 - min(aim.distance / length, 1.0))
    return (side * x, y, z, bent, *rotate(seen, X), *rotate(seen, Y), *rotate(seen, Z))


@helper
def predict(weights: Floats, values: Features) -> float:
    """Return the swivel [rad] on the left side, by one model's weights."""
    total = 0.0
    for index in range(len(weights)):
        own = weights[index]
        drive = own[FEATURES]
        for k in range(FEATURES):
            drive += own[k] * values[k]
        total += own[FEATURES + 1] * (drive / math.sqrt(1.0 + drive * drive) if index else drive)
    return total
