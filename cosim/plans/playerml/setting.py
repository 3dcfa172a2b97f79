"""Scene definitions: characters, their animations, and objects."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree.ElementTree import Element

from cosim.body.clip import Clip
from cosim.body.hanim import hanim
from cosim.body.masks import mask
from cosim.body.scalar import ZERO, Vec
from cosim.formats.character import Character
from cosim.plans.playerml.scene_actions import OFFSTAGE
from cosim.plans.playerml.source import Source
from cosim.scene.scene import AMBIENT, SceneObject
from cosim.scene.shapes import Box, Capsule, Cylinder, Sphere
from cosim.xml import name_of

MAX_CHARACTERS, MAX_OBJECTS, MAX_ANIMATIONS = 100, 2_000, 2_000
_STATURES = (0.1, 10.0)  # [m]
_SHAPES = {
    "box": (Box, 3),
    "sphere": (Sphere, 1),
    "capsule": (Capsule, 2),
    "cylinder": (Cylinder, 2),
}


@dataclass(frozen=True, eq=False)
class Animation:
    """A clip, and the parts of the body that it moves."""

    clip: Clip
    parts: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Actor:
    """A character's body, where it stands [m], and its angle about +Y [rad]."""

    character: Character
    at: Vec = ZERO
    facing: float = 0.0


@dataclass(eq=False)
class Setting:
    """The characters, objects and animations that scripts can refer to.

    Attributes:
        actors: The characters. A crowd comes after its members, which are called "crowd.0" on.
        objects: The objects.
        animations: By character and name.
    """

    actors: dict[str, Actor] = field(default_factory=dict)
    objects: dict[str, SceneObject] = field(default_factory=dict)
    animations: dict[tuple[str, str], Animation] = field(default_factory=dict)

    def copy(self) -> "Setting":
        """Return a copy that can be extended independently."""
        return Setting(dict(self.actors), dict(self.objects), dict(self.animations))

    def targets(self) -> list[str]:
        """Return the names of the objects and characters, but not of whole crowds."""
        return [*self.objects, *(name for name in self.actors if f"{name}.0" not in self.actors)]

    def library(self, actor: str) -> dict[str, Animation]:
        """Return a character's animations. A crowd member inherits the crowd's."""
        owners = (actor.partition(".")[0], actor)
        return {name: own for (who, name), own in self.animations.items() if who in owners}


class Definer:
    """Adds a script's scene definitions to a setting.

    Args:
        source: The script.
        setting: What to add to.
        fixed: Whether characters and objects are final, so that only animations may be added.
    """

    def __init__(self, source: Source, setting: Setting, fixed: bool) -> None:
        self.source, self.setting, self.fixed = source, setting, fixed
        self._counts = len(setting.actors), len(setting.objects)
        self._files: dict[Path, Character] = {}

    def define(self, definition: Element) -> None:
        """Read a `<sceneDefinition>`."""
        source, setting, (actors, objects) = self.source, self.setting, self._counts
        for element in source.children(definition, "character", "object"):
            with source.blame(element):
                if name_of(element) == "object":
                    name = self._new_name(element, len(setting.objects) - objects, MAX_OBJECTS)
                    setting.objects[name] = self._object(element)
                    continue
                if source.get(element, "refName") is None:
                    name = self._new_name(element, len(setting.actors) - actors, MAX_CHARACTERS)
                    setting.actors[name] = self._actor(element)
                else:
                    name = source.choice(element, "refName", "character", setting.actors)
                self._animations(element, name)

    def _new_name(self, element: Element, count: int, limit: int) -> str:
        source, name = self.source, self.source.id(element, "name")
        taken = [*self.setting.actors, *self.setting.objects]
        if name.casefold() in map(str.casefold, taken):
            hint = "; to give it animations, use refName" * (name_of(element) == "character")
            raise source.error(element, f"something is already called {name!r}{hint}")
        if self.fixed:
            cause = "is new, but only a script under a scenario's key 'playerml' may add one"
            raise source.error(element, f"{name!r} {cause}")
        if count >= limit:
            raise source.error(element, f"a script may define at most {limit:,}")
        return name

    def _actor(self, element: Element) -> Actor:
        source = self.source
        stature = source.number(element, "stature", "metres")
        if stature is not None and not _STATURES[0] <= stature <= _STATURES[1]:
            raise source.error(element, f"stature must be 0.1 to 10 metres, got {stature:g}")
        if source.get(element, "src") is None:
            character = Character.of(hanim(stature) if stature else hanim())
        else:
            character = self._file(element).scaled(stature) if stature else self._file(element)
        facing = math.radians(source.number(element, "facing", "degrees") or 0.0)
        return Actor(character, self._position(element), facing)

    def _object(self, element: Element) -> SceneObject:
        source = self.source
        if len(keys := [key for key in _SHAPES if key in element.attrib]) != 1:
            raise source.error(element, f"an object needs exactly one of: {', '.join(_SHAPES)}")
        kind, count = _SHAPES[keys[0]]
        x, y, z = self._position(element)
        if source.get(element, "visible") is not None:
            y -= OFFSTAGE * (
                source.choice(element, "visible", "value", ("true", "false")) != "true"
            )
        temperature = source.number(element, "temperature", "°C", -273.15)
        return SceneObject(
            kind(*source.numbers(element, keys[0], count, "metres")),
            (x, y, z),
            temperature=AMBIENT if temperature is None else temperature,
            heat_radius=source.number(element, "heatRadius", "metres", 0) or 0.0,
            heat_falloff=source.number(element, "heatFalloff", "metres", 0) or 0.0,
        )

    def _position(self, element: Element) -> Vec:
        if self.source.get(element, "position") is None:
            return ZERO
        x, y, z = self.source.numbers(element, "position", 3, "metres")
        return x, y, z

    def _animations(self, character: Element, actor: str) -> None:
        source, animations, names = self.source, self.setting.animations, set()
        found = [(own, own) for own in source.children(character, "animation")]
        for take in source.children(character, "animations"):
            found += [(own, take) for own in source.children(take, "animation")]
        for element, take in found:
            if (name := source.text(element, "name")) in names:
                raise source.error(element, f"{actor} already has an animation {name[:80]!r}")
            names.add(name)
            if len(animations) >= MAX_ANIMATIONS:
                raise source.error(element, f"there may be at most {MAX_ANIMATIONS:,} animations")
            parts = tuple((source.get(element, "parts") or "").split()) or ("body",)
            with source.blame(element):
                mask(self.setting.actors[actor].character.rig, *parts)
                clip = self._range(element, self._file(take))
            animations[actor, name] = Animation(clip, parts)

    def _range(self, element: Element, take: Character) -> Clip:
        """Cut a clip. Frames are numbered as in the file, including any calibration pose."""
        clip, end = take.clip(), len(take.frames) - 1
        first, last = (self.source.number(element, key, "frames", 0) for key in ("from", "to"))
        if first is None and last is None:
            return clip
        first, last = first or 0, end if last is None else last
        if not (first <= last <= end and first % 1 == last % 1 == 0):
            cause = f"from and to must be whole frames in order, from 0 to {end}"
            raise self.source.error(element, f"{cause}; got {first:g} and {last:g}")
        first = max(first, min(take.calibration, last))
        return replace(clip, frames=take.frames[int(first) : int(last) + 1])

    def _file(self, element: Element) -> Character:
        if (path := self.source.path(element, "src")) not in self._files:
            self._files[path] = Character.read(path)
        return self._files[path]
