"""The commands that a browser can give. Their arguments are validated by their annotations."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, cast

import numpy as np
from pydantic import ConfigDict, Field, validate_call

from cosim.body.rig import SITES
from cosim.errors import InputError, unknown
from cosim.scene.changes import NO_MATERIAL
from cosim.scene.materials import MATERIALS
from dacs.anatomy import registry
from dacs.anatomy.registry import Family
from dacs.lab.action_log import ActionLog, Values
from dacs.lab.actions import Actions, heat_of
from dacs.lab.dragging import Drag
from dacs.lab.experiment import Experiment
from dacs.lab.saving import save
from dacs.lab.transport import Transport
from dacs.plugins import plugin_flags

Method = TypeVar("Method", bound=Callable[..., None])
Index = Annotated[int, Field(ge=0)]
Site = Annotated[int, Field(ge=0, lt=len(SITES))]
Coordinate = Annotated[float, Field(gt=-1e5, lt=1e5)]
Point = tuple[Coordinate, Coordinate, Coordinate]
COLDEST, HOTTEST = -40.0, 1000.0  # [°C]
_SHOVE = 0.25  # [s]


def command(method: Method) -> Method:
    """Let a browser call a method."""
    checked = validate_call(config=ConfigDict(allow_inf_nan=False))(method)
    cast(Any, checked).is_command = True
    return checked


class Watching:
    """The commands that change no recording.

    Attributes:
        transport: The playback state.
        notice: What the user was told last, a command line that goes with it, and its number.
    """

    def __init__(self, transport: Transport) -> None:
        self.transport, self.notice, frame_buffer = transport, ("", "", 0), transport.frame_buffer
        # By default, watch the first avatar that has a reflex event.
        reacts = [
            any(e["type"] == "reflex" for _, e in frame_buffer.events[n])
            for n in frame_buffer.names
        ]
        self._watched = int(np.argmax(reacts))

    @property
    def watched(self) -> int:
        """The number of the avatar whose nervous system is shown."""
        return self._watched if self._watched < len(self.transport.frame_buffer.names) else 0

    def tell(self, text: str, command: str = "") -> None:
        """Show a notice, or with no text hide the last."""
        self.notice = text, command, self.notice[2] + 1

    def state(self) -> Values:
        """Return what the browser's controls show."""
        return {"watched": self.watched, "notice": self.notice}

    @command
    def toggle(self) -> None:
        """Play or pause."""
        self.tell("")
        self.transport.toggle()

    @command
    def seek(self, time: Annotated[float, Field(gt=-1e9, lt=1e9)]) -> None:
        """Pause at a time [s]."""
        self.transport.seek(round(time * self.transport.frame_buffer.rate))

    @command
    def step(self, frames: Literal[-1, 1]) -> None:
        """Pause one frame earlier or later."""
        self.transport.step() if frames > 0 else self.transport.seek(self.transport.frame - 1)

    @command
    def speed(self, factor: Annotated[float, Field(gt=0, le=1)]) -> None:
        """Set the playback speed."""
        self.transport.speed = factor

    @command
    def watch(self, avatar: Index) -> None:
        """Choose an avatar."""
        self._watched = avatar


class Controls(Watching):
    """Also the commands that act on an experiment, just after the frame that is shown.

    Args:
        out: The parent folder of saved scenarios.
    """

    def __init__(self, transport: Transport, experiment: Experiment, out: Path) -> None:
        super().__init__(transport)
        self._experiment, self._out, self._chosen = experiment, out, experiment.setup.tools["hot"]

    def state(self) -> Values:
        """Return what the browser's controls show."""
        experiment = self._experiment
        setup, avatars = experiment.setup, experiment.setup.scenario.avatars.values()
        present = {name for own in avatars for name in own.nerves.families()}
        switches = {name: name in present for name in registry.all_of(Family)}
        switches["physical"] = any(own.is_physical for own in avatars)
        heat = heat_of(setup, experiment.log, self._chosen, self.transport.moment + 1)
        return super().state() | {
            "object": {"name": self._chosen} | heat,
            "switches": switches | {"colleague": experiment.log.switches.colleague},
            "history": {"undo": bool(experiment.undos), "redo": bool(experiment.redos)},
        }

    @command
    def choose(self, name: str) -> None:
        """Choose the object whose heat is set."""
        self._chosen = name if name in self._experiment.setup.adjustable else self._chosen

    @command
    def heat(self, temperature: float) -> None:
        """Set the chosen object's temperature [°C]."""
        if not COLDEST <= temperature <= HOTTEST:
            raise InputError(f"a temperature must be from {COLDEST:g} to {HOTTEST:g} °C")
        self._act(lambda own: own.log.change(own.frame, self._chosen, {"temperature": temperature}))

    @command
    def material(self, name: str) -> None:
        """Set its material."""
        if name not in (known := [*MATERIALS, NO_MATERIAL]):
            raise InputError(unknown("material", name, known))
        self._act(lambda own: own.log.change(own.frame, self._chosen, {"material": name}))

    @command
    def fetch(self) -> None:
        """Put it beside the watched avatar."""
        self._act(lambda own: own.fetch(self._chosen, self._name(self.watched)))
        self._experiment.drags.pop(self._chosen, None)

    @command
    def drag(self, name: str, point: Point, touches: tuple[Index, Site] | None = None) -> None:
        """Move an object to a point [m], or onto an avatar's site near that."""
        if touches:
            self._name(touches[0])
        self._act(lambda own: own.check_movable(name))
        self.choose(name)
        self._experiment.drags[name] = Drag(np.array(point), touches, name == self._chosen)

    @command
    def poke(
        self,
        avatar: Index,
        site: Site,
        way: Point,
        sense: str,
        amount: Annotated[float, Field(ge=0, le=1e4)],
    ) -> None:
        """Hit a site with a force [N], or stimulate another sense there."""
        if sense not in (known := ["hit", *self._experiment.setup.scenario.senses]):
            raise InputError(unknown("sense", sense, known))
        self._act(
            lambda own: own.touch(self._name(avatar), SITES[site], np.array(way), {sense: amount})
        )

    @command
    def shove(
        self, avatar: Index, site: Site, way: Point, force: Annotated[float, Field(gt=0, le=2000)]
    ) -> None:
        """Push a site with a force [N]."""
        amounts = {"hit": force, "duration": _SHOVE}
        self._act(lambda own: own.touch(self._name(avatar), SITES[site], np.array(way), amounts))

    @command
    def throw(
        self, site: Site, origin: Literal["front", "left", "right", "back"], speed: float
    ) -> None:
        """Throw the ball at the watched avatar [m/s]."""
        self._act(lambda own: own.throw(self._name(self.watched), SITES[site], origin, speed))

    @command
    def bang(self, level: float) -> None:
        """Make a sound [dB]."""
        self._act(lambda own: own.bang(level))

    @command
    def walk(self) -> None:
        """Have the watched avatar walk."""
        self._act(lambda own: own.walk(self._name(self.watched)))

    @command
    def lay(self, kind: Literal["beam", "spill"]) -> None:
        """Have it walk into a beam or a spill."""
        self._act(lambda own: own.lay(kind, self._name(self.watched)))

    @command
    def switch(self, name: str, on: bool) -> None:
        """Switch a family, "physical" or "colleague", and run the same actions again."""
        experiment, log = self._experiment, self._experiment.log.until(self._experiment.log.end + 1)
        if name == "physical":
            log.switches = replace(log.switches, physical=on)
        elif name == "colleague" and experiment.given.takes_colleague:
            log.switches, stay = (
                replace(log.switches, colleague=on),
                experiment.given.scenario.members,
            )
            if not on:
                log.walks = {k: own for k, own in log.walks.items() if own["avatar"] in stay}
                kept = (None, *stay)
                log.stimuli = {
                    k: [e for e in own if e.get("avatar") in kept] for k, own in log.stimuli.items()
                }
        else:
            registry.find(Family, name)
            log.switches = replace(log.switches, families=log.switches.families | {name: on})
        experiment.replace(log)

    @command
    def restart(self) -> None:
        """Start again, with the objects as hot as they are now."""
        experiment = self._experiment
        log = ActionLog(experiment.log.switches)
        for name in (own for own in experiment.setup.adjustable if experiment.log.changes.get(own)):
            log.change(
                0, name, heat_of(experiment.setup, experiment.log, name, self.transport.moment + 1)
            )
        experiment.replace(log)
        self.transport.seek(0, playing=True)

    @command
    def undo(self) -> None:
        """Bring back the recording from before the last cut, restart or switch."""
        self._experiment.undo()
        self.tell("")
        self.transport.seek(self.transport.last)

    @command
    def redo(self) -> None:
        """Take back an undo."""
        self._experiment.redo()
        self.transport.seek(self.transport.last)

    @command
    def save(self) -> None:
        """Save the experiment as a scenario."""
        path = save(self._experiment.setup, self._experiment.log, self._out)
        self.tell("Saved. To replay it:", f"dacs run {shlex.quote(str(path))}{plugin_flags()}")
        print(f"Saved {path}", flush=True)

    def _act(self, act: Callable[[Actions], object]) -> None:
        experiment, frame = self._experiment, self.transport.moment
        if experiment.act(frame, lambda log, then: act(Actions(experiment.replay, log, then))):
            time = frame / self.transport.frame_buffer.rate
            self.tell(f"Going on from {time:.2f} s. Undo brings back what came after.")
        elif not self.transport.playing:
            self.tell("That happens in the next frame: press Play.")

    def _name(self, avatar: int) -> str:
        if avatar >= len(names := self.transport.frame_buffer.names):
            raise InputError("that person has left")
        return names[avatar]
