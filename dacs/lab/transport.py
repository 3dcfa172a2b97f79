"""The playback state: the displayed frame, and the playback speed."""

import math
import time

from cosim import CosimError
from dacs.lab.experiment import Experiment
from dacs.viewer.frame_buffer import FrameBuffer

_BUDGET = 0.05  # simulation time budget per redraw [s]; beyond it, playback slows down


class Transport:
    """Plays a frame buffer. At its end, a live experiment simulates further frames.

    Attributes:
        frame: The index of the displayed frame.
        playing: Whether playback is running.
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
        """Pause at the nearest buffered frame."""
        self.playing = False
        self.frame = min(max(frame, self._frame_buffer.first), self._frame_buffer.last)

    def step(self) -> None:
        """Pause one frame later."""
        self.playing = False
        self._next()

    def advance(self, seconds: float) -> None:
        """Advance playback by some real time [s]."""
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
