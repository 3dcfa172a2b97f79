"""The controls and the pointer with which the user acts on an experiment."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import viser

from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.body.rig import SITES
from cosim.scene.changes import NO_MATERIAL
from cosim.scene.materials import MATERIALS
from dacs.lab import actions
from dacs.lab.command_queue import CommandQueue, set_value
from dacs.lab.experiment import Experiment
from dacs.lab.picking import Pick, pick
from dacs.lab.readout import fragment
from dacs.lab.saving import save
from dacs.lab.scene_view import SceneView
from dacs.lab.transport import Transport
from dacs.plugins import plugin_flags

_PRESSED = 0.008  # how far a dragged object is pressed into the skin [m]
_SLATE = (72, 84, 104)
_TARGETS = {site.replace("_", " "): site for site in reversed(SITES)}


class Controls:
    """Turns what the user does into actions, at the frame that is shown.

    Args:
        watched: Returns the avatar that a ball or an object is sent to.
        say: Shows a notice, optionally with a command line.
        out: The parent folder of saved scenarios.
    """

    def __init__(
        self,
        gui: viser.GuiApi,
        inbox: CommandQueue,
        experiment: Experiment,
        transport: Transport,
        scene_view: SceneView,
        watched: Callable[[], str],
        say: Callable[..., None],
        out: Path,
    ) -> None:
        self._experiment, self._transport, self._scene_view = experiment, transport, scene_view
        self._inbox, self._watched, self._say, self._out = inbox, watched, say, out
        self._grip, self._depth, self._chosen = np.zeros(3), np.zeros(3), experiment.setup.hot
        self._heat: tuple[float, str] | None = None
        self._add_object(gui)
        self._add_stimuli(gui)
        keep = gui.add_button("Save as a scenario", icon=viser.Icon.DEVICE_FLOPPY)
        again = gui.add_button("Start again", icon=viser.Icon.REFRESH, color=_SLATE)
        keep.on_click(inbox.later(lambda _: self._save()))
        again.on_click(inbox.later(lambda _: self._restart()))
        self._choose(self._chosen)

    @property
    def goal(self) -> Floats | None:
        """The selected object's drag target while playback is paused [m]."""
        return None if self._transport.playing else self._experiment.goals.get(self._chosen)

    def show(self) -> None:
        """Update the controls to the selected object's state just after the displayed frame."""
        heat = actions.heat_of(self._experiment, self._chosen, self._transport.frame + 1)
        if heat != self._heat:
            self._temperature.min = min(-40.0, heat[0])
            self._temperature.max = max(300.0, heat[0])
            self._heat = heat
            set_value(self._temperature, heat[0])
            set_value(self._material, heat[1])

    def poke(self, where: Pick, way: Floats) -> None:
        """Apply the selected stimulus to the clicked site."""
        kind = self._poking.value
        actions.poke(self._now(), where.avatar, where.site, way, self._amounts[kind].value, kind)

    def _add_object(self, gui: viser.GuiApi) -> None:
        inbox, names = self._inbox, self._experiment.setup.adjustable
        with gui.add_folder("Heat"):
            gui.add_html(fragment("hint", "Drag the object onto the body."))
            name = gui.add_dropdown(
                "Object", names, initial_value=self._chosen, visible=len(names) > 1
            )
            self._temperature = gui.add_slider("Heat, °C", -40.0, 300.0, 1.0, 20.0, marks=())
            self._material = gui.add_dropdown("Material", [*MATERIALS, NO_MATERIAL])
            self._fetch = gui.add_button("Put it beside the body", color=_SLATE)
        inbox.on_value(name, self._choose)
        inbox.on_value(self._temperature, lambda value: self._change(temperature=float(value)))
        inbox.on_value(self._material, lambda value: self._change(material=value))
        self._fetch.on_click(
            inbox.later(lambda _: actions.fetch(self._now(), self._chosen, self._watched()))
        )

    def _add_pokes(self, gui: viser.GuiApi) -> None:
        senses = self._experiment.setup.scenario.senses
        with gui.add_folder("Poke"):
            gui.add_html(fragment("hint", "Click the body."))
            self._poking = gui.add_dropdown("With", ["hit", *senses], visible=bool(senses))
            self._amounts = {"hit": gui.add_slider("Force, N", 10.0, 600.0, 10.0, 160.0, marks=())}
            for name, own in senses.items():
                label, most = ", ".join(filter(None, (name, own.unit))), 3.0 * own.red
                scale = (0.0, most, most / 60, most / 2)
                self._amounts[name] = gui.add_slider(label, *scale, marks=(), visible=False)

        def show(chosen: str) -> None:
            for name, slider in self._amounts.items():
                slider.visible = name == chosen

        self._inbox.on_value(self._poking, show)

    def _add_stimuli(self, gui: viser.GuiApi) -> None:
        self._add_pokes(gui)
        with gui.add_folder("Ball"):
            site = gui.add_dropdown("At the", list(_TARGETS))
            origin = gui.add_dropdown("From", ("front", "left", "right", "back"))
            speed = gui.add_slider("Speed, m/s", 2, 30, 1, 8, marks=())
            ball = gui.add_button("Throw", icon=viser.Icon.BALL_VOLLEYBALL)
        with gui.add_folder("Sound"):
            level = gui.add_slider("Level, dB", 60, 140, 1, 115, marks=())
            noise = gui.add_button("Bang", icon=viser.Icon.VOLUME)

        def throw(_: object) -> None:
            aim = (self._watched(), _TARGETS[site.value], origin.value)
            actions.throw(self._now(), *aim, speed.value)

        ball.on_click(self._inbox.later(throw))
        noise.on_click(self._inbox.later(lambda _: actions.bang(self._now(), level.value)))

    def _now(self) -> Experiment:
        """Return the experiment, rewound to the displayed frame if necessary."""
        experiment, frame = self._experiment, self._transport.frame
        if frame < experiment.frame:
            experiment.go_back(frame)
            self._say(
                f"Going on from {frame / experiment.frame_buffer.rate:.2f} s. "
                "What came after is gone."
            )
        elif not self._transport.playing:
            self._say("That happens in the next frame: press Step or Play.")
        return experiment

    def _choose(self, name: str) -> None:
        """Select an object. Only it is draggable, so dragging any other still orbits the view."""
        props, movable = self._scene_view.props, name in self._experiment.setup.movable
        props[self._chosen].handle.remove_drag_callback()
        self._chosen, self._heat, self._fetch.disabled = name, None, not movable
        if movable:
            props[name].handle.on_drag(self._inbox.later(self._drag))

    def _change(self, **values: Any) -> None:
        experiment = self._now()
        experiment.change(self._chosen, values)
        self._heat = actions.heat_of(experiment, self._chosen, experiment.frame + 1)

    def _drag(self, event: viser.SceneNodeDragEvent[Any]) -> None:
        """The object keeps its distance from the camera, unless it is over someone's skin."""
        experiment, camera, centre = self._now(), event.client.camera, self._scene_view.centre
        solid, eye = experiment.simulation.scene[self._chosen][0], camera.position + centre
        if event.phase == "start":
            self._depth = solid["transform"][4:].copy()
            self._grip = self._depth - centre - event.start_position
        way = rot.unit(self._grip + event.end_position - camera.position)
        size = solid["half"][solid["half"] > 0].min()
        if under := pick(self._scene_view.skins, eye, way, size - _PRESSED):
            self._depth = goal = under.point
        else:
            ahead = camera.look_at - camera.position
            goal = eye + way * ((self._depth - eye) @ ahead) / (way @ ahead)
        experiment.drag(self._chosen, np.maximum(goal, (-np.inf, size, -np.inf)))

    def _save(self) -> None:
        experiment = self._experiment
        path = save(experiment.setup, experiment.log, experiment.frame, self._out)
        self._say("Saved. To replay it:", f"dacs run {shlex.quote(str(path))}{plugin_flags()}")
        print(f"Saved {path}", flush=True)

    def _restart(self) -> None:
        self._experiment.go_back(0)
        self._transport.frame, self._transport.playing = 0, True
