"""The learned locomotion model: a mode-adaptive neural network, and captured strides to blend."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cosim.arrays import Floats
from cosim.errors import InputError
from cosim.files import read_bytes
from cosim.gait.features import GATED, INPUTS
from cosim.gait.state import SIZE
from cosim.jit import kernel

FORMAT = 1
MAX_BYTES = 100_000_000
LAYERS = ("gate0", "gate1", "gate2", "expert0", "expert1", "expert2")
SPEEDS, TURNS, PHASES = (0.6, 1.0, 1.4, 1.8, 2.6, 3.4, 4.2), (-1.2, 0.0, 1.2), 32
"""The strides' grid [m/s, rad/s], and how many states each has."""
Singles: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class GaitModel:
    """A learned locomotion model: network weights, captured strides and metadata.

    Attributes:
        arrays: For each of LAYERS, (E, inputs + 1, outputs) weights of E experts with the biases
            last; a gating layer has E = 1. "inputs" is the (2, INPUTS) input mean and scale,
            "change" the (SIZE,) scale of the predicted state change, and "bounds" the (2, SIZE)
            minimum and maximum of a state. "starts" are (N, SIZE) start states, standing first.
            "strides" are (SPEEDS, TURNS, PHASES, SIZE) states, and "cadences" their strides per
            second.
        about: Metadata, such as "credit", and the fingerprints of its "subjects".
    """

    arrays: Mapping[str, Singles]
    about: Mapping[str, Any]

    @staticmethod
    def read(path: str | Path) -> "GaitModel":
        """Read a file that `write` made."""
        data = read_bytes(path := Path(path), MAX_BYTES)
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(own.file_size for own in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f"it unpacks to over {MAX_BYTES:,} bytes")
            with np.load(io.BytesIO(data), allow_pickle=False) as saved:
                about = json.loads(str(saved["about"]))
                if about["format"] != FORMAT:
                    raise ValueError(f"its format is {about['format']!r:.20}")
                arrays = {
                    k: np.ascontiguousarray(saved[k], np.float32) for k in saved if k != "about"
                }
            _check(arrays)
        except (
            ValueError,
            LookupError,
            TypeError,
            OSError,
            MemoryError,
            zipfile.BadZipFile,
        ) as error:
            raise InputError(f"not a locomotion model of format {FORMAT}: {error}", path) from error
        return GaitModel(arrays, about)

    def write(self, path: Path) -> None:
        """Save it as NPZ, which holds only numbers and JSON."""
        arrays: dict[str, Any] = {
            "about": json.dumps({**self.about, "format": FORMAT}),
            **self.arrays,
        }
        with path.open("wb") as file:
            np.savez(file, **arrays)

    def answer(self, features: Floats) -> Floats:
        """Predict the (R, SIZE) next states. Each row is bitwise independent of the others."""
        own = self.arrays
        values = ((features - own["inputs"][0]) / own["inputs"][1]).astype(np.float32)
        gate, one = np.ascontiguousarray(values[:, GATED]), np.ones((len(values), 1), np.float32)
        for name in LAYERS[:3]:
            gate = _layer(own[name], one, gate, name != "gate2")
        shares = np.exp(gate - gate.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        for name in LAYERS[3:]:
            values = _layer(own[name], shares, values, name != "expert2")
        return np.asarray((features[:, :SIZE] + values * own["change"]).clip(*own["bounds"]))


@cache
def shipped_model() -> GaitModel:
    """Return the model that comes with dacs."""
    return GaitModel.read(Path(__file__).with_name("locomotion.npz"))


def _check(arrays: Mapping[str, Singles]) -> None:
    grid = (len(SPEEDS), len(TURNS))
    shapes = {"inputs": (2, INPUTS), "change": (SIZE,), "bounds": (2, SIZE), "cadences": grid}
    shapes |= {"strides": (*grid, PHASES, SIZE), "starts": (max(len(arrays["starts"]), 1), SIZE)}
    experts = arrays["gate2"].shape[-1]
    for names, width, count in (
        (LAYERS[:3], GATED.stop - GATED.start, 1),
        (LAYERS[3:], INPUTS, experts),
    ):
        for name in names:
            outputs = SIZE if name == LAYERS[-1] else arrays[name].shape[-1]
            shapes[name] = (count, width + 1, outputs)
            width = outputs
    for name, shape in shapes.items():
        if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
            raise ValueError(f"{name} must be finite, and of the shape {shape}")


def _layer(weights: Singles, shares: Singles, values: Singles, bends: bool) -> Singles:
    out = np.zeros((len(values), weights.shape[2]), np.float32)
    _blend(weights, shares, values, bends, out)
    return out


@kernel
def _blend(weights: Singles, shares: Singles, values: Singles, bends: bool, out: Singles) -> None:
    """Apply each row's own blend of the experts' weights, and then ELU if the layer `bends`."""
    count, width = values.shape[1], out.shape[1]
    for expert in range(len(weights)):
        own = weights[expert]
        for row in range(len(out)):
            total, share, given = out[row], shares[row, expert], values[row]
            # Four inputs at a time keep the sums in registers, and the order is still fixed.
            for i in range(0, count - 3, 4):
                a = share * given[i]
                b = share * given[i + 1]
                c = share * given[i + 2]
                d = share * given[i + 3]
                p, q, r, s = own[i], own[i + 1], own[i + 2], own[i + 3]
                for j in range(width):
                    total[j] += (a * p[j] + b * q[j]) + (c * r[j] + d * s[j])
            for i in range(count - count % 4, count + 1):
                a, p = share * given[i] if i < count else share, own[i]
                for j in range(width):
                    total[j] += a * p[j]
    if not bends:
        return
    for row in range(len(out)):
        for j in range(width):
            if out[row, j] < 0.0:
                out[row, j] = np.exp(out[row, j]) - np.float32(1.0)
