"""Reads a scenario file, and builds what it describes."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import cosim
from cosim.body.rig import SITES
from cosim.body.scalar import vec
from cosim.errors import InputError, unknown
from cosim.scene.changes import TimedChange
from dacs.scenario import schema
from dacs.scenario.avatar_reader import AvatarReader
from dacs.scenario.document import Document, Place
from dacs.scenario.frame import Frame
from dacs.scenario.nerves_reader import NervesReader
from dacs.scenario.object_reader import ObjectFiles, ObjectReader
from dacs.scenario.plan_reader import PlanReader
from dacs.scenario.robots import RobotReader
from dacs.scenario.senses import file_model, read_senses
from dacs.scenario.units import LENGTH
from dacs.simulation.encounters import OverlapError, check_apart
from dacs.simulation.scenario import Scenario, affects, with_robots
from dacs.stimuli import Heat, Hit, Sound, Stimulus


def shipped_scenarios(studies: bool = False) -> dict[str, Path]:
    """Return the files of the scenarios, or of the studies, that run by name."""
    here = Path(__file__).parent
    folder = here / "shipped" if (here / "shipped").is_dir() else here.parents[1] / "scenarios"
    paths = sorted(folder.glob("*.yaml"))
    return {path.stem: path for path in paths if path.stem.endswith("-study") == studies}


def load_scenario(source: str | Path, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read a scenario.

    Args:
        source: A YAML file, or the name of a shipped scenario.
        overrides: Values by path, such as `{"scene.burner.temperature": 60}`.
    """
    return Loader(find_file(source)).load(overrides or {})


def find_file(source: str | Path, folder: Path = Path(), studies: bool = False) -> Path:
    """Return the file for a path in a folder, or for the name of a shipped scenario or study."""
    path = folder / source
    if path.suffix or len(Path(source).parts) > 1 or path.is_file():
        return path
    if str(source) not in (shipped := shipped_scenarios(studies)):
        kind = "study" if studies else "scenario"
        raise InputError(unknown(f"file or shipped {kind}", source, shipped))
    return shipped[str(source)]


def change_of(entry: schema.ChangeEntry, frame: Frame) -> TimedChange:
    """Return what an entry of an object's `changes` means."""
    return TimedChange(
        entry.time,
        temperature=entry.temperature,
        material=entry.material,
        at=None if entry.at is None else frame.point(entry.at),
        velocity=None if entry.velocity is None else vec(frame.directions(entry.velocity)),
    )


class Loader:
    """Builds one file's scenario with any overrides. It reads that file, and its others, once."""

    def __init__(self, path: Path) -> None:
        self.document, folder = Document(path), path.parent
        self._character = cache(lambda name, **how: cosim.Character.read(folder / name, **how))
        self._files = ObjectFiles(folder), RobotReader(folder)

    def load(self, overrides: Mapping[str, Any]) -> Scenario:
        """Return the scenario with some values changed."""
        return _Builder(self.document.changed(overrides), self._character, *self._files).scenario()


class _Builder:
    def __init__(
        self,
        document: Document,
        character: Callable[..., cosim.Character],
        files: ObjectFiles,
        robots: RobotReader,
    ) -> None:
        self.document = document
        frame = schema.FrameEntry.read(document.data.get("frame"), document, ("frame",))
        self.frame = Frame(LENGTH.units[frame.length], frame.up)
        self.senses = read_senses(document)
        self.file = file_model(self.senses).read(document.data, document, unit=self.frame.unit)
        dynamics = "kinematic" if self.file.version == 1 else "physical"
        nerves = NervesReader(document, self.frame, self.senses, dynamics)
        self.meet = self.file.version > 1 if self.file.meet is None else self.file.meet
        self.file.avatars.update(
            {id: self.with_defaults(own) for id, own in self.file.avatars.items()}
        )
        whole = {"avatars": {id: nerves.completed(own) for id, own in self.file.avatars.items()}}
        self.resolved = self.file.model_copy(update=whole).model_dump(
            mode="json", by_alias=True, exclude_none=True
        )
        avatars = AvatarReader(document, self.frame, self.file.seed, nerves, character)
        self.objects = ObjectReader(document, self.frame, files, self.file.duration)
        people, parts = self.each("avatars", avatars.read), self.each("scene", self.parts)
        self.robots = self.each(
            "robots", lambda own, at: robots.read(own, document, at, self.frame)
        )
        things = {name: own for part in parts.values() for name, own in part.items()}
        around = (people, dict(with_robots(things, self.robots)))
        self.reader = PlanReader(document, self.file, self.resolved, *around, self.frame, character)

    def with_defaults(self, entry: schema.AvatarEntry) -> schema.AvatarEntry:
        """Fill in the defaults that depend on the version."""
        layout = "grid" if self.meet and entry.count > 1 else "none"
        attention = entry.attention or ("alert" if self.file.version > 1 else None)
        return entry.model_copy(update={"layout": entry.layout or layout, "attention": attention})

    def scenario(self) -> Scenario:
        file, reader = self.file, self.reader
        plan = reader.plan()
        if self.meet and sum(own.count for own in reader.avatars.values()) > 1:
            try:
                check_apart(reader.avatars)
            except OverlapError as error:
                place = ("avatars", error.names[1].partition(".")[0])
                raise self.document.error(place, str(error)) from error
        story = reader.story(plan)
        inputs, stimuli = reader.inputs(plan, story), self.each("stimuli", self.stimulus)
        with self.document.blame("duration"):
            return Scenario(
                name=self.document.path.stem,
                avatars=reader.avatars,
                scene=reader.scene,
                robots=self.robots,
                stimuli=list(stimuli.values()),
                plan=plan,
                story=story,
                inputs=inputs,
                animations=reader.setting.animations,
                credits=reader.credits,
                senses=self.senses,
                meet=self.meet,
                resolved=self.resolved,
                **file.model_dump(
                    include={"duration", "rate", "seed", "placement", "link_timeout", "handover"}
                ),
            )

    def each(self, section: str, build: Callable[[Any, Place], Any]) -> dict[str, Any]:
        built = {}
        for id, entry in getattr(self.file, section).items():
            with self.document.blame(section, id):
                built[id] = build(entry, (section, id))
        return built

    def parts(self, entry: schema.ObjectEntry, place: Place) -> dict[str, cosim.SceneObject]:
        parts = self.objects.read(entry, place)
        if not entry.changes:
            return parts
        with self.document.blame(*place, "changes"):
            changes = tuple(change_of(own, self.frame) for own in entry.changes)
            return {id: replace(own, changes=changes) for id, own in parts.items()}

    def wave(self, entry: schema.StimulusEntry, place: Place) -> tuple[float, ...]:
        """Return what takes a stimulus from the first of its avatars to the last in its time."""
        along = self.frame.directions(entry.along)
        places = np.vstack([own.each["at"] for own in self.reader.chosen(entry.avatar, place)])
        first, last = (places @ along).min(), (places @ along).max()
        slowness = entry.sweep / (last - first) if last - first > 1e-9 else 0.0
        return *(slowness * along).tolist(), float(-slowness * first)

    def stimulus(self, entry: schema.StimulusEntry, place: Place) -> Stimulus:
        origin = entry.origin
        if isinstance(origin, list):
            origin = vec(self.frame.directions(origin))
        given = {"start": entry.start, "duration": entry.duration, "avatar": entry.avatar}
        options: dict[str, Any] = given | ({} if origin is None else {"origin": origin})
        options |= {"wave": self.wave(entry, place)} if entry.sweep else {}
        kind, value = (Heat, entry.heat) if entry.hit is None else (Hit, entry.hit)
        touch: Stimulus = kind(entry.site or "head", value or 0.0, **options)
        if entry.sound is not None:
            at = None if entry.at is None else self.frame.point(entry.at)
            touch = Sound(entry.sound, at=at, **options)
        for sense, value in entry.values.items():
            touch = self.senses[sense].make_stimulus(touch.site, value, **options)
        if entry.start > self.file.duration:
            self.document.warn(
                (*place, "start"), f"the run ends before it, at {self.file.duration:g} s"
            )
        avatars = self.reader.chosen(entry.avatar, place)
        sites = [*SITES, *(site.name for own in avatars for site in own.nerves.added_sites())]
        if touch.site not in sites:
            raise self.document.error((*place, "site"), unknown("site", touch.site, sites))
        if not any(affects(touch, own) for own in avatars):
            self.document.warn(
                place, f"no avatar has a {touch.sense} sensor on {touch.site} to feel it"
            )
        return touch
