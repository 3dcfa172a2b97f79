"""What the user can do to an experiment, beyond dragging."""

import numpy as np

from cosim import Clip, Pose, Rig
from cosim.arrays import Floats
from cosim.body import rotations as rot
from cosim.scene.changes import NO_MATERIAL
from dacs.jobs.throws import FLIGHT, Throw
from dacs.lab.experiment import Experiment
from dacs.lab.setup import beside, in_file

_STRIDE = 0.5  # the window for estimating a walker's speed [s]


def poke(
    experiment: Experiment, avatar: str, site: str, way: Floats, value: float, kind: str = "hit"
) -> None:
    """Apply a hit [N], or a stimulus of another sense, to a site along a world direction."""
    origin = in_file(experiment.setup.frame, -rot.unit(way), length=False)
    experiment.stimulate({kind: float(value), "avatar": avatar, "site": site, "from": origin})


def bang(experiment: Experiment, level: float) -> None:
    """Play a sound of a level [dB] to all avatars."""
    experiment.stimulate({"sound": float(level)})


def throw(experiment: Experiment, avatar: str, site: str, origin: str, speed: float) -> None:
    """Throw the ball at a speed [m/s] at a site, leading the target by its current velocity."""
    frame_buffer, frame, units = experiment.frame_buffer, experiment.frame, experiment.setup.frame
    rig, pose = _body(experiment, avatar)
    group, row = frame_buffer.find(avatar)
    path = frame_buffer.span(
        f"{group.id}.motion", frame - round(_STRIDE * frame_buffer.rate), frame, row
    )
    ends = rig.to_world(Pose(path[[0, -1]].astype(float))).positions[:, rig.joint("pelvis")]
    pace = (ends[1] - ends[0]) * (1, 0, 1) * frame_buffer.rate / max(len(path) - 1, 1)
    ball = Throw(site, speed, start=FLIGHT, origin=origin).ball(Clip(rig, pose, frame_buffer.rate))
    at = in_file(units, np.add(ball.at, FLIGHT * pace))
    velocity = in_file(units, np.array(ball.velocity), length=False)
    experiment.change(experiment.setup.ball, {"at": at, "velocity": velocity})


def fetch(experiment: Experiment, name: str, avatar: str) -> None:
    """Put an object beside an avatar."""
    rig, pose = _body(experiment, avatar)
    world = rig.to_world(pose)
    place = world.positions[0, rig.joint("pelvis")] * (1, 0, 1)
    experiment.put(name, beside(place, rig.heading(world)[0], rig.stature[0]))


def heat_of(experiment: Experiment, name: str, frame: int) -> tuple[float, str]:
    """Return the temperature [°C] and the material that an object has in a frame."""
    scenario = experiment.setup.scenario
    given, changes = scenario.scene[name], experiment.log.changes.get(name, {})
    known = [(float(k), own.get("temperature"), own.get("material")) for k, own in changes.items()]
    known += [(own.time * scenario.rate, own.temperature, own.material) for own in given.changes]
    temperature, material = given.temperature, given.material or NO_MATERIAL
    for since, degrees, other in sorted(known, key=lambda own: own[0]):
        if since <= frame + 1e-6:
            temperature, material = temperature if degrees is None else degrees, other or material
    return temperature, material


def _body(experiment: Experiment, avatar: str) -> tuple[Rig, Pose]:
    return experiment.setup.scenario.character_of(avatar).rig, experiment.simulation.pose(avatar)
