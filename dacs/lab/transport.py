"""Which frame is shown, and how time goes on."""

import math
import time

from cosim import CosimError
from dacs.lab.experiment import Experiment
from dacs.viewer.frame_buffer import FrameBuffer

_BUDGET = 0.05  # of simulating between two pictures [s]; what does not fit is played slower


class Transport:
    """Plays footage. At its end, an experiment makes more.

    Attributes:
        frame: The one that is shown.
        playing: Whether time goes on.
        speed: As a share of real time.
    """

    def __init__(self, frame_buffer: FrameBuffer, experiment: Experiment | None) -> None:
        self._frame_buffer, self._experiment, self._owed = frame_buffer, experiment, 0.0
        self.frame, self.playing, self.speed, self._end = frame_buffer.first, False, 1.0, -1
        if experiment and not experiment.setup.endless:
            self._end = math.floor(experiment.setup.duration * frame_buffer.rate + 1e-6)

    @property
    def at_end(self) -> bool:
        """Whether it shows the last frame that the scenario or the run has."""
        return self.frame == (self._end if self._experiment else self._frame_buffer.last)

    def toggle(self) -> None:
        """Play or pause. A run that is over plays from its start."""
        self.playing = not self.playing
        if self.playing and self.at_end and not self._experiment:
            self.frame = self._frame_buffer.first

    def seek(self, frame: int) -> None:
        """Pause at the nearest frame that there is."""
        self.playing = False
        self.frame = min(max(frame, self._frame_buffer.first), self._frame_buffer.last)

    def step(self) -> None:
        """Pause one frame later."""
        self.playing = False
        self._next()

    def advance(self, seconds: float) -> None:
        """Let some real time pass."""
        self._owed = self._owed % 1 + seconds * self.speed * self._frame_buffer.rate * self.playing
        deadline = time.perf_counter() + _BUDGET
        while self.playing and self._owed >= 1 and time.perf_counter() < deadline:
            self._owed -= 1
            self.playing = self._next() and not self.at_end

    def _next(self) -> bool:
        if self.frame == self._frame_buffer.last:
            if self._experiment is None:
                return False
            try:
                self._experiment.step()
            except CosimError:
                self.playing = False
                raise
        self.frame += 1
        return True
