"""Motion co-simulation: bodies, scenes, and Motion Model Units merged frame by frame."""

from cosim.body.clip import Clip
from cosim.body.hanim import hanim
from cosim.body.masks import mask
from cosim.body.pose import Pose, WorldPose
from cosim.body.rig import SEGMENTS, Rig
from cosim.core.constraints import Constraint, posture
from cosim.core.context import Context
from cosim.core.cosimulator import CoSimulator
from cosim.core.events import Event
from cosim.core.injuries import Injuries, Injury
from cosim.core.manipulations import Attach, Change, Detach, Move
from cosim.core.mmu import MMU, Instruction
from cosim.core.per_avatar import PerAvatar
from cosim.core.result import Result
from cosim.core.solvers import SOLVERS, FootGrounding, InverseKinematics, KeepOut, Solver, solve_ik
from cosim.core.state import State
from cosim.errors import CosimError, InputError, InputWarning, RunError
from cosim.formats.character import Character
from cosim.formats.hints import RigHints
from cosim.gait.model import GaitModel
from cosim.ik.compose import compose
from cosim.ik.fabrik import Ball, Chain, Hinge
from cosim.ik.join import apply_join, begin_join, join_state
from cosim.ik.prior import Prior
from cosim.ik.retarget import retarget
from cosim.mmus.carry import Carry
from cosim.mmus.clip import PlayClip
from cosim.mmus.crouch import Crouch
from cosim.mmus.face import Face
from cosim.mmus.follow import Follow
from cosim.mmus.gaze import Gaze
from cosim.mmus.grasp import Grasp
from cosim.mmus.hold import Hold
from cosim.mmus.idle import Idle
from cosim.mmus.jump import Jump
from cosim.mmus.nod import Nod, Shake
from cosim.mmus.pick_up import PickUp
from cosim.mmus.point import Point
from cosim.mmus.position import Position
from cosim.mmus.reach import Reach
from cosim.mmus.release import Release
from cosim.mmus.retargeted import Retargeted
from cosim.mmus.say import Say
from cosim.mmus.step import Step
from cosim.mmus.swing import Swing
from cosim.mmus.walk import Walk
from cosim.plans.bml import BML
from cosim.scene.collision import clearances, self_clearances
from cosim.scene.paths import plan_path
from cosim.scene.scene import Scene, SceneObject
from cosim.scene.shapes import Box, Capsule, Cylinder, Sphere
from cosim.scene.track import Track

__all__ = [
    "BML",
    "MMU",
    "SEGMENTS",
    "SOLVERS",
    "Attach",
    "Ball",
    "Box",
    "Capsule",
    "Carry",
    "Chain",
    "Change",
    "Character",
    "Clip",
    "CoSimulator",
    "Constraint",
    "Context",
    "CosimError",
    "Crouch",
    "Cylinder",
    "Detach",
    "Event",
    "Face",
    "Follow",
    "FootGrounding",
    "GaitModel",
    "Gaze",
    "Grasp",
    "Hinge",
    "Hold",
    "Idle",
    "Injuries",
    "Injury",
    "InputError",
    "InputWarning",
    "Instruction",
    "InverseKinematics",
    "Jump",
    "KeepOut",
    "Move",
    "Nod",
    "PerAvatar",
    "PickUp",
    "PlayClip",
    "Point",
    "Pose",
    "Position",
    "Prior",
    "Reach",
    "Release",
    "Result",
    "Retargeted",
    "Rig",
    "RigHints",
    "RunError",
    "Say",
    "Scene",
    "SceneObject",
    "Shake",
    "Solver",
    "Sphere",
    "State",
    "Step",
    "Swing",
    "Track",
    "Walk",
    "WorldPose",
    "apply_join",
    "begin_join",
    "clearances",
    "compose",
    "hanim",
    "join_state",
    "mask",
    "plan_path",
    "posture",
    "retarget",
    "self_clearances",
    "solve_ik",
]
