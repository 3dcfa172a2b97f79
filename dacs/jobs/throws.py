"""A ball that is thrown at a clip."""

from dataclasses import dataclass

import numpy as np

from cosim import Clip, SceneObject, Sphere
from cosim.body import rotations as rot
from cosim.body.scalar import Vec, vec
from cosim.errors import InputError
from cosim.scene.ballistics import GRAVITY
from dacs.stimuli import ORIGINS, Stimulus

RADIUS, MASS, FLIGHT = 0.1, 0.4, 0.7
"""The ball's radius [m] and mass [kg], and how long it flies if there is time [s]."""


@dataclass(frozen=True, kw_only=True)
class Throw(Stimulus):
    """A ball thrown at `value` [m/s], aimed to hit the site at `start` if nothing reacts."""

    origin: str | Vec | None = "front"
    sense = "sight"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.value <= 100:
            raise InputError(f"a throw has a speed of 1 to 100 m/s, got {self.value:g}")

    def ball(self, clip: Clip) -> SceneObject:
        """Return the ball as a scene object, aimed at the site's position in a clip."""
        rig, arrival = clip.rig, self.start or 0.0
        world = rig.to_world(clip.sample(np.array([arrival])))
        toward = rot.unit(
            ORIGINS[self.origin] if isinstance(self.origin, str) else self.origin or rot.FORWARD
        )
        if not isinstance(self.origin, tuple):
            toward = rot.rotate(rot.about(rot.UP, rig.heading(world)[0]), toward)
        segment = rig.site(self.site)[0]["segment"]
        middle = world.locate(segment["joint"], (segment["start"] + segment["end"]) / 2)[0]
        flight = min(FLIGHT, arrival)
        # The ballistic arc has the same ends and mean velocity as this straight line.
        at = middle + toward * (RADIUS + segment["radius"] + self.value * flight)
        velocity = -self.value * toward + 0.5 * GRAVITY * flight * rot.UP
        return SceneObject(
            Sphere(RADIUS), vec(at), mass=MASS, velocity=vec(velocity), thrown_at=arrival - flight
        )
