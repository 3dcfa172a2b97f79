"""The lab: a 3D view, controls and a readout around one simulation or stored run."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import viser

from cosim import CosimError
from cosim.body import rotations as rot
from cosim.errors import InputError
from dacs.lab.command_queue import CommandQueue, set_value
from dacs.lab.controls import Controls
from dacs.lab.experiment import Experiment
from dacs.lab.picking import pick
from dacs.lab.readout import fragment, readout
from dacs.lab.scene_view import SceneView
from dacs.lab.setup import set_up
from dacs.lab.stored import read_run
from dacs.lab.time_controls import TimeControls
from dacs.lab.transport import Transport
from dacs.viewer.frame_buffer import FrameBuffer
from dacs.viewer.server import LOOPBACK, serving

PICTURES, READOUTS = 40, 10
"""The maximum rates of 3D view updates and of readout updates [1/s]."""


class Lab:
    """The lab application. All its work happens in `tick`, on the caller's thread.

    Attributes:
        server: The viser server.
        frame_buffer: The frames that it shows.
        experiment: The live simulation, or None for a stored run.
        transport: The playback state.
        scene_view: The 3D view.
    """

    def __init__(
        self, server: viser.ViserServer, source: Experiment | FrameBuffer, out: Path = Path("runs")
    ) -> None:
        self.server, gui = server, server.gui
        self.experiment = source if isinstance(source, Experiment) else None
        self.frame_buffer = source.frame_buffer if isinstance(source, Experiment) else source
        self.transport = Transport(self.frame_buffer, self.experiment)
        self.scene_view, self._inbox = SceneView(server, self.frame_buffer), CommandQueue()
        gui.set_panel_label(self.frame_buffer.name)
        gui.add_html(fragment("style"))
        self._deck = TimeControls(gui, self._inbox, self.frame_buffer, self.transport)
        self._bench = self.experiment and Controls(
            gui,
            self._inbox,
            self.experiment,
            self.transport,
            self.scene_view,
            self._watched,
            self._say,
            out,
        )
        self._notice = gui.add_html("")
        with (panel := gui.add_panel()).add_tab("Nervous system"):
            self._readout = gui.add_html("")
        gui.main_panel.dock_left()
        gui.main_panel.set_width(300)
        panel.dock_right()
        panel.set_width(330)
        server.scene.on_click()(self._inbox.later(self._click))
        self._drawn, self._read, self._read_at = self.transport.frame, ("", -1), 0.0
        self._visited = False
        self.draw()

    @property
    def url(self) -> str:
        """Its address."""
        return f"http://{self.server.get_host()}:{self.server.get_port()}"

    def serve(self, going: Callable[[], bool] = lambda: True) -> None:
        """Tick in real time. Time passes only while a client is connected."""
        last = time.perf_counter()
        while going():
            time.sleep(max(last + 1 / PICTURES - time.perf_counter(), 0.002))
            seconds, last = min(time.perf_counter() - last, 0.25), time.perf_counter()
            if self.server.get_clients():
                self.transport.playing |= not self._visited
                self._visited = True
                self.tick(seconds)

    def tick(self, seconds: float) -> None:
        """Run the queued commands, advance by some real time [s], and redraw."""
        for call in self._inbox.take():
            self._say("")
            with self._telling():
                call()
            self._read = ("", -1)
        was_playing = self.transport.playing
        with self._telling():
            self.transport.advance(seconds)
        if was_playing and self.experiment and self.transport.at_end:
            self._say("The scenario ends here. Press Play to go on.")
        self.draw()

    def draw(self) -> None:
        """Send what has changed."""
        transport, bench, now = self.transport, self._bench, time.perf_counter()
        frame, avatar = transport.frame, self._watched()
        since = min(self._drawn + 1, frame) if transport.playing else frame
        followed = avatar if self._deck.follow.value else None
        with self.server.atomic():
            self.scene_view.show(frame, since, followed, bench.goal if bench else None)
        self._drawn = frame
        if not transport.playing or now >= self._read_at:
            self._read_at = now + 1 / READOUTS
            self._deck.show()
            if bench:
                bench.show()
            if self._read != (avatar, frame):
                self._readout.content = readout(self.frame_buffer, avatar, frame)
                self._read = avatar, frame

    def _watched(self) -> str:
        return self._deck.avatar.value

    def _say(self, text: str, command: str = "") -> None:
        self._notice.content = fragment("notice", text, command)

    @contextmanager
    def _telling(self) -> Iterator[None]:
        try:
            yield
        except CosimError as error:
            self._say(f"Not done: {error}.")

    def _click(self, event: viser.SceneClickEvent) -> None:
        way = rot.unit(event.ray_direction)
        if under := pick(
            self.scene_view.skins, np.add(event.ray_origin, self.scene_view.centre), way
        ):
            set_value(self._deck.avatar, under.avatar)
            if self._bench:
                self._bench.poke(under, way)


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
        source: A scenario, the name of a shipped one, a clip or a run's folder. By default a
            person stands beside a hot object.
        overrides: Values to change in a scenario.
        animation: The name of the animation to play from a clip's file.
        host: The address to listen on.
        port: The first port to try, or 0 for any.
        out: Where saved scenarios get their folders.
    """
    with ExitStack() as stack:
        server = stack.enter_context(serving(host, port))
        if source is not None and Path(source).is_dir():
            if overrides or animation:
                raise InputError("a run is shown as it was, without --set or --animation", source)
            yield Lab(server, read_run(Path(source)))
        else:
            experiment = Experiment(set_up(source, overrides or {}, animation))
            stack.callback(experiment.close)
            yield Lab(server, experiment, out)
