# The public names of cosim. The package reads this list when it is imported.

from cosim.body.clip import Clip as Clip
from cosim.body.hanim import hanim as hanim
from cosim.body.masks import mask as mask
from cosim.body.pose import Pose as Pose
from cosim.body.rig import SEGMENTS as SEGMENTS
from cosim.body.rig import Rig as Rig
from cosim.core.constraints import Constraint as Constraint
from cosim.core.constraints import posture as posture
from cosim.core.context import Context as Context
from cosim.core.context import Solver as Solver
from cosim.core.cosimulator import CoSimulator as CoSimulator
from cosim.core.events import Event as Event
from cosim.core.injuries import Injuries as Injuries
from cosim.core.injuries import Injury as Injury
from cosim.core.manipulations import Attach as Attach
from cosim.core.manipulations import Change as Change
from cosim.core.manipulations import Detach as Detach
from cosim.core.manipulations import Move as Move
from cosim.core.mmu import MMU as MMU
from cosim.core.mmu import Instruction as Instruction
from cosim.core.mmu import State as State
from cosim.core.per_avatar import PerAvatar as PerAvatar
from cosim.core.result import Result as Result
from cosim.core.solvers import SOLVERS as SOLVERS
from cosim.core.solvers import Depenetration as Depenetration
from cosim.core.solvers import FootGrounding as FootGrounding
from cosim.core.solvers import InverseKinematics as InverseKinematics
from cosim.core.solvers import solve_ik as solve_ik
from cosim.dynamics.interface import Dynamics as Dynamics
from cosim.dynamics.links import centre_of_mass as centre_of_mass
from cosim.errors import CosimError as CosimError
from cosim.errors import InputError as InputError
from cosim.errors import InputWarning as InputWarning
from cosim.errors import RunError as RunError
from cosim.formats.character import Character as Character
from cosim.formats.hints import RigHints as RigHints
from cosim.gait.model import GaitModel as GaitModel
from cosim.ik.concatenation import concatenate as concatenate
from cosim.ik.fabrik import Ball as Ball
from cosim.ik.fabrik import Chain as Chain
from cosim.ik.fabrik import Hinge as Hinge
from cosim.ik.inertialization import apply_inertialization as apply_inertialization
from cosim.ik.inertialization import begin_inertialization as begin_inertialization
from cosim.ik.inertialization import inertialization_state as inertialization_state
from cosim.ik.prior import Prior as Prior
from cosim.ik.retarget import retarget as retarget
from cosim.mmus.carry import Carry as Carry
from cosim.mmus.clip import PlayClip as PlayClip
from cosim.mmus.crouch import Crouch as Crouch
from cosim.mmus.face import Face as Face
from cosim.mmus.follow import Follow as Follow
from cosim.mmus.gaze import Gaze as Gaze
from cosim.mmus.grasp import Grasp as Grasp
from cosim.mmus.hold import Hold as Hold
from cosim.mmus.idle import Idle as Idle
from cosim.mmus.jump import Jump as Jump
from cosim.mmus.nod import Nod as Nod
from cosim.mmus.nod import Shake as Shake
from cosim.mmus.pick_up import PickUp as PickUp
from cosim.mmus.point import Point as Point
from cosim.mmus.position import Position as Position
from cosim.mmus.reach import Reach as Reach
from cosim.mmus.release import Release as Release
from cosim.mmus.retargeted import Retargeted as Retargeted
from cosim.mmus.say import Say as Say
from cosim.mmus.step import Step as Step
from cosim.mmus.swing import Swing as Swing
from cosim.mmus.walk import Walk as Walk
from cosim.plans.bml import BML as BML
from cosim.scene.collision import clearances as clearances
from cosim.scene.collision import self_clearances as self_clearances
from cosim.scene.paths import plan_path as plan_path
from cosim.scene.scene import Scene as Scene
from cosim.scene.scene import SceneObject as SceneObject
from cosim.scene.shapes import Box as Box
from cosim.scene.shapes import Capsule as Capsule
from cosim.scene.shapes import Cylinder as Cylinder
from cosim.scene.shapes import Sphere as Sphere
from cosim.scene.track import Track as Track

# The names of version 0.1.
KeepOut = Depenetration
apply_join = apply_inertialization
begin_join = begin_inertialization
compose = concatenate
join_state = inertialization_state
