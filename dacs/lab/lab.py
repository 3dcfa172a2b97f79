"""The lab: a 3D view, controls and a readout around one simulation or stored run."""

import json
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from cosim import CosimError
from cosim.body.rig import SITES
from cosim.errors import InputError
from cosim.scene.changes import NO_MATERIAL
from cosim.scene.materials import MATERIALS
from dacs.anatomy import registry
from dacs.anatomy.registry import Family
from dacs.lab.controls import Controls, Watching
from dacs.lab.experiment import Experiment
from dacs.lab.readout import WEB, readout
from dacs.lab.reopening import is_saved
from dacs.lab.scene_view import SceneView
from dacs.lab.server import LOOPBACK, Server, serving
from dacs.lab.setup import set_up
from dacs.lab.stored import read_run
from dacs.lab.transport import Transport
from dacs.output.view_file import VIEW
from dacs.viewer.frame_buffer import FrameBuffer
from dacs.viewer.marks import marks_of
from dacs.viewer.templates import render

PICTURES, READOUTS = 60, 8
"""The maximum rates of 3D view updates and of readout updates [1/s]."""
_SHORTEST, _MARKED = 10.0, 4  # of a live timeline [s]; up to this many avatars are all marked on it


class Lab:
    """The lab application. All its work happens in `tick`, on the caller's thread.

    Attributes:
        server: Talks to the browsers.
        transport: The playback state.
        controls: What the browsers can do.
    """

    def __init__(
        self, server: Server, source: Experiment | FrameBuffer, out: Path = Path("runs")
    ) -> None:
        self.server, self.transport = server, Transport(source)
        self.controls = (
            Controls(self.transport, source, out)
            if isinstance(source, Experiment)
            else Watching(self.transport)
        )
        self._scene_view, self._visited = SceneView(self.transport.frame_buffer), False
        self._slow: dict[str, Any] = {}
        self._read, self._read_at = object(), 0.0
        name, tools = (
            self.transport.frame_buffer.name,
            self._tools(source) if isinstance(source, Experiment) else None,
        )
        server.page = (
            render("lab.html", WEB, name=name, tools=tools, sites=SITES)
            .encode(errors="replace")
            .decode()
        )

    @property
    def url(self) -> str:
        """Its address."""
        return self.server.url

    def serve(self) -> None:
        """Tick in real time until interrupted. Time passes only while a browser is connected."""
        last = time.perf_counter()
        while True:
            time.sleep(max(last + 1 / PICTURES - time.perf_counter(), 0.002))
            seconds, last = min(time.perf_counter() - last, 0.25), time.perf_counter()
            if self.server.is_visited:
                self.transport.playing |= not self._visited
                self._visited = True
                self.tick(seconds)

    def tick(self, seconds: float) -> None:
        """Run the commands that have come, advance by some real time [s], and redraw."""
        for message in self.server.take():
            self._read, self._read_at = object(), 0.0
            with self._telling():
                self._run(message)
        was_playing = self.transport.playing
        with self._telling():
            self.transport.advance(seconds)
        if was_playing and self.transport.experiment and self.transport.at_end:
            self.controls.tell("The scenario ends here. Press Play to go on.")
        if self.server.is_awaited:
            self.server.publish(*self.picture())

    def picture(self) -> tuple[dict[str, Any], bytes]:
        """Return what a browser shows now: the state of its controls, and the view's texels."""
        transport, frame_buffer = self.transport, self.transport.frame_buffer
        if self._scene_view.frame_buffer is not frame_buffer:
            self._scene_view = SceneView(frame_buffer)
        frames = {"time": transport.frame, "first": frame_buffer.first, "last": frame_buffer.last}
        clock = {key: own / frame_buffer.rate for key, own in frames.items()}
        end = transport.last / frame_buffer.rate
        if transport.experiment:
            # The scale grows in steps, so that marks stay still under the pointer.
            end = _SHORTEST * 1.5 ** max(math.ceil(math.log(end / _SHORTEST + 1e-9, 1.5)), 0)
        state = {
            "scene": self._scene_view.scene,
            "clock": clock | {"end": end, "playing": transport.playing},
        }
        return state | self._slowly(), self._scene_view.texels(transport.frame).tobytes()

    def _slowly(self) -> dict[str, Any]:
        """Return the values that need not follow every frame."""
        frame_buffer, frame, now = (
            self.transport.frame_buffer,
            self.transport.frame,
            time.perf_counter(),
        )
        avatar = frame_buffer.names[self.controls.watched]
        shown = (avatar, frame, frame_buffer.last, self.controls.notice)
        if shown != self._read and (now >= self._read_at or not self.transport.playing):
            names = frame_buffer.names if len(frame_buffer.names) <= _MARKED else [avatar]
            events = sorted(
                (e for n in names for _, e in frame_buffer.events[n]), key=lambda own: own["time"]
            )
            marks = [own._asdict() for own in marks_of(events, len(names) > 1)]
            self._slow = self.controls.state() | {
                "marks": marks,
                "readout": readout(frame_buffer, avatar, frame),
            }
            self._read, self._read_at = shown, now + 1 / READOUTS
        return self._slow

    def _tools(self, experiment: Experiment) -> dict[str, Any]:
        """Return what the page's controls offer."""
        setup, props = experiment.setup, self.transport.frame_buffer.props
        return {
            "adjustable": setup.adjustable,
            "sizes": {name: float(np.abs(props[name].vertices).max()) for name in setup.movable},
            "flat": [setup.tools["beam"], setup.tools["spill"]],
            "materials": [*MATERIALS, NO_MATERIAL],
            "senses": {name: (own.unit, own.red) for name, own in setup.scenario.senses.items()},
            "families": list(registry.all_of(Family)),
            "colleague": experiment.given.takes_colleague,
        }

    def _run(self, message: str | bytes) -> None:
        try:
            name, arguments = json.loads(message)
            if not getattr(call := getattr(self.controls, name, None), "is_command", False):
                raise ValueError(name)
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError("the lab has no such command") from error
        assert call is not None
        try:
            call(**(arguments if isinstance(arguments, dict) else {}))
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{first['loc'][0]}: {first['msg'].lower()}") from error

    @contextmanager
    def _telling(self) -> Iterator[None]:
        try:
            yield
        except CosimError as error:
            self.controls.tell(f"Not done: {error}.")


@contextmanager
def open_lab(
    source: str | Path | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    animation: str | None = None,
    host: str = LOOPBACK,
    port: int = 0,
    out: Path = Path("runs"),
) -> Iterator[Lab]:
    """Serve a lab for the duration of a `with` block.

    Args:
        source: A scenario, the name of a shipped one, a clip, or the folder of a run or of a saved
            scenario. By default a person stands beside a hot object.
        overrides: Values to change in a scenario.
        animation: The name of the animation to play from a clip's file.
        host: The address to listen on.
        port: The first port to try, or 0 for any.
        out: Where saved scenarios get their folders.
    """
    if source is not None and Path(source).is_dir() and not Path(source, VIEW).exists():
        saved = [own for own in Path(source).glob("*.yaml") if own.is_file() and is_saved(own)]
        source = saved[0] if len(saved) == 1 else source
    with ExitStack() as stack:
        server = stack.enter_context(serving(host, port))
        if source is not None and Path(source).is_dir():
            if overrides or animation:
                raise InputError("a run is shown as it was, without --set or --animation", source)
            yield Lab(server, read_run(Path(source)))
        else:
            experiment = Experiment(*set_up(source, overrides or {}, animation))
            stack.callback(experiment.close)
            yield Lab(server, experiment, out)
