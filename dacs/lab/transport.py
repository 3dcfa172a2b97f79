"""The playback state: the displayed frame, and the playback speed."""

import math
import time

from cosim import CosimError
from dacs.lab.experiment import Experiment
from dacs.viewer.frame_buffer import FrameBuffer

_BUDGET = 0.06  # simulation time budget per redraw [s]; beyond it, playback slows down


class Transport:
    """Plays a frame buffer. At its end, a live experiment simulates further frames.

    Attributes:
        experiment: The live simulation, or None for a stored run.
        playing: Whether playback is running.
        speed: As a share of real time.
    """

    def __init__(self, source: Experiment | FrameBuffer) -> None:
        self._source, self.experiment = source, source if isinstance(source, Experiment) else None
        self.playing, self.speed, self._wanted, self._owed, self._end = False, 1.0, 0, 0.0, -1
        if self.experiment and not self.experiment.setup.endless:
            self._end = math.floor(self.experiment.setup.duration * self.frame_buffer.rate + 1e-6)

    @property
    def frame_buffer(self) -> FrameBuffer:
        """The frames that can be shown."""
        return (
            self._source.replay.frame_buffer
            if isinstance(self._source, Experiment)
            else self._source
        )

    @property
    def frame(self) -> int:
        """The index of the displayed frame."""
        return min(max(self._wanted, self.frame_buffer.first), self.frame_buffer.last)

    @property
    def last(self) -> int:
        """The last frame that has been recorded, though it may have to be simulated again."""
        return self.experiment.log.end if self.experiment else self.frame_buffer.last

    @property
    def at_end(self) -> bool:
        """Whether it shows the last frame that the scenario or the run has."""
        return self.frame == (self._end if self.experiment else self.last)

    @property
    def moment(self) -> int:
        """The frame that is displayed once the simulation has caught up with the recording."""
        return min(max(self._wanted, self.frame_buffer.first), self.last)

    def toggle(self) -> None:
        """Play or pause. A run that is over plays from its start."""
        self.playing = not self.playing
        if self.playing and self.at_end and not self.experiment:
            self._wanted = 0

    def seek(self, frame: int, playing: bool = False) -> None:
        """Go to the nearest recorded frame."""
        self.playing, self._wanted = playing, min(max(frame, 0), self.last)

    def step(self) -> None:
        """Pause one frame later."""
        self.playing = False
        self._next()

    def advance(self, seconds: float) -> None:
        """Advance playback by some real time [s], once the simulation has caught up."""
        self._owed = self._owed % 1 + seconds * self.speed * self.frame_buffer.rate * self.playing
        deadline = time.perf_counter() + _BUDGET
        while self.experiment and self.experiment.is_behind and time.perf_counter() < deadline:
            self.experiment.step()
        while self.playing and self._owed >= 1 and time.perf_counter() < deadline:
            self._owed -= 1
            self.playing = self._next() and not self.at_end

    def _next(self) -> bool:
        frame = self.moment + 1
        try:
            while self.experiment and self.frame_buffer.last < frame:
                self.experiment.step()
        except CosimError:
            self.playing = False
            raise
        self._wanted = min(frame, self.last)
        return self._wanted == frame
