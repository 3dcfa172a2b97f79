"""The experimental design: each trial's parameter values, determined by its index alone."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cosim.arrays import Floats
from cosim.errors import InputError
from dacs.scenario import units
from dacs.scenario.document import Document, Place
from dacs.simulation.distributions import Distribution, key_of
from dacs.studies.schema import MAX_TRIALS, StudyFile

BASE = "base"
"""The name of the only variant of a study that names none."""
_QUANTITIES = [own for own in vars(units).values() if isinstance(own, units.Quantity)]


@dataclass(frozen=True)
class Trial:
    """One run of a study.

    Attributes:
        index: Its number.
        variant: Its variant's name.
        sample: The number of its draws, which every variant and every cell of the grid shares.
        seed: Its scenario's seed.
        values: By path, what the grid and the draws gave it. A drawn number has no unit.
        overrides: All that it changes in the scenario.
        faintness: For a negative example, its stimuli as a fraction of their thresholds, 0 to 1.
    """

    index: int
    variant: str
    sample: int
    seed: int
    values: dict[str, Any]
    overrides: dict[str, Any]
    faintness: float | None


class Design:
    """A study's trials: for each variant, each cell of the grid, and in it each sample.

    Attributes:
        file: The study.
        variants: Their overrides, by name.
        units: For each path that is drawn, the unit of its numbers, or "".
    """

    def __init__(self, document: Document) -> None:
        self.file = file = StudyFile.read(document.data, document)
        self.variants = {name: own or {} for name, own in file.variants.items()} or {BASE: {}}
        self._shape = (len(self.variants), *map(len, file.grid.values()), file.trials)
        if (count := math.prod(self._shape)) > MAX_TRIALS:
            raise document.error(("trials",), f"{count:,} trials; the limit is {MAX_TRIALS:,}")
        self.units, self._distributions = dict[str, str](), dict[str, Distribution]()
        for path, data in file.vary.items():
            with document.blame("vary", path):
                self._distributions[path], self.units[path] = _distribution(data)
        for section, paths in (("vary", file.vary), ("grid", file.grid)):
            others = [*self.variants.values(), *[file.grid] * (section == "vary")]
            if twice := [path for path in paths if any(path in own for own in others)]:
                raise document.error((section, twice[0]), "a variant or the grid sets this too")
        self._shares = _shares(file.sampler, file.trials, len(file.vary) + 1, file.seed)

    def __len__(self) -> int:
        return math.prod(self._shape)

    def trial(self, index: int) -> Trial:
        """Return the trial with an index."""
        if not 0 <= index < len(self):
            raise InputError(f"the study has the trials 0 to {len(self) - 1}, not {index}")
        file, (number, *cell, sample) = self.file, map(int, np.unravel_index(index, self._shape))
        variant, seed = list(self.variants)[number], key_of(file.seed, sample) >> 16
        values = {path: own[k] for (path, own), k in zip(file.grid.items(), cell, strict=True)}
        *shares, last = self._shares[sample].tolist()
        values |= {path: self._draw(path, k) for path, k in zip(file.vary, shares, strict=True)}
        negatives = file.dataset.negatives if file.dataset else 0.0
        overrides = {"seed": seed} | self._overrides(variant, values)
        faintness = last / negatives if last < negatives else None
        return Trial(index, variant, sample, overrides["seed"], values, overrides, faintness)

    def probes(self) -> Iterator[tuple[Place, dict[str, Any]]]:
        """Yield overrides that together cover every variant and listed value, for validation."""
        usual = {path: own[0] for path, own in self.file.grid.items()}
        usual |= {path: self._draw(path, 0.5) for path in self.file.vary}
        for name in self.variants:
            yield ("variants", name) if self.file.variants else (), self._overrides(name, usual)
        listed = [("grid", path, own) for path, own in self.file.grid.items()]
        listed += [
            ("vary", p, [*d.values]) for p, d in self._distributions.items() if d.kind == "choice"
        ]
        for section, path, values in listed:
            # Only text can name a file, or be misspelt.
            for value in (own for own in values if not isinstance(own, int | float)):
                yield (
                    (section, path),
                    self._overrides(next(iter(self.variants)), usual | {path: value}),
                )

    def _draw(self, path: str, share: float) -> Any:
        value = (own := self._distributions[path]).at(np.array([share]))[0]
        return value if own.kind == "choice" else float(f"{value:.9g}")

    def _overrides(self, variant: str, values: dict[str, Any]) -> dict[str, Any]:
        written = {p: f"{v} {self.units[p]}" if self.units.get(p) else v for p, v in values.items()}
        return self.file.set | self.variants[variant] | written | {"placement": "inline"}


def _distribution(data: Any) -> tuple[Distribution, str]:
    """Return a distribution whose numbers are in the unit of its first, and that unit."""
    unit: list[str] = []

    def number(value: Any) -> float:
        size, own = units.split(value, "value")
        is_deviation = len(unit) == 1 and "normal" in data
        unit.append(own)
        if own == unit[0]:
            return size
        for quantity in (q for q in _QUANTITIES if {own, unit[0]} <= q.units.keys()):
            if is_deviation:
                return size * quantity.units[own] / quantity.units[unit[0]]
            return quantity.parse(value) / quantity.units[unit[0]] + quantity.zeros.get(
                unit[0], 0.0
            )
        raise InputError(f"{value!r:.40} needs a unit like that of the first value")

    return Distribution.read(data, number), "".join(unit[:1])


def _shares(sampler: str, count: int, size: int, seed: int) -> Floats:
    """Return (count, size) quantiles."""
    from scipy.stats import qmc  # slow to import

    if sampler == "random":
        return np.random.default_rng(seed).random((count, size))
    kind: Any = {"sobol": qmc.Sobol, "halton": qmc.Halton, "latin": qmc.LatinHypercube}[sampler]
    # Sobol points are most uniform in powers of two, but still beat random ones in between.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return np.asarray(kind(size, rng=seed).random(count))
