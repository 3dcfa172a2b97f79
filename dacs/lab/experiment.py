"""An interactive simulation that can be rewound to any frame, and whose cuts can be undone."""

from collections import deque
from collections.abc import Callable

from cosim.errors import InputError
from dacs.lab.action_log import ActionLog
from dacs.lab.dragging import Drag
from dacs.lab.replay import Replay
from dacs.lab.setup import Setup, in_file

MOST_UNDOS = 100


class Experiment:
    """The user's actions, and the simulation that follows them.

    Attributes:
        given: The setup without the user's switches.
        log: The user's actions.
        replay: The simulation.
        drags: By name, where objects are being dragged to.
        undos: The logs that `undo` goes back to, latest last.
        redos: The same for `redo`.
    """

    def __init__(self, given: Setup, log: ActionLog) -> None:
        self.given, self.log, self.drags = given, log, dict[str, Drag]()
        self.undos, self.redos = deque[ActionLog](maxlen=MOST_UNDOS), list[ActionLog]()
        self.replay = Replay(given.switched(log.switches))
        self.replay.step(log)

    @property
    def setup(self) -> Setup:
        """The setup with the user's switches."""
        return self.replay.setup

    @property
    def is_behind(self) -> bool:
        """Whether it has yet to simulate frames that were recorded."""
        return self.replay.frame < self.log.end

    def step(self) -> None:
        """Simulate the next frame."""
        frame, scenario = self.replay.frame + 1, self.setup.scenario
        if frame >= scenario.frames:
            raise InputError(f"the lab goes on for {scenario.duration:g} s; save, or start again")
        if frame > self.log.end:
            self._drag(frame)
            self.log.end = frame
        self.replay.step(self.log)

    def act(self, frame: int, edit: Callable[[ActionLog, int], object]) -> bool:
        """Act just after a frame, and return whether that has cut later frames.

        `edit` gets a log and the frame to write to. If it raises, nothing is lost.
        """
        if frame >= self.log.end:
            edit(self.log, self.log.end + 1)
            return False
        edit(log := self.log.until(frame), frame + 1)
        self.replace(log)
        return True

    def replace(self, log: ActionLog) -> None:
        """Go on with another log, in a way that can be undone."""
        before = self._adopt(log)
        self.undos.extend([*self.redos, before])
        self.redos.clear()

    def undo(self) -> None:
        """Go back to the recording from before the last cut, restart or switch."""
        if self.undos:
            self.redos.append(self._adopt(self.undos.pop()))

    def redo(self) -> None:
        """Go back to the recording from before the last `undo`."""
        if self.redos:
            self.undos.append(self._adopt(self.redos.pop()))

    def close(self) -> None:
        """End the simulation."""
        self.replay.close()

    def _adopt(self, log: ActionLog) -> ActionLog:
        """Rewind to where a log differs from the present one, and return the present one."""
        if log.switches == self.log.switches:
            self.replay.rewind(log.agrees_until(self.log), log)
        else:
            replay = Replay(self.given.switched(log.switches))
            self.replay.close()
            self.replay = replay
        before, self.log, self.drags = self.log, log, {}
        if self.replay.frame_buffer.last < 0:
            self.replay.step(log)
        return before

    def _drag(self, frame: int) -> None:
        """Log the positions of the dragged objects for the next frame."""
        for name, drag in list(self.drags.items()):
            solid, skin = (
                self.replay.simulation.scene[name][0],
                self.replay.frame_buffer.capsules(frame - 1),
            )
            place, arrived = drag.advance(solid, skin, 1 / self.setup.scenario.rate)
            self.log.places[name][frame] = in_file(self.setup.frame, place)
            if arrived or solid["off_track"]:
                del self.drags[name]
