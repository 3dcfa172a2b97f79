"""Maps each PlayerML action element to an MMU."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element

from cosim.core.mmu import MMU
from cosim.errors import InputError, unknown
from cosim.mmus.clip import PlayClip
from cosim.mmus.face import Face
from cosim.mmus.gaze import Gaze
from cosim.mmus.nod import Nod, Shake
from cosim.mmus.point import Point
from cosim.mmus.say import Say
from cosim.mmus.targets import own_names
from cosim.mmus.walk import Walk
from cosim.plans.playerml.scene_actions import Cue, Fade, Glide, Query, Span, Warm
from cosim.plans.playerml.setting import Setting
from cosim.plans.playerml.source import Source
from cosim.xml import name_of

Maker = Callable[[], MMU]
_EASE = 0.5  # the longest blend into an animation [s]


@dataclass(frozen=True)
class Action:
    """An element that is about to be played.

    Attributes:
        seconds: Its act's `dur`, if that has one.
        character: The character of the `<characterAct>` that it is in.
        object: The object of the `<sceneAct>` that it is in.
    """

    source: Source
    setting: Setting
    element: Element
    seconds: float | None
    character: str | None
    object: str | None

    def maker(self) -> tuple[Maker, str | None]:
        """Return a factory for its MMU, and the character that performs it, if any."""
        kind = name_of(self.element)
        if kind == "worldQuery":
            return self._query()
        if kind == "pause":
            return Span, self.character
        if kind in _PERSONAL:
            if self.character is None:
                raise InputError("it belongs in a <characterAct>")
            if self.seconds == 0:
                raise InputError("its dur must be above 0 milliseconds")
            return _PERSONAL[kind](self), self.character
        if kind in _SCENIC and self.object is not None:
            return _SCENIC[kind](self, self.object), None
        self.source.accept(self.element)
        why = "only for the <object> of a <sceneAct>" if kind in _SCENIC else "not"
        self.source.warn(self.element, f"this is {why} supported, so it only sends the event 'cue'")
        details = {"element": kind, "attributes": dict(self.element.attrib)}
        return partial(Cue, "cue", details | {"duration": self.seconds or 0.0}), self.character

    def target(self, key: str) -> str | list[float]:
        """Return the point or the name in an attribute."""
        text = self.source.text(self.element, key)
        if not text[:1].isalpha() and text[:1] != "_":
            return self.source.numbers(self.element, key, 3, "metres")
        rig = self.setting.actors[self.character or ""].character.rig
        known = [*self.setting.targets(), *own_names(rig)]
        return self.source.choice(self.element, key, "target", known)

    def options(self, **units: str) -> dict[str, Any]:
        """Return the numeric attributes that are present, given each one's name and unit."""
        found = {key: self.source.number(self.element, key, unit) for key, unit in units.items()}
        return {key: value for key, value in found.items() if value is not None}

    def _query(self) -> tuple[Maker, str | None]:
        source, element, setting = self.source, self.element, self.setting
        name, target = self.character or self.object, None
        if source.get(element, "refName") is not None:
            known = [*setting.objects, *setting.actors]
            name = source.choice(element, "refName", "character or object", known)
        if name is None:
            people = [own for own in setting.targets() if own not in setting.objects]
            contents = {"characters": people, "objects": list(setting.objects)}
            return partial(Cue, "answer", contents), None
        if source.get(element, "target") is not None:
            target = source.choice(element, "target", "target", setting.targets())
        if name in setting.objects:
            return partial(Query, name, target, {}), None
        return partial(Query, None, target, {"animations": list(setting.library(name))}), name


def _animation(action: Action) -> Maker:
    library = action.setting.library(action.character or "")
    if (name := action.source.text(action.element, "refName")) not in library:
        raise InputError(f"{action.character} has {unknown('animation', name, library)}")
    clip, seconds = library[name].clip, action.seconds
    is_pose = len(clip.frames) == 1
    if seconds and not is_pose:
        clip = replace(clip, fps=(len(clip.frames) - 1) / seconds)
    elif is_pose and not seconds:
        raise InputError(f"{name[:80]!r} is a pose, so its <act> needs a dur")
    ease = min(_EASE, (seconds or clip.duration) / 2)
    return partial(
        PlayClip, clip, "hold" if is_pose else "end", True, ease, parts=library[name].parts
    )


def _sentence(action: Action) -> Maker:
    source, element = action.source, action.element
    if (text := source.child(element, "text")) is None:
        raise InputError("it needs a <text>")
    return partial(Say, "".join(text.itertext()), action.seconds)


def _walk(action: Action) -> Maker:
    options = action.options(speed="metres a second", facing="degrees")
    if "facing" in options:
        options["facing"] = math.radians(options["facing"])
    return partial(Walk, action.target("to"), **options)


def _point(action: Action) -> Maker:
    hand = action.source.get(action.element, "hand") or "nearest"
    return partial(Point, action.target("target"), hand, action.seconds)


def _head(kind: type[Nod], action: Action) -> Maker:
    options = action.options(repetitions="whole numbers", amount="the range from 0 to 1")
    if options.get("repetitions", 0.5) % 1 == 0:
        options["repetitions"] = int(options["repetitions"])
    return partial(kind, duration=action.seconds, **options)


def _face(action: Action) -> Maker:
    options = action.options(amount="the range from 0 to 1")
    lexeme = action.source.text(action.element, "refName")
    return partial(Face, lexeme, duration=action.seconds, **options)


def _move(action: Action, name: str) -> Maker:
    return partial(Glide, name, action.source.numbers(action.element, "to", 3, "metres"))


def _heat(action: Action, name: str) -> Maker:
    action.source.text(action.element, "to")
    return partial(Warm, name, action.source.number(action.element, "to", "°C", -273.15) or 0.0)


_PERSONAL: dict[str, Callable[[Action], Maker]] = {
    "animation": _animation,
    "sentence": _sentence,
    "walk": _walk,
    "lookAt": lambda action: partial(Gaze, action.target("target"), action.seconds),
    "pointAt": _point,
    "nod": partial(_head, Nod),
    "shake": partial(_head, Shake),
    "face": _face,
}
_SCENIC: dict[str, Callable[[Action, str], Maker]] = {
    "move": _move,
    "heat": _heat,
    "fadeIn": lambda _, name: partial(Fade, name, True),
    "fadeOut": lambda _, name: partial(Fade, name, False),
}
