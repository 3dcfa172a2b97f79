"""Reads a scenario file, and builds what it describes."""

import math
import warnings
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import cosim
from cosim.body.scalar import quat, vec
from cosim.errors import InputError, InputWarning, unknown
from cosim.scene.shapes import Shape
from cosim.scene.track import read_track
from dacs.analyzers.brain import Brain
from dacs.anatomy.standard import standard_body
from dacs.effectors.balance import BalanceEffector
from dacs.runtime.stimuli import Heat, Hit, Sound, Touch
from dacs.scenario import schema
from dacs.scenario.document import Document, Place
from dacs.scenario.frame import Frame
from dacs.scenario.plan_reader import PlanReader
from dacs.scenario.scenario import Avatar, Scenario
from dacs.scenario.units import LENGTH

_STATURES, _USUAL_STATURES, _USUAL_SIZES = (0.1, 10.0), (0.9, 2.3), (0.001, 50.0)  # [m]


def shipped_scenarios() -> dict[str, Path]:
    """Return the files of the scenarios that run by name."""
    here = Path(__file__).parent
    folder = here / "shipped" if (here / "shipped").is_dir() else here.parents[1] / "scenarios"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load_scenario(source: str | Path, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read a scenario.

    Args:
        source: A YAML file, or the name of a shipped scenario.
        overrides: Values by path, such as `{"scene.burner.temperature": 60}`.
    """
    path, shipped = Path(source), shipped_scenarios()
    if not path.suffix and len(path.parts) == 1 and not path.is_file():
        if str(source) not in shipped:
            raise InputError(unknown("file or shipped scenario", source, shipped))
        path = shipped[str(source)]
    return _Builder(Document(path, overrides or {})).scenario()


def _injury(entry: schema.InjuryEntry) -> cosim.Injury:
    reach = math.pi if entry.range is None else entry.range
    return cosim.Injury(0.0 if entry.locked else reach, entry.strength)


class _Builder:
    def __init__(self, document: Document) -> None:
        self.document = document
        frame = schema.FrameEntry.read(document.data.get("frame"), document, ("frame",))
        self.frame = Frame(LENGTH.units[frame.length], frame.up)
        self.file = schema.ScenarioFile.read(document.data, document, unit=self.frame.unit)
        self.resolved = self.file.model_dump(mode="json", by_alias=True, exclude_none=True)
        self.character = cache(
            lambda name, **how: cosim.Character.read(document.path.parent / name, **how)
        )
        around = (self.each("avatars", self.avatar), self.each("scene", self.solid))
        self.reader = PlanReader(
            document, self.file, self.resolved, *around, self.frame, self.character
        )

    def scenario(self) -> Scenario:
        file, reader = self.file, self.reader
        plan = reader.plan()
        story = reader.story(plan)
        inputs, stimuli = reader.inputs(plan, story), self.each("stimuli", self.stimulus)
        with self.document.blame("duration"):
            return Scenario(
                name=self.document.path.stem,
                avatars=reader.avatars,
                scene=reader.scene,
                stimuli=list(stimuli.values()),
                plan=plan,
                story=story,
                inputs=inputs,
                animations=reader.setting.animations,
                credits=reader.credits,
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

    def warn(self, place: Place, cause: str) -> None:
        warnings.warn(str(self.document.error(place, cause)), InputWarning, stacklevel=2)

    def avatar(self, entry: schema.AvatarEntry, place: Place) -> Avatar:
        stature = entry.stature and entry.stature * self.frame.unit
        if stature and not _USUAL_STATURES[0] <= stature <= _USUAL_STATURES[1]:
            cause = f"a body of {stature:g} m; is the unit missing?"
            if not _STATURES[0] <= stature <= _STATURES[1]:
                raise self.document.error((*place, "stature"), f"{cause} It takes 0.1 to 10 m")
            self.warn((*place, "stature"), cause)
        with self.document.blame(*place, "body"):
            if entry.body == "hanim":
                character = cosim.Character.of(cosim.hanim(stature) if stature else cosim.hanim())
            elif not Path(entry.body).suffix:
                raise InputError(f"{unknown('body', entry.body, ['hanim'])} Or name a file.")
            else:
                character = self.character(entry.body, rest=True)
                character = character.scaled(stature) if stature else character
        senses, model = list(dict.fromkeys(entry.senses)), entry.withdrawal.model_dump()
        with self.document.blame(*place, "senses"):
            standard_body(entry.limbs, senses)
        with self.document.blame(*place, "withdrawal"):
            nerves = standard_body(
                entry.limbs,
                senses,
                entry.reflexes,
                gloves=entry.gloves,
                shoes=entry.shoes,
                brain=Brain(**entry.brain.model_dump()),
                balance=BalanceEffector(entry.root_motion),
                **model,
            )
        return Avatar(
            character,
            at=self.frame.point(entry.at),
            facing=entry.facing,
            count=entry.count,
            nerves=nerves,
            reflexes=tuple(dict.fromkeys(entry.reflexes)) if entry.limbs else (),
            injuries={role: _injury(own) for role, own in entry.injuries.items()},
        )

    def solid(self, entry: schema.ObjectEntry, place: Place) -> cosim.SceneObject:
        frame, track = self.frame, None
        if entry.track is not None:
            with self.document.blame(*place, "track"):
                keys = read_track(self.document.path.parent / entry.track)
            turns = None if keys.rotations is None else frame.rotations(keys.rotations)
            places = frame.directions(keys.positions) * frame.unit
            track = cosim.Track(keys.times / entry.speed, places, turns)
        shape = self.shape(entry)
        if not _USUAL_SIZES[0] <= (size := 2 * max(shape.half)) <= _USUAL_SIZES[1]:
            self.warn(place, f"an object of {size:g} m; is a unit or the frame's length missing?")
        return cosim.SceneObject(
            shape,
            frame.point(entry.at),
            quat(frame.turned(entry.rotation)),
            entry.temperature,
            entry.heat_from,
            entry.heat_radius * frame.unit,
            entry.heat_falloff * frame.unit,
            track,
            mass=entry.mass,
            material=entry.material,
            velocity=vec(frame.directions(entry.velocity)) if entry.velocity else None,
            thrown_at=entry.thrown_at,
        )

    def shape(self, entry: schema.ObjectEntry) -> Shape:
        unit = self.frame.unit
        if entry.box:
            return cosim.Box(*np.abs(self.frame.point(entry.box)).tolist())
        if entry.sphere:
            return cosim.Sphere(entry.sphere * unit)
        radius, length = entry.capsule or entry.cylinder or []
        return (cosim.Capsule if entry.capsule else cosim.Cylinder)(radius * unit, length * unit)

    def stimulus(self, entry: schema.StimulusEntry, place: Place) -> Touch:
        origin = entry.origin
        if isinstance(origin, list):
            origin = vec(self.frame.directions(origin))
        given = {"start": entry.start, "duration": entry.duration, "avatar": entry.avatar}
        options: dict[str, Any] = given | ({} if origin is None else {"origin": origin})
        kind, value = (Heat, entry.heat) if entry.hit is None else (Hit, entry.hit)
        touch: Touch = kind(entry.site or "head", value or 0.0, **options)
        if entry.sound is not None:
            at = None if entry.at is None else self.frame.point(entry.at)
            touch = Sound(entry.sound, at=at, **options)
        if entry.start > self.file.duration:
            self.warn((*place, "start"), f"the run ends before it, at {self.file.duration:g} s")
        if not any(avatar.feels(touch) for avatar in self.reader.chosen(entry.avatar, place)):
            self.warn(place, f"no avatar has a {touch.sense} sensor on {touch.site} to feel it")
        return touch
