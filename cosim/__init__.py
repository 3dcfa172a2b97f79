"""Motion co-simulation: bodies, scenes, and Motion Model Units merged frame by frame."""

from cosim.body.clip import Clip
from cosim.body.hanim import hanim
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import Rig
from cosim.core.constraints import Constraint
from cosim.core.cosimulator import CoSimulator
from cosim.core.events import Event
from cosim.core.mmu import MMU, Instruction
from cosim.core.per_avatar import PerAvatar
from cosim.core.state import Context, Result, State
from cosim.errors import CosimError, InputError, InputWarning, RunError
from cosim.formats.character import Character
from cosim.mmus.clip import PlayClip
from cosim.mmus.hold import Hold
from cosim.mmus.idle import Idle
from cosim.scene.scene import Scene, SceneObject
from cosim.scene.shapes import Box, Capsule, Cylinder, Sphere
from cosim.scene.track import Track

__all__ = [
    "MMU",
    "Box",
    "Capsule",
    "Character",
    "Clip",
    "CoSimulator",
    "Constraint",
    "Context",
    "CosimError",
    "Cylinder",
    "Event",
    "Hold",
    "Idle",
    "InputError",
    "InputWarning",
    "Instruction",
    "PerAvatar",
    "PlayClip",
    "Pose",
    "Result",
    "Rig",
    "RunError",
    "Scene",
    "SceneObject",
    "Sphere",
    "State",
    "Track",
    "WorldPose",
    "hanim",
]
