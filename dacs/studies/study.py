"""A study with all the files that it reads."""

import hashlib
import warnings
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from cosim import wire
from cosim.dynamics.interface import Dynamics
from cosim.errors import InputWarning
from cosim.files import reading_from
from cosim.scene.changes import TimedChange
from cosim.scene.scene import AMBIENT
from dacs.anatomy import registry
from dacs.cluster import code_shipping
from dacs.scenario.document import Document
from dacs.scenario.load import Loader, find_file
from dacs.simulation.scenario import Scenario
from dacs.stimuli import Heat, Hit, Stimulus
from dacs.studies.design import Design, Trial
from dacs.studies.outcomes import FALL_MEASURES, MEASURES, Measure
from dacs.studies.workplace import limits, survey

_NEVER = 1e9  # [s]


class Study:
    """Many trials of one scenario. All input files are cached in memory when it is loaded.

    Args:
        source: A YAML file, or the name of a shipped study.
        overrides: Values to change in that file, such as `{"trials": 50}`.

    Attributes:
        name: The file's name without its extension.
        design: Its trials.
        base: The scenario of its first variant, with median draws and the first grid values.
        layouts: The same for every variant, by name.
        workplace: What its `workplace` section asks for, if it has one.
    """

    def __init__(self, source: str | Path, overrides: Mapping[str, Any] | None = None) -> None:
        document = Document(find_file(source, studies=True)).changed(overrides or {})
        self.name, self.design = document.path.stem, Design(document)
        self._files: dict[str, bytes] = {}
        with document.blame("scenario"):
            self._path = find_file(self.design.file.scenario, document.path.parent).resolve()
        built = []
        with reading_from(self._files, growing=True):
            for place, changes in self.design.probes():
                with document.blame(*place):
                    built.append(self._loader.load(changes))
            self.workplace = _workplace(document, self.design, built)
        self.base, self.layouts = built[0], dict(zip(self.design.variants, built, strict=False))

    def __len__(self) -> int:
        return len(self.design)

    def __getstate__(self) -> dict[str, Any]:
        return {key: own for key, own in vars(self).items() if key != "_loader"}

    @property
    def measures(self) -> dict[str, Measure]:
        """The measures that each trial gives, by column name."""
        physical = any(a.is_physical for own in self.layouts.values() for a in own.avatars.values())
        found = (survey.MEASURES if self.workplace else {}) | MEASURES
        return found | (FALL_MEASURES if physical else {})

    @property
    def fingerprint(self) -> str:
        """A hash of the study, the files and plug-ins that it reads, and the code of dacs."""
        return hashlib.sha256(self._hash(self._files).encode() + _code_digest()).hexdigest()

    @property
    def input_hashes(self) -> list[str]:
        """The same without that code, and what it was with the shipped limits of version 0.1."""
        shipped, released = limits.SHIPPED.read_bytes(), limits.RELEASED.read_bytes()
        earlier = {name: released if own == shipped else own for name, own in self._files.items()}
        return [self._hash(own) for own in (self._files, earlier)[: 1 + (earlier != self._files)]]

    def scenario(self, trial: Trial | int) -> Scenario:
        """Return the scenario of one trial."""
        own = trial if isinstance(trial, Trial) else self.design.trial(trial)
        # Warnings common to all trials were issued when the study was loaded.
        with (
            self.reading(),
            warnings.catch_warnings(action="ignore", category=InputWarning),
        ):
            scenario = self._loader.load(own.overrides)
        return scenario if own.faintness is None else _fainter(scenario, own.faintness)

    def reading(self) -> AbstractContextManager[None]:
        """Return a context in which the study's files are read from its in-memory cache."""
        return reading_from(self._files)

    def _hash(self, files: Mapping[str, bytes]) -> str:
        study = self.design.file.model_dump(mode="json", exclude={"link_timeout"})
        inputs = [*files.values(), *code_shipping.plugins().values()]
        # Version 0.1.0 hashed its number, and its unfinished studies must still resume.
        return hashlib.sha256(wire.pack(["0.1.0", study, inputs])).hexdigest()

    @cached_property
    def _loader(self) -> Loader:
        return Loader(self._path)


def _workplace(
    document: Document, design: Design, scenarios: Sequence[Scenario]
) -> survey.Workplace | None:
    if (entry := design.file.workplace) is None:
        return None
    with document.blame("workplace", "limits"):
        path = document.path.parent / entry.limits if entry.limits else limits.SHIPPED
        workplace = survey.Workplace(entry, limits.read_limits(path))
    with document.blame("workplace", "keep_clear"):
        workplace.check(scenarios)
    return workplace


def twin_of(scenario: Scenario) -> Scenario:
    """Return a control scenario: no stimuli, heat, throws or falls, and no reflex but idling."""
    ambient = registry.ambient()
    avatars = {
        id: replace(
            own,
            reflexes=[family for family in own.reflexes if family in ambient],
            dynamics=Dynamics(exaggerate=0.0) if own.is_physical else own.dynamics,
        )
        for id, own in scenario.avatars.items()
    }
    return replace(_fainter(scenario, 0.0), stimuli=(), avatars=avatars)


def _fainter(scenario: Scenario, share: float) -> Scenario:
    """Bring every stimulus and every hot object below its threshold, and throw nothing."""
    nerves = (entity for own in scenario.avatars.values() for entity in own.nerves.walk())
    least: dict[str, float] = {}
    for sensor in (sensor for entity in nerves for sensor in entity.sensors):
        sense = Hit.sense if sensor.sense == "sway" else sensor.sense  # a hit reaches both
        least[sense] = min(least.get(sense, sensor.threshold), sensor.threshold)

    def faint(sense: str) -> float:
        calm = AMBIENT if sense == Heat.sense else 0.5 * least.get(sense, 0.0)
        return calm + 0.98 * share * (least.get(sense, calm) - calm)

    def weakened(touch: Stimulus) -> Stimulus:
        if getattr(touch, "at", None):
            touch = replace(touch, at=None)  # type: ignore[call-arg]
        return replace(touch, value=faint(touch.sense))

    def mild(temperature: float) -> float:
        return faint(Heat.sense) if temperature != AMBIENT else AMBIENT

    def calmed(change: TimedChange) -> TimedChange:
        heat = None if change.temperature is None else mild(change.temperature)
        return replace(change, temperature=heat, velocity=None)

    scene = {
        id: replace(
            own,
            thrown_at=_NEVER,
            temperature=mild(own.temperature),
            changes=tuple(map(calmed, own.changes)),
            properties={sense: faint(sense) for sense in own.properties},
        )
        for id, own in scenario.scene.items()
    }
    return replace(scenario, stimuli=[*map(weakened, scenario.stimuli)], scene=scene)


@cache
def _code_digest() -> bytes:
    """Hash the sources and the weights of both packages."""
    found, root = hashlib.sha256(), Path(__file__).parents[2]
    for package in ("cosim", "dacs"):
        for path in sorted((root / package).rglob("*")):
            if path.suffix in (".py", ".json", ".npz"):
                found.update(path.relative_to(root).as_posix().encode() + path.read_bytes())
    return found.digest()
