"""The playback controls, and the choice of avatar to watch."""

import viser

from dacs.lab.command_queue import CommandQueue, set_value
from dacs.lab.transport import Transport
from dacs.viewer.frame_buffer import FrameBuffer

SPEEDS = {"Real time": 1.0, "1/2": 0.5, "1/4": 0.25, "1/10": 0.1, "1/25": 0.04}


class TimeControls:
    """Plays, pauses, steps, slows and scrubs.

    Attributes:
        avatar: The dropdown of the avatar whose nervous system is shown.
        follow: The checkbox that makes the view follow it.
    """

    def __init__(
        self,
        gui: viser.GuiApi,
        inbox: CommandQueue,
        frame_buffer: FrameBuffer,
        transport: Transport,
    ) -> None:
        self._frame_buffer, self._transport, dt = frame_buffer, transport, 1 / frame_buffer.rate
        names = [name for group in frame_buffer.groups for name in group.names]
        self._play = gui.add_button("Play", icon=viser.Icon.PLAYER_PLAY)
        self._time = gui.add_slider("Time, s", 0.0, dt, round(dt, 4), 0.0, marks=())
        steps = gui.add_button_group("One frame", ("Back", "Step"))
        speed = gui.add_dropdown("Speed", list(SPEEDS))
        # By default, watch the first avatar that has a reflex event.
        reacting = (
            own for own in names if any(e["type"] == "reflex" for _, e in frame_buffer.events[own])
        )
        first = next(reacting, names[0])
        self.avatar = gui.add_dropdown("Watch", names, initial_value=first, visible=len(names) > 1)
        self.follow = gui.add_checkbox("Follow", True, hint="Go along with one who walks")
        self._play.on_click(inbox.later(lambda _: transport.toggle()))
        steps.on_click(inbox.later(lambda event: self._step(event.target.value)))
        inbox.on_value(self._time, lambda time: transport.seek(round(time * frame_buffer.rate)))
        inbox.on_value(speed, lambda name: setattr(transport, "speed", SPEEDS[name]))
        self._shown = -1

    def show(self) -> None:
        """Update the controls to the playback state."""
        frame_buffer, transport = self._frame_buffer, self._transport
        label, icon = "Play", viser.Icon.PLAYER_PLAY
        if transport.playing:
            label, icon = "Pause", viser.Icon.PLAYER_PAUSE
        if self._play.label != label:
            self._play.label, self._play.icon = label, icon
        self._time.min = frame_buffer.first / frame_buffer.rate
        self._time.max = max(frame_buffer.last, frame_buffer.first + 1) / frame_buffer.rate
        # Sending back what the user has just set would fight the pointer, or the typing.
        asked = round(self._time.value * frame_buffer.rate)
        if transport.frame not in (asked, self._shown):
            set_value(self._time, round(transport.frame / frame_buffer.rate, 4))
        self._shown = transport.frame

    def _step(self, which: str) -> None:
        if which == "Back":
            self._transport.seek(self._transport.frame - 1)
        else:
            self._transport.step()
